"""Edge lists: SNAP, KONECT, CSV and TSV."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from edgemark.common.errors import InputError, unknown
from edgemark.graph.entries import Entries
from edgemark.graph.formats.fields import COUNT, DATE, Column, Lines
from edgemark.graph.formats.table import Shape, find_shape, is_numeric, is_whole
from edgemark.graph.formats.text import TextFile
from edgemark.graph.numbering import Words, number_vertices
from edgemark.graph.pieces import joined, pieces, transformed

_END = "((node|vertex|id|user|person|author|gene|protein|item|name|entity)(id)?)"
_NAMES = {
    "source": rf"(source|src|from|start|origin|sender|head|subject){_END}?|u|{_END}[1a]",
    "target": rf"(target|dst|dest(ination)?|to|end|receiver|recipient|tail|object){_END}?|v|{_END}[2b]",
    "weight": r"(edge)?weights?|w|value|cost|length|distance|capacity|rating|score|count",
    "time": r"(unix)?(time|timestamp|date|datetime)|ts|t",
    "type": r"(edge)?(type|label)|relation|predicate",
}
ROLES = (*_NAMES, "ignore")


class Columns(NamedTuple):
    shape: Shape
    # By role. Words are given as their codes.
    table: dict[str, np.ndarray]
    numbered: bool
    notes: list[str]


def read_edge_list(file: TextFile, columns: Sequence[str] | None = None) -> Entries:
    words = defaultdict[str, Words](Words)
    shape, table, numbered, notes = read_columns(file, columns, words)
    if _says(shape, r"%\s*bip\b") and numbered:
        shift = max(int(piece.max(initial=0)) for (piece,) in pieces(table["source"]))
        if any(((some < 1) | (some >= 2**63 - shift)).any() for (some,) in pieces(table["target"])):
            raise InputError(
                f"{file.name}: in a bipartite file, ids count from 1 and the two largest add up to below 2^63"
            )
        table["target"] = transformed(lambda some: some + shift, table["target"])
        notes.append(f"bipartite: {shift} was added to the ids of the second column")
    entries = from_columns(table, _direction(shape), notes, words)
    _check_count(file, shape, entries)
    return entries


def read_columns(
    file: TextFile,
    columns: Sequence[str] | None,
    words: defaultdict[str, Words],
    numbered: bool | None = None,
    usual: Sequence[str] = (),
) -> Columns:
    """`words` gathers those of each "type" and "id".

    `numbered` says whether ids are numbers, where that is not for this file's first rows to decide.
    Without `columns`, the roles are the `usual` ones: in the header's order if it names them all.
    """
    shape = find_shape(file, names_both_ends)
    if not shape.rows:
        return Columns(shape, dict.fromkeys(ROLES[:2], np.empty(0, np.int64)), True, shape.notes)
    if len(shape.rows[0]) < 2:
        file.line()
        raise file.error("an edge needs two vertices, separated by spaces, a tab, a comma or a semicolon")
    if usual and not columns:
        named = [role if role in usual else "ignore" for role in map(role_of, shape.header)]
        columns = named if set(usual) <= set(named) else usual
    roles = check_roles(columns, len(shape.rows[0]), file.name) if columns else _guess_roles(shape)
    if numbered is None:
        ends = [roles.index("source"), roles.index("target")]
        numbered = are_numbers([[row[end] for end in ends] for row in shape.rows if len(row) == len(roles)])
    if not (columns or shape.header or numbered) and len(roles) == 3 and _all_words(shape):
        file.line()
        raise file.error("three columns of words need `columns`, such as source,type,target for triples")
    kept = [role for role in roles if role != "ignore"]

    def parse(lines: Lines) -> list[np.ndarray]:
        fields = dict(zip(roles, lines.columns(shape.separator, len(roles)), strict=True))
        return [_values(role, fields[role], numbered) for role in kept]

    def coded(role: str, values: np.ndarray) -> np.ndarray:
        return words["type" if role == "type" else "id"].coded(values) if values.dtype == object else values

    blocks = (list(map(coded, kept, block)) for block in file.parse(parse, shape.comment))
    table = dict(zip(kept, joined(blocks), strict=True))
    notes = shape.notes + ([] if numbered else ["vertex ids are text"])
    if len(roles) > 2 and not columns:
        notes.append(f"the columns were read as {','.join(roles)}; `columns` changes that")
    return Columns(shape, table, numbered, notes)


def are_numbers(ids: list[list[str]]) -> bool:
    """Whether the first rows' ids are numbers, so that a word among them is a fault. 007 is a word."""
    if any(re.fullmatch(r"0\d+", name) for row in ids for name in row):
        return False
    return 2 * sum(all(map(is_whole, row)) for row in ids) >= len(ids) or all(map(is_numeric, ids[0]))


