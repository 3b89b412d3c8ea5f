from pathlib import Path

import pytest
from edgemark.analysis.measures import BY_NAME
from edgemark.analysis.results import problems_of
from edgemark.analysis.targets import judge_targets
from edgemark.report.render.looks import Looks
from edgemark.report.topics.embedding import exhibits
from report.studies import made_up_study, results

SUITE = """
datasets: {g: "communities:vertices=100"}
experiments:
  - {workloads: embedding, datasets: g, systems: [force, deepwalk], set: {seed: [1, 2, 3], epochs: [10, 40]}}
  - {workloads: embedding, datasets: g, systems: force, ranks: 4, set: {dim: 3, budget: [0, 1]}}
targets:
  - {measure: time-to-accuracy, workloads: embedding, datasets: g, must: 20, goal: 100,
     of: {system: force}, over: {system: deepwalk}}
"""


def made_up(f1_by_epochs):
    """DeepWalk takes 50 s to a mean micro-F1 of 0.8, and an epoch of ours 0.05 s."""

    def fill(spec, record):
        epochs = spec.options.get("epochs")
        f1, budget = f1_by_epochs.get(epochs, 0.8) + (spec.params["seed"] - 2) / 50, spec.options.get("budget", 0)
        record["seconds"] |= {"prepare": 0, "run": [epochs / 20 if epochs else 50]}
        record["metrics"] = dict.fromkeys(["micro_f1", "macro_f1", "valid_micro_f1"], f1)
        record["counters"] = {"cache_bytes": 10 + 5 * budget, "bytes_sent": 100 - 50 * budget}
        record["details"] = {"f1": [[0.1, f1 / 2, f1 / 4], [0.5, f1, f1]]}
        record["details"] |= {"layout": [[0, 9], [1, 8], [2, 7], [0, 1]]} if spec.params["dim"] == 3 else {}

    Path("s.yaml").write_text(SUITE)
    found = results(made_up_study(fill))
    return found.study, problems_of(found)


@pytest.mark.parametrize(
    ("f1", "ratio", "verdict"),
    [({10: 0.795, 40: 0.9}, 100, "goal met"), ({10: 0.785, 40: 0.795}, 25, "met"), ({10: 0.7, 40: 0.785}, 0, "missed")],
)
def test_only_a_setting_within_a_point_is_timed(f1, ratio, verdict):
    study, problems = made_up(f1)
    (judged,) = judge_targets(study.targets, problems)
    assert (judged.reading.value.median, judged.verdict) == (ratio, verdict)


@pytest.mark.parametrize(("validated", "tested"), [({10: 0.1, 40: 0.2}, 0.6), ({10: 0.2, 40: 0.1}, 0.7)])
def test_an_accuracy_is_read_at_the_setting_that_validation_prefers(validated, tested):
    _, problems = made_up({10: 0.7, 40: 0.6})
    for result in (result for problem in problems for result in problem.results):
        result.records[0]["metrics"]["valid_micro_f1"] = validated.get(result.options.get("epochs"), 0)
    asked = {"quantity": "micro_f1", "of": {"system": "force", "ranks": 1, "seed": 2}}
    (reading,) = BY_NAME["value"].readings(["embedding"], problems, asked)
    assert reading.value.median == tested


def test_exhibits_pool_the_seeds_and_draw_what_was_recorded():
    study, problems = made_up({10: 0.6, 40: 0.7})
    accuracy, exchanges, shares, layout, budget = exhibits(problems, Looks(study))
    assert [(row[3].text, row[4].text, row[4].detail) for row in accuracy.rows[:3]] == [
        ("3", mean, "± 0.020") for mean in ("0.600", "0.700", "0.800")
    ]
    assert [row[3] for row in shares.rows] == pytest.approx([0.35, 0.7, 0.4, 0.8])
    assert layout.rows == [[0, 1, 2, 0], [9, 8, 7, 1]] and layout.files()["svg"]
    assert budget.rows == [["adaptive 0", 10, 100], ["adaptive 1", 15, 50]] and len(exchanges.rows) == 2
