"""The matchers of one process, by name. Each gives every vertex's mate, or -1."""

from collections.abc import Callable

import numpy as np

from edgemark.common.errors import look_up
from edgemark.engines.matching.augmentation import augment
from edgemark.engines.matching.choice import Block, whole
from edgemark.engines.matching.dominant import locally_dominant
from edgemark.engines.matching.exchanges import Exchange
from edgemark.engines.matching.greedy import greedy, heavy_edge
from edgemark.engines.matching.suitor import suitor
from edgemark.graph.csr import Graph
from edgemark.parallel.mpi.comm import Comm
from edgemark.parallel.team import Team


def _two_thirds(block: Block, team: Team) -> np.ndarray:
    mates = suitor(block, team)
    augment(block, mates)
    return mates


MATCHERS: dict[str, Callable[[Block, Team], np.ndarray]] = {
    "greedy": lambda block, _: greedy(block),
    "heavy-edge": lambda block, _: heavy_edge(block),
    "ld": lambda block, team: locally_dominant(Exchange(block, Comm()), team)[0],
    "suitor": suitor,
    "twothirds": _two_thirds,
}


def match(graph: Graph, matcher: str = "suitor", threads: int = 1) -> np.ndarray:
    """Each vertex's mate in an undirected graph, or -1."""
    return look_up("matcher", matcher, MATCHERS)(whole(graph), Team(threads))
