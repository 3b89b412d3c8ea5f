"""The engine's own estimate of its recall, from a few points whose neighbours it finds by brute force."""

import numpy as np

from edgemark.engines.knn.lists import Lists, centre, empty_lists, offer, squared_distance
from edgemark.engines.knn.points import Points
from edgemark.parallel.jit.hashing import below
from edgemark.parallel.jit.kernels import kernel, span
from edgemark.parallel.threads import in_threads, spans

_PROBES = 192
_STANDARD_ERRORS = 2.5


class RecallEstimator:
    def __init__(self, points: Points, k: int, seed: int) -> None:
        """Collective."""
        self.points, self.k = points, k
        self.probes = np.unique(below(points.count, _PROBES, seed + 1, 0)).astype(np.int32)
        self.rows_of = points.fetch(self.probes)
        vectors, nearest = self.rows_of(points.vectors), empty_lists(len(self.probes), k)

        def scan(rows: slice) -> None:
            _scan(points.vectors[rows], points.ids[rows], vectors, self.probes, nearest)

        list(in_threads(scan, [slice(0, 0), *spans(len(points.ids), 1024)], points.threads))
        everywhere = points.comm.allgather_array(nearest.distances.ravel()).reshape(-1, len(self.probes), k)
        self.kth = np.sort(np.hstack(list(everywhere)), axis=1)[:, k - 1 : k]

    def recall(self, lists: Lists) -> float:
        """Collective. A value that the true recall very likely exceeds."""
        shares = (self.rows_of(lists.distances)[:, : self.k] <= self.kth).mean(axis=1)
        # A sample with no miss at all does not prove that there is none.
        spread = max(shares.std(), 0.2 / self.k)
        return float(shares.mean() - _STANDARD_ERRORS * spread / np.sqrt(len(shares)))


@kernel
def _scan(vectors: np.ndarray, ids: np.ndarray, probes: np.ndarray, probe_ids: np.ndarray, nearest: Lists) -> None:
    own, others = np.empty_like(vectors), np.empty_like(probes)
    lengths, probe_lengths = np.empty(len(own), np.float32), np.empty(len(others), np.float32)
    for row in range(len(vectors)):
        lengths[row] = centre(vectors[row], probes[0], own[row])
    for probe in range(len(probes)):
        probe_lengths[probe] = centre(probes[probe], probes[0], others[probe])
    dots = np.dot(others, own.T)
    for probe in span(0, len(probes)):
        limit = nearest.distances[probe, -1] - probe_lengths[probe]
        for row in span(0, len(vectors)):
            if lengths[row] - np.float32(2) * dots[probe, row] <= limit and ids[row] != probe_ids[probe]:
                offer(nearest, probe, ids[row], squared_distance(vectors[row], probes[probe]))
                limit = nearest.distances[probe, -1] - probe_lengths[probe]
