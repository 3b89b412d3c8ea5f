"""LDBC Graphalytics: NAME.v lists the vertices, NAME.e the edges, and NAME.properties gives the direction."""

import re
from pathlib import Path

import numpy as np

from edgemark.common.errors import InputError
from edgemark.graph.entries import Entries
from edgemark.graph.formats.fields import Lines
from edgemark.graph.formats.header import above_numbers
from edgemark.graph.formats.table import look_ahead
from edgemark.graph.formats.text import Source, plain_name
from edgemark.graph.numbering import sorted_set
from edgemark.graph.pieces import joined

SUFFIXES = (".v", ".e", ".properties")


def files_of(path: Path) -> list[Path]:
    """The vertex, edge and properties files, given any of them. They need not exist."""
    plain = plain_name(path)

    def sibling(suffix: str) -> Path:
        name = plain.with_suffix(suffix.upper() if plain.suffix.isupper() else suffix)
        compressed = name.with_name(name.name + path.name.removeprefix(plain.name))
        return compressed if compressed.exists() else name

    return [sibling(suffix) for suffix in SUFFIXES]


def read_graphalytics(vertices: Source, edges: Source, properties: Source | None) -> Entries:
    with vertices.text() as file:
        top = look_ahead(file)
        notes = [f"{vertices.file.name}: {note}" for note in top.starting_at(above_numbers(top, [0])).notes]
        ids = sorted_set(joined(file.parse(lambda lines: [lines.columns(None, 1)[0].integers("a vertex id")]))[0])

    with edges.text() as file:
        top = look_ahead(file)
        shape = top.starting_at(above_numbers(top, [0, 1]))
        width = max(len(shape.rows[0]), 2) if shape.rows else 2

        def parse(lines: Lines) -> list[np.ndarray]:
            columns = lines.columns(shape.separator, width)
            return [column.among(ids, vertices.file.name) for column in columns[:2]] + [
                column.weights() for column in columns[2:3]
            ]

        sources, targets, *weights = joined(file.parse(parse))

    said = _read_properties(properties) if properties else {}
    for name, count in ("vertices", len(ids)), ("edges", len(sources)):
        if properties and said.get(name, str(count)) != str(count):
            raise InputError(f"{properties.name} announces {said[name]} {name}, but there are {count:,}")
    directed = {"true": True, "false": False}.get(said.get("directed", "").lower())
    return Entries(ids, sources, targets, directed, weights[0] if weights else None, notes=notes + shape.notes)


def _read_properties(source: Source) -> dict[str, str]:
    with source.binary() as stream:
        text = stream.read(2**20).decode("utf-8-sig", errors="replace")
    return dict(re.findall(r"^[ \t]*graph\.\S+\.(directed|vertices|edges)\s*[=:]\s*(\S+)", text, re.MULTILINE))
