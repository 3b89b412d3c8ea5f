"""PyTorch-BigGraph (Lerer et al., 2019), with a Hogwild worker for each thread.

It starts its workers inside the training call, so the run is self-timed. A first pass over one edge for each worker
lets them import and warm up, and the clock runs from its end to the end of the last real pass.
"""

from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any, ClassVar

import numpy as np

from edgemark.common.parameters import Parameter
from edgemark.graph.csr import Graph
from edgemark.systems.base import Answer, System
from edgemark.systems.triples import PLAIN_GRAPH, triples_of

_OPTIONS = {
    "rate": Parameter(float, 0.2, "the learning rate", least=0),
    "relation_rate": Parameter(float, None, "the relations' learning rate, if it differs", least=0),
    "max_norm": Parameter(float, None, "the greatest length of an entity's vector", least=0),
    "batch": Parameter(int, 1000, "edges in a batch", least=1, below=2**20),
    "partitions": Parameter(int, 1, "pieces of the table on disk, of which two are in memory", least=1, below=513),
}
# Each model's operator, and the parts of that which make up a relation's vector.
_OPERATORS = {
    "dot": ("none", ()),
    "distmult": ("diagonal", ("diagonals",)),
    "complex": ("complex_diagonal", ("real", "imag")),
    "transe": ("translation", ("translations",)),
}


class BigGraph(System):
    name = "pbg"
    summary = "PyTorch-BigGraph: Hogwild workers over partitions that are swapped between buckets"
    workloads = threaded = ("kge", "embedding")
    packages = ("torchbiggraph", "torch")
    options: ClassVar = {"kge": _OPTIONS, "embedding": _OPTIONS | PLAIN_GRAPH}
    optional = True

    @classmethod
    def missing(cls) -> str:
        return super().missing() and "not installed; run: pip install torch torchbiggraph 'setuptools<81'"

    def prepare(self, graph: Graph) -> None:
        self.scratch = TemporaryDirectory(prefix="edgemark-pbg-")
        self.folder, self.entities = Path(self.scratch.name), graph.vertices
        triples, self.relations = triples_of(graph)
        self.partitions = self.settings["partitions"]
        for partition in range(self.partitions):
            count = len(range(partition, self.entities, self.partitions))
            (self.folder / f"entity_count_all_{partition}.txt").write_text(f"{count}\n")
        (self.folder / "dynamic_rel_count.txt").write_text(f"{self.relations}\n")
        self._write_buckets("first", triples[: self.threads])
        self._write_buckets("all", triples)

    def kge(self, model: str, dim: int, epochs: int, negatives: int, loss: str, margin: float, seed: int) -> Answer:
        import torch
        from torchbiggraph.checkpoint_manager import CheckpointManager
        from torchbiggraph.config import parse_config
        from torchbiggraph.train import train_and_report_stats

        saved, (operator, parts) = TemporaryDirectory(dir=self.folder), _OPERATORS[model]
        config: dict[str, Any] = {
            "entity_path": str(self.folder),
            "edge_paths": [str(self.folder / name) for name in ["first"] + ["all"] * epochs],
            "checkpoint_path": saved.name,
            "entities": {"all": {"num_partitions": self.partitions}},
            "relations": [{"name": "all", "lhs": "all", "rhs": "all", "operator": operator}],
            "dynamic_relations": True,
            "global_emb": False,
            "dimension": dim,
            "comparator": "l2" if model == "transe" else "dot",
            "loss_fn": "ranking" if loss == "margin" else "softmax",
            "margin": margin,
            "num_batch_negs": 0,
            "num_uniform_negs": negatives,
            "batch_size": self.settings["batch"],
            "lr": self.settings["rate"],
            "relation_lr": self.settings.get("relation_rate"),
            "max_norm": self.settings.get("max_norm"),
            "workers": self.threads,
            "hogwild_delay": 0.0,
            "eval_fraction": 0.0,
        }
        torch.manual_seed(seed)
        bucket_ends = [perf_counter() for _ in train_and_report_stats(parse_config(config))]
        self.own_seconds = bucket_ends[-1] - bucket_ends[self.partitions**2 - 1]
        self.reported = {"epoch_seconds": self.own_seconds / epochs}

        def vectors() -> np.ndarray:
            checkpoint = CheckpointManager(saved.name)
            table = np.ones((self.entities + 2 * self.relations, dim), np.float32)
            for partition in range(self.partitions):
                table[partition : self.entities : self.partitions] = checkpoint.read("all", partition)[0].numpy()
            if parts:
                # The left operator acts on a head, and so asks for a tail.
                state = checkpoint.read_model()[0]
                sides = [[state[f"{side}_operators.0.{part}"].numpy() for part in parts] for side in ("lhs", "rhs")]
                table[self.entities :] = np.block(sides)
            return table

        return vectors

    def embedding(self, dim: int, seed: int) -> Answer:
        vectors = self.kge("dot", dim, self.settings["epochs"], self.settings["negatives"], "softmax", 1.0, seed)
        return lambda: vectors()[: self.entities]

    def _write_buckets(self, name: str, triples: np.ndarray) -> None:
        import h5py

        (self.folder / name).mkdir()
        rows, partitions = np.divmod(triples[:, ::2].astype(np.int64), self.partitions)
        for bucket in product(range(self.partitions), repeat=2):
            inside = (partitions == bucket).all(axis=1)
            with h5py.File(self.folder / name / "edges_{}_{}.h5".format(*bucket), "w") as file:
                file.attrs["format_version"] = 1
                file["lhs"], file["rhs"] = rows[inside].T
                file["rel"] = triples[inside, 1].astype(np.int64)
