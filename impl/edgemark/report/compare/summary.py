"""The changes as a table, a few sentences and a page."""

from collections import Counter, defaultdict
from pathlib import Path

from edgemark.common.files import write_text
from edgemark.report import units
from edgemark.report.compare.changes import ACROSS_MACHINES, ASPECTS, Change
from edgemark.report.tables import Field, Table
from edgemark.report.templates import render


def changes_table(changes: list[Change], tolerance: float) -> Table:
    table = Table(
        "changes",
        "Every run, regressions first",
        "Red is a regression. A time is the new over the old. It is slower or faster only where its launches decide "
        f"it, and a regression only above {units.times(tolerance)} too. Between machines, a time is compared with the "
        f"others on its problem, and is a regression above {ACROSS_MACHINES}× or when it is overtaken.",
        ["Verdict", "Workload", "Dataset", "System", "Setting", *ASPECTS],
    )
    values: dict[tuple[str, ...], dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for first in (change.pair.first for change in changes):
        for key, value in (first["params"] | first["options"]).items():
            values[first["workload"], first["dataset"]["name"], first["system"]][key].add(repr(value))
    for change in sorted(changes, key=lambda change: (not change.regressions, not change.compared)):
        first = change.pair.first
        where = first["workload"], first["dataset"]["name"], first["system"]
        setting = [f"{first['ranks']}×{first['threads']}", *[first["device"]] * (first["device"] != "cpu")]
        setting += [f"{k}={v}" for k, v in (first["params"] | first["options"]).items() if len(values[where][k]) > 1]
        verdict = Field("fine") if change.compared else Field("not compared", tone="muted")
        verdict = Field("REGRESSION", tone="bad") if change.regressions else verdict
        table.add(verdict, *where, ", ".join(setting), *(change.found.get(aspect, "") for aspect in ASPECTS))
    return table


def sentences(changes: list[Change]) -> list[str]:
    compared = [change for change in changes if change.compared]
    said = [f"{len(compared)} of {len(changes)} runs were made on both sides."]
    if elsewhere := sum(not change.pair.one_machine for change in compared):
        said.append(f"{elsewhere} are from different machines, so ratios and rankings are compared, not seconds.")
    for aspect in ASPECTS[1:]:
        found = Counter(c.found[aspect].text.partition(",")[0] for c in compared if c.found.get(aspect, Field("")).text)
        said += [f"{aspect}: {', '.join(f'{count} {text}' for text, count in found.most_common())}."] if found else []
    kinds = Counter(aspect for change in changes for aspect in change.regressions)
    listed = ", ".join(f"{count} in {aspect}" for aspect, count in kinds.items())
    return [*said, f"Regressions: {listed}." if kinds else "No regression."]


def write_page(page: Path, title: str, said: list[str], table: Table) -> None:
    write_text(page, render("compare.html", title=title, sentences=said, table=table))
