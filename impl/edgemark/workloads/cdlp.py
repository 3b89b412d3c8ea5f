"""Community detection by label propagation, as LDBC Graphalytics defines it. A label is a vertex."""

from functools import lru_cache
from typing import ClassVar

import numpy as np

from edgemark.common.parameters import Parameter
from edgemark.workloads.base import Query
from edgemark.workloads.share import Share, SplitWorkload
from edgemark.workloads.wcc import distinct_labels


class LabelPropagation(SplitWorkload):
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

    def validate_share(self, share: Share, query: Query, answers: list[np.ndarray]) -> None:
        expected = _by_sorting(share, query["iterations"])
        for answer in answers:
            share.require_close(answer, expected, "the label of position", tolerance=0)

    def share_metrics(self, share: Share, query: Query, answer: np.ndarray) -> dict[str, float]:
        return {"edges": share.graph.edges * query["iterations"], "communities": distinct_labels(share, answer)}


@lru_cache(1)
def _by_sorting(share: Share, iterations: int) -> np.ndarray:
    labels, speakers = share.vertices(), share.both_ways()
    for _ in range(iterations):
        # The greatest score has the highest count, and then the least label.
        best = np.zeros(share.size, np.int64)
        for rows, part in share.pieces(speakers):
            hearers = part.for_arcs(np.arange(rows.start, rows.stop) << 32)
            pairs, counts = np.unique(hearers | share.fetch(labels, part.targets), return_counts=True)
            np.maximum.at(best, pairs >> 32, counts << 31 | ~pairs & 0x7FFFFFFF)
        labels = np.where(best, ~best & 0x7FFFFFFF, labels).astype(labels.dtype)
    return labels
