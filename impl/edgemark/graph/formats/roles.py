"""What each column of an edge list is, by its name or by its values."""

import re
from collections.abc import Sequence

import numpy as np

from edgemark.common.errors import InputError, unknown
from edgemark.graph.formats.table import Top, column_name, is_date, is_numeric

_END = "((node|vertex|id|user|person|author|gene|protein|item|name|entity|ip|addr|address|host|account)(id)?)"
_NAMES = {
    "source": rf"(source|src|from|start|origin|sender|head|subject|follower|citing|caller){_END}?|u|{_END}[1a]",
    "target": rf"(target|dst|dest(ination)?|to|end|receiver|recipient|tail|object|followee|cited|callee){_END}?"
    rf"|v|{_END}[2b]",
    "weight": r"(edge)?weights?|w|value|cost|length|distance|capacity|rating|score|count",
    "time": r"(unix)?(time|timestamp|date|datetime)|ts|t|year",
    "type": r"(edge)?(type|label)|rel(ation(ship)?)?(id|type)?|predicate",
}
ROLES = (*_NAMES, "truth", "ignore")
ENDS = ROLES[:2]
_ROW_NUMBERS = r"|unnamed\d*|index|idx|row(id|number|names?)?|edge(id)?"
# Two columns that are named from different groups count different things, each from its own 1.
_KINDS = (
    "user|customer|client|author|actor|person|member|student|reviewer|buyer|visitor|patient|player",
    "item|movie|film|product|book|anime|song|track|artist|paper|article|business|course|game|video|post|order|repo",
    "tag|genre|category|topic|group|team|venue|location|place",
    "gene|protein",
    "drug|compound|disease",
)
# These name a part that a vertex plays, so that both columns count the same things.
_PARTS = (
    "follow(er|ee|ed|ing)|friend|cit(ing|ed)|parent|child|call(er|ee)|manager|employee|neighbou?r|reference|"
    "trust(or|er|ee)|rate[re]e?|pay(er|ee)|co(author|actor)|other|partner|contact|first|second|left|right|node|vertex"
)


def role_of(name: str) -> str:
    return next((role for role, pattern in _NAMES.items() if re.fullmatch(pattern, column_name(name))), "ignore")


def names_both_ends(names: Sequence[str]) -> bool:
    return set(ENDS) <= set(map(role_of, names))


def is_usual_name(name: str) -> bool:
    """Whether tables often call a column so."""
    usual = rf"({'|'.join(_KINDS)}|{_PARTS}|id|name)(id|name)?"
    return role_of(name) != "ignore" or _is_id(name) or bool(re.fullmatch(usual, column_name(name)))


def _is_id(name: str) -> bool:
    return bool(re.search(r"(^|[\W_])(?i:id|key)$|[a-z]I[dD]$", name))


def kinds_of_ids(source: str, target: str) -> str | None:
    """By the names of the two columns, whether their ids are "shared" or "separate". None where that is open."""
    groups = [re.fullmatch(r".*:(?:START|END)_ID\(([^()]+)\)", name) for name in (source, target)]
    if groups[0] and groups[1]:
        return "shared" if groups[0][1] == groups[1][1] else "separate"
    stems = [column_name(name).removesuffix("id") for name in (source, target)]
    one, other = (next((kind for kind in _KINDS if re.fullmatch(f"({kind})s?", stem)), None) for stem in stems)
    if one and other and one != other:
        return "separate"
    related = stems[0][:3] == stems[1][:3] or stems[0] in stems[1] or stems[1] in stems[0]
    parts = any(re.search(_PARTS, stem) for stem in stems) or {*map(role_of, (source, target))} & {*ENDS}
    return None if _is_id(source) and _is_id(target) and not (related or parts) else "shared"


def kind_name(name: str) -> str:
    group = re.fullmatch(r"[^(]*\((.+)\)", name)
    return group[1] if group else column_name(name).removesuffix("id")


