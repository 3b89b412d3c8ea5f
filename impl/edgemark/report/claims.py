"""Published claims, each with what was measured here and a verdict on its own words: size, quantifier and direction."""

from typing import Any

import yaml

from edgemark.common.files import BUNDLED
from edgemark.harness.results import Problem
from edgemark.harness.statistics import MARGIN
from edgemark.harness.suites.document import as_list
from edgemark.report import units
from edgemark.report.comparison import estimated
from edgemark.report.families import MEASURES
from edgemark.report.measures import Reading, Stores, other_measure
from edgemark.report.tables import Field, Table

Claim = dict[str, Any]

UNTESTABLE = "not testable here"
_TONES = {"reproduced": "good", "same direction": "good", "not reproduced": "bad"}
# A published ratio is met by one within this factor of it.
_NEAR = 2
# Fewer graphs cannot show what holds on most.
_FEWEST_FOR_MOST = 3


def published_claims() -> list[Claim]:
    return list(yaml.safe_load((BUNDLED / "report" / "claims.yaml").read_bytes())["claims"])


def claims_table(claims: list[Claim], problems: list[Problem], stores: Stores) -> Table:
    table = Table(
        "claims",
        "Published claims",
        "A claim must hold in its direction, at its size or half of its published ratio, and on every graph tried, "
        "unless it says most. Reproduced also needs the published rival, data and scale: a stand-in, an ablation of "
        "ours or a smaller scale earns at most same direction. Inconclusive means that the intervals allow either, or "
        "that too few graphs were tried. No verdict on speed rests on a graph that fits in the processor's cache. Our "
        "figure is the geometric mean of the cases.",
        ["Source", "Claim", "Published []", "Ours []", "Other measure []", "Our setting", "Verdict"],
        grouped=True,
    )
    for claim in claims:
        test = claim.get("test", {"measure": "ratio", "workloads": []})
        measure = MEASURES[test["measure"]]
        found = [
            r for workload in as_list(test["workloads"]) for r in measure.readings(workload, problems, stores, test)
        ]
        readings = [r for r in found if not (r.of_times and any(result.fits_cache for result in r.results))]
        published = (
            Field(units.plain(measure.write(claim["published"])), claim["published"]) if "published" in claim else ""
        )
        what = Field(claim["source"], detail=claim.get("hardware", "")), claim["statement"], published
        if not readings:
            lack = "the graphs fit in the cache" if found else f"needs {claim.get('needs', 'the claims suite')}"
            table.add(*what, "", "", Field(lack, tone="muted"), Field(UNTESTABLE, tone="muted"))
            continue
        reading, decided = Reading.mean(readings), verdict(claim, readings)
        detail = reading.basis if len(readings) > 1 else f"{reading.label}: {reading.basis}"
        outcomes = _outcomes(claim, readings)
        tally = f"holds in {outcomes.count(True)} of {len(outcomes)}, fails in {outcomes.count(False)}"
        table.add(
            *what,
            estimated(reading.value, measure.write),
            other_measure(reading),
            Field(claim.get("setting", ""), detail=detail),
            Field(decided, detail=tally if len(outcomes) > 1 else "", tone=_TONES.get(decided, "")),
        )
    table.rows.sort(key=lambda row: row[-1].text == UNTESTABLE)
    table.boxed = sum(row[-1].text == UNTESTABLE for row in table.rows) > 0.9 * len(table.rows)
    return table


def verdict(claim: Claim, readings: list[Reading]) -> str:
    outcomes, mostly = _outcomes(claim, readings), claim.get("holds") == "mostly"
    needed = len(outcomes) // 2 + 1 if mostly else len(outcomes)
    graphs = len({reading.results[0].spec.dataset.name for reading in readings})
    enough = graphs >= claim.get("graphs", _FEWEST_FOR_MOST if mostly else 1)
    # One graph refutes a claim about all.
    if len(outcomes) - outcomes.count(False) < needed and (enough or not mostly):
        return "not reproduced"
    if outcomes.count(True) < needed or not enough:
        return "inconclusive"
    mean = Reading.mean(readings)
    near = 1 / _NEAR <= mean.value.median / claim["published"] <= _NEAR if "published" in claim else True
    return "reproduced" if claim.get("expect") == "exact" or (near and _as_published(claim, mean)) else "same direction"


def _outcomes(claim: Claim, readings: list[Reading]) -> list[bool | None]:
    """For each case, whether the claim holds, or None where the interval allows either."""
    cases = [Reading.mean(readings)] if claim.get("holds") == "on-average" else readings
    return [_outcome(claim, reading) for reading in cases]


def _outcome(claim: Claim, reading: Reading) -> bool | None:
    if reading.of_times and (not reading.one_sitting or reading.value.samples == 1):
        return None
    low, high, within = reading.value.low, reading.value.high, claim.get("within", 0.05)
    expect, published = claim.get("expect", "above"), claim.get("published", 1)
    size = claim.get("by", (1 / published if expect == "below" else published) / _NEAR)
    size = max(size, MARGIN if reading.of_times else 1)
    holds, fails = {
        "above": (low > size, high <= size),
        "below": (high < 1 / size, low >= 1 / size),
        "at-least": (low >= 1 - within, high < 1 - within),
        "at-most": (high <= 1 + within, low > 1 + within),
        "same": (low >= 1 - within and high <= 1 + within, high < 1 - within or low > 1 + within),
        "exact": (low == high == published, True),
    }[expect]
    return True if holds else False if fails else None


def _as_published(claim: Claim, reading: Reading) -> bool:
    """A claim has this key only if its test uses the published rival."""
    published, specs = claim.get("as_published", {"datasets": []}), [result.spec for result in reading.results]
    same_data = all(spec.dataset.name in as_list(published["datasets"]) for spec in specs)
    return same_data and max(spec.ranks for spec in specs) >= published.get("ranks", 1)
