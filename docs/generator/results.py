"""The blocks that hold measured figures."""

import csv
from collections import Counter
from pathlib import Path
from typing import Any, get_args

import yaml
from edgemark.analysis.claims import Verdict, judge_claim
from edgemark.analysis.results import Problem, grouped
from edgemark.analysis.speedups import Standing, speed_ups
from edgemark.analysis.statistics import MARGIN
from edgemark.common import units
from edgemark.report.sections.papers import published
from edgemark.report.sections.verdicts import verdicts_table

from generator.markdown import listed, paragraphs, table
from generator.stored import Stored
from generator.targets import rivals, targets

_MEASURES = "first", "run"


def blocks(root: Path) -> dict[str, str]:
    stored = Stored(root)
    return {block.__name__: block(stored) for block in (headline, folders, targets, losses, memory, claims)}


def headline(stored: Stored) -> str:
    asked = yaml.safe_load(Path(__file__).with_name("headline.yaml").read_bytes())
    rows, made = [_headline_row(row, stored) for row in asked], stored.folders[0].launches[0]["provenance"]
    older = " A † marks a figure of older code." if any("†" in row[0] for row in rows) else ""
    return paragraphs(
        table("work | cases | fastest rival | first | run", rows), f"Measured on {_processor(made)}.{older}"
    )


def _headline_row(row: dict[str, Any], stored: Stored) -> list[str]:
    for folder in stored.of(row["suite"]):
        problems = [problem for problem in folder.problems if _is_in(row, problem)]
        sides = [
            [s for p in problems for s in speed_ups(p, measure, row.get("rivals", ()))[:1]] for measure in _MEASURES
        ]
        if sides[0]:
            against = rivals(speed_up.rival for side in sides for speed_up in side)
            cases = str(len(problems)) if len(sides[0]) == len(problems) else f"{len(sides[0])} of {len(problems)}"
            return [row["work"] + stored.mark(folder), cases, against, *(_mean(Standing(side)) for side in sides)]
    return [row["work"], "", "", "not measured", "not measured"]


def _is_in(row: dict[str, Any], problem: Problem) -> bool:
    named = problem.workload.name in row["workloads"] and problem.dataset.name in row["datasets"]
    agrees = all(problem.params.get(key, value) == value for key, value in row.get("params", {}).items())
    return named and agrees and any(not result.ours for result in problem.timed)


def _mean(standing: Standing) -> str:
    return f"{units.times(standing.mean)} ({standing.verdicts['faster']}–{standing.verdicts['slower']})"


def _processor(provenance: dict[str, Any]) -> str:
    return f"{provenance['cores']} {'core' if provenance['cores'] == 1 else 'cores'} of an {provenance['cpu']}"


def folders(stored: Stored) -> str:
    rows = []
    for folder in stored.folders:
        made = folder.launches[0]["provenance"]
        numba = listed(v for r in folder.launches if (v := r["provenance"]["libraries"].get("numba")))
        machine = f"{_processor(made)}, {made['memory_gib']} GiB, {made['os']}, Python {made['python']}, numba {numba}"
        statuses = units.tally(Counter(record["status"] for record in folder.launches))
        rows.append([f"`{folder.path.name}`", statuses, folder.code + stored.mark(folder), machine])
    return table("folder | launches | code | machine", rows)


def losses(stored: Stored) -> str:
    """A case that several folders have is taken from the newest. The runs for claims are not all at their best."""
    seen, rows = set(), []
    for folder in (folder for folder in stored.folders if folder.suite != "claims"):
        for problem in folder.problems:
            case = problem.workload.name, problem.name, frozenset(result.system for result in problem.results)
            if case not in seen and any(cells := [_loss(problem, measure) for measure in _MEASURES]):
                rows.append([problem.workload.title, problem.label + stored.mark(folder), *cells])
            seen.add(case)
    by_workload = grouped(sorted(rows, key=lambda row: row[0]), lambda row: row[0]).values()
    rows = [["" if place else row[0], *row[1:]] for own in by_workload for place, row in enumerate(own)]
    return table("workload | on | `first` | `run`", rows) or "Nowhere."


def _loss(problem: Problem, measure: str) -> str:
    if not (found := speed_ups(problem, measure)):
        tried = any(result.ours and result.entered for result in problem.results)
        return "**not ranked**" if tried and {result.ours for result in problem.timed} == {False} else ""
    ratio = found[0].ratio.median
    text = f"**{units.times(ratio)}**" if found[0].verdict == "slower" else units.times(ratio)
    return f"{text} {found[0].against}" if ratio < 1 / MARGIN else ""


def memory(stored: Stored) -> str:
    """Of the folders with a memory.csv, which samples a run's whole process tree."""
    rows = []
    for folder in stored.folders:
        if (file := folder.path / "memory.csv").exists():
            peak = max(int(row["tree_peak_bytes"]) for row in csv.DictReader(file.read_text().splitlines()))
            (problem,) = folder.problems
            rows.append([problem.title + stored.mark(folder), f"{problem.dataset.edges:,}", units.size(peak)])
    return table("run | edges | peak of all processes", rows) or "Not measured."


def claims(stored: Stored) -> str:
    folder = next(stored.of("claims"))
    by_source = grouped((judge_claim(claim, folder.problems) for claim in published()[1]), lambda c: c.claim["source"])
    tallies, rows = [], []
    for source, own in by_source.items():
        counts = Counter(judged.verdict for judged in own)
        tallies.append([source + stored.mark(folder), *(counts[verdict] or "" for verdict in get_args(Verdict))])
        tested = verdicts_table("", "", [judged for judged in own if judged.readings])
        for place, (statement, verdict, theirs, needs, ours, _) in enumerate(tested.rows):
            rows.append(["" if place else source, statement, theirs.text, needs, ours, verdict])
    return paragraphs(
        table(" | ".join(["source", *get_args(Verdict)]), tallies),
        table("source | claim that was tested | published | needs | ours | verdict", rows),
    )
