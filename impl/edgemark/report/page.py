"""Putting the page together from a result set, and saving every figure and table as files."""

import shlex
import warnings
from collections.abc import Sequence
from pathlib import Path

import matplotlib as mpl
import yaml

from edgemark.analysis.claims import Claim, judge_claim
from edgemark.analysis.results import Problem, alarms, grouped, problems_of, results_of
from edgemark.analysis.targets import judge_targets
from edgemark.common.files import BUNDLED, atomically, write_text
from edgemark.common.progress import progress, say
from edgemark.records.record import made_records
from edgemark.records.result_set import ResultSet
from edgemark.report.render.figures import STYLE, Figure, Looks, inlined
from edgemark.report.render.tables import Table
from edgemark.report.render.templates import render
from edgemark.report.sections import comparison, costs, evidence, options, overview, projection, quality, scaling
from edgemark.report.sections.findings import findings
from edgemark.report.sections.verdicts import claims_table, targets_table
from edgemark.report.topics import TOPICS

# In a section, and on the whole page. The rest are only saved as files.
MOST_FIGURES, FIGURE_BYTES = 12, 4 * 10**6


class Section:
    def __init__(
        self, name: str, title: str, exhibits: Sequence[Figure | Table], otherwise: str = "", introduction: str = ""
    ) -> None:
        """`otherwise` is shown when there is nothing else."""
        self.name, self.title, self.otherwise, self.introduction = name, title, otherwise, introduction
        self.figures = [exhibit for exhibit in exhibits if isinstance(exhibit, Figure)]
        self.tables = [exhibit for exhibit in exhibits if isinstance(exhibit, Table) and exhibit.rows]


def published_claims() -> list[Claim]:
    return list(yaml.safe_load((BUNDLED / "report" / "claims.yaml").read_bytes())["claims"])


def write_report(results: ResultSet, folder: Path, page: Path) -> None:
    study, records, problems, looks = results.study, results.records, problems_of(results), Looks(results.study.systems)
    claims = [judge_claim(claim, problems) for claim in study.claims + published_claims()]
    targets = list(judge_targets(study.targets, problems))
    with mpl.rc_context(STYLE), warnings.catch_warnings(), progress(f"Drawing {page}"):
        # The browser draws the text, so a glyph that the PDF's font lacks is no reason for noise.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        sections = [
            Section("overview", "Overview", overview.exhibits(problems, looks), "No two systems solved one problem."),
            Section("claims", "Published claims", [claims_table(claims)]),
            *([Section("targets", "Targets", [targets_table(targets, study)])] if targets else []),
            *(_workload_section(own, looks) for own in grouped(problems, lambda p: p.workload).values()),
            *_resource_sections(problems, looks),
            Section("validation", "Validation", [evidence.validation_table(results)]),
            Section("datasets", "Datasets", [evidence.dataset_table(study)]),
            Section("failures", "Failures", [evidence.failure_table(problems, study)], "None."),
        ]
        drawn = {figure.name: figure.files() for section in sections for figure in section.figures}
    headline, provenance = overview.summary_table(problems), evidence.provenance_table(results)
    tables = [headline, provenance, *(table for section in sections for table in section.tables)]
    _save(folder / "figures", drawn)
    _save(folder / "tables", {t.name: {"csv": t.csv().encode(), "tex": t.latex().encode()} for t in tables})
    write_text(folder / "runs.csv", evidence.runs_csv(records))
    write_text(folder / "speedups.csv", overview.speed_ups_csv(problems))

    timed = [result for problem in problems for result in problem.best_of_each_system()]
    snakemake = "snakemake --cores all" + (" --profile workflow/profiles/slurm" if study.on_cluster else "")
    html = render(
        "report.html",
        suite=study,
        machine=made_records(records)[0]["provenance"],
        alarms=alarms(results_of(problems)),
        absent=[name for name, dataset in study.datasets.items() if dataset.absent],
        noisy=(sum(bool(result.noise) for result in timed), len(timed)),
        findings=findings(records, problems, claims, targets),
        headline=headline,
        sections=sections,
        provenance=provenance,
        shown=_shown(sections, drawn),
        looks=looks,
        command=f"{snakemake} report --config {shlex.quote(f'suite={study.reference}')} fresh=true",
    )
    write_text(page, html)
    say(f"wrote {page}")


def _workload_section(problems: list[Problem], looks: Looks) -> Section:
    workload, solved = problems[0].workload, [problem for problem in problems if problem.valid]
    exhibits = comparison.exhibits(problems, looks) + quality.exhibits(problems, looks)
    if solved and workload.topic in TOPICS:
        exhibits += TOPICS[workload.topic](solved, looks)
    exhibits += options.exhibits(problems, looks) + scaling.workload_exhibits(problems, looks)
    exhibits += projection.exhibits(problems, looks)
    return Section(workload.name, workload.title, exhibits, "No run gave a valid time.", workload.definition)


def _resource_sections(problems: list[Problem], looks: Looks) -> list[Section]:
    strong = Section(
        "scaling",
        "Strong scaling",
        scaling.strong_exhibits(problems, looks),
        "This suite timed no distributed system both on one core and on several.",
        "The same problem on more cores, as MPI ranks or as threads.",
    )
    counted = Section(
        "communication",
        "Communication",
        scaling.counted_exhibits(problems, looks),
        "This suite has no valid runs both on one rank and on several.",
        "These runs may have more ranks than the machine has cores. Their counts are exact; their times are not used.",
    )
    time = Section("time", "Where the time goes", costs.time_exhibits(problems), "No run on several ranks was timed.")
    memory = Section("memory", "Memory", costs.memory_exhibits(problems, looks), "No run gave a valid time.")
    return [strong, counted, time, memory]


def _shown(sections: list[Section], drawn: dict[str, dict[str, bytes]]) -> dict[str, tuple[str, str]]:
    """The SVG and CSV of the figures that the page has room for. Sections take turns."""
    shown, room = {}, FIGURE_BYTES
    for place in range(MOST_FIGURES):
        for figure in (section.figures[place] for section in sections if place < len(section.figures)):
            svg, csv = inlined(drawn[figure.name]["svg"].decode()), drawn[figure.name]["csv"].decode()
            if len(svg) + 2 * len(csv) <= room:
                shown[figure.name], room = (svg, csv), room - len(svg) - 2 * len(csv)
    return shown


def _save(folder: Path, items: dict[str, dict[str, bytes]]) -> None:
    with atomically(folder) as draft:
        draft.mkdir()
        for name, files in items.items():
            for suffix, content in files.items():
                # A name starts with a workload's, and the result set may be anyone's.
                (draft / f"{name.replace('/', '-')}.{suffix}").write_bytes(content)
