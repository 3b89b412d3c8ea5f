"""Our out-of-core embedding engine, and the two rival ways of moving data, as changes to it."""

from typing import Any, ClassVar

from edgemark.common.parameters import Parameter, Settings
from edgemark.graph.csr import Graph
from edgemark.systems.base import Answer, System
from edgemark.systems.triples import PLAIN_GRAPH, triples_of

# An option that is not given takes the engine's default, and so stays out of the report's labels.
_COMPUTE = {
    "form": Parameter(
        str, None, "of the loss: corrected unless given, or the `paper`'s", choices=("corrected", "paper")
    ),
    "optimizer": Parameter(str, None, "adagrad unless given", choices=("adagrad", "sgd")),
    "rate": Parameter(float, None, "the learning rate; 0.25, or 0.2 uncorrected, and sgd needs about 0.01", least=0),
    "penalty": Parameter(float, None, "the weight of N3 regularisation; 0.2, or 0.05 uncorrected", least=0),
    "batch": Parameter(int, None, "edges in a batch; 1000, or more on a GPU, unless given", least=1, below=2**20),
    "chunk": Parameter(int, None, "edges that share their negatives; 250, or 100 uncorrected", least=1, below=2**20),
    "by_degree": Parameter(float, None, "the share of negatives that are drawn by degree, not uniformly", least=0),
    "workers": Parameter(int, None, "threads that may compute at once; all unless given", least=1),
}
_BUFFER = {
    "table": Parameter(str, None, "on a GPU, whose memory has the buffer; its own", choices=("device", "host")),
    "staleness": Parameter(int, None, "updates a batch may miss; 4, or threads + 2 if more", least=0, below=1025),
    "partitions": Parameter(int, None, "pieces of the table on disk", least=1, below=513),
    "buffer": Parameter(int, None, "partitions in memory; a quarter unless this or memory is given", least=1),
    "memory": Parameter(float, None, "a budget in MiB, which decides partitions and buffer", least=1, unit=2**20),
    "ordering": Parameter(
        str, None, "of the buckets; beta unless given", choices=("beta", "hilbert", "rows", "random")
    ),
}
_ALL = _COMPUTE | _BUFFER | {"checkpoint": Parameter(str, None, "a folder to save each epoch in, and to resume from")}


class OutOfCore(System):
    name = "outofcore"
    summary = "A five-stage pipeline over a buffer of partitions, with prefetching and the BETA ordering"
    workloads: ClassVar[tuple[str, ...]] = ("kge", "embedding")
    threaded = on_cuda = workloads
    packages = ("numba", "numpy", "scipy")
    options: ClassVar = {"kge": _ALL, "embedding": _ALL | PLAIN_GRAPH}
    ours = True
    precedence = 1

    def prepare(self, graph: Graph) -> None:
        self.entities, (self.triples, self.relations) = graph.vertices, triples_of(graph)
        self.again: Settings = {}

    def kge(self, **problem: Any) -> Answer:
        from edgemark.engines.outofcore import Training, device_kind, train

        self.computing = device_kind(self.device == "cuda").most_workers or self.threads
        # Enough batches in flight to keep every thread at work.
        defaults: Settings = {"staleness": max(4, self.computing + 2)}
        training = Training(**defaults | self.settings | self.scheme() | self.again | problem)
        trained = train(self.triples, self.entities, self.relations, training, **self.placement)
        self.comm.counters.update(trained.counters)
        # A later repeat must start from a clean state, so only the first has the checkpoints.
        self.reported, self.again = trained.metrics, {"checkpoint": None}
        if "checkpoint" in self.settings:
            self.own_seconds = trained.seconds
        return trained.vectors

    def embedding(self, dim: int, seed: int) -> Answer:
        vectors = self.kge(model="dot", dim=dim, seed=seed)
        return lambda: vectors()[: self.entities]

    def scheme(self) -> Settings:
        return {}


class SynchronousLookUp(OutOfCore):
    name = "sync-lookup"
    summary = "Our engine with DGL-KE's scheme: the table is in memory, and compute waits for each batch's look-up"
    workloads = on_cuda = ("kge",)
    options: ClassVar = {"kge": _COMPUTE}
    kind, precedence = "reference", 2

    def scheme(self) -> Settings:
        return {"staleness": min(self.settings.get("workers", self.threads), self.computing) - 1, "table": "host"}


class SynchronousSwap(OutOfCore):
    name = "sync-swap"
    summary = "Our engine with PyTorch-BigGraph's scheme: training stops while partitions are swapped"
    workloads = on_cuda = ("kge",)
    options: ClassVar = {"kge": _COMPUTE | _BUFFER}
    kind, precedence = "reference", 2

    def scheme(self) -> Settings:
        return {"prefetch": False}
