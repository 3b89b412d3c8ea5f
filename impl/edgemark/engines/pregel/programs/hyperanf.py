"""The neighbourhood function by HyperANF (Boldi, Rosa and Vigna, WWW 2011).

Counters travel along the arcs, so a vertex counts those that reach it. Over all vertices, the pairs are the same.
"""

from functools import cache

import numpy as np

from edgemark.engines.pregel.operations import Step, Vertex, array_of, broadcast, items, vote_to_halt
from edgemark.engines.pregel.program import Combiner, Program
from edgemark.parallel.jit.hashing import random_bits
from edgemark.parallel.jit.kernels import inlined

_TOP_BITS = np.uint64(0x8080808080808080)
_POWERS_OF_A_HALF = 0.5 ** np.arange(256)
# The bias corrections of Flajolet et al. (2007) for few registers.
_ALPHAS = {16: 0.673, 32: 0.697, 64: 0.709}


@inlined
def _greater_bytes(one: np.uint64, other: np.uint64) -> np.uint64:
    """The maximum of eight registers at once. No register reaches its top bit, so no borrow crosses it."""
    tops = ((one | _TOP_BITS) - other) & _TOP_BITS
    keeps_one = tops - (tops >> np.uint64(7))
    return (one & keeps_one) | (other & ~keeps_one)


@inlined
def _estimate(words: np.ndarray, alpha: float) -> float:
    """HyperLogLog, with linear counting for small sets."""
    size, total, empty = 8 * len(words), 0.0, 0
    for word in words:
        for shift in range(0, 64, 8):
            register = (word >> np.uint64(shift)) & np.uint64(0xFF)
            total += float(_POWERS_OF_A_HALF[register])
            empty += not register
    raw = alpha * size * size / total
    return float(size * np.log(size / empty) if raw <= 2.5 * size and empty else raw)


@cache
def hyperanf(bits: int) -> Program:
    """The aggregator `gained` sums, in superstep t, the pairs that are exactly t hops apart."""
    size = 2**bits
    alpha = _ALPHAS.get(size, 0.7213 / (1 + 1.079 / size))

    def merge_counters(vertex: Vertex, counters: np.ndarray, step: Step) -> None:
        words, grown = vertex.value.words, np.uint64(step.number == 0)
        if step.number == 0:
            # The seed's first stream also shuffles a generated graph, whose hubs would then get the rarest hashes.
            hashed, rank = random_bits(random_bits(step.seed, -2), vertex.id), 1
            while rank <= 64 - bits and not (hashed >> np.uint64(64 - rank)) & np.uint64(1):
                rank += 1
            register = np.int64(hashed % np.uint64(size))
            words[register // 8] = rank << 8 * (register % 8)
        for counter in counters:
            theirs = items(counter)
            for place in range(size // 8):
                merged = _greater_bytes(words[place], theirs[place])
                words[place], grown = merged, grown | (merged ^ words[place])
        if grown:
            estimate = 1.0 if step.number == 0 else max(_estimate(words, alpha), vertex.value.estimate)
            vertex.gained, vertex.value.estimate = estimate - vertex.value.estimate, estimate
            broadcast(vertex, words)
        vote_to_halt(vertex)

    return Program(
        merge_counters,
        value=[("estimate", np.float64), ("words", np.uint64, (size // 8,))],
        message=array_of(np.uint64),
        parameters={"seed": np.int64},
        aggregators={"gained": Combiner.SUM},
        log=True,
        checked=False,
    )
