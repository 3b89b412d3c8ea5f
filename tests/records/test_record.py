import json
from contextlib import suppress
from copy import deepcopy
from pathlib import Path

import pytest
from edgemark.cli.compare import compare
from edgemark.common.errors import InputError
from edgemark.common.files import BUNDLED
from edgemark.data.datasets import resolve
from edgemark.harness.runner.measure import blank_record
from edgemark.harness.suites.plugins import registry
from edgemark.harness.suites.spec import RunSpec
from edgemark.records.record import read_record, read_records, write_record

FILE, GONE = Path("record.json"), object()


@pytest.fixture
def record():
    known = registry()
    spec = RunSpec(known.workloads["wcc"], known.systems["scipy"], resolve("grid"), {}, {})
    return blank_record(spec, None, "sitting", "ok") | {
        "seconds": {"prepare": 1.0, "run": [0.25, 0.5], "wall": [1.0, 2.0]},
        "counters": {"rounds": 1},
        "metrics": {"cut": 3},
        "answer": {"hash": "h", "unique": False, "sums": [1.0, 2.0], "quality": "cut", "higher_is_better": False},
    }


def damaged(record):
    """With each key, at the top or one below, missing or of another type."""
    places = [(key,) for key in record]
    places += [(key, inner) for key in record if isinstance(record[key], dict) for inner in record[key]]
    for *above, key in places:
        for value in GONE, None, "x", 0, [], [0], {}:
            copy = deepcopy(record)
            holder = copy[above[0]] if above else copy
            holder[key] = value
            if value is GONE:
                del holder[key]
            if copy != record:
                yield copy


def test_a_record_is_reused_only_as_it_was_written(record):
    write_record(FILE, record)
    text = FILE.read_text()
    assert read_record(FILE) == record
    for other in text[:-9], text.replace("0.25", "0.35"), "[" * 10**5, *map(json.dumps, damaged(json.loads(text))):
        FILE.write_text(other)
        assert read_record(FILE) is None


def test_whatever_a_plug_in_measured_is_read_back(record):
    record["metrics"] |= {"verdict": "good", "spread": None}
    write_record(FILE, record)
    assert read_record(FILE) == record
    assert read_records(FILE)[0]["metrics"] == record["metrics"]


def test_a_record_from_elsewhere_is_compared_or_refused(record):
    write_record(whole := Path("whole.json"), record)
    compared = 0
    for other in damaged(record):
        FILE.write_text(json.dumps(other))
        with suppress(InputError):
            compared += compare(whole, FILE, None, 1.5) & compare(FILE, whole, None, 1.5)
    assert compared > 100


@pytest.mark.parametrize("file", sorted(BUNDLED.glob("results/reference/*/records.jsonl")), ids=lambda f: f.parent.name)
def test_the_reference_records_open_whole(file):
    assert len(read_records(file)) == file.read_text().count("\n") > 0
