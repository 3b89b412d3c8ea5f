"""The changes between two sets of records as a table and a few sentences."""

from collections import Counter

from edgemark.analysis.compare.changes import ACROSS_MACHINES, ASPECTS, Change, Finding
from edgemark.analysis.results import differing, grouped
from edgemark.analysis.statistics import LEVEL
from edgemark.common import units
from edgemark.records.record import Record
from edgemark.report.render.tables import Field, Table

_TONES = {"regression": "bad", "improvement": "good", "neither": "", "not judged": "muted"}
_VERDICTS = {
    "regression": Field("REGRESSION", tone="bad"),
    "undecided": Field("undecided", tone="warning"),
    "not compared": Field.muted("not compared"),
}


def changes_table(changes: list[Change], tolerance: float) -> Table:
    table = Table(
        "changes",
        "Every run, regressions first",
        "Red is a regression. A time is the new over the old. It is slower or faster only where its launches decide "
        f"it, level where they show it to be within {LEVEL - 1:.0%}, and otherwise undecided. It is a regression "
        f"only above {units.times(tolerance)} too. Between machines, a time is compared with the "
        f"others on its problem, and is a regression above {ACROSS_MACHINES}× or when it is overtaken.",
        " | ".join(["Verdict", "Workload", "Dataset", "System", "Setting", *ASPECTS]),
        grouped=False,
        folded=False,
    )
    alike = grouped((change.pair.first for change in changes), _where)
    for change in sorted(changes, key=lambda change: (not change.regressions, not change.compared)):
        first = change.pair.first
        own, *others = (record["params"] | record["options"] for record in (first, *alike[_where(first)]))
        particulars = differing(own, [own | other for other in others]).values()
        setting = [f"{first['ranks']}×{first['threads']}", *({first["device"]} - {"cpu"}), *particulars]
        verdict = _VERDICTS.get(change.verdict, Field(change.verdict))
        found = (_field(change.found[aspect]) if aspect in change.found else "" for aspect in ASPECTS)
        table.add(verdict, *_where(first), ", ".join(setting), *found)
    return table


def _where(record: Record) -> tuple[str, str, str]:
    return record["workload"], record["dataset"]["name"], record["system"]


def _field(found: Finding) -> Field:
    text = found.word if found.ratio is None else f"{found.word}, {units.times(found.ratio)}"
    return Field(text, found.ratio, found.detail, _TONES[found.outcome])


def sentences(changes: list[Change]) -> list[str]:
    compared = [change for change in changes if change.compared]
    said = [f"{len(compared)} of {len(changes)} runs were made on both sides."]
    if elsewhere := sum(not change.pair.one_machine for change in compared):
        said.append(f"{elsewhere} are from different machines, so ratios and rankings are compared, not seconds.")
    for aspect in ASPECTS[1:]:
        if words := Counter(change.found[aspect].word for change in compared if aspect in change.found):
            said.append(f"{aspect}: {units.tally(words)}.")
    undecided = [change.found["Time"].ratio or 1 for change in changes if change.verdict == "undecided"]
    if undecided:
        most = units.times(max(undecided))
        said.append(f"Undecided is not level: such a ratio is as high as {most} here. More `rounds` would decide.")
    kinds = Counter(aspect for change in changes for aspect in change.regressions)
    listed = ", ".join(f"{count} in {aspect}" for aspect, count in kinds.items())
    none = "No regression was shown." if undecided else "No regression."
    return [*said, f"Regressions: {listed}." if kinds else none]
