"""Edge lists: SNAP, KONECT, CSV and TSV."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from urllib.parse import unquote

import numpy as np

from edgemark.common.errors import InputError
from edgemark.graph.entries import Entries
from edgemark.graph.formats.digits import whole_numbers
from edgemark.graph.formats.fields import COUNT, PADDING, Column, Lines, located
from edgemark.graph.formats.header import are_numbers, check_counts, check_words, from_data
from edgemark.graph.formats.reading import Ambiguous, ReadAgain, Reading
from edgemark.graph.formats.roles import (
    ENDS,
    are_timestamps,
    check_roles,
    guess_roles,
    kind_name,
    kinds_of_ids,
    names_both_ends,
    role_of,
)
from edgemark.graph.formats.table import Top, is_date, is_numeric, is_whole
from edgemark.graph.formats.text import WORDY_COMMENT
from edgemark.graph.numbering import Words, number_vertices
from edgemark.graph.pieces import joined, pieces, transformed

# The first line of a list that we wrote, where its ids could be misread otherwise.
ESCAPED = "# Under a header; ids are text and escaped as in URLs"


def read_edge_list(top: Top, reading: Reading) -> Entries:
    if ESCAPED in top.comments and (reading.ids != "text" or not reading.header):
        raise ReadAgain("", ids="text", header=True)
    top = from_data(top, reading, ends_of(reading.columns), names_both_ends)
    if not top.rows:
        return from_columns(dict.fromkeys(ENDS, np.empty(0, np.int64)), _direction(top), top.notes, {})
    require_two_fields(top)
    roles = check_roles(reading.columns, len(top.rows[0]), top.file.name) if reading.columns else guess_roles(top)
    words = defaultdict[str, Words](Words)
    numbered = reading.ids != "text" and not reading.padded and are_numbers(first_ids(top, roles))
    if not (reading.columns or top.header or numbered):
        _check_text_columns(top, reading)
    table, notes = read_columns(top, roles, words, numbered)
    if len(roles) > 2 and not reading.columns:
        _check_times(top, roles, table)
        notes.append(f"the columns were read as {','.join(roles)}; --columns changes that")
    if reading.header is None:
        check_counts(top, table["source"], table["target"], numbered)
    if konect_sides := top.says(r"%\s*bip\b") and numbered:
        notes.append(_shift_targets(table, top.file.name))
    entries = from_columns(table, _direction(top), notes, words)
    if reading.header is None and not numbered:
        check_words(top, roles, entries)
    if not konect_sides:
        names = [top.header[roles.index(end)] for end in ENDS] if top.header else ENDS
        tell_kinds_apart(entries, names, reading, top.file.name)
    _check_count(top, len(table["source"]), entries)
    return entries


def ends_of(columns: Sequence[str] | None) -> list[int]:
    return [place for place, role in enumerate(columns or ENDS) if role.strip().lower() in ENDS]


def require_two_fields(top: Top) -> None:
    if len(top.rows[0]) < 2:
        cause = "an edge needs two vertices, separated by spaces, a tab, a comma or a semicolon"
        raise located(top.file.name, top.numbers[0], cause)


def first_ids(top: Top, roles: list[str]) -> list[list[str]]:
    return [[row[roles.index(end)] for end in ENDS] for row in top.rows if len(row) == len(roles)]


def read_columns(
    top: Top, roles: list[str], words: defaultdict[str, Words], numbered: bool
) -> tuple[dict[str, np.ndarray], list[str]]:
    """The columns by role, and notes. `words` codes each "type" and "id". A row whose "truth" is false is left out."""
    kept, escaped = [role for role in roles if role not in ("ignore", "truth")], ESCAPED in top.comments
    places, advice = {role: place for place, role in enumerate(roles) if role != "ignore"}, _advice(top)
    false_rows: list[int] = []

    def parse(lines: Lines) -> list[np.ndarray]:
        fields = dict(zip(places, lines.columns(top.separator, len(roles), advice, [*places.values()]), strict=True))
        if "truth" in fields:
            true = fields["truth"].truths()
            false_rows.append(int((~true).sum()))
            fields = {role: column.where(true) for role, column in fields.items()}
        return [_values(role, fields[role], numbered) for role in kept]

    def quickly(content: np.ndarray, lines: int) -> list[np.ndarray] | None:
        # A block with fewer bytes has short rows, and its table could be far larger than it is.
        if not numbered or {"type", "truth"} & set(roles) or len(content) < 2 * lines * len(roles):
            return None
        columns = whole_numbers(content, lines, len(roles), top.separator)
        return None if columns is None else [_typed(role, columns[places[role]]) for role in kept]

    def coded(role: str, values: np.ndarray) -> np.ndarray:
        if values.dtype != object:
            return values
        return words["type" if role == "type" else "id"].coded(
            np.frompyfunc(unquote, 1, 1)(values) if escaped else values
        )

    comment, padding = (top.comment, PADDING) if numbered else (WORDY_COMMENT, top.padding_after_words)
    parsed = top.file.parse(parse, comment, quickly=quickly, padding=padding)
    blocks = (list(map(coded, kept, block)) for block in parsed)
    table = dict(zip(kept, joined(blocks), strict=True))
    notes = top.notes if numbered else [*top.notes, "vertex ids are text"]
    if not numbered and (comments := sum(top.file.comments_passed)):
        notes.append(f"{comments:,} of the lines among the data were taken for comments")
    if sum(false_rows):
        notes.append(f"{sum(false_rows):,} of the rows are marked as false, and were left out")
    return table, notes


def _advice(top: Top) -> str:
    ragged = not top.header and len(set(map(len, top.rows))) > 1 and max(map(len, top.rows)) > 2
    return "; a vertex and its neighbours on each line need --format adjacency" if ragged else ""


def _typed(role: str, numbers: np.ndarray) -> np.ndarray:
    """Ids that fit wait to be numbered in half the memory."""
    if role in ENDS and numbers.max(initial=0) < 2**31:
        return numbers.astype(np.int32)
    return numbers.astype(np.float64 if role == "weight" else np.int64)


def _values(role: str, column: Column, numbered: bool) -> np.ndarray:
    if role == "weight":
        return column.weights()
    if role == "time":
        return column.times()
    if role == "type":
        return column.names("an edge type")
    if not numbered:
        return column.names("a vertex id")
    if line := column.first_with_leading_zero():
        raise ReadAgain(f"line {line} has an id with a leading zero", padded=True)
    return column.integers("a vertex id", "; --ids text reads all ids as words")


def _check_text_columns(top: Top, reading: Reading) -> None:
    rows = [row for row in top.rows if len(row) > 2]
    if len(top.rows[0]) == 3 and not any(is_numeric(row[-1]) or is_date(row[-1]) for row in rows):
        raise top.ambiguous(
            top.numbers[0], "three columns of words need --columns, such as source,type,target for triples"
        )
    numbers = all(is_numeric(field) for row in rows for field in row[1:])
    if numbers and not (reading.format or all(is_whole(row[1]) for row in rows)):
        raise top.ambiguous(top.numbers[0], "these rows could be vectors; say --format vectors or --format edges")


def _check_times(top: Top, roles: list[str], table: dict[str, np.ndarray]) -> None:
    """The first rows gave an unnamed column its role, which all its values must bear out."""
    role = roles[2]
    if role not in ("weight", "time") or (top.header and role_of(top.header[2]) == role) or is_date(top.rows[0][2]):
        return
    values = table[role]
    least, most = values.min(), values.max()
    if role == "time":
        unsure = not are_timestamps(np.append(values[:20], [least, most])) and not top.says(r".*(time|date)")
    else:
        years = 1900 <= least < most <= 2040 and not top.header and not top.says(r"%.*weighted")
        unsure = years and not (values % 1).any() and (values % 50).any()
    if unsure:
        choices = "--columns source,target,weight or --columns source,target,time"
        raise top.ambiguous(top.numbers[0], f"the third column could be weights or times; say {choices}")


def _shift_targets(table: dict[str, np.ndarray], name: str) -> str:
    shift = max(int(piece.max(initial=0)) for (piece,) in pieces(table["source"]))
    if any(((some < 1) | (some >= 2**63 - shift)).any() for (some,) in pieces(table["target"])):
        raise InputError(f"{name}: in a bipartite file, ids count from 1 and the two largest add up to below 2^63")
    table["target"] = transformed(lambda some: some.astype(np.int64) + shift, table["target"])
    return f"bipartite: {shift} was added to the ids of the second column"


def from_columns(
    table: dict[str, np.ndarray], directed: bool | None, notes: list[str], words: Mapping[str, Words]
) -> Entries:
    def numbered(what: str, *roles: str) -> list[np.ndarray]:
        return (words[what].numbered if what in words else number_vertices)(*(table[role] for role in roles))

    ids, sources, targets = numbered("id", "source", "target")
    ids = ids.astype(np.int64) if ids.dtype == np.int32 else ids
    entries = Entries(ids, sources, targets, directed, table.get("weight"), table.get("time"), notes=notes)
    if "type" in table:
        names, types = numbered("type", "type")
        ways = [str(name).lower() for name in names]
        if ways and set(ways) <= {"directed", "undirected", "mutual"}:  # Gephi's column `Type`
            entries.set_directions((np.array(ways) == "directed")[types])
        else:
            entries.type_names, entries.types = names, types
    return entries


def tell_kinds_apart(entries: Entries, names: Sequence[str], reading: Reading, where: str) -> None:
    """Where the two columns count different things and have an id in common, each id gets its column's name."""
    kinds = reading.ids if reading.ids in ("shared", "separate") else kinds_of_ids(*names)
    if kinds == "shared":
        return
    sides = [entries.present(ends) for ends in (entries.sources, entries.targets)]
    if not (both := sides[0] & sides[1]).any():
        return
    if kinds is None:
        question = f"is {names[0]} {entries.ids[both][0]} the same vertex as {names[1]} {entries.ids[both][0]}?"
        raise Ambiguous(f"{where}: {question} Say --ids shared if so, and --ids separate if not")
    prefixes = list(map(kind_name, names))
    prefixes = prefixes if len({*prefixes} - {""}) == 2 else list(ENDS)
    named = [
        np.char.add(f"{prefix}:", entries.ids[side].astype(str)) for prefix, side in zip(prefixes, sides, strict=True)
    ]
    entries.ids, *places = number_vertices(*named)
    entries.sources, entries.targets = (
        transformed(place[np.maximum(np.cumsum(side) - 1, 0)].take, ends)
        for place, side, ends in zip(places, sides, (entries.sources, entries.targets), strict=True)
    )
    entries.notes.append(f"two kinds of id, as in {named[0][0]} and {named[1][0]}; --ids shared makes them one")


def _direction(top: Top) -> bool | None:
    """SNAP writes "Directed graph" above undirected ones too, so that says nothing."""
    return False if top.says(r"#\s*undirected graph|%\s*(sym|bip)\b") else None


def _check_count(top: Top, found: int, entries: Entries) -> None:
    said = top.says(rf"#\s*nodes:\s*\d+\s+edges:\s*({COUNT})")
    if not said and top.says(r"%\s*(sym|asym|bip)\b"):
        said = top.says(rf"%\s*({COUNT})\s+\d+\s+\d+$")
    announced = int(said[1]) if said else None
    if announced is None or announced == found:
        return
    # Some SNAP files list each edge both ways and count it once.
    balance = np.zeros(len(entries.ids), np.int64)
    for sources, targets in pieces(entries.sources, entries.targets):
        np.add.at(balance, sources, 1)
        np.subtract.at(balance, targets, 1)
    if found > announced and not balance.any():
        return
    raise top.file.error(f"the header announces {announced:,} edges, but the file has {found:,}")
