"""Reading a text edge list into a system's own graph. An answer holds each vertex's degree in that graph."""

from pathlib import Path

import numpy as np

from edgemark.common.digests import digest
from edgemark.common.files import write_text
from edgemark.common.parameters import Settings
from edgemark.data.dataset import data_folder
from edgemark.graph.csr import Graph
from edgemark.graph.derived import derived
from edgemark.graph.formats.writers import write_rows
from edgemark.graph.store import Store
from edgemark.workloads.base import Query, Workload
from edgemark.workloads.share import Share

REPEATED = 64


class Ingest(Workload):
    name = "ingest"
    title = "Reading an edge list"
    topic = "datasets"
    definition = (
        "From a tab-separated file in the page cache to the system's own graph. The file has every entry of the "
        f"dataset, with vertices numbered from 0, and then one in {REPEATED} of them again. Ours also hashes the graph "
        "and writes its store to disk."
    )
    validation = (
        "Without loops and duplicates, every vertex has the degree that it has in the dataset. The system is given "
        "no arc but those of the file, and cannot tell the repeated ones by counting lines."
    )

    def graph_for(self, store: Store, params: Settings) -> Graph:
        whole = super().graph_for(store, params)
        no_arcs = np.zeros(whole.vertices + 1, np.int64), np.empty(0, whole.targets.dtype), None
        return Graph(*no_arcs, whole.directed, whole.ids)

    def withheld(self, store: Store, params: Settings) -> Query:
        whole = super().graph_for(store, params)
        return {"degrees": whole.degrees(), "edges": whole.edges}

    def inputs(self, store: Store) -> Query:
        def write(path: Path) -> None:
            listed = store.entries()
            with path.open("wb") as file:
                write_rows(file, [listed.sources, listed.targets], "\t")
                write_rows(file, [listed.sources[::REPEATED], listed.targets[::REPEATED]], "\t")

        # Not in the store, whose views have the answer.
        path = data_folder().resolve() / "exports" / f"{digest(self.name, store.summary['fingerprint'])}.txt"
        return {"path": str(derived(path, write))} | {key: store.summary[key] for key in ("vertices", "directed")}

    def rehearsal(self, query: Query, scratch: Path) -> Query:
        write_text(scratch / "edges.txt", "0\t1\n")
        return query | {"path": str(scratch / "edges.txt"), "vertices": 2}

    def validate(self, graph: Graph, query: Query, answers: list[np.ndarray]) -> None:
        for answer in answers:
            Share(graph).require_close(answer, query.get("degrees", graph.degrees()), "degree", tolerance=0)

    def metrics(self, graph: Graph, query: Query, answer: np.ndarray) -> dict[str, float]:
        return {"edges": query["edges"]}

    def canonical(self, graph: Graph, answer: np.ndarray) -> np.ndarray:
        return answer.astype(np.int64)
