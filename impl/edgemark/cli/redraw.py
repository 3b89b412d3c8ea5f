"""`edgemark redraw`: a page, its tables and its figures from stored results, with no run."""

from pathlib import Path

from edgemark.common.files import write_text
from edgemark.records.result_set import RECORDS, STUDY, ResultSet
from edgemark.report.page import write_report


def redraw(folder: Path, suite: str | None = None) -> None:
    """With `suite`, that stands in for the folder's study.json, which is written only if there is none."""
    if suite is None:
        results = ResultSet.read(folder)
    else:
        from edgemark.harness.dag.recover import recover

        results = recover(suite, folder / RECORDS)
        if not (folder / STUDY).exists():
            write_text(folder / STUDY, results.study_text())
    write_report(results, folder, folder / "report.html")
