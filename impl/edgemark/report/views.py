"""The views among which a reader of the page chooses, each with its exhibits."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from edgemark.analysis.claims import Claim, JudgedClaim
from edgemark.analysis.results import Problem, grouped
from edgemark.analysis.targets import JudgedTarget
from edgemark.common.files import slug
from edgemark.records.result_set import ResultSet, WorkloadFacts
from edgemark.report.render.charts import Charts
from edgemark.report.render.figures import Figure
from edgemark.report.render.looks import Looks
from edgemark.report.render.tables import Table
from edgemark.report.sections import (
    comparison,
    costs,
    evidence,
    grid,
    options,
    overview,
    papers,
    programs,
    projection,
    quality,
    scaling,
    verdicts,
)
from edgemark.report.topics import TOPICS

Exhibit = Figure | Charts | Table
# Every chart is on a sheet. A report draws so many alone too, and a fifth of that if its sheets take long already.
MOST_ALONE, _MANY_PANELS = 60, 300
WORKLOADS, DATASETS, PAPERS, ACROSS, EVIDENCE = "Workloads", "Datasets", "Papers", "Across workloads", "Evidence"


@dataclass
class View:
    name: str
    group: str
    title: str
    introduction: str = ""
    figures: list[Figure] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    charts: list[Charts] = field(default_factory=list)
    # Of a paper: its figures beside ours, those of other views that bear on it, and the claims that had no run.
    pairings: list[papers.Pairing] = field(default_factory=list)
    borrowed: list[Figure] = field(default_factory=list)
    untried: dict[str | None, list[Claim]] = field(default_factory=dict)

    def showing(self, exhibits: Sequence[Exhibit]) -> "View":
        for exhibit in exhibits:
            if isinstance(exhibit, Charts):
                self.charts.append(exhibit)
                self.figures += exhibit.sheets()
            elif isinstance(exhibit, Figure):
                self.figures.append(exhibit)
            elif exhibit.rows:
                self.tables.append(exhibit)
        return self

    @property
    def is_empty(self) -> bool:
        return not (self.figures or self.tables or self.pairings or self.untried)

    @property
    def all_tables(self) -> list[Table]:
        return [*self.tables, *(table for p in self.pairings for table in (p.theirs, p.ours) if table.rows)]


def workload_id(workload: WorkloadFacts) -> str:
    return f"workload-{slug(workload.name)}"


def workload_views(problems: list[Problem], looks: Looks) -> list[View]:
    views = []
    for workload, own in grouped(problems, lambda problem: problem.workload).items():
        solved = [problem for problem in own if problem.valid]
        exhibits: list[Exhibit] = [*grid.tables(own), *comparison.exhibits(own, looks), *quality.exhibits(own, looks)]
        exhibits += scaling.workload_exhibits(own, looks)
        if solved and workload.topic in TOPICS:
            exhibits += TOPICS[workload.topic](solved, looks)
        exhibits += [*options.exhibits(own, looks), *programs.exhibits(own), *projection.exhibits(own, looks)]
        views.append(View(workload_id(workload), WORKLOADS, workload.title, workload.definition).showing(exhibits))
    return views


def dataset_views(problems: list[Problem], charts: list[Charts]) -> list[View]:
    """Each has those of its charts that are drawn alone. Kinds of chart take turns at that."""
    views, by_dataset = {}, grouped(problems, lambda problem: problem.dataset.name)
    for number, (name, facts) in enumerate(problems[0].study.datasets.items(), 1):
        view = View(f"dataset-{number}-{slug(name)}", DATASETS, facts.shown, evidence.describe(facts))
        views[name] = view.showing([grid.dataset_table(view.name, by_dataset.get(name, []))])
    turns = sorted((number, kind) for kind, own in enumerate(charts) for number in range(len(own.panels)))
    for number, kind in turns[: MOST_ALONE if len(turns) <= _MANY_PANELS else MOST_ALONE // 5]:
        if (name := charts[kind].panels[number].problem.dataset.name) in views:
            views[name].figures.append(charts[kind].alone(number + 1))
    return list(views.values())


def paper_views(problems: list[Problem], claims: list[JudgedClaim], figures: list[Figure]) -> list[View]:
    views = []
    for paper in papers.published()[0]:
        own = [judged for judged in claims if judged.claim["source"] == paper["source"]]
        view = View(f"paper-{paper['name']}", PAPERS, paper["title"], paper["credit"], untried=papers.untried(own))
        view.pairings = papers.pairings(paper, problems)
        view.borrowed = [f for pattern in paper["plots"] for f in figures if fnmatchcase(f.name, pattern)]
        tested = [judged for judged in own if judged.readings]
        views.append(view.showing([verdicts.verdicts_table(f"claims-{paper['name']}", "Its claims", tested)]))
    return views


def across_views(
    problems: list[Problem],
    looks: Looks,
    own: list[JudgedClaim],
    published: list[JudgedClaim],
    targets: list[JudgedTarget],
) -> list[View]:
    study = problems[0].study
    claims = [
        verdicts.verdicts_table("claims-own", "This study's claims", own, sourced=True),
        verdicts.tally_table(published),
    ]
    counted = (
        "These runs may have more ranks than the machine has cores. Their counts are exact; their times are not used."
    )
    return [
        View("overview", ACROSS, "Who wins where").showing(overview.exhibits(problems, looks)),
        View("claims", ACROSS, "Claims").showing(claims),
        View("targets", ACROSS, "Targets").showing([verdicts.targets_table(targets, study)]),
        View("scaling", ACROSS, "Strong scaling", "Each workload's own view has the curves.").showing(
            scaling.strong_tables(problems)
        ),
        View("communication", ACROSS, "Communication", counted).showing(scaling.counted_exhibits(problems, looks)),
        View("time", ACROSS, "Where the time goes").showing(costs.time_exhibits(problems)),
        View("memory", ACROSS, "Memory").showing(costs.memory_exhibits(problems, looks)),
    ]


def evidence_views(results: ResultSet, problems: list[Problem]) -> list[View]:
    machine = [evidence.provenance_table(results), evidence.builds_table(results)]
    return [
        View("failures", EVIDENCE, "Failures").showing([evidence.failure_table(problems, results.study)]),
        View("validation", EVIDENCE, "Validation").showing([evidence.validation_table(results)]),
        View("datasets", EVIDENCE, "The datasets").showing([evidence.dataset_table(results.study)]),
        View("provenance", EVIDENCE, "Machine and software").showing(machine),
    ]
