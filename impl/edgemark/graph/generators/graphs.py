"""Generators of plain graphs."""

import math

import numpy as np

from edgemark.graph.csr import VERTEX
from edgemark.graph.entries import Entries, check_size
from edgemark.graph.generators.kronecker import rmat
from edgemark.parallel.jit.hashing import below, permutation, uniform


def grid(side: int, rows: int | None = None) -> Entries:
    """A lattice numbered row by row, each vertex joined to the four beside it."""
    return _lattice(rows or side, side)


def mesh(side: int) -> Entries:
    return _lattice(side, side, side)


def _lattice(*shape: int) -> Entries:
    count = math.prod(shape)
    check_size(count, len(shape) * count, f"a lattice of {' by '.join(f'{side:,}' for side in shape)}")
    vertex, axes = np.arange(count, dtype=VERTEX).reshape(shape), range(len(shape) - 1, -1, -1)
    sources, targets = (np.concatenate([np.delete(vertex, end, axis) for axis in axes], axis=None) for end in (-1, 0))
    return Entries(np.arange(count), sources, targets, directed=False)


def geometric(vertices: int, degree: float, seed: int) -> Entries:
    """Random points on the unit square with its edges wrapped round, joined where they are near enough."""
    from scipy.spatial import cKDTree

    check_size(vertices, int(vertices * min(degree, vertices) / 2), "a geometric graph")
    radius = math.sqrt(degree / math.pi / max(vertices - 1, 1))
    pairs = cKDTree(uniform((vertices, 2), seed, 0), boxsize=1).query_pairs(radius, output_type="ndarray")
    ordered = np.sort(pairs[:, 0] << 32 | pairs[:, 1])
    return Entries(np.arange(vertices), (ordered >> 32).astype(VERTEX), ordered.astype(VERTEX), directed=False)


def uniform_graph(vertices: int, degree: float, seed: int) -> Entries:
    """Erdős and Rényi's, as GAP's Urand."""
    count = int(vertices * degree / 2)
    check_size(vertices, count, "a uniform graph")
    sources, targets = (below(vertices, count, seed, stream).astype(VERTEX) for stream in range(2))
    return Entries(np.arange(vertices), sources, targets, False)


def communities(vertices: int, communities: int, degree: float, mixing: float, exponent: float, seed: int) -> Entries:
    """A degree-corrected block model (Karrer and Newman, 2011). Each vertex is labelled with its community."""
    count = int(vertices * degree / 2)
    check_size(vertices, count, "a graph of communities")
    # Until the shuffle at the end, a community is a range of vertices.
    community = np.arange(vertices) * min(communities, vertices) // vertices
    appeal = np.minimum(uniform(vertices, seed, 0) ** (-1 / (exponent - 1)), math.sqrt(vertices))
    before = np.concatenate([[0], np.cumsum(appeal)])

    def drawn(low: np.ndarray | float, high: np.ndarray | float, stream: int) -> np.ndarray:
        return np.searchsorted(before, low + (high - low) * uniform(count, seed, stream)).clip(1, vertices) - 1

    sources = drawn(0, before[-1], 1)
    low, high = (before[np.searchsorted(community, community + step)][sources] for step in (0, 1))
    targets = np.where(uniform(count, seed, 2) < mixing, drawn(0, before[-1], 3), drawn(low, high, 4))
    shuffled = permutation(vertices, seed).astype(VERTEX)
    entries = Entries(np.arange(vertices), shuffled[sources], shuffled[targets], directed=False)
    entries.label(shuffled, community)
    return entries


def flow(side: int, layers: int, seed: int) -> Entries:
    """Square frames in a row, as in GENRMF (Goldfarb and Grigoriadis, 1988).

    Arcs within a frame are wide, and a random matching of narrow arcs joins each frame to the next.
    """
    size = side * side
    check_size(size * layers, 5 * size * layers, "a flow network")
    frame = grid(side)
    starts = np.arange(layers)[:, np.newaxis] * size
    tails, heads = np.append(frame.sources, frame.targets) + starts, np.append(frame.targets, frame.sources) + starts
    onward = uniform((layers - 1, size), seed, 0).argsort() + starts[1:]
    sources, targets = np.append(tails, np.arange(onward.size)), np.append(heads, onward)
    capacities = np.append(np.full(tails.size, 100.0 * size), 1 + below(100, onward.size, seed, 1))
    entries = Entries(np.arange(size * layers), sources.astype(VERTEX), targets.astype(VERTEX), True, capacities)
    entries.terminals = np.array([0, size * layers - 1], VERTEX)
    return entries


def stream(scale: int, edge_factor: int, seed: int) -> Entries:
    """RMAT's arcs, repeats and all, arriving as a Poisson process of one a second."""
    check_size(2**scale, edge_factor * 2**scale, f"a stream at scale {scale}")
    entries = rmat(scale, edge_factor, seed, directed=True)
    entries.times = np.cumsum(-np.log(uniform(len(entries.sources), seed, 0)))
    return entries
