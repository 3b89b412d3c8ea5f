"""The last step of the DAG. It draws the page only if something on it would change."""

from pathlib import Path

from edgemark.common.digests import digest, source_digest
from edgemark.common.files import BUNDLED, read_json, write_text
from edgemark.common.progress import say
from edgemark.harness.dag.collect import COLLECTED
from edgemark.harness.dag.study import Study
from edgemark.harness.results import Run, alarms
from edgemark.systems.registry import SYSTEMS


def publish(folder: Path, page: Path, forced: bool = False) -> None:
    """Draw `page` from the result set in `folder`, and save its figures and tables there."""
    study = COLLECTED.get(folder) or Study({"suite": read_json(folder / "study.json")["suite"]})
    stamp, runs = study.folder / ".page", study.runs()
    sources = [study.suite.path, BUNDLED / "report/claims.yaml", *sorted((BUNDLED / "report/templates").iterdir())]
    suite, texts = study.suite, [file.read_bytes() for file in sources]
    asked = (
        suite.targets,
        suite.claims,
        suite.price,
        suite.network,
        sorted(study.plan.left_out),
        [spec.ours for spec in suite.specs],
        texts,
    )
    state = digest(study.record_files(), study.absent(), source_digest(*Path(__file__).parent.rglob("*.py")), asked)
    outputs = (
        page,
        stamp,
        *(study.folder / name for name in ("figures", "tables", "runs.csv", "speedups.csv", "records.jsonl")),
    )
    if not forced and all(map(Path.exists, outputs)) and stamp.read_bytes() == state.encode():
        say(f"{page} is up to date")
    else:
        from edgemark.report.page import write_report

        stamp.unlink(missing_ok=True)
        write_report(study, runs, page)
        write_text(stamp, state)
        say(f"wrote {page}")
    for alarm in alarms([run for run in runs if _is_edgemarks(run)]):
        say(f"OUR OWN ENGINE IS AT FAULT: {alarm}")
    for alarm in alarms([run for run in runs if not _is_edgemarks(run)]):
        say(f"a system on the report's side is at fault: {alarm}")


def _is_edgemarks(run: Run) -> bool:
    return run.spec.system.ours and run.spec.system in SYSTEMS.values()
