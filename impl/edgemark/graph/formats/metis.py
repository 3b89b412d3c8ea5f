"""METIS graphs: a header, then one line for each vertex that lists its neighbours. An empty line is a vertex."""

import re

import numpy as np
import pyarrow.compute as pc

from edgemark.graph.entries import Entries, check_size
from edgemark.graph.formats.fields import Lines, joined, located
from edgemark.graph.formats.text import TextFile


def read_metis(file: TextFile) -> Entries:
    header = re.fullmatch(r"(\d+)\s+(\d+)(?:\s+([01]{1,3})(?:\s+(\d+))?)?", file.header("%", "its header").strip())
    if not header:
        raise file.error("expected a METIS header: vertices, edges, and perhaps a format such as 001")
    vertices, edges, header_line = int(header[1]), int(header[2]), file.number
    check_size(vertices, 2 * edges, f"{file.name}, line {header_line}")
    sized, vertex_weighted, weighted = (digit == "1" for digit in (header[3] or "").zfill(3))
    leading, stride = sized + vertex_weighted * int(header[4] or 1), 1 + weighted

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
        parsed = [lines.numbers, listed // stride, neighbours.positions("neighbour", vertices)]
        return parsed + [column.reals("a weight") for column in weights]

    numbers, degrees, targets, *weights = joined(file.parse(parse, comment=r"\s*%", blanks=True))
    if degrees[vertices:].any():
        extra = numbers[vertices + np.flatnonzero(degrees[vertices:])[0]]
        raise located(file.name, extra, f"the header announces {vertices:,} vertices, and this line is one more")
    # Editors drop empty lines at the end, so those vertices may be missing. The count of edges guards the rest.
    sources = np.repeat(np.arange(len(degrees), dtype=np.int32), degrees)
    once = sources <= targets
    if len(targets) + np.count_nonzero(sources == targets) != 2 * edges:
        found = f"{len(targets):,} neighbours in all, where each edge is listed twice"
        raise file.error(f"line {header_line} announces {edges:,} edges, but the file has {found}")
    forward, backward = sources.astype(np.int64) << 32 | targets, targets.astype(np.int64) << 32 | sources
    if not np.array_equal(np.sort(forward), np.sort(backward)):
        arc = np.isin(forward, backward).argmin()
        u, v = sources[arc] + 1, targets[arc] + 1
        raise located(file.name, numbers[u - 1], f"vertex {u} lists {v}, but {v} does not list {u} as often")
    entries = Entries(np.arange(1, vertices + 1), sources[once], targets[once], False)
    entries.weights = weights[0][once] if weights else None
    entries.notes += ["vertex weights and sizes were not read"] if leading else []
    return entries
