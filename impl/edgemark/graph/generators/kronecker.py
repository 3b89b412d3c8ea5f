"""Graph500's Kronecker graph: quadrants drawn with chances 0.57, 0.19, 0.19, 0.05, and ids shuffled.

An entry depends only on the seed and its own position, so any thread or rank can draw any piece.
"""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from edgemark.graph import pieces
from edgemark.graph.csr import frozen
from edgemark.graph.entries import Entries, check_size
from edgemark.graph.widths import vertex_type
from edgemark.parallel.jit.hashing import permutation, random_bits
from edgemark.parallel.jit.kernels import kernel
from edgemark.parallel.threads import in_threads, spans


def rmat(scale: int, edge_factor: int = 16, seed: int = 1, directed: bool = False, isolated: bool = True) -> Entries:
    blocks = drawn(shuffle(scale, edge_factor, seed), seed, range(edge_factor * 2**scale))
    return assembled(blocks, scale, directed, isolated)


def shuffle(scale: int, edge_factor: int, seed: int) -> np.ndarray:
    check_size(2**scale, edge_factor * 2**scale, f"rmat at scale {scale}", in_pieces=True)
    return permutation(2**scale, seed).astype(vertex_type(2**scale))


def drawn(shuffled: np.ndarray, seed: int, positions: range) -> Iterator[list[np.ndarray]]:
    """The sources and targets of the entries at `positions`, in one or more blocks."""

    def draw(some: slice) -> list[np.ndarray]:
        sources, targets = (np.empty(len(positions[some]), shuffled.dtype) for _ in range(2))
        _draw(len(shuffled).bit_length() - 1, seed, positions.start + some.start, frozen(shuffled), sources, targets)
        return [sources, targets]

    return in_threads(draw, spans(len(positions), pieces.PIECE // 4) or [slice(0, 0)])


def assembled(blocks: Iterable[Sequence[np.ndarray]], scale: int, directed: bool, isolated: bool) -> Entries:
    sources, targets = pieces.joined(blocks)
    if isolated:
        return Entries(np.arange(2**scale), sources, targets, directed)
    touched = np.zeros(2**scale, bool)
    for u, v in pieces.pieces(sources, targets):
        touched[u[u != v]] = touched[v[u != v]] = True
    ids = np.flatnonzero(touched)
    position = (touched.cumsum() - 1).astype(vertex_type(len(ids)))
    sources, targets = pieces.joined(
        (position[u[u != v]], position[v[u != v]]) for u, v in pieces.pieces(sources, targets)
    )
    return Entries(ids, sources, targets, directed)


@kernel
def _draw(scale: int, seed: int, first: int, shuffled: np.ndarray, sources: np.ndarray, targets: np.ndarray) -> None:
    stream = random_bits(seed, -1)
    for entry in range(len(sources)):
        row = column = 0
        for level in range(scale):
            draw = (random_bits(stream, (first + entry) * scale + level) >> np.uint64(11)) / 2.0**53
            quadrant = (draw >= 0.57) + (draw >= 0.76) + (draw >= 0.95)
            row, column = row << 1 | quadrant >> 1, column << 1 | quadrant & 1
        sources[entry], targets[entry] = row, column
    # Apart from the drawing, so that the cache misses overlap.
    for entry in range(len(sources)):
        sources[entry], targets[entry] = shuffled[sources[entry]], shuffled[targets[entry]]
