"""Holding an answer against the reference output that came with its dataset."""

from collections.abc import Callable

import numpy as np

from edgemark.common.parameters import Settings, settle
from edgemark.data.graphalytics import published_output, published_parameters
from edgemark.graph.csr import Graph
from edgemark.harness.suites.spec import RunSpec
from edgemark.workloads.base import TOLERANCE, WrongAnswer


def agrees_with_published(spec: RunSpec, graph: Graph, params: Settings, canonical: Callable[[], np.ndarray]) -> bool:
    """Whether there is one for this very problem. Raises WrongAnswer if the canonical answer differs from it."""
    workload, theirs = spec.workload, published_parameters(spec.dataset, spec.workload.graphalytics)
    parsed = settle(workload.parameters, theirs, workload.name)
    problem = workload.graphalytics_problem | {key: parsed[key] for key in theirs}
    if any(str(params.get(key)) != str(value) for key, value in problem.items()):
        return False
    ours = canonical()
    expected = published_output(spec.dataset, workload.graphalytics, graph.ids, whole=ours.dtype.kind != "f")
    if expected is None:
        return False
    expected = workload.from_published(graph, expected)
    if (wrong := ~np.isclose(ours, expected, TOLERANCE, 0) if ours.dtype.kind == "f" else ours != expected).any():
        vertex = wrong.argmax()
        raise WrongAnswer(
            f"vertex {graph.ids[vertex]} has {ours[vertex]}, and {expected[vertex]} in the reference output"
        )
    return True
