"""PyTorch-BigGraph (Lerer et al., 2019), with a Hogwild worker for each thread.

It starts its workers inside the training call, so the run is self-timed. A first pass over one edge for each worker
lets them import and warm up, and the clock runs from its end to the end of the last real pass.

Several ranks are the machines of its own distributed mode. They find each other through a file, and share the edges
and checkpoints as files, so the temporary folder must be one that all hosts see.
"""

import os
import socket
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any, ClassVar

import numpy as np

from edgemark.common.parameters import Parameter
from edgemark.graph.csr import Graph
from edgemark.graph.pieces import transformed
from edgemark.parallel.partition import offsets_of
from edgemark.systems.base import Answer, Evidence, System
from edgemark.systems.triples import PLAIN_GRAPH, triples_of

_OPTIONS = {
    "rate": Parameter(float, 0.2, "the learning rate", least=0),
    "relation_rate": Parameter(float, None, "the relations' learning rate, if it differs", least=0),
    "max_norm": Parameter(float, None, "the greatest length of an entity's vector", least=0),
    "batch": Parameter(int, 1000, "edges in a batch", least=1, below=2**20),
    "partitions": Parameter(int, 1, "pieces of the table; with several ranks, two each at least", least=1, below=513),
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
    distributed = optional = starts_afresh = True
    installer = "pip install torch torchbiggraph 'setuptools<81'"

    def prepare(self, graph: Graph) -> None:
        self.scratch, self.folder = self._shared_folder(None)
        self.entities, (triples, self.relations) = graph.vertices, triples_of(graph)
        # A machine locks both partitions of its bucket, so with fewer some would always wait.
        enough = min(2 * self.comm.size, self.entities) if self.comm.size > 1 else 1
        self.partitions = max(self.settings["partitions"], enough)
        if self.comm.rank == 0:
            for partition in range(self.partitions):
                count = len(range(partition, self.entities, self.partitions))
                (self.folder / f"entity_count_all_{partition}.txt").write_text(f"{count}\n")
            (self.folder / "dynamic_rel_count.txt").write_text(f"{self.relations}\n")
        self._write_buckets("first", triples[: self.threads])
        self._write_buckets("all", triples)

    def _shared_folder(self, within: Path | None) -> tuple[object, Path]:
        """Collective. What keeps it in being, and its path."""
        kept = TemporaryDirectory(prefix="edgemark-pbg-", dir=within) if self.comm.rank == 0 else None
        return kept, Path(self.comm.allgather(kept.name if kept else "")[0])

    def kge(self, model: str, dim: int, epochs: int, negatives: int, loss: str, margin: float, seed: int) -> Answer:
        from torchbiggraph.checkpoint_manager import CheckpointManager

        saved, (operator, parts) = self._shared_folder(self.folder), _OPERATORS[model]
        config: dict[str, Any] = {
            "entity_path": str(self.folder),
            "edge_paths": [str(self.folder / name) for name in ["first"] + ["all"] * epochs],
            "checkpoint_path": str(saved[1]),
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
        # Hosts have clocks of their own, so times count from here, where all ranks have just met.
        start = perf_counter()
        trained = self._as_one_machine(config, seed, saved[1]) if self.comm.size > 1 else _train(config, seed, 0)
        ends = [end for own in self.comm.allgather([(index, time - start) for index, time in trained]) for end in own]
        warmed = max(time for index, time in ends if index < self.partitions**2)
        self.own_seconds = max(time for _, time in ends) - warmed
        self.reported = {"epoch_seconds": self.own_seconds / epochs, "partitions": self.partitions}
        self.reported["most_buckets"] = sum(index >= self.partitions**2 for index, _ in trained)

        def vectors() -> np.ndarray:
            if self.comm.rank:
                return np.empty((0, dim), np.float32)
            checkpoint = CheckpointManager(str(saved[1]))
            table = np.ones((self.entities + 2 * self.relations, dim), np.float32)
            for partition in range(self.partitions):
                table[partition : self.entities : self.partitions] = checkpoint.read("all", partition)[0].numpy()
            if parts:
                # The left operator acts on a head, and so asks for a tail.
                state = checkpoint.read_model()[0]
                sides = [[state[f"{side}_operators.0.{part}"].numpy() for part in parts] for side in ("lhs", "rhs")]
                table[self.entities :] = np.block(sides)
            return table

        return Evidence(vectors)

    def embedding(self, dim: int, seed: int) -> Answer:
        vectors = self.kge("dot", dim, self.settings["epochs"], self.settings["negatives"], "softmax", 1.0, seed)
        return lambda: vectors()[: self.entities]

    def _as_one_machine(self, config: dict[str, Any], seed: int, folder: Path) -> list[tuple[int, float]]:
        """In a process of its own, since its servers and its process group last as long as their process does."""
        # Its clients choose a parameter's server by the hash of a string, on which all machines must agree.
        os.environ["PYTHONHASHSEED"] = "0"
        if len(set(self.comm.allgather(socket.gethostname()))) == 1:  # Gloo lets anyone connect.
            os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo")
        together = {"num_machines": self.comm.size, "distributed_init_method": (folder / "meeting").as_uri()}
        with ProcessPoolExecutor(1, get_context("spawn")) as machine:
            return machine.submit(_train, config | together, seed, self.comm.rank).result()

    def _write_buckets(self, name: str, triples: np.ndarray) -> None:
        """Each rank writes the buckets of some of the heads' partitions."""
        import h5py

        (self.folder / name).mkdir(exist_ok=True)
        count, comm = self.partitions, self.comm
        own = transformed(lambda some: some[some[:, 0] % count % comm.size == comm.rank], triples)
        buckets = own[:, 0] % count * count + own[:, 2] % count
        order, starts = np.argsort(buckets, kind="stable"), offsets_of(np.bincount(buckets, minlength=count**2))
        for left, right in product(range(comm.rank, count, comm.size), range(count)):
            heads, types, tails = own[order[slice(*starts[left * count + right :][:2])]].astype(np.int64).T
            with h5py.File(self.folder / name / f"edges_{left}_{right}.h5", "w") as file:
                file.attrs["format_version"] = 1
                file["lhs"], file["rel"], file["rhs"] = heads // count, types, tails // count


def _train(config: dict[str, Any], seed: int, rank: int) -> list[tuple[int, float]]:
    """Each bucket that was trained here: its place among those of all passes, and when it was done."""
    import torch
    from torchbiggraph.config import parse_config
    from torchbiggraph.train import train_and_report_stats

    _allow_its_messages()
    torch.manual_seed(seed + rank * 1_000_003)
    buckets = train_and_report_stats(parse_config(config), rank=rank, subprocess_init=_allow_its_messages)
    # Its lock server counts buckets from 0, and its scheduler for one machine from 1.
    first = 0 if "num_machines" in config else 1
    return [(index - first, perf_counter()) for index, *_ in buckets]


def _allow_its_messages() -> None:
    """The lock server's calls travel through torch.load, which from PyTorch 2.6 takes only the classes listed."""
    from torch.serialization import add_safe_globals
    from torchbiggraph.bucket_scheduling import BucketStats
    from torchbiggraph.stats import Stats
    from torchbiggraph.types import Bucket

    add_safe_globals([Bucket, BucketStats, Stats])
