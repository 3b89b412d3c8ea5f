"""The targets that the suites have now, each judged on the newest folder that measured it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from edgemark.analysis.readings import Asked
from edgemark.analysis.results import Result, grouped
from edgemark.analysis.targets import JudgedTarget, judge_targets
from edgemark.common import units
from edgemark.common.shapes import as_list
from edgemark.harness.suites.suite import suite_documents, suite_file
from edgemark.report.render.tables import Field

from generator.markdown import listed, paragraphs, table
from generator.stored import Stored

SUITES = "speed", "scale"
_VERDICTS = "goal met", "met", "missed", "inconclusive", "not measured"


@dataclass(frozen=True)
class Target:
    title: str
    cases: list[JudgedTarget]

    @property
    def is_grid(self) -> bool:
        """Whether it has a figure for each of several workloads on each of several datasets."""
        asked = self.cases[0].target
        several = min(len(as_list(asked["workloads"])), len(as_list(asked["datasets"]))) > 1
        return several and not asked.get("mean") and any(case.reading for case in self.cases)


def targets(stored: Stored) -> str:
    parts = {
        document.content["title"]: [_judged(asked, document.path.stem, stored) for asked in document.content["targets"]]
        for suite in SUITES
        for document in suite_documents(suite_file(suite))
        if "targets" in document.content
    }
    tallies = {title: Counter[str](case.verdict for one in own for case in one.cases) for title, own in parts.items()}
    tallies["**all**"] = sum(tallies.values(), Counter())
    rows = ([title, *(tally[verdict] or "" for verdict in _VERDICTS)] for title, tally in tallies.items())
    summary = table(" | ".join(["cases", *_VERDICTS]), rows)
    return paragraphs(summary, *(_section(title, own) for title, own in parts.items()))


def rivals(results: Iterable[Result]) -> str:
    return listed(result.label for result in results if not result.ours)


def _judged(asked: Asked, part: str, stored: Stored) -> Target:
    for folder in stored.of(part):
        cases = list(judge_targets([asked], folder.problems))
        if measured := next((case for case in cases if case.reading), None):
            return Target(measured.title + stored.mark(folder), cases)
    cases = list(judge_targets([asked], []))
    return Target(cases[0].title, cases)


def _section(title: str, own: list[Target]) -> str:
    rows = (row for target in own if not target.is_grid for row in _rows(target))
    listing = table("target | case | measured | rival | must | goal | verdict", rows)
    return paragraphs(f"### {title}", listing, *(_grid(target) for target in own if target.is_grid))


def _rows(target: Target) -> list[list[str]]:
    """The cases of a workload that were not measured share a row."""
    rows = []
    for workloads, own in grouped(target.cases, lambda case: listed(case.workloads)).items():
        for case in own:
            if case.reading:
                what = f"{workloads}: {case.label}", _figure(case), rivals(case.reading.results)
                rows.append(["", *what, *_bars(case), _verdict(case)])
        if absent := [case.label for case in own if not case.reading]:
            rows.append(["", f"{workloads}: {listed(absent)}", "", "", *_bars(own[0]), "not measured"])
    rows[0][0] = target.title
    return rows


def _grid(target: Target) -> str:
    cases, rows = target.cases, []
    workloads, (must, goal) = as_list(cases[0].target["workloads"]), _bars(cases[0])
    for dataset, own in grouped(cases, _dataset).items():
        cells = ([case for case in own if case.workloads == [name]] for name in workloads)
        texts = ("; ".join(f"{_figure(case)} {_verdict(case)}".strip() for case in cell) for cell in cells)
        rows.append([dataset, *texts, rivals(r for case in own if case.reading for r in case.reading.results)])
    return paragraphs(
        f"{target.title}: must {must}, goal {goal}.", table(" | ".join(["on", *workloads, "rival"]), rows)
    )


def _dataset(case: JudgedTarget) -> str:
    return case.reading.results[0].problem.dataset.name if case.reading else case.label


def _figure(case: JudgedTarget) -> str:
    return str(Field.of(case.reading.value, case.measure.write)) if case.reading else ""


def _bars(case: JudgedTarget) -> list[str]:
    sign = "≤" if case.at_most else "≥"
    return [f"{sign} {units.plain(case.measure.write(case.target[bar]))}" for bar in ("must", "goal")]


def _verdict(case: JudgedTarget) -> str:
    return "**missed**" if case.verdict == "missed" else case.verdict
