"""Results as one tidy table, for plots of one's own."""

from pathlib import Path
from typing import Any

from edgemark.analysis.results import problems_of, results_of, timing
from edgemark.records.record import Record, find_records
from edgemark.records.result_set import STUDY, ResultSet

_AS_RECORDED = ("nodes", "ranks", "threads", "device", "round", "sitting", "status", "message")


def results(folder: str | Path) -> Any:
    """A pandas DataFrame with a row for each launch in results/SUITE, or in whatever `edgemark compare` takes.

    Only a launch with a valid answer and enough cores has times. docs/paper.md lists the columns.
    """
    from pandas import DataFrame

    if not Path(folder, STUDY).is_file():
        return DataFrame(list(map(_row, find_records(Path(folder)))))
    rows: dict[int, dict[str, object]] = {}
    for result in results_of(problems_of(ResultSet.read(Path(folder)))):
        known = {"system_label": result.label, "dataset_label": result.problem.dataset.shown, "ours": result.ours}
        known["ranked"] = result in result.problem.timed
        rows |= {line: _row(record, **known) for line, record in zip(result.lines, result.records, strict=True)}
    return DataFrame([rows[line] for line in sorted(rows)])


def _row(record: Record, **known: object) -> dict[str, object]:
    given, valid = dict[str, Any](record), record["status"] == "ok"
    timed = valid and not record["provenance"]["oversubscribed"]
    row = {"workload": record["workload"], "dataset": record["dataset"]["name"], "system": record["system"], **known}
    row |= {key: given[key] for key in _AS_RECORDED}
    row |= {measure: timing([record], measure).median if timed else float("nan") for measure in ("run", "first")}
    row["peak_bytes"] = given.get("peak_bytes") if valid else None
    for group in "params", "options", "counters", "metrics":
        row |= {
            f"{group}.{key}": " ".join(map(str, v)) if isinstance(v, list) else v for key, v in given[group].items()
        }
    return row
