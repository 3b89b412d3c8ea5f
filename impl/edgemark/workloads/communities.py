"""Communities of high modularity (Newman and Girvan, 2004). An answer gives each vertex its community's label."""

from typing import ClassVar

import numpy as np

from edgemark.common.parameters import SEED, Parameter, Settings
from edgemark.graph.csr import Graph
from edgemark.graph.views import View
from edgemark.parallel.partition import offsets_of
from edgemark.workloads.base import Quality, Query, Workload, WrongAnswer
from edgemark.workloads.wcc import least_connected, least_with_same_label
from edgemark.workloads.weights import WEIGHTS_OR_UNIT, require_finite_sum, require_no_negative_weight

_SLACK = 0.005


class Communities(Workload):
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

    def validate(self, graph: Graph, query: Query, answers: list[np.ndarray]) -> None:
        for answer in answers:
            claimed = least_with_same_label(answer)
            inside = claimed[graph.sources()] == claimed[graph.targets]
            reached = least_connected(offsets_of(inside)[graph.offsets], graph.targets[inside])
            if (apart := claimed != reached).any():
                one, other = graph.ids[claimed[apart.argmax()]], graph.ids[apart.argmax()]
                raise WrongAnswer(f"vertices {one} and {other} are in one community, and no path inside it joins them")

    def metrics(self, graph: Graph, query: Query, answer: np.ndarray) -> dict[str, float]:
        labels, components = least_with_same_label(answer), least_connected(graph.offsets, graph.targets)
        return {
            "edges": graph.edges,
            "communities": len(np.unique(labels)),
            "modularity": _modularity(graph, labels, query["resolution"]),
            "trivial_modularity": _modularity(graph, components, query["resolution"]),
        }

    def quality(self, params: Settings) -> Quality:
        return Quality("modularity", "Modularity", f"within {_SLACK} of the best", lambda found: max(found) - _SLACK)

    def canonical(self, graph: Graph, answer: np.ndarray) -> np.ndarray:
        """A community is named after its least id."""
        return np.asarray(graph.ids[least_with_same_label(answer)])


def _modularity(graph: Graph, labels: np.ndarray, resolution: float) -> float:
    near, weights = labels[graph.sources()], np.ones(graph.arcs) if graph.weights is None else graph.weights
    total = weights.sum() or 1
    inside, volumes = weights.sum(where=near == labels[graph.targets]), np.bincount(near, weights)
    return float(inside / total - resolution * ((volumes / total) ** 2).sum())
