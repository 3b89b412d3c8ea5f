"""Weakly connected components. An answer gives each vertex a label that only its component has."""

import numpy as np

from edgemark.common.parameters import Settings
from edgemark.graph.csr import Graph
from edgemark.graph.views import View
from edgemark.parallel.jit.kernels import kernel
from edgemark.workloads.base import Query
from edgemark.workloads.share import Route, Rows, Share, SplitWorkload

# Knuth's multiplier, 2^64 over the golden ratio.
_SCATTERING = np.uint64(0x9E3779B97F4A7C15)


class Labelling(SplitWorkload):
    """Its answer only says which vertices belong together. Each such set is named after its least id."""

    def canonical_share(self, share: Share, answer: np.ndarray) -> np.ndarray:
        return np.asarray(share.graph.ids[least_with_same_label(share, answer)])

    def canonical(self, graph: Graph, answer: np.ndarray) -> np.ndarray:
        return self.canonical_share(Share(graph), answer)


class Components(Labelling):
    name = "wcc"
    title = "Connected components"
    edge_nanoseconds = 2
    graphalytics = "WCC"
    definition = "The components of the graph when direction is ignored."
    validation = "The labels make the same partition as a separate union-find."

    def view(self, params: Settings) -> View:
        return View(ignore_direction=True)

    def validate_share(self, share: Share, query: Query, answers: list[np.ndarray]) -> None:
        expected = least_connected(share)
        for answer in answers:
            _require_same_parts(share, least_with_same_label(share, answer), expected)

    def share_metrics(self, share: Share, query: Query, answer: np.ndarray) -> dict[str, float]:
        return {"edges": share.graph.edges, "components": distinct_labels(share, answer)}

    def from_published(self, graph: Graph, values: np.ndarray) -> np.ndarray:
        return self.canonical(graph, values)


def _require_same_parts(share: Share, claimed: np.ndarray, expected: np.ndarray) -> None:
    def fault(row: int) -> str:
        joined = claimed[row] != share.own.start + row
        other = share.graph.ids[claimed[row] if joined else expected[row]]
        how = "share a label but are not connected" if joined else "are connected but differ in label"
        return f"vertices {other} and {share.id_of(row)} {how}"

    share.refuse(claimed != expected, fault)


def least_with_same_label(share: Share, labels: np.ndarray) -> np.ndarray:
    """Collective. The ranks' least vertices with a label meet on one rank, which its hash names."""
    distinct, firsts, groups = np.unique(labels, return_index=True, return_inverse=True)
    route = Route(share.comm, lambda: _hashed(distinct) % share.comm.size)
    # Lower ranks' come first.
    _, least, met = np.unique(route.there(distinct), return_index=True, return_inverse=True)
    return np.asarray(route.back(route.there(firsts + share.own.start)[least[met]])[groups])


def _hashed(labels: np.ndarray) -> np.ndarray:
    """All NaNs are one label, and so are the two zeros."""
    bits = np.nan_to_num(labels.astype(np.float64) + 0.0).view(np.uint64)
    return np.asarray(bits * _SCATTERING >> np.uint64(40), np.int32)


def distinct_labels(share: Share, labels: np.ndarray) -> int:
    return share.count(least_with_same_label(share, labels) == share.vertices())


def least_connected(share: Share, chosen: Rows | None = None) -> np.ndarray:
    """Collective. For each own vertex, the least that it is connected to, by all arcs or by those `chosen`.

    Each rank joins its own vertices. Then trees hook onto the least root beside them, on any rank, and are flattened.
    """
    parents = _joined(*(chosen or share.rows)[:2], share.own.start) + share.own.start
    while share.comm.size > 1:
        roots = parents.copy()
        for rows, part in share.pieces(chosen):
            near, far = part.for_arcs(roots[rows]), share.fetch(roots, part.targets)
            apart = np.flatnonzero(near != far)
            np.minimum.at(parents, *share.to_owners(np.maximum(near, far)[apart], np.minimum(near, far)[apart]))
        if not share.count(parents != roots):
            break
        while share.count((above := _grandparents(share, parents)) != parents):
            parents = above
    return np.asarray(parents)


def _grandparents(share: Share, parents: np.ndarray) -> np.ndarray:
    """Each parent is asked for once, or the owner of a giant tree's root would hear from all its vertices."""
    distinct, places = np.unique(parents, return_inverse=True)
    return np.asarray(share.fetch(parents, distinct)[places])


@kernel
def _joined(offsets: np.ndarray, targets: np.ndarray, first: int) -> np.ndarray:
    """Rem's union-find with splicing, in which a parent is never above its child, on the rows from `first`."""
    parent = np.arange(len(offsets) - 1)
    for vertex in range(len(parent)):
        for neighbour in targets[offsets[vertex] : offsets[vertex + 1]]:
            one, other = vertex, neighbour - first
            while 0 <= other < len(parent) and parent[one] != parent[other]:
                if parent[one] < parent[other]:
                    one, other = other, one
                above, parent[one] = parent[one], parent[other]
                one = above
    for vertex in range(len(parent)):
        parent[vertex] = parent[parent[vertex]]
    return parent
