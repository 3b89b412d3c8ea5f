"""The largest inner products, exactly. They are no metric, so a neighbour's neighbour tells nothing.

Points are met from the longest down, and a point's search ends once the lengths left are too small to enter its list
(Teflioudi, Gemulla and Mykytiuk, SIGMOD 2015). Where lengths are alike, that is brute force.
"""

import numpy as np

from edgemark.engines.knn.lists import Lists, empty_lists, offer
from edgemark.engines.knn.points import Points
from edgemark.parallel.jit.kernels import kernel, span
from edgemark.parallel.threads import in_threads, spans

_MET_AT_ONCE, _ASKING_AT_ONCE = 2048, 256
_ROUNDING = 1e-5


def largest_products(points: Points, k: int) -> Lists:
    """Collective. A list's distances are its products, negated."""
    own = np.sqrt(np.einsum("ij,ij->i", points.vectors, points.vectors, dtype=np.float64))
    lengths = points.fetch(np.arange(points.count, dtype=np.int32))(own[:, np.newaxis]).ravel()
    lists = empty_lists(len(own), k)
    order = np.argsort(-lengths, kind="stable").astype(np.int32)
    for some in spans(points.count, _MET_AT_ONCE):
        asking = np.flatnonzero(own * lengths[order[some.start]] * (1 + _ROUNDING) >= -lists.distances[:, -1])
        if not any(points.comm.allgather(len(asking))):
            break
        _meet(points, lists, asking, np.sort(order[some]))
    return lists


def _meet(points: Points, lists: Lists, asking: np.ndarray, ids: np.ndarray) -> None:
    others = points.fetch(ids)(points.vectors)

    def meet(some: slice) -> None:
        _offer_all(lists, asking[some], points.first, ids, points.vectors[asking[some]] @ others.T)

    list(in_threads(meet, spans(len(asking), _ASKING_AT_ONCE), points.threads))


@kernel
def _offer_all(lists: Lists, rows: np.ndarray, first: int, ids: np.ndarray, products: np.ndarray) -> None:
    for i in span(0, len(rows)):
        row = rows[i]
        limit = lists.distances[row, -1]
        for j in span(0, len(ids)):
            if -products[i, j] <= limit and ids[j] != first + row:
                offer(lists, row, ids[j], -products[i, j])
                limit = lists.distances[row, -1]
