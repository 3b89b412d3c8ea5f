"""METIS graphs: a header, then one line for each vertex that lists its neighbours. An empty line is a vertex."""

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np
import pyarrow.compute as pc

from edgemark.graph.entries import Entries, check_size
from edgemark.graph.formats.fields import COUNT, Lines, located
from edgemark.graph.formats.text import TextFile
from edgemark.graph.pieces import joined, pieces, transformed
from edgemark.parallel.jit.hashing import random_bits

_HEADER = rf"({COUNT})\s+({COUNT})(?:\s+([01]{{1,3}})(?:\s+({COUNT}))?)?"


def read_metis(file: TextFile) -> Entries:
    header = re.fullmatch(_HEADER, file.header("%", "its header").strip())
    if not header:
        raise file.error("expected a METIS header: vertices, edges, and perhaps a format such as 001")
    vertices, edges, header_line = int(header[1]), int(header[2]), file.number
    check_size(vertices, 2 * edges, f"{file.name}, line {header_line}", in_pieces=True)
    sized, vertex_weighted, weighted = (digit == "1" for digit in (header[3] or "").zfill(3))
    constraints = vertex_weighted * max(int(header[4] or 1), 1)
    leading, stride = sized + constraints, 1 + weighted

    def parse(lines: Lines) -> list[np.ndarray]:
        fields, place = lines.ragged(None)
        assert fields.line_of is not None
        filled = pc.not_equal(fields.fields, "").to_numpy(zero_copy_only=False)
        widths = np.bincount(fields.line_of[filled], minlength=len(lines))
        listed = np.where(widths, widths - leading, 0)
        if (odd := np.flatnonzero((listed < 0) | (listed % stride != 0))).size:
            raise lines.error(odd[0], f"this line does not have the fields of format {header[3]}")
        neighbours, *weights = (
            fields.where(filled & (place >= leading) & ((place - leading) % stride == offset))
            for offset in range(stride)
        )
        own = fields.where(filled & (place == sized) & vertex_weighted)
        loads = np.full(len(lines) * vertex_weighted, -1)
        loads[own.line_of] = given = own.integers("a vertex weight")
        own.require((given >= 0) & (given < 2**63 // max(vertices, 1)), "vertex weight {} is negative or too large")
        parsed = [lines.numbers, loads, listed // stride, neighbours.positions("neighbour", vertices)]
        return parsed + [column.weights() for column in weights]

    # The line and any weight of each vertex, block by block.
    numbers: list[np.ndarray] = []
    vertex_weights: list[np.ndarray] = []

    def arcs() -> Iterator[list[np.ndarray]]:
        first = 0
        for lines, loads, degrees, targets, *weights in file.parse(parse, comment=r"\s*%", blanks=True):
            own = np.arange(first, first + len(lines), dtype=targets.dtype)
            if len(extra := lines[(own >= vertices) & (degrees > 0)]):
                message = f"the header announces {vertices:,} vertices, and this line is one more"
                raise located(file.name, extra[0], message)
            numbers.append(lines)
            vertex_weights.append(loads)
            first += len(lines)
            yield [np.repeat(own, degrees), targets, *weights]

    sources, targets, *weights = joined(arcs())
    # Editors drop empty lines at the end, so those vertices may be missing. The count of edges guards the rest.
    if len(targets) + sum(np.count_nonzero(u == v) for u, v in pieces(sources, targets)) != 2 * edges:
        found = f"{len(targets):,} neighbours in all, where each edge is listed twice"
        raise file.error(f"line {header_line} announces {edges:,} edges, but the file has {found}")
    if unanswered := _unanswered(sources, targets, vertices):
        u, v = (end + 1 for end in unanswered)
        line = np.concatenate(numbers)[u - 1]
        raise located(file.name, line, f"vertex {u} lists {v}, but {v} does not list {u} as often")
    once = [transformed(lambda u, v, some: some[u <= v], sources, targets, c) for c in (sources, targets, *weights)]
    entries = Entries(np.arange(1, vertices + 1), once[0], once[1], False, once[2] if weights else None)
    if vertex_weighted:
        entries.vertex_weights = np.concatenate([*vertex_weights, [-1]])[:vertices]
        if (lacking := np.flatnonzero(entries.vertex_weights < 0)).size:
            line = np.concatenate([*numbers, [file.number]])[lacking[0]]
            raise located(file.name, line, f"vertex {lacking[0] + 1} has no weight, which format {header[3]} asks for")
    if sized:
        entries.notes.append("vertex sizes were not read")
    if constraints > 1:
        entries.notes.append(f"of each vertex's {constraints} weights, only the first was read")
    return entries


def _unanswered(sources: np.ndarray, targets: np.ndarray, vertices: int) -> tuple[int, int] | None:
    """An arc that is listed more often than its reverse. Hashes of a vertex's neighbours cancel if it has none."""
    balance = np.zeros(vertices, np.uint64)
    for u, v in pieces(sources, targets):
        np.add.at(balance, u, random_bits(0, v))
        np.subtract.at(balance, v, random_bits(0, u))
    if not balance.any():
        return None
    vertex = int(balance.astype(bool).argmax())
    listed, listing = (
        Counter(transformed(lambda own, other: other[own == vertex], *ends).tolist())
        for ends in ((sources, targets), (targets, sources))
    )
    return (vertex, min(listed - listing)) if listed - listing else (min(listing - listed), vertex)
