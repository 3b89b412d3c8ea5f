"""Putting the page together, and saving every figure and table beside it."""

import shlex
import warnings
from dataclasses import dataclass, field
from pathlib import Path

import matplotlib as mpl

from edgemark.common.files import atomically, write_text
from edgemark.common.progress import progress
from edgemark.harness.dag.study import Study
from edgemark.harness.record import made_records
from edgemark.harness.results import Problem, Run, alarms, problems_of
from edgemark.harness.suites.suite import Suite
from edgemark.report import comparison, costs, evidence, overview, quality, scaling, speedups
from edgemark.report.bandwidth import bandwidth_table
from edgemark.report.claims import claims_table, published_claims
from edgemark.report.families import workloads_in_order
from edgemark.report.figures import STYLE, Figure, Looks, inlined
from edgemark.report.findings import findings
from edgemark.report.measures import Stores
from edgemark.report.tables import Table
from edgemark.report.targets import targets_table
from edgemark.report.templates import render

# In a section, and on the whole page. The rest are only saved as files.
MOST_FIGURES, FIGURE_BYTES = 12, 4 * 10**6


@dataclass
class Section:
    name: str
    title: str
    introduction: str = ""
    figures: list[Figure] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    # Shown when there is nothing else.
    otherwise: str = ""


def write_report(study: Study, runs: list[Run], page: Path) -> None:
    suite, problems, absent = study.suite, problems_of(runs), study.absent()
    looks, targets = Looks(suite.systems), targets_table(suite, problems, study.stores)
    claims = claims_table([*suite.claims, *published_claims()], problems, study.stores)
    with mpl.rc_context(STYLE), warnings.catch_warnings(), progress(f"Drawing {page}"):
        # The browser draws the text, so a glyph that the PDF's font lacks is no reason for noise.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        sections = [_overview(problems, looks), Section("claims", "Published claims", tables=[claims])]
        sections += [Section("targets", "Targets", tables=[targets])] if targets.rows else []
        sections += [*_measurements(problems, looks, suite), *_costs(problems, looks, study.stores)]
        sections += [
            Section("validation", "Validation", tables=[evidence.validation_table(runs)]),
            Section("datasets", "Datasets", tables=[evidence.dataset_table(suite, study.stores, absent)]),
            Section("failures", "Failures", tables=[evidence.failure_table(suite, runs, absent)], otherwise="None."),
        ]
        drawn = {figure.name: figure.files() for section in sections for figure in section.figures}
    headline, provenance = speedups.summary_table(problems), evidence.provenance_table(runs)
    for section in sections:
        section.tables = [table for table in section.tables if table.rows]

    tables = [headline, provenance, *(table for section in sections for table in section.tables)]
    _save(study.folder / "figures", drawn)
    _save(study.folder / "tables", {t.name: {"csv": t.csv().encode(), "tex": t.latex().encode()} for t in tables})
    write_text(study.folder / "runs.csv", evidence.runs_csv(runs))
    write_text(study.folder / "speedups.csv", speedups.speed_ups_csv(problems))

    timed = [result for problem in problems for result in problem.best_of_each_system()]
    options = " --profile workflow/profiles/slurm" * bool(study.cluster)
    html = render(
        "report.html",
        suite=suite,
        machine=made_records([run.record for run in runs])[0]["provenance"],
        alarms=alarms(runs),
        absent=absent,
        noisy=(sum(bool(result.noise) for result in timed), len(timed)),
        findings=findings(runs, problems, claims, targets),
        headline=headline,
        sections=sections,
        provenance=provenance,
        shown=_shown(sections, drawn),
        looks=looks,
        command=f"snakemake --cores all{options} report --config {shlex.quote(f'suite={suite.reference}')} fresh=true",
    )
    write_text(page, html)


def _shown(sections: list[Section], drawn: dict[str, dict[str, bytes]]) -> dict[str, tuple[str, str]]:
    """The SVG and CSV of the figures that the page has room for. Sections take turns."""
    shown, room = {}, FIGURE_BYTES
    for place in range(MOST_FIGURES):
        for figure in (section.figures[place] for section in sections if place < len(section.figures)):
            svg, csv = inlined(drawn[figure.name]["svg"].decode()), drawn[figure.name]["csv"].decode()
            if len(svg) + 2 * len(csv) <= room:
                shown[figure.name], room = (svg, csv), room - len(svg) - 2 * len(csv)
    return shown


def _overview(problems: list[Problem], looks: Looks) -> Section:
    figures, tables = (
        overview.profiles(problems, looks),
        [speedups.speed_up_table(problems), overview.winners(problems)],
    )
    return Section("overview", "Overview", "", figures, tables, "No problem was solved by two systems.")


def _costs(problems: list[Problem], looks: Looks, stores: Stores) -> list[Section]:
    times, memory = costs.time_figures(problems), costs.memory_figures(problems, looks)
    tables = [costs.memory_table(problems), bandwidth_table(problems, stores)]
    return [
        Section(
            "time", "Where the time goes", "", times, [costs.time_table(problems)], "No run on several ranks was timed."
        ),
        Section("memory", "Memory", "", memory, tables, "No run gave a valid time."),
    ]


def _measurements(problems: list[Problem], looks: Looks, suite: Suite) -> list[Section]:
    sections, turns = [], []
    strong = Section(
        "scaling",
        "Strong scaling",
        "The same problem on more cores, as MPI ranks or as threads.",
        tables=[scaling.scaling_table(problems), costs.cores_table(problems)],
        otherwise="This suite timed no distributed system both on one core and on several.",
    )
    counted = Section(
        "communication",
        "Communication",
        "These runs may have more ranks than the machine has cores. Their counts are exact; their times are not used.",
        tables=[scaling.counter_table(problems)],
        otherwise="This suite has no valid runs both on one rank and on several.",
    )
    for workload, families in workloads_in_order(suite.workloads):
        own = [problem for problem in problems if problem.workload is workload]
        if not own:
            continue
        section = Section(workload.name, workload.title, workload.definition, otherwise="No run gave a valid time.")
        if timed := [problem for problem in own if problem.timed]:
            section.figures.append(comparison.time_figure(timed, looks))
            if any(result.rate.median for problem in timed for result in problem.timed):
                section.figures.append(comparison.rate_figure(timed, looks))
        section.tables.append(comparison.comparison_table(own))
        if inexact := [problem for problem in own if problem.quality]:
            section.figures += quality.quality_figures(inexact, looks)
            section.tables.append(quality.quality_table(inexact))
        exhibits = [exhibit for family in families for exhibit in family.exhibits(own, looks, suite)]
        section.figures += [exhibit for exhibit in exhibits if isinstance(exhibit, Figure)]
        section.tables += [exhibit for exhibit in exhibits if isinstance(exhibit, Table)]
        sections.append(section)
        scaled = sorted(enumerate(filter(scaling.timed_curves, own), 1), key=lambda pair: -pair[1].timed[0].run.median)
        turns += [(turn, scaling.scaling_figure(p, number, looks)) for turn, (number, p) in enumerate(scaled)]
        counted.figures += scaling.counter_figures(own, looks)
    # Each workload's longest problem comes before any workload's second.
    strong.figures = [figure for _, figure in sorted(turns, key=lambda turn: turn[0])]
    return [*sections, strong, counted]


def _save(folder: Path, items: dict[str, dict[str, bytes]]) -> None:
    with atomically(folder) as draft:
        draft.mkdir()
        for name, files in items.items():
            for suffix, content in files.items():
                (draft / f"{name}.{suffix}").write_bytes(content)
