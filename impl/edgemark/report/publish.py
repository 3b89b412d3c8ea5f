"""The last step of the DAG. It draws the page only if something on it would change."""

from pathlib import Path

from edgemark.analysis.results import alarms, problems_of, results_of
from edgemark.common.digests import digest, source_digest
from edgemark.common.files import BUNDLED, write_text
from edgemark.common.progress import say
from edgemark.records.result_set import STUDY, ResultSet


def publish(folder: Path, page: Path, forced: bool = False) -> None:
    """Draw `page` from the result set in `folder`, and save its figures and tables there."""
    results, stamp = ResultSet.read(folder), folder / ".page"
    sources = [folder / STUDY, BUNDLED / "report/claims.yaml", *sorted((BUNDLED / "report/templates").iterdir())]
    state = digest(source_digest(Path(__file__)), [file.read_bytes() for file in sources])
    outputs = page, stamp, *(folder / name for name in ("figures", "tables", "runs.csv", "speedups.csv"))
    if not forced and all(map(Path.exists, outputs)) and stamp.read_bytes() == state.encode():
        say(f"{page} is up to date")
    else:
        from edgemark.report.page import write_report

        stamp.unlink(missing_ok=True)
        write_report(results, folder, page)
        write_text(stamp, state)
        say(f"wrote {page}")
    for result in results_of(problems_of(results)):
        own = result.facts.built_in and result.facts.kind == "engine"
        blame = "OUR OWN ENGINE IS AT FAULT" if own else "a system on the report's side is at fault"
        for alarm in alarms([result]):
            say(f"{blame}: {alarm}")
