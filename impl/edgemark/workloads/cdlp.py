"""Community detection by label propagation, as LDBC Graphalytics defines it. A label is a vertex."""

from functools import lru_cache
from typing import ClassVar

import numpy as np

from edgemark.common.parameters import Parameter
from edgemark.graph.csr import Graph
from edgemark.workloads.base import Query, Workload, require_close


class LabelPropagation(Workload):
    name = "cdlp"
    title = "Label propagation"
    copies, edge_nanoseconds = 3, 20
    answer_form = "vertices"
    graphalytics = "CDLP"
    definition = (
        "Every vertex starts with its own label. In each iteration, all at once take their neighbours' commonest "
        "label, the least on a tie. Arcs count in both directions, so a mutual neighbour counts twice."
    )
    validation = "The labels equal those of a separate computation by sorting."
    parameters: ClassVar = {"iterations": Parameter(int, 10, "updates of every label", least=0, below=2**31)}

    def validate(self, graph: Graph, query: Query, answers: list[np.ndarray]) -> None:
        expected = _by_sorting(graph, query["iterations"])
        for answer in answers:
            require_close(graph, answer, expected, "the label of position", tolerance=0)

    def metrics(self, graph: Graph, query: Query, answer: np.ndarray) -> dict[str, float]:
        return {"edges": graph.edges * query["iterations"], "communities": len(np.unique(answer))}


@lru_cache(1)
def _by_sorting(graph: Graph, iterations: int) -> np.ndarray:
    hearers, speakers = graph.sources(), graph.targets
    if graph.directed:
        hearers, speakers = np.append(hearers, speakers), np.append(speakers, hearers)
    labels, hearers = np.arange(graph.vertices), hearers.astype(np.int64) << 32
    for _ in range(iterations):
        pairs, counts = np.unique(hearers | labels[speakers], return_counts=True)
        # The greatest score has the highest count, and then the least label.
        best = np.zeros(graph.vertices, np.int64)
        np.maximum.at(best, pairs >> 32, counts << 31 | ~pairs & 0x7FFFFFFF)
        labels = np.where(best, ~best & 0x7FFFFFFF, labels)
    return labels
