"""Medians with intervals that assume nothing about how times are distributed."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import comb, inf, prod
from statistics import median

# With fewer samples, even the least and the greatest enclose the median with less than 95% confidence.
FEWEST_FOR_INTERVAL = 6


@dataclass(frozen=True)
class Estimate:
    """`low` to `high` is a 95% interval for the median, or the range of too few samples for one."""

    median: float
    low: float
    high: float
    samples: int

    @classmethod
    def of(cls, samples: Sequence[float]) -> "Estimate":
        ordered, count = sorted(samples), len(samples)
        trimmed, tail = 0, 1 + count
        while 40 * tail <= 2**count:  # The chance that so few samples fall below the median is at most 2.5%.
            trimmed += 1
            tail += comb(count, trimmed + 1)
        return cls(median(ordered), ordered[trimmed], ordered[-1 - trimmed], count)

    @property
    def kind(self) -> str:
        if self.samples == 1:
            return "one sample"
        return "95% interval" if self.samples >= FEWEST_FOR_INTERVAL else "range"

    def scaled(self, factor: float) -> "Estimate":
        return Estimate(self.median * factor, self.low * factor, self.high * factor, self.samples)

    def inverse(self) -> "Estimate":
        return Estimate(1 / self.median, 1 / self.high, 1 / self.low, self.samples)

    def over(self, other: "Estimate") -> "Estimate":
        """The ratio of the medians, between the least and greatest ratios that the two intervals allow."""
        samples = min(self.samples, other.samples)
        return Estimate(
            _ratio(self.median, other.median), _ratio(self.low, other.high), _ratio(self.high, other.low), samples
        )

    @classmethod
    def geometric_mean(cls, estimates: Sequence["Estimate"]) -> "Estimate":
        columns = zip(*((estimate.median, estimate.low, estimate.high) for estimate in estimates), strict=True)
        middle, low, high = (prod(max(value, 0) ** (1 / len(estimates)) for value in column) for column in columns)
        return cls(middle, low, high, min(estimate.samples for estimate in estimates))


def _ratio(one: float, other: float) -> float:
    return one / other if other else inf if one else 1.0
