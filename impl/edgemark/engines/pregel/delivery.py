"""The general schedule's mail within one rank: from the lanes' letters to an array of messages for each vertex.

A letter's `to` is a vertex, or the complement of the slot that broadcast it. A broadcast is stored once.
"""

from typing import Any, NamedTuple

import numpy as np

from edgemark.engines.pregel.shard import Rows
from edgemark.engines.pregel.verbs import Vertex, compiled, put, size_of
from edgemark.parallel.buffers import ADDRESS, BUFFER, USED, array_at, extend
from edgemark.parallel.intrinsics import write_back
from edgemark.parallel.kernels import inlined, span
from edgemark.parallel.team import LINE

# A lane runs due[low:high], and leaves those that stay awake from stayed[low]. The last lane runs nothing: its
# letters are those that have come through `Shipping`.
LANE: dict[str, Any] = dict.fromkeys(["letters", "pool", "gathered"], BUFFER)
LANE |= dict.fromkeys(["low", "high", "stayed", "written", "vertices", "first_arc"], np.int64)
LANE |= dict.fromkeys(["targets_at", "edges_at", "workspace_at"], np.int64) | {"apart": (np.int64, (LINE,))}
# A slot's messages are the `count` before `end` in the inbox.
BOX = np.dtype([("end", np.int64), ("first_arc", np.int64), ("count", np.uint32), ("awake", np.bool_)], align=True)
ROUND = np.dtype(
    [
        ("inbox", *BUFFER),
        ("due", np.int64),
        ("worth_sharing", np.int64),
        ("pulling", np.bool_),
        ("waking", np.bool_),
        ("everyone", np.bool_),
    ],
    align=True,
)


class Boxes(NamedTuple):
    round: np.ndarray
    boxes: np.ndarray
    due: np.ndarray
    stayed: np.ndarray
    # For pulling: each slot's last broadcast, whose `to` is the superstep in which it is read.
    notices: np.ndarray
    slot_of: np.ndarray


@compiled
def _letters(lane: Vertex) -> np.ndarray:
    return array_at(lane.letters[ADDRESS], lane.letters[USED] // size_of(lane.letter), lane.letter)


@inlined
def deliver(lanes: np.ndarray, mail: Boxes, outgoing: Rows, number: int) -> int:
    """Sort the letters into the inbox by counting, list who is due, and return how many messages there are.

    Broadcasts that reach much of the graph are left for their receivers to pull.
    """
    present, due, spread, sorted_in = mail.round[0], 0, 0, 0
    for lane in lanes:
        for place in span(lane.low, lane.low + lane.stayed):
            mail.due[due] = mail.stayed[place]
            due += 1
        lane.stayed = 0
        for letter in _letters(lane):
            if letter.to < 0:
                spread += outgoing.offsets[~letter.to + 1] - outgoing.offsets[~letter.to]
    pulling = spread > len(outgoing.columns) // 8 + len(mail.boxes) // 2
    inbox = array_at(0, 0, lanes[0].letter.message)
    for filling in range(2):
        for lane in lanes:
            for letter in _letters(lane):
                if letter.to >= 0:
                    slots, start, stop = mail.slot_of, np.int64(letter.to), letter.to + 1
                elif not pulling:
                    slots, start, stop = (
                        outgoing.columns,
                        outgoing.offsets[~letter.to],
                        outgoing.offsets[~letter.to + 1],
                    )
                else:
                    write_back(mail.notices[~letter.to], letter)
                    mail.notices[~letter.to].to = number
                    continue
                for place in span(start, stop):
                    box = mail.boxes[slots[place]]
                    if filling:
                        put(inbox, np.uint64(box.end), letter.message)
                        box.end += 1
                    else:
                        mail.due[np.uint64(due)] = slots[place]
                        due += (box.count == 0) & (not box.awake)
                        box.count += 1
            lane.letters[USED] *= 1 - filling
        if not filling:
            for place in span(0, due):
                box = mail.boxes[mail.due[place]]
                box.end = sorted_in
                sorted_in += box.count
            present.inbox[USED], like = 0, lanes[0].letter.message
            inbox = array_at(extend(present.inbox, sorted_in * size_of(like)), sorted_in, like)
    present.due, present.pulling = due, pulling
    return sorted_in + spread * pulling


@inlined
def gather(lane: Vertex, mail: Boxes, present: Any, incoming: Rows, slot: int, number: int) -> tuple[int, Any]:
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
        count += notice.to == number
    return address, count
