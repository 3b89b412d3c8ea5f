"""Medians with their intervals, and when one time may be called less than another."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import comb, exp, inf, log, prod, sqrt
from statistics import fmean, median, variance
from typing import Literal

# With fewer samples, even the least and the greatest enclose the median with less than 95% confidence.
FEWEST_FOR_INTERVAL = 6
# A speed-up is looked at after every round. At this confidence all the looks together err less than once in twenty.
CONFIDENCE = 0.99
# No winner is called inside the margin. Launches of different sittings did not alternate, so a drift may part them.
MARGIN, MARGIN_ACROSS_SITTINGS = 1.05, 1.5
# Two systems are level when the whole interval is within this factor of 1.
LEVEL = 1.15
# A launch may land in a slow mode, by its memory layout or its neighbours, and a few may all land in the same one. So
# the interval of two launches reaches this far at least, in logarithms. The bound falls quickly with more.
_LEAST_REACH = 0.8

Verdict = Literal["faster", "slower", "level", "undecided"]


@dataclass(frozen=True)
class Estimate:
    """`low` to `high` is a 95% interval for the median, or the range of too few samples for one."""

    median: float
    low: float
    high: float
    samples: int
    # For a time, that of each launch.
    launches: tuple[float, ...] = ()

    @classmethod
    def of(cls, samples: Sequence[float]) -> "Estimate":
        ordered, count = sorted(samples), len(samples)
        trimmed, tail = 0, 1 + count
        while 40 * tail <= 2**count:  # The chance that so few samples fall below the median is at most 2.5%.
            trimmed += 1
            tail += comb(count, trimmed + 1)
        return cls(median(ordered), ordered[trimmed], ordered[-1 - trimmed], count)

    @classmethod
    def of_launches(cls, seconds: Sequence[float]) -> "Estimate":
        return replace(cls.of(seconds), launches=tuple(seconds))

    @property
    def kind(self) -> str:
        if self.samples == 1:
            return "one sample"
        return "95% interval" if self.samples >= FEWEST_FOR_INTERVAL else "range"

    def scaled(self, factor: float) -> "Estimate":
        launches = tuple(value * factor for value in self.launches)
        return Estimate(self.median * factor, self.low * factor, self.high * factor, self.samples, launches)

    def inverse(self) -> "Estimate":
        launches = tuple(1 / value for value in self.launches)
        return Estimate(_ratio(1, self.median), _ratio(1, self.high), _ratio(1, self.low), self.samples, launches)

    def over(self, other: "Estimate") -> "Estimate":
        """The ratio of the medians.

        That of two times has Student's interval on the launches' logarithms, and none if a side has one launch. Any
        other lies between the least and greatest ratios that the two intervals allow.
        """
        ratio, samples = _ratio(self.median, other.median), min(self.samples, other.samples)
        if min(self.launches, default=0) <= 0 or min(other.launches, default=0) <= 0:
            return Estimate(ratio, _ratio(self.low, other.high), _ratio(self.high, other.low), samples)
        if samples == 1:
            return Estimate(ratio, 0, inf, 1)
        from scipy.special import stdtrit

        logs = [list(map(log, side.launches)) for side in (self, other)]
        error = sqrt(sum(variance(side) / len(side) for side in logs))
        reach = max(error * stdtrit(2 * samples - 2, (1 + CONFIDENCE) / 2), _LEAST_REACH / (samples - 1) ** 1.5)
        centre = fmean(logs[0]) - fmean(logs[1])
        return Estimate(ratio, min(exp(centre - reach), ratio), max(exp(centre + reach), ratio), samples)

    @classmethod
    def geometric_mean(cls, estimates: Sequence["Estimate"]) -> "Estimate":
        columns = zip(*((estimate.median, estimate.low, estimate.high) for estimate in estimates), strict=True)
        middle, low, high = (prod(max(value, 0) ** (1 / len(estimates)) for value in column) for column in columns)
        return cls(middle, low, high, min(estimate.samples for estimate in estimates))


def verdict(speed_up: Estimate, margin: float = MARGIN) -> Verdict:
    if speed_up.low > margin:
        return "faster"
    if speed_up.high < 1 / margin:
        return "slower"
    return "level" if speed_up.low > 1 / LEVEL and speed_up.high < LEVEL else "undecided"


def _ratio(one: float, other: float) -> float:
    return one / other if other else inf if one else 1.0
