"""The neighbourhood function by HyperANF (Boldi, Rosa and Vigna, WWW 2011).

Counters travel along the arcs, so a vertex counts those that reach it. Over all vertices, the pairs are the same.
"""

from functools import cache

import numpy as np

from edgemark.engines.pregel.program import Combiner, Program
from edgemark.engines.pregel.verbs import Step, Vertex, array_of, broadcast, items, vote_to_halt
from edgemark.parallel.hashing import random_bits
from edgemark.parallel.kernels import inlined

_POWERS_OF_A_HALF = 0.5 ** np.arange(256)
# The bias corrections of Flajolet et al. (2007) for few registers.
_ALPHAS = {16: 0.673, 32: 0.697, 64: 0.709}


@inlined
def _estimate(registers: np.ndarray, alpha: float) -> float:
    """HyperLogLog, with linear counting for small sets."""
    size, total, empty = len(registers), 0.0, 0
    for register in registers:
        total += float(_POWERS_OF_A_HALF[register])
        empty += register == 0
    raw = alpha * size * size / total
    return float(size * np.log(size / empty) if raw <= 2.5 * size and empty else raw)


@cache
def hyperanf(bits: int) -> Program:
    """The aggregator `gained` sums, in superstep t, the pairs that are exactly t hops apart."""
    size = 2**bits
    alpha = _ALPHAS.get(size, 0.7213 / (1 + 1.079 / size))

    def merge_counters(vertex: Vertex, counters: np.ndarray, step: Step) -> None:
        registers, grown = vertex.value.registers, step.number == 0
        if step.number == 0:
            hashed, rank = random_bits(step.seed, vertex.id), 1
            while rank <= 64 - bits and not (hashed >> np.uint64(64 - rank)) & np.uint64(1):
                rank += 1
            registers[hashed % np.uint64(size)] = rank
        before = 0
        for place in range(size):
            before += registers[place]
        for counter in counters:
            theirs = items(counter)
            for place in range(size):
                registers[place] = max(registers[place], theirs[place])
        for place in range(size):
            before -= registers[place]
        if grown or before:
            estimate = 1.0 if step.number == 0 else max(_estimate(registers, alpha), vertex.value.estimate)
            vertex.gained, vertex.value.estimate = estimate - vertex.value.estimate, estimate
            broadcast(vertex, registers)
        vote_to_halt(vertex)

    return Program(
        merge_counters,
        value=[("estimate", np.float64), ("registers", np.uint8, (size,))],
        message=array_of(np.uint8),
        parameters={"seed": np.int64},
        aggregators={"gained": Combiner.SUM},
        log=True,
        checked=False,
    )
