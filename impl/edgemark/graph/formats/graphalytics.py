"""LDBC Graphalytics: NAME.v lists the vertices, NAME.e the edges, and NAME.properties gives the direction."""

import re
from pathlib import Path

import numpy as np

from edgemark.common.errors import InputError
from edgemark.graph.entries import Entries
from edgemark.graph.formats.fields import Lines
from edgemark.graph.formats.table import find_shape
from edgemark.graph.formats.text import open_text, plain_name, reading
from edgemark.graph.numbering import sorted_set
from edgemark.graph.pieces import joined


def files_of(path: Path) -> list[Path]:
    """The vertex, edge and properties files, given any of them. They need not exist."""
    plain = plain_name(path)

    def sibling(suffix: str) -> Path:
        name = plain.with_suffix(suffix.upper() if plain.suffix.isupper() else suffix)
        compressed = name.with_name(name.name + path.name.removeprefix(plain.name))
        return compressed if compressed.exists() else name

    return [sibling(suffix) for suffix in (".v", ".e", ".properties")]


def read_graphalytics(path: Path) -> Entries:
    vertex_path, edge_path, properties_path = files_of(path)
    with open_text(vertex_path) as file:
        find_shape(file)
        ids = sorted_set(joined(file.parse(lambda lines: [lines.columns(None, 1)[0].integers("a vertex id")]))[0])

    with open_text(edge_path) as file:
        shape = find_shape(file)
        width = max(len(shape.rows[0]), 2) if shape.rows else 2

        def parse(lines: Lines) -> list[np.ndarray]:
            columns = lines.columns(shape.separator, width)
            return [column.among(ids, vertex_path.name) for column in columns[:2]] + [
                column.weights() for column in columns[2:3]
            ]

        sources, targets, *weights = joined(file.parse(parse))

    properties = _read_properties(properties_path)
    for name, count in ("vertices", len(ids)), ("edges", len(sources)):
        if properties.get(name, str(count)) != str(count):
            raise InputError(f"{properties_path} announces {properties[name]} {name}, but there are {count:,}")
    directed = {"true": True, "false": False}.get(properties.get("directed", "").lower())
    return Entries(ids, sources, targets, directed, weights[0] if weights else None)


def _read_properties(path: Path) -> dict[str, str]:
    if not path.exists():
        return {}
    with reading(path):
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    return dict(re.findall(r"^\s*graph\.\S+\.(directed|vertices|edges)\s*[=:]\s*(\S+)", text, re.MULTILINE))
