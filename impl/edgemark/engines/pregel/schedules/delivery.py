"""The general schedule's messages within one rank: from the chunks' packets to an array of messages for each vertex.

A packet's `to` is a vertex, or the complement of the slot that broadcast it. A broadcast is stored once.
"""

from typing import Any, NamedTuple

import numpy as np

from edgemark.engines.pregel.operations import Vertex, compiled, put
from edgemark.engines.pregel.rows import Rows
from edgemark.parallel.jit.buffers import ADDRESS, BUFFER, USED, extend
from edgemark.parallel.jit.intrinsics import array_at, prefetch, size_of, write_back
from edgemark.parallel.jit.kernels import inlined, span
from edgemark.parallel.pool import LINE

# A chunk runs `due` from `low` on, and leaves those that stay awake from stayed[low]. The last chunk runs nothing: its
# packets are those that have come through `Exchanger`.
CHUNK: dict[str, Any] = dict.fromkeys(["_packets", "pool", "gathered"], BUFFER)
CHUNK |= dict.fromkeys(["low", "stayed", "written", "vertices", "first_arc"], np.int64)
CHUNK |= dict.fromkeys(["_chunk_at", "targets_at", "edges_at", "workspace_at"], np.int64)
CHUNK["apart"] = (np.int64, (LINE,))
# A slot's messages are the `count` before `end` in the inbox.
BOX = np.dtype([("end", np.int64), ("count", np.uint32), ("awake", np.bool_)], align=True)
ROUND = np.dtype(
    [
        ("inbox", *BUFFER),
        # It counts on from run to run, so that no old broadcast is taken for a new one.
        ("number", np.int32),
        ("due", np.int64),
        ("worth_sharing", np.int64),
        ("workspace_bytes", np.int64),
        # The workers are there; the messages are delivered, and the leader left only to call or dismiss them.
        ("shared", np.bool_),
        ("delivered", np.bool_),
        ("pulling", np.bool_),
        ("waking", np.bool_),
        ("everyone", np.bool_),
    ],
    align=True,
)
# Packets between the start of loading a box and its use.
_AHEAD = 16


class Boxes(NamedTuple):
    round: np.ndarray
    slots: np.ndarray
    due: np.ndarray
    stayed: np.ndarray
    # For pulling: each slot's last broadcast, whose `to` is the number of the round in which it is read.
    broadcasts: np.ndarray
    # Where chunks of equal work begin, when all slots are due.
    cuts: np.ndarray


@compiled
def _packets(chunk: Vertex) -> np.ndarray:
    return array_at(chunk._packets[ADDRESS], chunk._packets[USED] // size_of(chunk._packet), chunk._packet)


@inlined
def deliver(chunks: np.ndarray, boxes: Boxes, outgoing: Rows, first: int) -> int:
    """Sort the packets into the inbox by counting, list who is due, and return how many messages there are.

    Broadcasts that reach much of the graph are left for their receivers to pull. Slot 0 is the vertex `first`.
    """
    current, due, spread, total = boxes.round[0], 0, 0, 0
    for chunk in chunks:
        for place in span(chunk.low, chunk.low + chunk.stayed):
            boxes.due[due] = boxes.stayed[place]
            due += 1
        chunk.stayed = 0
        for packet in _packets(chunk):
            if packet.to >= 0:
                packet.to -= first
            else:
                spread += outgoing.offsets[~packet.to + 1] - outgoing.offsets[~packet.to]
    pulling = spread > len(outgoing.columns) // 8 + len(boxes.slots) // 2
    for chunk in chunks:
        packets = _packets(chunk)
        for place in span(0, len(packets)):
            prefetch(boxes.slots, np.uint32(packets[min(np.int64(place) + _AHEAD, len(packets) - 1)].to))
            packet = packets[place]
            if packet.to >= 0:
                due = _count(boxes, np.uint32(packet.to), due)
            elif not pulling:
                for arc in _arcs(packet, outgoing):
                    due = _count(boxes, outgoing.columns[arc], due)
    for place in span(0, due):
        box = boxes.slots[boxes.due[place]]
        box.end, total = total, total + box.count
    current.inbox[USED], like = 0, chunks[0]._packet.message
    inbox = array_at(extend(current.inbox, total * size_of(like)), total, like)
    current.due, current.pulling, current.number = due, pulling, current.number + pulling
    for chunk in chunks:
        for packet in _packets(chunk):
            if packet.to >= 0:
                _store(boxes.slots[np.uint32(packet.to)], inbox, packet)
            elif pulling:
                write_back(boxes.broadcasts[~packet.to], packet)
                boxes.broadcasts[~packet.to].to = current.number
            else:
                for arc in _arcs(packet, outgoing):
                    _store(boxes.slots[outgoing.columns[arc]], inbox, packet)
        chunk._packets[USED] = 0
    return total + (spread if pulling else 0)


@inlined
def _arcs(broadcast: Any, outgoing: Rows) -> range:
    return span(outgoing.offsets[~broadcast.to], outgoing.offsets[~broadcast.to + 1])


@inlined
def _count(boxes: Boxes, slot: int, due: int) -> int:
    """Count a message for `slot`, and return the new length of the list of those that are due."""
    box, boxes.due[np.uint64(due)] = boxes.slots[slot], slot
    is_new, box.count = (box.count == 0) & (not box.awake), box.count + 1
    return int(due + is_new)


@inlined
def _store(box: Any, inbox: np.ndarray, packet: Any) -> None:
    end, box.end = box.end, box.end + 1
    put(inbox, np.uint64(end), packet.message)


@inlined
def gather(chunk: Vertex, boxes: Boxes, current: Any, incoming: Rows, slot: int) -> tuple[int, Any]:
    """Take a slot's messages, and return their address and count. They last until the chunk's next call."""
    box, like = boxes.slots[slot], chunk._packet.message
    count = np.int64(box.count)
    box.count = 0
    address = current.inbox[ADDRESS] + (box.end - count) * size_of(like)
    if not current.pulling:
        return address, count
    sorted_in = array_at(address, count, like)
    start, stop = incoming.offsets[slot], incoming.offsets[slot + np.uint64(1)]
    chunk.gathered[USED] = 0
    address = extend(chunk.gathered, (count + stop - start) * size_of(like))
    messages = array_at(address, count + stop - start, like)
    for place in span(0, count):
        put(messages, place, sorted_in[place])
    for arc in span(start, stop):
        broadcast = boxes.broadcasts[incoming.columns[arc]]
        put(messages, np.uint64(count), broadcast.message)
        count += broadcast.to == current.number
    return address, count
