"""Reading a text edge list into a system's own graph. An answer holds each vertex's degree in that graph."""

from pathlib import Path

import numpy as np

from edgemark.common.files import write_text
from edgemark.graph.csr import Graph
from edgemark.graph.entries import Entries
from edgemark.graph.formats.writers import write_graph
from edgemark.graph.store import Store
from edgemark.workloads.base import Query, Workload, require_close


class Ingest(Workload):
    name = "ingest"
    title = "Reading an edge list"
    definition = (
        "From a tab-separated file in the page cache to the system's own graph. The file has every entry of the "
        "dataset, with vertices numbered from 0. Ours also hashes the graph and writes its store to disk."
    )
    validation = "Without loops and duplicates, every vertex has the degree that it has in the dataset."

    def inputs(self, store: Store) -> Query:
        path = store.folder / "edges.txt"
        if not path.exists():
            listed = store.entries()
            write_graph(Entries(np.arange(len(listed.ids)), listed.sources, listed.targets, None), path)
        return {
            "path": str(path.resolve()),
            "vertices": store.summary["vertices"],
            "directed": store.summary["directed"],
        }

    def rehearsal(self, query: Query, scratch: Path) -> Query:
        write_text(scratch / "edges.txt", "0\t1\n")
        return query | {"path": str(scratch / "edges.txt"), "vertices": 2}

    def validate(self, graph: Graph, query: Query, answers: list[np.ndarray]) -> None:
        for answer in answers:
            require_close(graph, answer, graph.degrees(), "degree", tolerance=0)

    def canonical(self, graph: Graph, answer: np.ndarray) -> np.ndarray:
        return answer.astype(np.int64)
