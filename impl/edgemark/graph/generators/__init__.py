"""Datasets made from a spec such as `rmat:scale=20,seed=1`. The same spec always gives the same data."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from edgemark.common.parameters import SEED, Parameter
from edgemark.graph.entries import Entries
from edgemark.graph.generators import graphs, kronecker, learnable
from edgemark.graph.size import Size


@dataclass(frozen=True)
class Generator:
    summary: str
    parameters: dict[str, Parameter]
    make: Callable[..., Entries]
    # From the same settings, without making anything.
    size: Callable[..., Size]


def _count(default: int | None, help: str) -> Parameter:
    return Parameter(int, default, help, least=1)


def _rmat_size(scale: int, edge_factor: int, directed: bool = True, **_: object) -> Size:
    return Size(2**scale, edge_factor * 2**scale, directed, False)


def _lattice_size(*shape: int) -> Size:
    count = math.prod(shape)
    return Size(count, sum(count - count // side for side in shape), False, False)


def _random_size(vertices: int, degree: float, **_: object) -> Size:
    return Size(vertices, int(vertices * degree / 2), False, False)


def _flow_size(side: int, layers: int, seed: int) -> Size:
    return Size(side * side * layers, 4 * side * (side - 1) * layers + side * side * (layers - 1), True, True)


_RMAT = {
    "scale": Parameter(int, 14, "2^scale vertices", least=0, below=64),
    "edge_factor": Parameter(int, 16, "entries per vertex", least=0),
    "seed": SEED,
}
_RANDOM = {
    "vertices": _count(10_000, "how many"),
    "degree": Parameter(float, 16.0, "the mean degree", least=0, below=2**31),
    "seed": SEED,
}

GENERATORS = {
    "rmat": Generator(
        "Graph500's skewed random graph",
        _RMAT
        | {
            "directed": Parameter(bool, False, "whether entries are arcs"),
            "isolated": Parameter(bool, True, "whether vertices with no edge stay"),
        },
        kronecker.rmat,
        _rmat_size,
    ),
    "grid": Generator(
        "a two-dimensional lattice",
        {"side": _count(100, "vertices in a row"), "rows": _count(None, "as many as `side` unless given")},
        graphs.grid,
        lambda side, rows=None: _lattice_size(rows or side, side),
    ),
    "mesh": Generator(
        "a three-dimensional lattice",
        {"side": _count(20, "vertices in a row")},
        graphs.mesh,
        lambda side: _lattice_size(side, side, side),
    ),
    "uniform": Generator("edges between vertices that are all alike", _RANDOM, graphs.uniform_graph, _random_size),
    "geometric": Generator("random points, joined to those nearby", _RANDOM, graphs.geometric, _random_size),
    "communities": Generator(
        "planted, labelled communities with skewed degrees",
        _RANDOM
        | {
            "communities": _count(10, "how many, of equal size"),
            "mixing": Parameter(float, 0.2, "the share of edges that ignore communities", least=0, below=1),
            "exponent": Parameter(float, 2.5, "of the degrees' power law", least=1.5),
        },
        graphs.communities,
        _random_size,
    ),
    "flow": Generator(
        "a layered flow network with a source and a sink",
        {
            "side": _count(16, "vertices in a row of a frame"),
            "layers": Parameter(int, 16, "frames", least=2),
            "seed": SEED,
        },
        graphs.flow,
        _flow_size,
    ),
    "stream": Generator("skewed arcs with arrival times", _RMAT, graphs.stream, _rmat_size),
    "kg": Generator(
        "a knowledge graph with learnable relations, and splits",
        {
            "entities": _count(2000, "how many"),
            "relations": _count(10, "how many"),
            "triples": _count(50_000, "how many are drawn"),
            "group": _count(10, "entities that behave alike"),
            "seed": SEED,
        },
        learnable.knowledge_graph,
        lambda entities, triples, **_: Size(entities, triples, True, False),
    ),
    "blobs": Generator(
        "clustered, labelled vectors",
        {
            "count": _count(10_000, "vectors"),
            "dim": _count(128, "values in each"),
            "clusters": _count(100, "how many"),
            "intrinsic": _count(16, "directions in which a cluster spreads"),
            "seed": SEED,
        },
        learnable.blobs,
        lambda count, dim, **_: Size(count, 0, True, False, dim),
    ),
}
