"""Google OR-Tools' push-relabel, on one thread."""

from typing import Any, ClassVar

import numpy as np

from edgemark.graph.csr import Graph
from edgemark.systems.base import Answer, Declined
from edgemark.systems.capacities import FlowNetwork
from edgemark.systems.reordering import Reordering, with_reorder
from edgemark.systems.weighted import whole_weights


class ORTools(Reordering):
    name = "ortools"
    summary = "OR-Tools' SimpleMaxFlow"
    workloads = ("maxflow",)
    packages = ("ortools",)
    options: ClassVar = with_reorder(workloads)

    def lay_out(self, graph: Graph) -> None:
        self.network = FlowNetwork(graph, _solver)

    def maxflow(self, source: int, sink: int) -> Answer:
        solver, arcs = self.network.between(source, sink)
        status = solver.solve(source, sink)
        if status == solver.POSSIBLE_OVERFLOW:
            raise Declined("the flow is too large for its int64")
        if status != solver.OPTIMAL:
            raise RuntimeError(f"OR-Tools ended with {status.name}")
        return lambda: solver.flows(arcs)


def _solver(graph: Graph) -> tuple[Any, np.ndarray]:
    from ortools.graph.python.max_flow import SimpleMaxFlow

    solver = SimpleMaxFlow()
    return solver, solver.add_arcs_with_capacity(graph.sources(), graph.targets, whole_weights(graph, np.int64))
