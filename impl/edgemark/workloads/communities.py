"""Communities of high modularity (Newman and Girvan, 2004). An answer gives each vertex its community's label."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from edgemark.common.parameters import SEED, Parameter, Settings
from edgemark.graph.csr import Graph
from edgemark.graph.views import View
from edgemark.workloads.base import Quality, Query
from edgemark.workloads.share import Share
from edgemark.workloads.wcc import Labelling, least_connected, least_with_same_label
from edgemark.workloads.weights import WEIGHTS_OR_UNIT, require_finite_sum, require_no_negative_weight

_SLACK = 0.005


class Communities(Labelling):
    name = "communities"
    title = "Communities"
    copies, edge_nanoseconds = 5, 200
    default_weights, reseeds, unique = "unit", True, False
    definition = (
        "A division of the vertices, with direction ignored, in which each community is connected. Its quality is its "
        "modularity. The weights of parallel edges add up."
    )
    validation = "Each community is connected, by a separate union-find. Modularity is computed from the labels."
    parameters: ClassVar = {
        "resolution": Parameter(float, 1.0, "in modularity; a higher one gives smaller communities", least=0),
        "weights": WEIGHTS_OR_UNIT,
        "seed": SEED,
    }

    def view(self, params: Settings) -> View:
        if params["weights"] == "unit":
            return View(ignore_direction=True)
        return View(ignore_direction=True, weights=params["weights"], merge="sum")

    def queries(self, graph: Graph, params: Settings) -> list[Query]:
        require_no_negative_weight(graph.weights, "modularity")
        require_finite_sum(graph.weights, "modularity")
        return [{"resolution": params["resolution"], "seed": params["seed"]}]

    def validate_share(self, share: Share, query: Query, answers: list[np.ndarray]) -> None:
        for answer in answers:
            _require_connected(share, least_with_same_label(share, answer))

    def share_metrics(self, share: Share, query: Query, answer: np.ndarray) -> dict[str, float]:
        labels = least_with_same_label(share, answer)
        return {
            "edges": share.graph.edges,
            "communities": share.count(labels == share.vertices()),
            "modularity": _modularity(share, labels, query["resolution"]),
            "trivial_modularity": _modularity(share, least_connected(share), query["resolution"]),
        }

    def quality(self, params: Settings) -> Quality:
        return Quality("modularity", "Modularity", f"within {_SLACK} of the best", lambda found: max(found) - _SLACK)


def _require_connected(share: Share, labels: np.ndarray) -> None:
    def inside() -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for rows, part in share.pieces():
            kept = part.for_arcs(labels[rows]) == share.fetch(labels, part.targets)
            yield part.for_arcs(share.vertices(rows))[kept], part.targets[kept]

    share.refuse(
        labels != least_connected(share, share.grouped(inside, share.graph.targets.dtype)),
        lambda row: (
            f"vertices {share.graph.ids[labels[row]]} and {share.id_of(row)} are in one community, "
            "and no path inside it joins them"
        ),
    )


def _modularity(share: Share, labels: np.ndarray, resolution: float) -> float:
    """A label is a vertex, whose owner adds up the community's volume. Ranks take turns, to keep the sum's order."""
    inside, strengths = [], np.zeros(share.size)
    for rows, part in share.pieces():
        weights = np.ones(len(part.targets)) if part.weights is None else part.weights
        inside.append(weights.sum(where=part.for_arcs(labels[rows]) == share.fetch(labels, part.targets)))
        np.add.at(strengths, part.for_arcs(np.arange(rows.start, rows.stop)), weights)
    total, volumes = share.sum(strengths) or 1, np.zeros(share.size)
    for rank in range(share.comm.size):
        members = slice(None if rank == share.comm.rank else 0)
        np.add.at(volumes, *share.to_owners(labels[members], strengths[members]))
    return share.total(inside) / total - resolution * share.sum((volumes / total) ** 2)
