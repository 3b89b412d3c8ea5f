"""Files that hold compressed sparse rows: Ligra's and GBBS's text, and GAP's serialised graphs. Ids count from 0."""

import re
import struct
from typing import IO

import numpy as np

from edgemark.common.errors import InputError
from edgemark.graph.csr import VERTEX
from edgemark.graph.entries import Entries, check_size
from edgemark.graph.formats.fields import COUNT
from edgemark.graph.formats.text import Source, TextFile
from edgemark.graph.pieces import stacked


def read_ligra(file: TextFile) -> Entries:
    """After its first word: the counts of vertices and arcs, the offsets, the targets, and any weights."""
    weighted = file.header("#%", "its first word").strip().startswith("Weighted")
    counts: list[str] = []
    while len(counts) < 2:
        counts += file.header("#%", "its counts").split()
    if not all(re.fullmatch(COUNT, count) for count in counts[:2]):
        raise file.error("expected the counts of vertices and of arcs")
    vertices, arcs = map(int, counts[:2])
    check_size(vertices, arcs, file.name)
    file.put_back([" ".join(counts[2:])])
    values = stacked(file.parse(lambda lines: lines.ragged(None)[0].reals("a value")))
    if len(values) != (announced := vertices + arcs * (1 + weighted)):
        raise file.error(f"its counts announce {announced:,} more values, but the file has {len(values):,}")
    offsets, targets, weights = np.split(values, [vertices, vertices + arcs])
    return _from_rows(np.append(offsets, arcs), targets, weights if weighted else None, file.name)


def read_gap(source: Source) -> Entries:
    """Whether it is directed, two counts, 64-bit offsets, and 32-bit targets. A directed graph's reverse follows."""
    fields = 2 if source.suffix == ".wsg" else 1

    def take(stream: IO[bytes], size: int) -> bytes:
        if len(content := stream.read(size)) < size:
            raise InputError(f"{source.name} is cut short, or is no serialised graph of GAP's with 32-bit ids")
        return content

    with source.binary() as stream:
        directed, arcs, vertices = struct.unpack("<BQQ", take(stream, 17))
        check_size(vertices, arcs, source.name)
        sizes = 8 * (vertices + 1), 4 * fields * arcs
        offsets, listed = (
            np.frombuffer(take(stream, size), kind) for size, kind in zip(sizes, ("<i8", "<i4"), strict=True)
        )
        take(stream, sum(sizes) * bool(directed))
        if directed > 1 or stream.read(1):
            raise InputError(f"{source.name} is no serialised graph of GAP's with 32-bit ids")
    weights = listed[1::2].astype(np.float64) if fields == 2 else None
    entries = _from_rows(offsets, listed[::fields], weights, source.name)
    entries.directed = bool(directed)
    if not directed:
        entries.keep(entries.sources <= entries.targets)
    return entries


def _from_rows(offsets: np.ndarray, targets: np.ndarray, weights: np.ndarray | None, name: str) -> Entries:
    vertices, degrees = len(offsets) - 1, np.diff(offsets)
    if offsets[0] or offsets[-1] != len(targets) or (degrees < 0).any() or (degrees % 1).any():
        raise InputError(f"{name}: the offsets must rise from 0 to the {len(targets):,} arcs")
    if (outside := (targets < 0) | (targets >= vertices) | (targets % 1 != 0)).any():
        raise InputError(f"{name}: the target {targets[outside][0]:.15g} is none of the {vertices:,} vertices")
    sources = np.repeat(np.arange(vertices, dtype=VERTEX), degrees.astype(np.int64))
    return Entries(np.arange(vertices), sources, targets.astype(VERTEX), None, weights)
