import json
from copy import deepcopy
from pathlib import Path

import numpy as np
import pytest
from edgemark.analysis.compare.changes import agree, changes
from edgemark.analysis.compare.pairs import paired
from edgemark.cli.compare import compare
from edgemark.common.errors import InputError
from edgemark.harness.runner.answers import answer_digest
from edgemark.workloads.builtin import WORKLOADS
from support import graph_of, write


def record(system, time, **more):
    return {
        "format": 1,
        "workload": "bfs",
        "system": system,
        "dataset": {"name": "<g>", "fingerprint": "f"},
        **dict.fromkeys(["nodes", "ranks", "threads"], 1),
        "device": "cpu",
        "sitting": "s",
        "round": 0,
        "params": {"source": 1},
        **{"options": {}, "limits": {}, "status": "ok", "message": ""},
        "seconds": {"prepare": 0, "run": [time * share for share in (0.95, 1, 1.05)]},
        "counters": {"rounds": 5},
        "metrics": {"cut": 100},
        "answer": {"hash": "h", "unique": True},
        "provenance": {"cpu": "one", "cores": 2, "oversubscribed": False},
    } | more


def launched(records, rounds=6):
    """Each record that is alone in its series, as several launches that differ by a little."""
    if any(record["round"] for record in records):
        return records

    def launch(record, number):
        lists = {key: value for key, value in record["seconds"].items() if isinstance(value, list)}
        seconds = {key: [time * (1 + (number % 3 - 1) / 50) for time in times] for key, times in lists.items()}
        return record | {"round": number, "seconds": record["seconds"] | seconds}

    return [launch(record, number) for record in records for number in range(rounds)]


def found(old, new, rounds=(6, 5)):
    return [change.regressions for change in changes(paired(*map(launched, (old, new), rounds)), 1.5)]


INEXACT = {"hash": "h", "unique": False, "quality": "cut", "higher_is_better": False}
SELF_TIMED = {"seconds": {"prepare": 0, "run": [1, 1.1], "wall": [2, 2.1]}}


@pytest.mark.parametrize(
    ("before", "after", "regressions"),
    [
        ({}, {}, []),
        ({}, record("a", 2), ["time"]),
        ({}, record("a", 1.3), []),
        ({}, record("a", 0.1), []),
        (
            {"seconds": {"prepare": 0, "first": 2, "run": [1]}},
            {"seconds": {"prepare": 3, "first": 5, "run": [1]}},
            ["time"],
        ),
        (SELF_TIMED, {"seconds": SELF_TIMED["seconds"] | {"wall": [9, 9.1]}}, ["time"]),
        ({}, {"status": "invalid"}, ["status"]),
        ({}, {"status": "unvalidated"}, ["status"]),
        ({}, {"status": "unavailable", "params": {}}, []),
        ({}, {"answer": {"hash": "other", "unique": True}}, ["answer"]),
        ({}, {"dataset": {"name": "<g>", "fingerprint": "other"}}, ["answer"]),
        ({}, {"counters": {"rounds": 6}}, ["counters"]),
        ({}, {"counters": {"rounds": 4}}, []),
        ({"answer": INEXACT}, {"answer": INEXACT | {"hash": "other"}, "metrics": {"cut": 100.5}}, []),
        ({"answer": INEXACT}, {"metrics": {"cut": 120}}, ["quality"]),
        ({"answer": INEXACT}, {"metrics": {"cut": 50}}, []),
    ],
)
def test_what_is_a_regression_on_one_machine(before, after, regressions):
    old = record("a", 1, **before)
    assert found([old], [old | after]) == [regressions]


def test_one_launch_shows_a_regression_only_beyond_all_noise():
    assert (
        found([record("a", 1)], [record("a", 4)], (1, 1)) == found([record("a", 1)], [record("a", 4)], (6, 1)) == [[]]
    )
    assert found([record("a", 1)], [record("a", 20)], (1, 1)) == [["time"]]


