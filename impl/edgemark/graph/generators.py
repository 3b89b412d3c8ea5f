"""Graphs made from a spec such as `rmat:scale=20,seed=1`. The same spec always gives the same graph."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from edgemark.common.parameters import SEED, Parameter
from edgemark.graph.csr import VERTEX
from edgemark.graph.entries import Entries, check_size
from edgemark.parallel.hashing import permutation, random_bits
from edgemark.parallel.kernels import kernel
from edgemark.parallel.threads import in_threads, spans


@dataclass(frozen=True)
class Generator:
    summary: str
    parameters: dict[str, Parameter]
    make: Callable[..., Entries]


def rmat(scale: int, edge_factor: int = 16, seed: int = 1, directed: bool = False) -> Entries:
    """Graph500's Kronecker graph: quadrants drawn with chances 0.57, 0.19, 0.19, 0.05, and ids shuffled."""
    vertices, count = 2**scale, edge_factor * 2**scale
    check_size(vertices, count, f"rmat at scale {scale}")
    shuffled = permutation(vertices, seed).astype(VERTEX)
    sources, targets = np.empty((2, count), VERTEX)

    def draw(span: slice) -> None:
        _draw_rmat(scale, seed, span.start, shuffled, sources[span], targets[span])

    list(in_threads(draw, spans(count, 2**20)))
    return Entries(np.arange(vertices), sources, targets, directed)


@kernel
def _draw_rmat(
    scale: int, seed: int, first: int, shuffled: np.ndarray, sources: np.ndarray, targets: np.ndarray
) -> None:
    stream = random_bits(seed, -1)
    for entry in range(len(sources)):
        row = column = 0
        for level in range(scale):
            draw = (random_bits(stream, (first + entry) * scale + level) >> np.uint64(11)) / 2.0**53
            quadrant = (draw >= 0.57) + (draw >= 0.76) + (draw >= 0.95)
            row, column = row << 1 | quadrant >> 1, column << 1 | quadrant & 1
        sources[entry], targets[entry] = shuffled[row], shuffled[column]


def grid(side: int, rows: int | None = None) -> Entries:
    """A lattice numbered row by row, each vertex joined to the four beside it."""
    rows = rows or side
    check_size(rows * side, 2 * rows * side, f"a grid of {rows:,} by {side:,}")
    vertex = np.arange(rows * side, dtype=VERTEX).reshape(rows, side)
    sources = np.concatenate([vertex[:, :-1], vertex[:-1]], axis=None)
    targets = np.concatenate([vertex[:, 1:], vertex[1:]], axis=None)
    return Entries(np.arange(rows * side), sources, targets, directed=False)


GENERATORS = {
    "rmat": Generator(
        "Graph500's skewed random graph",
        {
            "scale": Parameter(int, 14, "2^scale vertices", least=0, below=64),
            "edge_factor": Parameter(int, 16, "entries per vertex", least=0),
            "seed": SEED,
            "directed": Parameter(bool, False, "whether entries are arcs"),
        },
        rmat,
    ),
    "grid": Generator(
        "a two-dimensional lattice",
        {
            "side": Parameter(int, 100, "vertices in a row", least=1),
            "rows": Parameter(int, None, "as many as `side` unless given; 1 makes a path", least=1),
        },
        grid,
    ),
}
