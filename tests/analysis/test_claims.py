from pathlib import Path

import pytest
import yaml
from edgemark.analysis.claims import judge_claim
from edgemark.analysis.measures import BY_NAME
from edgemark.analysis.targets import judge_targets
from edgemark.harness.suites.suite import SCHEMA, load_suite, suite_file
from edgemark.report.sections.papers import published
from report.studies import made_up_study, problems

SMALL, LARGE = "grid:side=3", "grid:side=4"
TIME = {"measure": "ratio", "workloads": "bfs", "of": {"system": "scipy"}, "over": {"system": "pregel"}}
WORK = TIME | {"quantity": "work"}


def judged(claim, scipy=(4, 4.1, 4.2), change=lambda record: None, target=None):
    """A claim or target, on made-up records in which ours takes about a second, and reads half the arcs."""
    content = {
        "rounds": 6,
        "experiments": [{"workloads": "bfs", "datasets": [SMALL, LARGE], "systems": ["pregel", "scipy"]}],
    }
    content |= {"targets": [target]} if target else {"claims": [{"source": "s", "statement": "t"} | claim]}
    Path("s.yaml").write_text(yaml.safe_dump(content))

    def fill(spec, record):
        ours = spec.system.ours
        record["seconds"] |= {"prepare": 0, "run": [((0.99, 1, 1.01) if ours else scipy)[spec.round % 3]]}
        record["counters"], record["dataset"]["bytes"] = {"work": 1 if ours else 2}, 2**40
        change(record)

    study = made_up_study(fill)
    if target:
        return next(judge_targets(study.suite.targets, problems(study)))
    return judge_claim(study.suite.claims[0], problems(study))


PUBLISHED = {"test": TIME, "published": 6, "as_published": {"datasets": [SMALL, LARGE]}}


@pytest.mark.parametrize(
    ("claim", "scipy", "verdict"),
    [
        (PUBLISHED, (4, 4.1, 4.2), "reproduced"),
        (PUBLISHED, (2, 2.1, 2.2), "not reproduced"),
        ({"test": TIME, "by": 10}, (4, 4.1, 4.2), "not reproduced"),
        ({"test": TIME, "by": 10}, (13, 13, 13), "same direction"),
        ({"test": TIME, "graphs": 3}, (13, 13, 13), "inconclusive"),
        ({"test": TIME, "holds": "mostly"}, (13, 13, 13), "inconclusive"),
        ({"test": TIME}, (1.02, 1.02, 1.02), "inconclusive"),
        ({"test": WORK, "expect": "at-least"}, (1, 1, 1), "same direction"),
        ({"test": WORK, "expect": "at-most"}, (1, 1, 1), "not reproduced"),
        (PUBLISHED, (13, 13, 13), "same direction"),
        (PUBLISHED | {"as_published": {"datasets": LARGE}}, (4, 4.1, 4.2), "same direction"),
        (PUBLISHED | {"as_published": {"datasets": [SMALL, LARGE], "ranks": 2}}, (4, 4.1, 4.2), "same direction"),
        ({"test": TIME, "published": 4}, (4, 4.1, 4.2), "same direction"),
        (PUBLISHED, (0.9, 4, 4), "inconclusive"),
        (PUBLISHED, (0.5, 0.6, 0.7), "not reproduced"),
        ({"test": TIME, "expect": "below"}, (0.5, 0.6, 0.7), "same direction"),
        ({"test": TIME, "expect": "same", "within": 0.1}, (1, 1.01, 1.02), "same direction"),
        ({"test": TIME, "expect": "same"}, (1, 1.01, 1.2), "inconclusive"),
        ({"test": TIME, "expect": "same"}, (1.2, 1.2, 1.2), "not reproduced"),
        ({"test": WORK, "expect": "exact", "published": 2}, (1, 1, 1), "reproduced"),
        ({"test": WORK, "expect": "exact"}, (1, 1, 1), "not reproduced"),
        ({"test": TIME | {"of": {"ranks": 64}}}, (4, 4, 4), "not testable here"),
        ({"needs": "a GPU"}, (4, 4, 4), "not testable here"),
    ],
)
def test_verdicts(claim, scipy, verdict):
    assert judged(claim, scipy).verdict == verdict


