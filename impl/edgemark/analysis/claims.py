"""A verdict on a claim's own words: its size, its quantifier and its direction."""

from dataclasses import dataclass
from math import inf
from typing import Any, Literal

from edgemark.analysis.measures import BY_NAME
from edgemark.analysis.readings import Measure, Reading
from edgemark.analysis.results import Problem
from edgemark.analysis.statistics import MARGIN
from edgemark.common.shapes import as_list

Claim = dict[str, Any]
Verdict = Literal["reproduced", "same direction", "not reproduced", "inconclusive", "not testable here"]
# A published ratio is met by one within this factor of it.
_NEAR = 2
# Fewer graphs cannot show what holds on most.
_FEWEST_FOR_MOST = 3


@dataclass(frozen=True)
class JudgedClaim:
    claim: Claim
    measure: Measure
    verdict: Verdict
    readings: list[Reading]
    # For each case, whether the claim holds, or None where the interval allows either.
    outcomes: list[bool | None]
    # Whether times were set aside because their graphs fit in the cache.
    cached: bool

    @property
    def bounds(self) -> tuple[float, float]:
        """Between which a case must lie for the claim to hold."""
        return _bounds(self.claim, any(reading.of_times for reading in self.readings))


def judge_claim(claim: Claim, problems: list[Problem]) -> JudgedClaim:
    test = claim.get("test", {"measure": "ratio", "workloads": []})
    measure = BY_NAME[test["measure"]]
    found = measure.readings(as_list(test["workloads"]), problems, test)
    readings = [r for r in found if not (r.of_times and any(result.fits_cache for result in r.results))]
    cases = [Reading.mean(readings)] if readings and claim.get("holds") == "on-average" else readings
    outcomes = [_outcome(claim, reading) for reading in cases]
    verdict = _verdict(claim, readings, outcomes) if readings else "not testable here"
    return JudgedClaim(claim, measure, verdict, readings, outcomes, len(found) > len(readings))


def _verdict(claim: Claim, readings: list[Reading], outcomes: list[bool | None]) -> Verdict:
    mostly = claim.get("holds") == "mostly"
    needed = len(outcomes) // 2 + 1 if mostly else len(outcomes)
    graphs = len({reading.results[0].problem.dataset.name for reading in readings})
    enough = graphs >= claim.get("graphs", _FEWEST_FOR_MOST if mostly else 1)
    # One graph refutes a claim about all.
    if len(outcomes) - outcomes.count(False) < needed and (enough or not mostly):
        return "not reproduced"
    if outcomes.count(True) < needed or not enough:
        return "inconclusive"
    mean = Reading.mean(readings)
    near = 1 / _NEAR <= mean.value.median / claim["published"] <= _NEAR if "published" in claim else True
    return "reproduced" if claim.get("expect") == "exact" or (near and _as_published(claim, mean)) else "same direction"


def _outcome(claim: Claim, reading: Reading) -> bool | None:
    if reading.mixes_sittings or (reading.of_times and reading.value.samples == 1):
        return None
    low, high, expect = reading.value.low, reading.value.high, claim.get("expect", "above")
    least, most = _bounds(claim, reading.of_times)
    if expect == "exact":
        return low == high == least
    if expect == "above":
        return True if low > least else False if high <= least else None
    if expect == "below":
        return True if high < most else False if low >= most else None
    return True if least <= low and high <= most else False if high < least or low > most else None


def _bounds(claim: Claim, of_times: bool) -> tuple[float, float]:
    expect, published, within = claim.get("expect", "above"), claim.get("published", 1), claim.get("within", 0.05)
    size = claim.get("by", (1 / published if expect == "below" else published) / _NEAR)
    size = max(size, MARGIN if of_times else 1)
    return {
        "above": (size, inf),
        "below": (-inf, 1 / size),
        "at-least": (1 - within, inf),
        "at-most": (-inf, 1 + within),
        "same": (1 - within, 1 + within),
        "exact": (published, published),
    }[expect]


def _as_published(claim: Claim, reading: Reading) -> bool:
    """A claim has this key only if its test uses the published rival."""
    published = claim.get("as_published", {"datasets": []})
    same_data = all(result.problem.dataset.name in as_list(published["datasets"]) for result in reading.results)
    return same_data and max(result.ranks for result in reading.results) >= published.get("ranks", 1)