def roles_by_name(names: Sequence[str], width: int) -> list[str]:
    """A role goes to the column that spells it, or else to the first with a name for it.

    Ends that are not both named are the first two other columns.
    """
    named = [*map(role_of, names), *["ignore"] * (width - len(names))]
    spelt = list(map(column_name, names))
    places = {role: (spelt if role in spelt else named).index(role) for role in set(named)}
    roles = [role if i == places[role] else "ignore" for i, role in enumerate(named)]
    if names_both_ends(names):
        return roles
    first = int(bool(names) and width > 2 and bool(re.fullmatch(_ROW_NUMBERS, column_name(names[0]))))
    # A single letter, as in s,t,cap, says too little to move the ends.
    free = [i for i in range(first, width) if named[i] not in ROLES[2:-1] or len(names[i]) == 1]
    free = [i for i in free if names[i : i + 1] != [""]]
    ends = dict(zip(free if len(free) > 1 else (first, first + 1), ENDS, strict=False))
    return [ends.get(i, role if role not in ENDS else "ignore") for i, role in enumerate(roles)]


def could_weigh(name: str) -> bool:
    """Whether a column of numbers under this unknown name may be the weights."""
    return not (_is_id(name) or re.fullmatch(_ROW_NUMBERS, column_name(name)))


def check_roles(columns: Sequence[str], width: int, name: str) -> list[str]:
    """The user's roles for the columns. Those left unnamed are ignored."""
    roles = [role.strip().lower() for role in columns]
    for role in roles:
        if role not in ROLES:
            raise unknown("column role", role, ROLES)
    if "source" not in roles or "target" not in roles or any(roles.count(role) > 1 for role in ROLES[:-1]):
        raise InputError("columns must name a source and a target, and no role but `ignore` twice")
    # Training triples are all true, and have no such column.
    if roles[width:] not in ([], ["truth"], ["ignore"]):
        raise InputError(f"{name} has {width} columns, but `columns` names {len(roles)}")
    return (roles + ["ignore"] * width)[:width]


def guess_roles(top: Top) -> list[str]:
    """By the header where it is understood. Otherwise source, target, weight, time, as SNAP and KONECT have."""
    row, header = top.rows[0], top.header or _commented_header(top)
    roles = roles_by_name(header, len(row))
    values = [[other[place] for other in top.rows if len(other) == len(row)] for place in range(len(row))]
    _check_row_numbers(top, roles, values[0])
    last_end = max(map(roles.index, ENDS))
    for place in range(last_end + 1, min(last_end + 3, len(row))):
        if roles[place] != "ignore" or (header and not could_weigh(header[place])):
            continue
        if is_date(row[place]) or are_timestamps(np.array(list(map(_number, values[place])))):
            candidates = ["time"]
        elif any(map(is_numeric, values[place])):
            candidates = ["weight"] if header else ["weight", "time"]
        else:
            candidates = [] if header else ["weight"]
        roles[place] = next((role for role in candidates if role not in roles), "ignore")
    return [role if role in ENDS or any(column) else "ignore" for role, column in zip(roles, values, strict=True)]


def _commented_header(top: Top) -> list[str]:
    names = re.split(r"[\s,;|]+", top.comments[-1].lstrip("#% \t")) if top.comments else []
    return names if len(names) == len(top.rows[0]) and names_both_ends(names) else []


def _check_row_numbers(top: Top, roles: list[str], first_column: list[str]) -> None:
    if len(top.header) > 2 and column_name(top.header[0]) in ("id", "no", "key", "x") and roles[0] == "source":
        counting = any(first_column == [str(i + start) for i in range(len(first_column))] for start in (0, 1))
        if counting and roles[2] == "ignore":
            choices = "--columns ignore,source,target or --columns source,target"
            raise top.ambiguous(top.numbers[0], f"the first column could be row numbers or vertices; say {choices}")


def _number(field: str) -> float:
    return float(field) if re.fullmatch(r"\d+(\.\d*)?", field) else np.nan


def are_timestamps(values: np.ndarray) -> bool:
    """Whether all are times from 1980 to 2100: in seconds since 1970 or their fractions, or days as in 20240131."""
    least, most = values.min(), values.max()
    if least >= 1900_01_01 and most <= 2100_12_31:
        days, months = values % 100, values // 100 % 100
        return bool(((days >= 1) & (days <= 31) & (days % 1 == 0) & (months >= 1) & (months <= 12)).all())
    # Large capacities are round numbers, or the largest of a type.
    return any(
        3.15e8 * unit <= least
        and most <= 4.1e9 * unit
        and ((values % (10**6 * unit) != 0) & ~_is_largest(values)).any()
        for unit in (1, 10**3, 10**6, 10**9)
    )


def _is_largest(values: np.ndarray) -> np.ndarray:
    return np.isin(values, [base**power - less for base in (2.0, 10.0) for power in range(9, 63) for less in (0, 1)])
