"""Pajek's networks. NetworkX would take arcs for edges in a file that has both, and merge vertices of one label."""

import re

import numpy as np

from edgemark.graph.entries import Entries
from edgemark.graph.formats.fields import COUNT, NOT_TEXT, is_garbled, split
from edgemark.graph.formats.networks import check_objects, from_edges, to_weight
from edgemark.graph.formats.text import TextFile

_SECTIONS = ("network", "vertices", "arcs", "edges", "arcslist", "edgeslist", "matrix")


def read_pajek(file: TextFile) -> Entries:
    """Ids are the vertices' labels if those are distinct, and otherwise their numbers."""
    section, labels, row = "", list[str](), 0
    edges: list[tuple[int, int, float | None]] = []
    directed: list[bool] = []

    def vertex(field: str) -> int:
        if not (re.fullmatch(COUNT, field) and 1 <= int(field) <= len(labels)):
            raise file.error(f"vertex '{field[:60]}' is outside 1 to {len(labels):,}")
        return int(field) - 1

    def weight(field: str) -> float:
        return to_weight(field, f"{file.name}, line {file.number}")

    while (line := file.line()) is not None:
        if not (fields := split(line, None)) or fields[0].startswith("%"):
            continue
        if is_garbled(line):
            raise file.error(NOT_TEXT)
        if fields[0].startswith("*"):
            section, row = fields[0][1:].lower(), 0
            if section not in _SECTIONS or (section == "vertices" and labels):
                raise file.error(f"only one network is read from a Pajek file, of the sections {', '.join(_SECTIONS)}")
            if section == "vertices":
                if not re.fullmatch(COUNT, "".join(fields[1:2])):
                    raise file.error("expected the count of vertices")
                check_objects(int(fields[1]), f"{file.name}, line {file.number}")
                labels = [str(number + 1) for number in range(int(fields[1]))]
        elif section == "vertices":
            labels[vertex(fields[0])] = fields[min(len(fields) - 1, 1)]
        elif section == "matrix" and len(fields) == len(labels) > row:
            edges += [(row, column, value) for column, value in enumerate(map(weight, fields)) if value]
            row += 1
        elif section.endswith("list"):
            edges += [(vertex(fields[0]), vertex(other), None) for other in fields[1:]]
        elif section in ("arcs", "edges") and len(fields) > 1:
            weighted = len(fields) > 2 and not re.fullmatch(r"[a-z]{1,2}\d?", fields[2])  # As in c Red.
            edges.append((vertex(fields[0]), vertex(fields[1]), weight(fields[2]) if weighted else None))
        else:
            raise file.error("this line does not fit the Pajek section that it is in")
        directed += [not section.startswith("edges")] * (len(edges) - len(directed))
    distinct = len(set(labels)) == len(labels)
    entries = from_edges(labels if distinct else range(1, len(labels) + 1), edges)
    if not distinct:
        entries.notes.append("labels repeat, so the ids are the vertices' numbers")
    entries.set_directions(np.array(directed, bool))
    return entries
