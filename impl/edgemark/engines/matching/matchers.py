"""The matchers of one process, by name, as coarsening calls them. Each gives every vertex's mate, or -1."""

from collections.abc import Callable

import numpy as np

from edgemark.engines.matching.augmentation import augment
from edgemark.engines.matching.choice import Block
from edgemark.engines.matching.dominant import locally_dominant
from edgemark.engines.matching.exchanges import Exchange
from edgemark.engines.matching.greedy import greedy, heavy_edge
from edgemark.engines.matching.suitor import suitor
from edgemark.parallel.mpi.comm import Comm
from edgemark.parallel.pool import ThreadPool


def _two_thirds(block: Block, pool: ThreadPool) -> np.ndarray:
    mates = suitor(block, pool)
    augment(block, mates)
    return mates


MATCHERS: dict[str, Callable[[Block, ThreadPool], np.ndarray]] = {
    "greedy": lambda block, _: greedy(block),
    "heavy-edge": lambda block, _: heavy_edge(block),
    "ld": lambda block, pool: locally_dominant(Exchange(block, Comm()), pool)[0],
    "suitor": suitor,
    "twothirds": _two_thirds,
}