def _all_words(shape: Shape) -> bool:
    return not any(is_numeric(row[-1]) or re.match(DATE, row[-1]) for row in shape.rows)


def from_columns(
    table: dict[str, np.ndarray], directed: bool | None, notes: list[str], words: Mapping[str, Words]
) -> Entries:
    def numbered(what: str, *roles: str) -> list[np.ndarray]:
        return (words[what].numbered if what in words else number_vertices)(*(table[role] for role in roles))

    ids, sources, targets = numbered("id", "source", "target")
    entries = Entries(ids, sources, targets, directed, table.get("weight"), table.get("time"), notes=notes)
    if "type" in table:
        entries.type_names, entries.types = numbered("type", "type")
    return entries


def role_of(name: str) -> str:
    return next((role for role, pattern in _NAMES.items() if re.fullmatch(pattern, name)), "ignore")


def names_both_ends(names: list[str]) -> bool:
    return {"source", "target"} <= set(map(role_of, names))


def roles_by_name(names: list[str], width: int) -> list[str]:
    """The first column of each name has its role. Unless both ends are named, they are the first two columns."""
    named = [*map(role_of, names), *["ignore"] * (width - len(names))]
    roles = [role if role not in named[:i] else "ignore" for i, role in enumerate(named)]
    if names_both_ends(names):
        return roles
    return [*ROLES[:2], *(role if role in ROLES[2:] else "ignore" for role in roles[2:])]


def check_roles(columns: Sequence[str], width: int, name: str) -> list[str]:
    """The user's roles for the columns. Those left unnamed are ignored."""
    roles = [role.strip().lower() for role in columns]
    for role in roles:
        if role not in ROLES:
            raise unknown("column role", role, ROLES)
    if "source" not in roles or "target" not in roles or any(roles.count(role) > 1 for role in _NAMES):
        raise InputError("columns must name a source and a target, and no role but `ignore` twice")
    if len(roles) > width:
        raise InputError(f"{name} has {width} columns, but `columns` names {len(roles)}")
    return roles + ["ignore"] * (width - len(roles))


def _guess_roles(shape: Shape) -> list[str]:
    """By the header where it is understood. Otherwise source, target, weight, time, as SNAP and KONECT have."""
    row = shape.rows[0]
    roles = roles_by_name(shape.header, len(row))
    last_end = max(roles.index("source"), roles.index("target"))
    for place in range(last_end + 1, min(last_end + 3, len(row))):
        if roles[place] != "ignore":
            continue
        if re.match(DATE, row[place]):
            candidates = ["time"]
        elif any(is_numeric(other[place]) for other in shape.rows if len(other) == len(row)):
            candidates = ["weight"] if shape.header else ["weight", "time"]
        else:
            candidates = [] if shape.header else ["weight"]
        roles[place] = next((role for role in candidates if role not in roles), "ignore")
    unused = [all(other[place : place + 1] in ([], [""]) for other in shape.rows) for place in range(len(roles))]
    return ["ignore" if empty and role in ROLES[2:] else role for role, empty in zip(roles, unused, strict=True)]


def _values(role: str, column: Column, numbered: bool) -> np.ndarray:
    if role == "weight":
        return column.weights()
    if role == "time":
        return column.times()
    if role == "type":
        return column.names("an edge type")
    return column.integers("a vertex id") if numbered else column.names("a vertex id")


def _says(shape: Shape, pattern: str) -> re.Match[str] | None:
    return next(filter(None, (re.match(pattern, line, re.IGNORECASE) for line in shape.comments)), None)


def _direction(shape: Shape) -> bool | None:
    """SNAP writes "Directed graph" above undirected ones too, so that says nothing."""
    return False if _says(shape, r"#\s*undirected graph|%\s*(sym|bip)\b") else None


def _check_count(file: TextFile, shape: Shape, entries: Entries) -> None:
    said = _says(shape, rf"#\s*nodes:\s*\d+\s+edges:\s*({COUNT})")
    if not said and _says(shape, r"%\s*(sym|asym|bip)\b"):
        said = _says(shape, rf"%\s*({COUNT})\s+\d+\s+\d+$")
    announced, found = int(said[1]) if said else None, len(entries.sources)
    if announced is None or announced == found:
        return
    # Some SNAP files list each edge both ways and count it once.
    balance = np.zeros(len(entries.ids), np.int64)
    for sources, targets in pieces(entries.sources, entries.targets):
        np.add.at(balance, sources, 1)
        np.subtract.at(balance, targets, 1)
    if found > announced and not balance.any():
        return
    raise file.error(f"the header announces {announced:,} edges, but the file has {found:,}")
