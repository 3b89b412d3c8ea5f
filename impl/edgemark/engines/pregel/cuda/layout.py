"""A rank's arcs on its GPU: by sender to push along, and by receiver to pull."""

from typing import NamedTuple

import numpy as np

from edgemark.common.errors import InputError
from edgemark.engines.pregel.program import Program
from edgemark.graph.csr import Graph
from edgemark.graph.widths import require_narrow
from edgemark.parallel.cuda.collectives import alltoallv
from edgemark.parallel.cuda.gpu import PIECE, Array, device_kernel, each_thread, launch, to_device, to_host, xp
from edgemark.parallel.cuda.pieces import cut, offsets_in, rows_of
from edgemark.parallel.mpi.comm import Comm

_LONGEST = PIECE // 4


class Rows(NamedTuple):
    """Compressed sparse rows. `weights` may be empty."""

    offsets: Array
    columns: Array
    weights: Array


class Jagged(NamedTuple):
    """Jagged diagonals of short pieces of rows, by falling length: arc k of piece p is at diagonals[k] + p.

    The threads of a warp thus read adjacent words and finish together, and nothing is padded. `weights` may be empty.
    """

    rows: Array
    lengths: Array
    diagonals: Array
    columns: Array
    weights: Array


class Layout(NamedTuple):
    """Own vertices count from the rank's first. A side that the program never uses is empty."""

    incoming: Jagged
    outgoing: Rows
    degrees: Array


def pulls(program: Program) -> bool:
    """A search by weights has no superstep that is wide enough, since its horizon keeps them narrow."""
    return not (program.along and program.horizon)


def lay_out(program: Program, graph: Graph, comm: Comm, bounds: np.ndarray) -> Layout:
    """Collective. A rank reads only its own rows of `graph`."""
    require_narrow(graph, "a GPU")
    if program.along and graph.weights is None:
        raise InputError("this program reads weights, and the graph has none")
    first, last = bounds[comm.rank : comm.rank + 2].tolist()
    arcs = slice(graph.offsets[first], graph.offsets[last])
    weights = graph.weights[arcs] if program.along and graph.weights is not None else np.empty(0)
    offsets, targets = to_device(graph.offsets[first : last + 1]) - arcs.start, to_device(graph.targets[arcs], np.int32)
    own = incoming = Rows(offsets, targets.view(np.uint32), to_device(weights, np.float64))
    nothing = Rows(xp.zeros(1, np.int64), xp.empty(0, np.uint32), xp.empty(0, np.float64))
    if graph.directed and (pulls(program) or comm.size > 1):
        incoming = _entering(own, comm, bounds, program)
        own = incoming if program.both_ways else own
    outgoing = nothing
    if not program.dense:
        outgoing = own
        if comm.size > 1:
            outgoing = _grouped(incoming.columns, rows_of(incoming.offsets), incoming.weights, graph.vertices)
    degrees = (own.offsets[1:] - own.offsets[:-1]).astype(np.int32)
    return Layout(_jagged(incoming if pulls(program) else nothing), outgoing, degrees)


def _entering(own: Rows, comm: Comm, bounds: np.ndarray, program: Program) -> Rows:
    """Collective. For each own vertex, the senders that reach it."""
    first, count = int(bounds[comm.rank]), len(own.offsets) - 1
    near, far, weights = rows_of(own.offsets) + first, own.columns.view(np.int32), own.weights
    to, senders = far, near
    if comm.size > 1:
        order = xp.argsort(far)
        counts = np.diff(to_host(xp.searchsorted(far[order], to_device(bounds))))
        to, senders = (alltoallv(comm, ends[order], counts)[0] for ends in (far, near))
        weights = alltoallv(comm, weights[order], counts)[0] if program.along else weights
    if program.both_ways:
        to, senders = xp.concatenate([to, near]), xp.concatenate([senders, far])
    return _grouped(to - first, senders, weights, count)


def _grouped(rows: Array, columns: Array, weights: Array, count: int) -> Rows:
    order = xp.argsort(rows)
    weights = weights[order] if len(weights) else weights
    return Rows(offsets_in(rows[order], count), columns[order].view(np.uint32), weights)


def _jagged(arcs: Rows) -> Jagged:
    pieces = cut(arcs.offsets, _LONGEST)
    shortfalls = (_LONGEST - (pieces.starts[1:] - pieces.starts[:-1])).astype(np.uint8)
    order = xp.argsort(shortfalls)
    shortfalls = shortfalls[order]
    # How many pieces have an arc k, for each k.
    counts = offsets_in(shortfalls, _LONGEST)[:0:-1]
    room = xp.empty_like(arcs.columns), xp.empty_like(arcs.weights)
    jagged = Jagged(pieces.rows[order], _LONGEST - shortfalls, xp.cumsum(counts) - counts, *room)
    launch(_interleave, len(order), arcs, pieces.starts[order], jagged)
    return jagged


@device_kernel
def _interleave(arcs: Rows, starts: Array, jagged: Jagged) -> None:
    for piece in each_thread(len(starts)):
        for k in range(np.int64(jagged.lengths[piece])):
            jagged.columns[jagged.diagonals[k] + piece] = arcs.columns[starts[piece] + k]
            if len(arcs.weights):
                jagged.weights[jagged.diagonals[k] + piece] = arcs.weights[starts[piece] + k]
