"""Studies whose records a test supplies, and what the report saved of them."""

import csv
from pathlib import Path

from edgemark.harness.measure import blank_record
from edgemark.harness.record import write_record
from edgemark.harness.study import Study


def study_of(record_of):
    """The suite in s.yaml, with record_of(cell, store) as each record."""
    study = Study({"suite": "s.yaml"})
    stores = {name: dataset.store(study.network) for name, dataset in study.suite.datasets.items()}
    for cell, path in zip(study.suite.cells, study.record_files(), strict=True):
        write_record(path, record_of(cell, stores[cell.dataset.name]))
    return study


def made_up_study(fill):
    """fill(cell, record) gives a blank, valid record its figures, so that all on the page is known."""

    def record_of(cell, store):
        fill(cell, record := blank_record(cell, store, "20260101T000000.0000", "ok"))
        return record

    return study_of(record_of)


def rows(name):
    with Path("results/s", f"{name}.csv").open() as file:
        return list(csv.DictReader(file))
