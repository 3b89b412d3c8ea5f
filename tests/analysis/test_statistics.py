import numpy as np
import pytest
from edgemark.analysis.results import Problem, Result
from edgemark.analysis.speedups import further_launches, speed_ups
from edgemark.analysis.statistics import Estimate
from edgemark.harness.suites.spec import DEFAULT_ROUNDS
from edgemark.records.result_set import SystemFacts
from scipy.stats import binom, ttest_ind


@pytest.mark.parametrize("count", [6, 8, 9, 12, 25, 100])
def test_the_interval_is_the_narrowest_that_covers_the_median_95_times_in_100(count):
    estimate = Estimate.of(range(count, 0, -1))
    assert (estimate.kind, estimate.median, estimate.high) == (
        "95% interval",
        (count + 1) / 2,
        count + 1 - estimate.low,
    )
    assert 2 * binom.cdf(estimate.low - 1, count, 0.5) <= 0.05 < 2 * binom.cdf(estimate.low, count, 0.5)


def test_fewer_than_six_samples_give_a_range():
    estimate = Estimate.of([3, 1, 9, 4, 5])
    assert (estimate.kind, estimate.low, estimate.median, estimate.high) == ("range", 1, 4, 9)


def test_the_interval_of_a_ratio_of_times_is_students():
    one, other = np.random.default_rng(1).lognormal(0, 0.3, (2, 9))
    ratio = Estimate.of_launches(one).over(Estimate.of_launches(other))
    right = ttest_ind(np.log(one), np.log(other)).confidence_interval(0.99)
    assert (ratio.low, ratio.high) == pytest.approx(np.exp(right))


# What a launch's time is multiplied by.
NOISES = {
    "quiet": lambda rng: rng.lognormal(0, 0.03),
    "shared": lambda rng: rng.lognormal(0, 0.25),
    "stalls": lambda rng: rng.lognormal(0, 0.05) * (rng.uniform(2, 4) if rng.random() < 0.1 else 1),
    "two modes": lambda rng: rng.lognormal(0, 0.03) * (1.5 if rng.random() < 0.4 else 1),
}


def verdicts(noise, rivals_work, trials=400):
    """Of speed-ups with a suite's defaults, as the DAG adds their launches. Repeats within a launch agree exactly."""
    rng = np.random.default_rng(7)

    def result(system, launches):
        facts = SystemFacts("library", "", False, True, system == "ours")
        return Result(system, 1, 1, "cpu", {}, [], DEFAULT_ROUNDS[1], [], None, facts, launches)

    for _ in range(trials):
        due = launches = {"ours": [], "rival": []}
        while due:
            for system in due:
                seconds = NOISES[noise](rng) * (1 if system == "ours" else rivals_work)
                record = {"status": "ok", "sitting": "s", "provenance": {"oversubscribed": False}}
                launches[system].append(record | {"seconds": {"first": 3 * seconds, "run": [seconds] * 6}})
            problem = Problem(None, None, None, {}, {}, None, None, [result(*item) for item in launches.items()])
            due = [result.system for result in further_launches(problem)]
        yield speed_ups(problem, "run")[0].verdict, len(launches["ours"])


@pytest.mark.parametrize("noise", NOISES)
@pytest.mark.slow
def test_identical_code_wins_at_most_once_in_twenty(noise):
    assert np.mean([verdict in ("faster", "slower") for verdict, _ in verdicts(noise, 1)]) <= 0.05


@pytest.mark.parametrize("noise", NOISES)
def test_half_the_work_wins_nine_times_in_ten(noise):
    assert np.mean([verdict == "faster" for verdict, _ in verdicts(noise, 2)]) >= 0.9


def test_a_great_lead_takes_two_launches_and_quiet_twins_are_level():
    assert set(verdicts("quiet", 10, 20)) == {("faster", 2)}
    assert {verdict for verdict, _ in verdicts("quiet", 1, 20)} == {"level"}
