"""The general schedule's mail within one rank: from the lanes' letters to an array of messages for each vertex.

A letter's `to` is a vertex, or the complement of the slot that broadcast it. A broadcast is stored once.
"""

from typing import Any, NamedTuple

import numpy as np

from edgemark.engines.pregel.shard import Rows
from edgemark.engines.pregel.verbs import Vertex, compiled, put, size_of
from edgemark.parallel.jit.buffers import ADDRESS, BUFFER, USED, array_at, extend
from edgemark.parallel.jit.intrinsics import prefetch, write_back
from edgemark.parallel.jit.kernels import inlined, span
from edgemark.parallel.team import LINE

# A lane runs `due` from `low` on, and leaves those that stay awake from stayed[low]. The last lane runs nothing: its
# letters are those that have come through `Shipping`.
LANE: dict[str, Any] = dict.fromkeys(["letters", "pool", "gathered"], BUFFER)
LANE |= dict.fromkeys(["low", "stayed", "written", "vertices", "first_arc"], np.int64)
LANE |= dict.fromkeys(["lane_at", "targets_at", "edges_at", "workspace_at"], np.int64) | {"apart": (np.int64, (LINE,))}
# A slot's messages are the `count` before `end` in the inbox.
BOX = np.dtype([("end", np.int64), ("first_arc", np.int64), ("count", np.uint32), ("awake", np.bool_)], align=True)
ROUND = np.dtype(
    [
        ("inbox", *BUFFER),
        # It counts on from run to run, so that no old notice is taken for a new one.
        ("number", np.int32),
        ("due", np.int64),
        ("worth_sharing", np.int64),
        ("workspace_bytes", np.int64),
        # The helpers are there; the mail is delivered, and the leader left only to call or dismiss them.
        ("shared", np.bool_),
        ("delivered", np.bool_),
        ("pulling", np.bool_),
        ("waking", np.bool_),
        ("everyone", np.bool_),
    ],
    align=True,
)
# Letters between the start of loading a box and its use.
_AHEAD = 16


class Boxes(NamedTuple):
    round: np.ndarray
    boxes: np.ndarray
    due: np.ndarray
    stayed: np.ndarray
    # For pulling: each slot's last broadcast, whose `to` is the number of the round in which it is read.
    notices: np.ndarray
    slot_of: np.ndarray
    # Where lanes of equal work begin, when all slots are due.
    cuts: np.ndarray


@compiled
def _letters(lane: Vertex) -> np.ndarray:
    return array_at(lane.letters[ADDRESS], lane.letters[USED] // size_of(lane.letter), lane.letter)


@inlined
def deliver(lanes: np.ndarray, mail: Boxes, outgoing: Rows) -> int:
    """Sort the letters into the inbox by counting, list who is due, and return how many messages there are.

    Broadcasts that reach much of the graph are left for their receivers to pull.
    """
    present, due, spread, total = mail.round[0], 0, 0, 0
    for lane in lanes:
        for place in span(lane.low, lane.low + lane.stayed):
            mail.due[due] = mail.stayed[place]
            due += 1
        lane.stayed = 0
        for letter in _letters(lane):
            if letter.to >= 0:
                letter.to = mail.slot_of[np.uint32(letter.to)]
            else:
                spread += outgoing.offsets[~letter.to + 1] - outgoing.offsets[~letter.to]
    pulling = spread > len(outgoing.columns) // 8 + len(mail.boxes) // 2
    for lane in lanes:
        letters = _letters(lane)
        for place in span(0, len(letters)):
            prefetch(mail.boxes, np.uint32(letters[min(np.int64(place) + _AHEAD, len(letters) - 1)].to))
            letter = letters[place]
            if letter.to >= 0:
                due = _count(mail, np.uint32(letter.to), due)
            elif not pulling:
                for arc in _arcs(letter, outgoing):
                    due = _count(mail, outgoing.columns[arc], due)
    for place in span(0, due):
        box = mail.boxes[mail.due[place]]
        box.end, total = total, total + box.count
    present.inbox[USED], like = 0, lanes[0].letter.message
    inbox = array_at(extend(present.inbox, total * size_of(like)), total, like)
    present.due, present.pulling, present.number = due, pulling, present.number + pulling
    for lane in lanes:
        for letter in _letters(lane):
            if letter.to >= 0:
                _file(mail.boxes[np.uint32(letter.to)], inbox, letter)
            elif pulling:
                write_back(mail.notices[~letter.to], letter)
                mail.notices[~letter.to].to = present.number
            else:
                for arc in _arcs(letter, outgoing):
                    _file(mail.boxes[outgoing.columns[arc]], inbox, letter)
        lane.letters[USED] = 0
    return total + spread * pulling


@inlined
def _arcs(broadcast: Any, outgoing: Rows) -> range:
    return span(outgoing.offsets[~broadcast.to], outgoing.offsets[~broadcast.to + 1])


@inlined
def _count(mail: Boxes, slot: int, due: int) -> int:
    """Count a message for `slot`, and return the new length of the list of those that are due."""
    box, mail.due[np.uint64(due)] = mail.boxes[slot], slot
    is_new, box.count = (box.count == 0) & (not box.awake), box.count + 1
    return int(due + is_new)


@inlined
def _file(box: Any, inbox: np.ndarray, letter: Any) -> None:
    end, box.end = box.end, box.end + 1
    put(inbox, np.uint64(end), letter.message)


@inlined
def gather(lane: Vertex, mail: Boxes, present: Any, incoming: Rows, slot: int) -> tuple[int, Any]:
    """Take a slot's messages, and return their address and count. They last until the lane's next call."""
    box, like = mail.boxes[slot], lane.letter.message
    count = np.int64(box.count)
    box.count = 0
    address = present.inbox[ADDRESS] + (box.end - count) * size_of(like)
    if not present.pulling:
        return address, count
    sorted_in = array_at(address, count, like)
    start, stop = incoming.offsets[slot], incoming.offsets[slot + np.uint64(1)]
    lane.gathered[USED] = 0
    address = extend(lane.gathered, (count + stop - start) * size_of(like))
    messages = array_at(address, count + stop - start, like)
    for place in span(0, count):
        put(messages, place, sorted_in[place])
    for arc in span(start, stop):
        notice = mail.notices[incoming.columns[arc]]
        put(messages, np.uint64(count), notice.message)
        count += notice.to == present.number
    return address, count
