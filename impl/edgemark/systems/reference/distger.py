"""Our reimplementation, in one process, of the walks of DistGER (Fang and others, VLDB 2023), which are HuGE's.

Hops favour neighbours with much in common. A walk ends once its entropy stops growing with its length, and rounds
of walks end once the counts of visits settle. gensim's skip-gram stands in for DistGER's own.
"""

from dataclasses import replace
from typing import ClassVar

import numpy as np

from edgemark.graph.csr import frozen
from edgemark.parallel.jit.kernels import kernel
from edgemark.systems.base import Answer
from edgemark.systems.libraries.skipgram import ENDED, TRAINING, SkipGram

SHORTEST, LONGEST = 20, 80
FEWEST_ROUNDS, MOST_ROUNDS = 5, 20
# The least R² between the logarithms of entropy and length, and the least change of divergence, for going on.
_FIT, _SETTLED = 0.995, 0.001


class DistgerStyle(SkipGram):
    name = "distger-style"
    summary = "Our reimplementation of DistGER's information-driven walks, into gensim's skip-gram"
    options: ClassVar = {"embedding": TRAINING}

    def embedding(self, dim: int, seed: int) -> Answer:
        graph, degrees = self.graph, self.graph.degrees()
        # Drawing in proportion to the chance of acceptance is drawing until one is accepted.
        chances = acceptance(frozen(graph.offsets), frozen(graph.targets), np.empty(graph.arcs))
        biased = replace(graph, weights=chances if graph.weights is None else chances * graph.weights)
        rounds, visits, divergences = [], np.zeros(graph.vertices), [np.inf]
        shares = degrees[degrees > 0] / max(graph.arcs, 1)
        for number in range(MOST_ROUNDS):
            rounds.append(cut_short(self.walks(biased, range(number, number + 1), LONGEST, seed)))
            visits += np.bincount(rounds[-1][rounds[-1] != ENDED])
            divergences.append(shares @ np.log(shares * visits.sum() / visits[degrees > 0]))
            if len(rounds) >= FEWEST_ROUNDS and abs(divergences[-1] - divergences[-2]) <= _SETTLED:
                break
        self.reported = {"walks": len(rounds), "walk_length": visits.mean() / len(rounds)}
        vectors = self.trained(np.concatenate(rounds), dim, seed)
        return lambda: vectors


@kernel
def acceptance(offsets: np.ndarray, targets: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """For an arc from u to v: tanh of the ratio of their degrees, over the neighbours of u that v lacks."""
    marked = np.full(len(offsets), -1)
    for source in range(len(offsets) - 1):
        own = offsets[source + 1] - offsets[source]
        for arc in range(offsets[source], offsets[source + 1]):
            marked[targets[arc]] = source
        for arc in range(offsets[source], offsets[source + 1]):
            start, stop, common = offsets[targets[arc]], offsets[targets[arc] + 1], 0
            for onward in range(start, stop):
                common += marked[targets[onward]] == source
            chances[arc] = np.tanh(max(own, stop - start) / max(min(own, stop - start), 1) / (own - common))
    return chances


@kernel
def cut_short(walks: np.ndarray) -> np.ndarray:
    for walk in walks:
        # The sum of n log n over the vertices' visits, and the running sums of the regression.
        crowding = sx = sy = sxx = sxy = syy = 0.0
        ended = False
        for hop in range(1, len(walk)):
            if ended or walk[hop] == ENDED:
                walk[hop] = ENDED
                continue
            before = 0
            for earlier in range(hop):
                before += walk[earlier] == walk[hop]
            crowding += (before + 1) * np.log(before + 1) - before * np.log(max(before, 1))
            x = np.log(hop + 1)
            y = np.log(max(x - crowding / (hop + 1), 1e-12))
            sx, sy, sxx, sxy, syy = sx + x, sy + y, sxx + x * x, sxy + x * y, syy + y * y
            fit = (hop * sxy - sx * sy) / np.sqrt((hop * sxx - sx * sx) * (hop * syy - sy * sy))
            ended = hop + 1 >= SHORTEST and not fit > np.sqrt(_FIT)
    return walks
