"""The two matchers that make one pass and never look back."""

import numpy as np

from edgemark.engines.matching.choice import NOBODY, Block, tie_break
from edgemark.graph.csr import VERTEX
from edgemark.parallel.jit.hashing import permutation
from edgemark.parallel.jit.kernels import kernel, span


def greedy(block: Block) -> np.ndarray:
    """Take edges from the best down, when both ends are free. Return each vertex's mate, or NOBODY."""
    vertices = len(block.offsets) - 1
    sources = np.repeat(np.arange(vertices, dtype=VERTEX), np.diff(block.offsets))
    once = (sources < block.targets) & (block.keys > 0)
    sources, targets = sources[once], block.targets[once]
    ties = _tie_breaks(block.seed, sources, targets, np.empty(len(sources), np.uint64))
    order = np.argsort(ties)
    order = order[np.argsort(block.keys[once][order], kind="stable")][::-1]
    return np.asarray(_take(sources[order], targets[order], np.full(vertices, NOBODY, VERTEX)))


def heavy_edge(block: Block) -> np.ndarray:
    """In random order, each free vertex takes its heaviest free neighbour (Karypis and Kumar, 1998)."""
    vertices = len(block.offsets) - 1
    return np.asarray(_visit(block, permutation(vertices, block.seed), np.full(vertices, NOBODY, VERTEX)))


@kernel
def _tie_breaks(seed: int, sources: np.ndarray, targets: np.ndarray, ties: np.ndarray) -> np.ndarray:
    for edge in range(len(ties)):
        ties[edge] = tie_break(seed, sources[edge], targets[edge])
    return ties


@kernel
def _take(sources: np.ndarray, targets: np.ndarray, mates: np.ndarray) -> np.ndarray:
    for edge in range(len(sources)):
        source, target = sources[edge], targets[edge]
        if mates[source] == NOBODY and mates[target] == NOBODY:
            mates[source], mates[target] = target, source
    return mates


@kernel
def _visit(block: Block, order: np.ndarray, mates: np.ndarray) -> np.ndarray:
    for vertex in order:
        if mates[vertex] == NOBODY:
            heaviest = 0
            for arc in span(block.offsets[vertex], block.offsets[vertex + 1]):
                if block.keys[arc] > heaviest and mates[block.targets[arc]] == NOBODY:
                    heaviest, mates[vertex] = block.keys[arc], block.targets[arc]
            if heaviest:
                mates[mates[vertex]] = vertex
    return mates