@pytest.mark.parametrize(
    ("change", "verdict"),
    [
        (lambda record: record["dataset"].update(bytes=1000), "not testable here"),
        (lambda record: record["provenance"].update(oversubscribed=True), "not testable here"),
        (lambda record: record.update(sitting=record["system"]), "inconclusive"),
    ],
)
def test_what_spoils_a_time_leaves_a_count_alone(change, verdict):
    assert judged(PUBLISHED, change=change).verdict == verdict
    assert judged({"test": WORK}, change=change).verdict == "same direction"


@pytest.mark.parametrize(
    ("holds", "won", "verdict"),
    [
        ("always", 6, "same direction"),
        ("always", 5, "not reproduced"),
        ("mostly", 4, "same direction"),
        ("mostly", 3, "not reproduced"),
        ("mostly", 1, "not reproduced"),
        ("on-average", 1, "same direction"),
    ],
)
def test_the_quantifier_counts_graphs(holds, won, verdict):
    """Where we win it is by so much that the mean favours us."""
    graphs = [f"grid:side={side}" for side in range(3, 9)]
    experiment = {"workloads": "bfs", "datasets": graphs, "systems": ["pregel", "scipy"]}
    claim = {"source": "s", "statement": "t", "holds": holds, "test": WORK}
    Path("s.yaml").write_text(yaml.safe_dump({"experiments": [experiment], "claims": [claim]}))

    def fill(spec, record):
        record["seconds"] |= {"prepare": 0, "run": [1]}
        record["counters"] = {"work": 10 if spec.system.ours else 1000 if spec.dataset.name in graphs[:won] else 9}

    study = made_up_study(fill)
    assert judge_claim(claim, problems(study)).verdict == verdict


def test_the_schema_lists_the_measures_and_the_published_claims_pass_it():
    schema = yaml.safe_load(SCHEMA.read_text())["properties"]["targets"]["items"]["properties"]
    assert set(schema["measure"]["enum"]) == set(BY_NAME)
    Path("s.yaml").write_text(yaml.safe_dump({"include": str(suite_file("claims")), "claims": published()[1]}))
    assert len(load_suite("s.yaml").claims) == len(published()[1])
    assert {paper["source"] for paper in published()[0]} == {claim["source"] for claim in published()[1]}


def test_a_target_can_be_an_upper_bound_on_a_mean():
    def change(record):
        record["counters"]["work"] **= 3 if record["dataset"]["name"] == LARGE else 1

    target = WORK | {"datasets": [SMALL, LARGE], "mean": True, "at_most": True, "must": 5, "goal": 3}
    found = judged({}, change=change, target=target)
    assert (found.reading.value.median, found.verdict) == (pytest.approx(4), "met")


def test_total_is_first():
    def change(record):
        record["seconds"]["first"] = 2 if record["system"] == "pregel" else 14

    (reading, _) = judged({"test": TIME | {"quantity": "total"}}, change=change).readings
    assert (reading.value.median, reading.other[0]) == (7, "run")


@pytest.mark.parametrize("measure", ["peak-gibibytes", "time-growth", "superstep-microseconds"])
def test_a_measure_reads_only_the_runs_that_are_selected(measure):
    def reading(system):
        target = {"measure": measure, "workloads": "bfs", "datasets": [SMALL, LARGE], "must": 1, "goal": 1}
        counted = {"counters": {"supersteps": 3}, "queries": 1}
        return judged(
            {}, change=lambda record: record.update(counted), target=target | {"of": {"system": system}}
        ).reading

    assert reading("pregel") and not reading("dynamic")
