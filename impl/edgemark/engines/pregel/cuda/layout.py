"""The arcs that enter a rank's vertices, laid out for a thread to take each short piece of a row."""

from typing import NamedTuple

import numpy as np

from edgemark.common.errors import InputError
from edgemark.engines.pregel.program import Program
from edgemark.graph.csr import Graph
from edgemark.graph.widths import require_narrow
from edgemark.parallel.cuda.collectives import allgatherv, alltoallv
from edgemark.parallel.cuda.gpu import PIECE, Array, to_device, to_host, xp
from edgemark.parallel.cuda.pieces import cut, offsets_in, rows_of
from edgemark.parallel.mpi.comm import Comm

_LONGEST = PIECE // 4


class Jagged(NamedTuple):
    """Jagged diagonals of pieces by falling length: arc k of piece p is at diagonals[k] + p.

    The threads of a warp thus read adjacent words and finish together, and nothing is padded. `weights` may be empty.
    """

    rows: Array
    lengths: Array
    diagonals: Array
    columns: Array
    weights: Array


class Layout(NamedTuple):
    # From each own vertex, counted from the first, to the senders that reach it; and the reverse.
    incoming: Jagged
    outgoing: Jagged
    degrees: Array


def lay_out(program: Program, graph: Graph, comm: Comm, bounds: np.ndarray) -> Layout:
    """Collective. A rank reads only its own rows of `graph`."""
    require_narrow(graph, "a GPU")
    if program.along and graph.weights is None:
        raise InputError("this program reads weights, and the graph has none")
    first, last = bounds[comm.rank : comm.rank + 2].tolist()
    own = slice(graph.offsets[first], graph.offsets[last])
    offsets = to_device(graph.offsets[first : last + 1] - own.start)
    near, far = rows_of(offsets) + first, to_device(graph.targets[own], np.int32)
    weights = to_device(graph.weights[own] if program.along and graph.weights is not None else np.empty(0), np.float64)
    to, senders = near, far
    if graph.directed:
        order = xp.argsort(far)
        counts = np.diff(to_host(xp.searchsorted(far[order], to_device(bounds))))
        to, senders = (alltoallv(comm, ends[order], counts)[0] for ends in (far, near))
        weights = alltoallv(comm, weights[order], counts)[0] if program.along else weights
        if program.both_ways:
            to, senders = xp.concatenate([to, near]), xp.concatenate([senders, far])
            offsets = offsets_in(xp.sort(to - first), last - first)
    incoming = _jagged(to - first, senders, weights, last - first)
    # A dense program never pushes.
    one_serves = program.dense or (comm.size == 1 and (program.both_ways or not graph.directed))
    outgoing = incoming if one_serves else _jagged(senders, to - first, weights, graph.vertices)
    return Layout(incoming, outgoing, (offsets[1:] - offsets[:-1]).astype(np.int32))


def _jagged(rows: Array, columns: Array, weights: Array, count: int) -> Jagged:
    by_row = xp.argsort(rows)
    pieces = cut(offsets_in(rows[by_row], count), _LONGEST)
    shortfalls = _LONGEST - (pieces.starts[1:] - pieces.starts[:-1])
    order = xp.argsort(shortfalls)
    starts, shortfalls = pieces.starts[order], shortfalls[order]
    # How many pieces have an arc k, for each k.
    counts = to_host(offsets_in(shortfalls, _LONGEST))[:0:-1]
    places = by_row[xp.concatenate([starts[:reach] + k for k, reach in enumerate(counts.tolist())])]
    lengths, diagonals = (_LONGEST - shortfalls).astype(np.uint8), to_device(counts.cumsum() - counts)
    return Jagged(pieces.rows[order], lengths, diagonals, columns[places], weights[places] if len(weights) else weights)
