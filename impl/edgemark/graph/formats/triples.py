"""Knowledge graphs, whose triples are split into files for training, validation and testing."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from edgemark.common.errors import InputError
from edgemark.graph.entries import SPLITS, Entries
from edgemark.graph.formats.edge_list import ends_of, first_ids, from_columns, read_columns, require_two_fields
from edgemark.graph.formats.fields import TRUTHS
from edgemark.graph.formats.header import are_numbers, check_counts, from_data, unsure_of_header
from edgemark.graph.formats.reading import Ambiguous, ReadAgain, Reading
from edgemark.graph.formats.roles import check_roles, role_of
from edgemark.graph.formats.table import Top, look_ahead
from edgemark.graph.formats.text import Source
from edgemark.graph.numbering import Words
from edgemark.graph.pieces import joined, stacked

TRIPLE = ("source", "type", "target")
_RELATION_LAST, _RELATION_FIRST = ("source", "target", "type"), ("type", "source", "target")
_LETTERS = dict(zip("hrtspo", TRIPLE * 2, strict=True))
_SPLIT = re.compile(r"(?:(train)|(valid|validation|dev)|(test))(2id)?(\.(txt|tsv|csv))?", re.IGNORECASE)


def splits_among(sources: list[Source]) -> dict[int, Source]:
    """By their place in SPLITS, or nothing. Where there are both, named triples come before OpenKE's numbered ones."""
    matches = [(match, source) for source in sources if (match := _SPLIT.fullmatch(source.plain.name))]
    for numbered in False, True:
        chosen = [
            (match.groups().index(match[1] or match[2] or match[3]), s)
            for match, s in matches
            if bool(match[4]) == numbered
        ]
        if 0 in dict(chosen) and len(dict(chosen)) == len(chosen):
            return dict(sorted(chosen, key=lambda pair: pair[0]))
    return {}


def read_splits(splits: Mapping[int, Source], reading: Reading) -> Entries:
    """The training file decides for all whether ids are numbers."""
    openke = "2id" in splits[0].plain.name.lower()
    usual = _RELATION_LAST if openke else TRIPLE
    tables, tops, notes, words = {}, list[Top](), [], defaultdict[str, Words](Words)
    numbered = False if reading.ids == "text" or reading.padded else None
    for place, source in splits.items():
        with source.text() as file:
            own = replace(reading, ids="text") if tops and not numbered else reading
            top = look_ahead(file, own.ids == "text")
            if tops and top.rows[:1] == [tops[0].header]:
                own = replace(own, header=True)
            top = from_data(top, own, ends_of(reading.columns or usual), lambda row: bool(_named_roles(row)))
            if not top.rows or (openke and top.rows == [["0"]]):
                continue
            require_two_fields(top)
            roles = _roles(top, reading, usual, tops[0] if tops else top)
            numbered = are_numbers(first_ids(top, roles)) if numbered is None else numbered
            table, said = read_columns(top, roles, words, numbered)
            if reading.header is None and top.above:
                check_counts(top, table["source"], table["target"], False)
        tables[place] = table
        tops.append(top)
        if "ignore" in roles[3:]:
            said.append("its columns after the third were left unused; --columns names them")
        notes += [f"{source.plain.name}: {note}" for note in said if note != "vertex ids are text"]
    if not tables:
        raise InputError(f"{splits[0].name}: there are no triples")
    roles = list(tables[min(tables)])
    whole = dict(zip(roles, joined([[table[role] for role in roles] for table in tables.values()]), strict=True))
    entries = from_columns(whole, True, [f"the splits {', '.join(SPLITS[p] for p in tables)} were read", *notes], words)
    entries.splits = stacked(np.broadcast_to(np.uint8(place), len(table["source"])) for place, table in tables.items())
    alike = len(tops) > 1 and not tops[0].above and all(top.rows[0] == tops[0].rows[0] for top in tops)
    if (
        alike
        and reading.header is None
        and np.count_nonzero(entries.sources == entries.sources[0]) == len(tops) < len(entries.sources)
    ):
        raise unsure_of_header(tops[0], tops[0].numbers[0], tops[0].rows[0])
    if not (reading.columns or openke or _named_roles(tops[0].header)):
        _check_order(entries, splits[0].name)
    return entries


def _named_roles(names: list[str]) -> list[str]:
    roles = [_LETTERS.get(name.lower()) or role_of(name) for name in names]
    roles = [role if role in TRIPLE and role not in roles[:i] else "ignore" for i, role in enumerate(roles)]
    return roles if set(TRIPLE) <= set(roles) else []


def _roles(top: Top, reading: Reading, usual: tuple[str, ...], training: Top) -> list[str]:
    roles = check_roles(reading.columns or _named_roles(top.header) or usual, len(top.rows[0]), top.file.name)
    if roles[3:] == ["ignore"] and len(reading.columns or ()) < 4:
        marks = {row[-1].lower() for row in top.rows}
        # Beside training triples that have a fourth column too, 0 and 1 are more likely times.
        if marks <= (set(TRUTHS) if len(training.rows[0]) == 3 else set(TRUTHS) - {"0"}):
            roles[3] = "truth"
        elif marks == {"0", "1"}:
            choices = "--columns source,type,target,truth or --columns source,type,target,ignore"
            raise top.ambiguous(top.numbers[0], f"a 0 in the fourth column could mark a false triple; say {choices}")
    return roles


def _check_order(entries: Entries, name: str) -> None:
    """Heads and tails share their words, and relations share them with neither. Numbers show only how many they are."""
    assert entries.type_names is not None
    first, last = (entries.ids[entries.present(ends)] for ends in (entries.sources, entries.targets))
    middle = entries.type_names
    worded = [column.dtype.kind == "U" and not np.char.isdecimal(column).all() for column in (first, middle, last)]
    if worded == [False, True, False]:
        return
    if any(worded):
        shared = {TRIPLE: (first, last), _RELATION_LAST: (first, middle), _RELATION_FIRST: (middle, last)}
        overlaps = {order: np.isin(*pair).sum() for order, pair in shared.items()}
        best = max(overlaps, key=overlaps.__getitem__)
        if best != TRIPLE and overlaps[best] > 2 * overlaps[TRIPLE]:
            raise ReadAgain(f"the columns were read as {','.join(best)}; --columns changes that", columns=best)
        if overlaps[TRIPLE]:
            return
    if len(middle) > min(len(first), len(last)):
        choices = " or ".join(f"--columns {','.join(order)}" for order in (TRIPLE, _RELATION_LAST))
        raise Ambiguous(f"{name}: the middle column has too many values to be the relation for sure; say {choices}")
