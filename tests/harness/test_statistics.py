import pytest
from edgemark.harness.statistics import Estimate
from scipy.stats import binom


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
