"""One rank's share of a graph: a range of vertices, the arcs that enter them, and an order for the cache."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from edgemark.common.errors import InputError
from edgemark.engines.pregel.program import Program
from edgemark.graph.csr import MOST_VERTICES, Graph, count_columns, frozen, transpose
from edgemark.graph.ordering import busiest_first, cache_order
from edgemark.graph.pieces import release
from edgemark.parallel.jit.kernels import kernel
from edgemark.parallel.mpi.comm import Comm
from edgemark.parallel.mpi.fetch import Fetch
from edgemark.parallel.mpi.ghosts import Ghosts
from edgemark.parallel.partition import balanced_bounds, offsets_of

NO_WEIGHTS = frozen(np.empty(0))
_SAMPLED_WEIGHTS = 4096


class Rows(NamedTuple):
    """CSR. `weights` is empty where the program reads none."""

    offsets: np.ndarray
    columns: np.ndarray
    weights: np.ndarray


@dataclass(frozen=True)
class Shard:
    # Rank r owns the vertices bounds[r]:bounds[r + 1], and this one those from `first`.
    bounds: np.ndarray
    first: int
    # Row i lists the vertices to which vertex first + i has an arc. `real` picks those arcs that are not reversed
    # ones, and `weights` are theirs.
    outgoing: Rows
    real: np.ndarray | slice
    weights: np.ndarray | float
    # Row i lists the vertices with an arc to vertex first + i.
    incoming: Rows
    # Slot s holds vertex first + order[s], which has degrees[s] arcs leaving it.
    order: np.ndarray
    degrees: np.ndarray
    # The slot of every vertex that is owned here, or has an arc to one that is.
    slot_of: np.ndarray
    ghosts: Ghosts
    symmetric: bool
    # Of the whole graph: what programs read from `step`.
    facts: dict[str, float]

    @property
    def slots(self) -> int:
        return len(self.order) + len(self.ghosts.arriving_slots)


def take_shard(graph: Graph, comm: Comm, program: Program, bounds: np.ndarray | None) -> Shard:
    """Collective. A rank reads only its own rows of `graph`."""
    weighted, both_ways = program.along is not None, program.both_ways
    bounds = balanced_bounds(graph.offsets, comm.size) if bounds is None else bounds
    first, last = bounds[comm.rank : comm.rank + 2].tolist()
    _require_slots(int(np.diff(bounds).max()))
    if weighted and graph.weights is None:
        raise InputError("this program reads weights, and the graph has none")
    weights = graph.weights if weighted and graph.weights is not None else NO_WEIGHTS
    outgoing = Rows(graph.offsets[first : last + 1], graph.targets, weights)
    incoming = _send_to_targets(outgoing, comm, bounds) if graph.directed else outgoing
    incoming, one_way = Rows(*map(frozen, incoming)), graph.directed and not both_ways
    real: np.ndarray | slice = slice(None)
    if graph.directed and both_ways:
        outgoing, real = _joined(outgoing, incoming, program.edge is not None)
        incoming = outgoing

    release(graph.targets)
    degrees = np.diff(outgoing.offsets).astype(np.int32)
    touching = degrees + np.diff(incoming.offsets) if one_way else degrees
    order = cache_order(incoming.offsets, incoming.columns, first, touching, program.broadcasts and not program.dense)
    ghosts = _ghosts(incoming, range(first, last), graph.vertices) if comm.size > 1 else graph.targets[:0]
    _require_slots(max(comm.allgather(len(order) + len(ghosts))))
    slot_of = np.empty(graph.vertices, np.uint32)
    slot_of[first:last][order] = np.arange(len(order), dtype=np.uint32)
    slot_of[ghosts] = np.arange(len(order), len(order) + len(ghosts), dtype=np.uint32)
    plan = Ghosts(comm, bounds, slot_of[first:last], ghosts)

    busiest = (int(degrees.max()), first + int(degrees.argmax())) if len(degrees) else (-1, 0)
    senders = sum(comm.allgather(int(np.count_nonzero(degrees))))
    sample = np.concatenate(comm.allgather(_sample(outgoing)))
    facts = {
        "vertices": graph.vertices,
        "directed": graph.directed,
        "hub": max(comm.allgather(busiest), key=lambda candidate: candidate[0])[1],
        "mean_degree": graph.arcs / senders if senders else 1,
        "mean_weight": sample.mean() if len(sample) else 1,
    }
    symmetric = not one_way and comm.size == 1
    own = 1.0 if graph.weights is None else graph.weights[graph.offsets[first] : graph.offsets[last]]
    return Shard(bounds, first, outgoing, real, own, incoming, order, degrees[order], slot_of, plan, symmetric, facts)


def _ghosts(incoming: Rows, own: range, vertices: int) -> np.ndarray:
    """The other ranks' vertices with an arc to this one's."""
    uses = count_columns(incoming.columns[incoming.offsets[0] : incoming.offsets[-1]], vertices)
    uses[own.start : own.stop] = 0
    ghosts = np.flatnonzero(uses).astype(incoming.columns.dtype)
    uses = uses[ghosts]
    return ghosts[busiest_first(uses)]


def _require_slots(slots: int) -> None:
    """Vertices may have 64-bit ids, but each rank numbers those that it sees in 32."""
    if slots > MOST_VERTICES:
        raise InputError(f"a rank would see {slots:,} vertices, past its limit of {MOST_VERTICES:,}; use more ranks")


def places_back(shard: Shard, comm: Comm) -> np.ndarray:
    """Collective. For each arc, the place of the opposite one in its row. Every arc must have just one."""
    offsets, columns, _ = shard.outgoing
    places = np.arange(offsets[0], offsets[-1], dtype=np.float64) - np.repeat(offsets[:-1], np.diff(offsets))
    own = Rows(*map(frozen, (offsets - offsets[0], columns[offsets[0] : offsets[-1]], places)))
    return _send_to_targets(own, comm, shard.bounds).weights.astype(np.uint32)


def neighbours_rows(shard: Shard, comm: Comm) -> Rows:
    """Collective. A row for every vertex of the graph, which is empty unless an arc from this rank may lead to it."""
    own = shard.outgoing
    if comm.size == 1:
        return own
    wanted = np.flatnonzero(count_columns(own.columns[own.offsets[0] : own.offsets[-1]], len(shard.slot_of)))
    fetch, lengths = Fetch(comm, shard.bounds, wanted), np.zeros(len(shard.slot_of), np.int64)
    answer = _chosen_rows(own, fetch.wanted)
    lengths[wanted] = fetch.reply(np.diff(answer.offsets))
    columns = comm.alltoallv(answer.columns, np.diff(answer.offsets[offsets_of(fetch.leaving)]))[0]
    return Rows(offsets_of(lengths), columns, NO_WEIGHTS)


def _joined(outgoing: Rows, incoming: Rows, distinct: bool) -> tuple[Rows, np.ndarray]:
    """Each vertex's arcs in both directions, in rising order of the other end, and which of them leave it.

    With `distinct`, a mutual neighbour has only the arc that leaves.
    """
    offsets = offsets_of(np.diff(outgoing.offsets) + np.diff(incoming.offsets))
    columns, leaving = np.empty(offsets[-1], outgoing.columns.dtype), np.empty(offsets[-1], np.bool_)
    _merge(Rows(*map(frozen, outgoing)), incoming, distinct, offsets, columns, leaving)
    return Rows(frozen(offsets), frozen(columns[: offsets[-1]]), NO_WEIGHTS), leaving[: offsets[-1]]


@kernel
def _merge(
    outgoing: Rows, incoming: Rows, distinct: bool, offsets: np.ndarray, columns: np.ndarray, leaving: np.ndarray
) -> None:
    place = 0
    for row in range(len(outgoing.offsets) - 1):
        out, out_end = outgoing.offsets[row], outgoing.offsets[row + 1]
        into, into_end = incoming.offsets[row], incoming.offsets[row + 1]
        while out < out_end or into < into_end:
            leaves = into == into_end or (out < out_end and outgoing.columns[out] <= incoming.columns[into])
            columns[place], leaving[place] = outgoing.columns[out] if leaves else incoming.columns[into], leaves
            repeated = distinct and into < into_end and incoming.columns[into] == columns[place]
            out, into, place = out + leaves, into + (repeated or not leaves), place + 1
        offsets[row + 1] = place


def _sample(rows: Rows) -> np.ndarray:
    weights = rows.weights[rows.offsets[0] : rows.offsets[-1]]
    return weights[:: len(weights) // _SAMPLED_WEIGHTS + 1].copy()


def _send_to_targets(outgoing: Rows, comm: Comm, bounds: np.ndarray) -> Rows:
    """Collective. Send each arc to the owner of its target."""
    flipped = Rows(*transpose(*outgoing, columns=bounds[-1], first_row=int(bounds[comm.rank])))
    if comm.size == 1:
        return flipped
    owned, counts = bounds[comm.rank + 1] - bounds[comm.rank], np.diff(flipped.offsets[bounds])
    lengths = comm.alltoallv(np.diff(flipped.offsets).astype(np.int32), np.diff(bounds))[0]
    sources = comm.alltoallv(flipped.columns, counts)[0]
    weights = comm.alltoallv(flipped.weights, counts)[0] if any(comm.allgather(len(outgoing.weights))) else NO_WEIGHTS
    # What arrives is one CSR from each rank. Each row's pieces are brought together.
    pieces = np.arange(comm.size * owned).reshape(comm.size, owned).T.ravel()
    merged = _chosen_rows(Rows(offsets_of(lengths), sources, weights), pieces)
    return merged._replace(offsets=merged.offsets[:: comm.size].copy())


def _chosen_rows(rows: Rows, chosen: np.ndarray) -> Rows:
    offsets = offsets_of(np.diff(rows.offsets)[chosen])
    copy = Rows(offsets, np.empty(offsets[-1], rows.columns.dtype), np.empty(offsets[-1] if len(rows.weights) else 0))
    _copy_rows(Rows(*map(frozen, rows)), chosen, copy)
    return copy


@kernel
def _copy_rows(rows: Rows, chosen: np.ndarray, copy: Rows) -> None:
    for row, original in enumerate(chosen):
        shift = rows.offsets[original] - copy.offsets[row]
        for arc in range(copy.offsets[row], copy.offsets[row + 1]):
            copy.columns[arc] = rows.columns[arc + shift]
            if len(copy.weights):
                copy.weights[arc] = rows.weights[arc + shift]
