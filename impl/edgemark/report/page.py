"""Putting the page together from a result set, and saving every figure and table as files."""

import shlex
import warnings
from itertools import chain, zip_longest
from pathlib import Path

import matplotlib as mpl

from edgemark.analysis.claims import judge_claim
from edgemark.analysis.results import alarms, grouped, in_shown_order, problems_of, results_of
from edgemark.analysis.targets import judge_targets
from edgemark.common.files import atomically, write_text
from edgemark.common.progress import progress, say
from edgemark.records.record import FAILURES, NOT_RUN, made_records
from edgemark.records.result_set import ResultSet
from edgemark.report import views
from edgemark.report.macros import numbers
from edgemark.report.render.figures import STYLE, inlined
from edgemark.report.render.latex import macros
from edgemark.report.render.lettering import fonts
from edgemark.report.render.looks import Looks
from edgemark.report.render.templates import render
from edgemark.report.sections import evidence, findings, overview, papers
from edgemark.report.sections.verdicts import claims_table

# On the whole page. Further figures are only saved as files.
FIGURE_BYTES = 4 * 10**6


def write_report(results: ResultSet, folder: Path, page: Path) -> None:
    study, records, problems, looks = results.study, results.records, problems_of(results), Looks(results.study)
    own = [judge_claim(claim, problems) for claim in study.claims]
    published = [judge_claim(claim, problems) for claim in papers.published()[1]] if study.published_claims else []
    targets, problems = list(judge_targets(study.targets, problems)), in_shown_order(problems)
    with mpl.rc_context(STYLE | {"font.family": fonts()}), warnings.catch_warnings(), progress(f"Drawing {page}"):
        # The browser draws the text, so a glyph that the PDF's font lacks is no reason for noise.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        workloads = views.workload_views(problems, looks)
        across = views.across_views(problems, looks, own, published, targets)
        every = [*workloads, *views.dataset_views(problems, [charts for view in workloads for charts in view.charts])]
        if published:
            every += views.paper_views(problems, published, [f for view in workloads + across for f in view.figures])
        every += across + views.evidence_views(results, problems)
        drawn = {figure.name: figure.files() for view in every for figure in view.figures}
    # Scripts read the first two, so they are saved even without a row.
    tables = [overview.summary_table(problems), claims_table(own + published)]
    tables += [table for view in every for table in view.all_tables]
    _save(folder / "figures", drawn)
    _save(folder / "tables", {t.name: {"csv": t.csv().encode(), "tex": t.latex().encode()} for t in tables})
    write_text(folder / "runs.csv", evidence.runs_csv(records))
    write_text(folder / "speedups.csv", overview.speed_ups_csv(problems))
    write_text(folder / "macros.tex", macros(numbers(results, problems)))

    timed = [result for problem in problems for result in problem.best_of_each_system()]
    snakemake = "snakemake --cores all" + (" --profile workflow/profiles/slurm" if study.on_cluster else "")
    outcomes = findings.outcomes(problems)
    html = render(
        "report.html",
        suite=study,
        machine=made_records(records)[0]["provenance"],
        alarms=alarms(results_of(problems)),
        absent=[name for name, dataset in study.datasets.items() if dataset.absent],
        noisy=(sum(bool(result.noise) for result in timed), len(timed)),
        measures=findings.MEASURE_TITLES,
        outcomes=outcomes,
        reach=findings.reach(outcomes),
        standings=[(views.workload_id(w), w.title, found) for w, found in findings.by_workload(problems).items()],
        failures=sum(record["status"] in FAILURES for record in records),
        tried=any(record["status"] not in NOT_RUN for record in records),
        validity=findings.validity(records),
        failed=findings.failed(problems),
        findings=list(findings.findings(problems, own + published, targets)),
        never_ran=findings.never_ran(problems),
        untried_claims=len(papers.untried(published).get("claims", [])),
        not_tried=findings.not_tried(problems),
        groups=grouped((view for view in every if not view.is_empty), lambda view: view.group),
        empty=[view.name for view in every if view.is_empty],
        shown=_shown(every, drawn),
        inlined=inlined,
        looks=looks,
        command=f"{snakemake} report --config {shlex.quote(f'suite={study.reference}')} fresh=true",
    )
    write_text(page, html)
    say(f"wrote {page}")


def _shown(every: list[views.View], drawn: dict[str, dict[str, bytes]]) -> dict[str, tuple[str, str]]:
    """The SVG and CSV of the figures that the page has room for. Views take turns."""
    shown, room = {}, FIGURE_BYTES
    for figure in filter(None, chain(*zip_longest(*(view.figures for view in every)))):
        svg, csv = (drawn[figure.name][kind].decode() for kind in ("svg", "csv"))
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
