"""Writing a study's result set: all that its report is drawn from."""

import shutil
from pathlib import Path

from edgemark.common.digests import digest
from edgemark.common.disk import DiskFull
from edgemark.common.errors import InputError
from edgemark.common.files import atomically
from edgemark.harness.costs.counting import with_costs
from edgemark.harness.dag.results import result_set
from edgemark.harness.dag.study import Study, page_of
from edgemark.records.record import made_records, read_records
from edgemark.records.result_set import RECORDS, STUDY, ResultSet

_BLOCK = 4096


def collect(study: Study) -> None:
    """Write records.jsonl and study.json into the study's folder."""
    results = result_set(study.suite, study.runs(), study.stores, study.absent())
    results = with_costs(results, study.suite, study.stores)
    # Snakemake copies the last report before the next is drawn, and ends in a traceback if there is no room for that.
    files = (file for file in (*study.folder.rglob("*"), page_of(study.suite)) if file.is_file())
    if shutil.disk_usage(Path()).free < 2 * sum(max(file.stat().st_size, _BLOCK) for file in files):
        raise DiskFull(Path())
    _keep_previous(study.folder, results)
    results.write(study.folder)


def _keep_previous(folder: Path, results: ResultSet) -> None:
    """For `compare`, where the new set lacks a launch of the one that it replaces."""
    try:
        old = made_records(read_records(folder / RECORDS))
    except (InputError, FileNotFoundError):
        return
    if set(map(digest, old)) - set(map(digest, results.records)):
        with atomically(folder / "previous") as draft:
            draft.mkdir()
            for file in filter(Path.exists, (folder / RECORDS, folder / STUDY)):
                shutil.copy(file, draft)
