"""Studies whose records a test supplies, and what the report saved of them."""

import csv
from pathlib import Path

from edgemark.analysis.results import problems_of
from edgemark.harness.dag.collect import collect
from edgemark.harness.dag.study import Study
from edgemark.harness.runner.measure import blank_record
from edgemark.records.record import write_record
from edgemark.records.result_set import ResultSet
from edgemark.report.publish import publish


def study_of(record_of):
    """The suite in s.yaml, with record_of(spec, store) as each record."""
    study = Study({"suite": "s.yaml"})
    stores = {name: dataset.store(study.network) for name, dataset in study.suite.datasets.items()}
    for spec, path in zip(study.suite.specs, study.record_files(), strict=True):
        write_record(path, record_of(spec, stores[spec.dataset.name]))
    return study


def made_up_study(fill):
    """fill(spec, record) gives a blank, valid record its figures, so that all on the page is known."""

    def record_of(spec, store):
        fill(spec, record := blank_record(spec, store, "20260101T000000.0000", "ok"))
        return record

    return study_of(record_of)


def results(study):
    collect(study)
    return ResultSet.read(study.folder)


def problems(study):
    return problems_of(results(study))


def published(study):
    collect(study)
    publish(study.folder, page := Path("report/s.html"))
    return page.read_text()


def skip_drawing(monkeypatch):
    """For a test that reads only the figures' data."""
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda canvas, buffer, **_: buffer.write(b"<svg/>"))
    monkeypatch.setattr("matplotlib.figure.Figure.get_layout_engine", lambda canvas: None)


def rows(name):
    with Path("results/s", f"{name}.csv").open() as file:
        return list(csv.DictReader(file))