@pytest.mark.parametrize(
    ("time", "rounds", "verdict", "word", "last"),
    [
        (3.76, 1, "undecided", "undecided, 3.76×", "No regression was shown."),
        (1.01, 6, "fine", "level, 1.01×", "No regression."),
        (1.3, 6, "tolerated", "slower, 1.30×", "No regression."),
    ],
)
def test_level_undecided_and_slower_are_three_things(time, rounds, verdict, word, last, capsys):
    for name, seconds in ("old.jsonl", 1), ("new.jsonl", time):
        write(name, " / ".join(map(json.dumps, launched([record("a", seconds)], rounds))))
    assert compare(Path("old.jsonl"), Path("new.jsonl"), None, 1.5)
    lines = capsys.readouterr().out.splitlines()
    assert (lines[1].split()[0], word in lines[1], lines[-1]) == (verdict, True, last)


def test_rounds_show_how_noisy_a_quality_is():
    def rounds(*cuts):
        return [
            record("a", 1, answer=INEXACT, metrics={"cut": cut}, round=n, params={"seed": n})
            for n, cut in enumerate(cuts)
        ]

    assert found(rounds(90, 110), rounds(112, 118)) == [[]]
    assert found(rounds(100, 101), rounds(103, 104)) == [["quality"]]


@pytest.mark.parametrize(
    ("seconds", "regressions"),
    [((10, 20, 40), [[], [], []]), ((10, 20, 200), [[], [], ["time"]]), ((19, 11, 40), [["time"], [], []])],
)
def test_between_machines_only_ratios_and_rankings_count(seconds, regressions):
    old = [record(system, time, threads=2) for system, time in zip("abc", (1, 2, 4), strict=True)]
    elsewhere = {"threads": 8, "provenance": {"cpu": "other", "cores": 8, "oversubscribed": False}}
    assert found(old, [record(s, time, **elsewhere) for s, time in zip("abc", seconds, strict=True)]) == regressions


def test_answers_agree_up_to_rounding_and_naming_and_no_further():
    graph = graph_of([(0, 1)], 3)

    def of(workload, *values):
        return answer_digest(WORKLOADS[workload], [WORKLOADS[workload].canonical(graph, np.array(values))], {})

    assert agree(of("wcc", 5, 5, 7), of("wcc", 1.0, 1.0, 0.0)) and not agree(of("wcc", 5, 5, 7), of("wcc", 5, 7, 7))
    assert agree(of("pagerank", 0.2, 0.5, 0.3), of("pagerank", 0.200001, 0.5, 0.3))
    assert not agree(of("pagerank", 0.2, 0.5, 0.3), of("pagerank", 0.5, 0.2, 0.3))


def test_vectors_that_nothing_scores_are_still_one_answer_of_many():
    assert not answer_digest(WORKLOADS["embedding"], [np.eye(2)], {"labelled": False, "holdout": 0})["unique"]


def test_folders_are_compared_in_a_table_and_a_page(capsys):
    old = [record("a", 1), record("b", 1), record("gone", 1)]
    new = deepcopy(old[:2])
    new[1]["seconds"]["run"] = [3, 3.1]
    write("old/s/records.jsonl", " / ".join(map(json.dumps, launched(old))))
    for number, made in enumerate(launched(new)):
        write(f"new/runs/{number}.json", json.dumps(made))
    assert not compare(Path("old"), Path("new"), Path("page.html"), 1.5)
    lines = capsys.readouterr().out.splitlines()
    assert lines[1].split()[:4] == ["REGRESSION", "bfs", "<g>", "b"] and "slower, 3.05×" in lines[1]
    assert "ok → absent" in lines[3] and lines[-1] == "Regressions: 1 in time."
    assert "&lt;g&gt;" in Path("page.html").read_text() and "<g>" not in Path("page.html").read_text()
    assert compare(Path("old"), Path("new"), None, 4)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "holds no run records"),
        (" / {", "line 2: this is not JSON"),
        ('{"format": 9}', "line 1: this is no run record"),
        (json.dumps(record("b", 1)), "no run in common"),
    ],
)
def test_results_that_cannot_be_compared_are_an_error(text, cause):
    with pytest.raises(InputError, match=cause):
        compare(write("old.jsonl", json.dumps(record("a", 1))), write("new.jsonl", text), None, 1.5)
