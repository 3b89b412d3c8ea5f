"""DIMACS files: arcs for shortest paths (`p sp`) and flows (`p max`), edges for colouring (`p edge`), and PACE's."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from edgemark.graph.entries import Entries, check_size
from edgemark.graph.formats.fields import COUNT, Lines
from edgemark.graph.formats.text import TextFile
from edgemark.graph.pieces import joined

# The letter that starts a line of each problem's graph. PACE's lines have none.
_LETTERS = {"sp": "a", "max": "a", "edge": "e", "edges": "e", "col": "e"}
_LETTERS |= dict.fromkeys(("tw", "td", "tdp", "tww", "cep", "ds"), "")


def read_dimacs(file: TextFile) -> Entries:
    line = file.header("cC#%", "its problem line").strip().lower()
    problem = re.fullmatch(rf"p\s+({'|'.join(_LETTERS)})\s+({COUNT})\s+({COUNT})", line)
    if not problem:
        raise file.error(f"expected a problem line such as: p sp VERTICES ARCS, for one of {', '.join(_LETTERS)}")
    vertices, announced, problem_line = int(problem[2]), int(problem[3]), file.number
    check_size(vertices, announced, f"{file.name}, line {problem_line}", in_pieces=True)
    letter = _LETTERS[problem[1]]
    entries = _read_arcs(file, vertices, problem[1]) if letter == "a" else _read_edges(file, vertices, letter)
    if (found := len(entries.sources)) != announced:
        what = "arcs" if entries.directed else "edges"
        raise file.error(f"line {problem_line} announces {announced:,} {what}, but the file has {found:,}")
    return entries


def _by_letter(lines: Lines, letters: str, complaint: str) -> list[Lines]:
    kinds = pc.ascii_lower(pc.utf8_slice_codeunits(pc.ascii_ltrim_whitespace(lines.text), 0, 1))
    known = pc.is_in(kinds, pa.array([*letters, "c"])).to_numpy(zero_copy_only=False)
    if not known.all():
        raise lines.error(int(known.argmin()), complaint)
    return [lines.where(pc.equal(kinds, letter)) for letter in letters]


def _read_arcs(file: TextFile, vertices: int, problem: str) -> Entries:
    def parse(lines: Lines) -> list[np.ndarray]:
        arcs, nodes = _by_letter(lines, "an", "a line must start with a for an arc, n for a terminal, or c")
        _, tail, head, weight = arcs.columns(None, 4)
        _, terminal, role = nodes.columns(None, 3)
        role.require(pc.match_substring_regex(role.fields, "^[stST]$"), "a terminal is s or t, not {}")
        ends = [column.positions("vertex", vertices) for column in (tail, head, terminal)]
        return [*ends, weight.weights(), pc.ascii_lower(role.fields).to_numpy(zero_copy_only=False)]

    sources, targets, terminals, weights, roles = joined(file.parse(parse))
    entries = Entries(np.arange(1, vertices + 1), sources, targets, True, weights)
    if problem == "max":
        if sorted(roles) != ["s", "t"]:
            raise file.error("a flow problem needs one source (n ID s) and one sink (n ID t)")
        entries.terminals = terminals[np.argsort(roles)]
    return entries


def _read_edges(file: TextFile, vertices: int, letter: str) -> Entries:
    def parse(lines: Lines) -> list[np.ndarray]:
        if letter:
            (lines,) = _by_letter(lines, letter, "a line must start with e for an edge, or c")
        else:
            lines = lines.where(pc.invert(pc.match_substring_regex(lines.text, r"^\s*[cC]")))
        return [column.positions("vertex", vertices) for column in lines.columns(None, 2 + len(letter))[-2:]]

    sources, targets = joined(file.parse(parse))
    return Entries(np.arange(1, vertices + 1), sources, targets, False)
