"""What changed between a run and its counterpart, and whether that is a regression."""

from dataclasses import dataclass
from math import isclose
from statistics import fmean
from typing import Any, Literal

from edgemark.analysis.compare.pairs import Pair
from edgemark.analysis.results import grouped, timing
from edgemark.analysis.statistics import Estimate, Verdict, verdict
from edgemark.common import units
from edgemark.records.record import NOT_RUN, Record, was_disturbed

# A published ratio counts as reproduced within this factor, and so does one from another machine.
ACROSS_MACHINES = 2
# One launch has no interval, but no launch differs from its twin by this factor.
BEYOND_NOISE = 10
# The least noise in a quality, as a share of it. One launch shows none of its own, and so is allowed more.
LEAST_NOISE, NOISE_OF_ONE = 0.01, 0.05
# Each of two valid answers may be off by the validators' tolerance.
_ROUNDING = 2e-4
ASPECTS = ("Status", "Answer", "Counters", "Quality", "Time")

Outcome = Literal["regression", "improvement", "neither", "not judged"]


@dataclass(frozen=True)
class Finding:
    word: str
    outcome: Outcome = "neither"
    detail: str = ""
    # Of a time, the new over the old.
    ratio: float | None = None


@dataclass
class Change:
    pair: Pair
    # By aspect.
    found: dict[str, Finding]

    @property
    def regressions(self) -> list[str]:
        return [aspect.lower() for aspect, found in self.found.items() if found.outcome == "regression"]

    @property
    def verdict(self) -> Literal["regression", "not compared", "undecided", "tolerated", "fine"]:
        """`tolerated` is slower, but by less than the tolerance."""
        if self.regressions or not self.compared:
            return "regression" if self.regressions else "not compared"
        time = self.found["Time"].word if "Time" in self.found else ""
        return "undecided" if time == "undecided" else "tolerated" if time == "slower" else "fine"

    @property
    def compared(self) -> bool:
        return all(side and _status(side) not in NOT_RUN for side in (self.pair.old, self.pair.new))


def changes(pairs: list[Pair], tolerance: float) -> list[Change]:
    """`tolerance` is the factor by which a time must rise, beyond its interval, to be a regression."""
    listed, elsewhere = [Change(pair, {"Status": _statuses(pair)}) for pair in pairs], []
    for change in listed:
        pair = change.pair
        if not (change.compared and _status(pair.old) == _status(pair.new) == "ok"):
            continue
        if any(old["dataset"]["fingerprint"] != new["dataset"]["fingerprint"] for old, new in _rounds(pair)):
            change.found["Answer"] = Finding("other data", "regression")
            continue
        change.found |= {"Answer": _answers(pair), "Counters": _counters(pair)}
        if quality := _quality(pair):
            change.found["Quality"] = quality
        if any(record["provenance"]["oversubscribed"] for record in pair.old + pair.new):
            change.found["Time"] = Finding("too few cores", "not judged")
        elif pair.one_machine:
            change.found["Time"] = _times(pair, tolerance)
        else:
            elsewhere.append(change)
    for group in grouped(elsewhere, lambda change: change.pair.problem).values():
        for change in group:
            others = [other.pair for other in group if other is not change]
            change.found["Time"] = _standing(change.pair, others, tolerance)
    return listed


def _rounds(pair: Pair) -> list[tuple[Record, Record]]:
    """Those that both sides have, with one seed."""
    new = {(record["round"], repr(record["params"].get("seed"))): record for record in pair.new}
    return [(old, found) for old in pair.old if (found := new.get((old["round"], repr(old["params"].get("seed")))))]


def _status(records: list[Record]) -> str:
    return next((record["status"] for record in records if record["status"] != "ok"), "ok" if records else "absent")


def _statuses(pair: Pair) -> Finding:
    old, new = _status(pair.old), _status(pair.new)
    cause = next((record["message"] for record in pair.new if record["status"] != "ok"), "")
    if old == new:
        return Finding(new, "neither" if new == "ok" else "not judged", cause)
    worse = new == "invalid" or (old == "ok" and new not in (*NOT_RUN, "absent"))
    return Finding(f"{old} → {new}", "regression" if worse else "not judged", cause)


def agree(one: dict[str, Any], other: dict[str, Any]) -> bool:
    """Whether two answer digests are of one answer."""
    if "sums" in one and len(one["sums"]) == len(other.get("sums", ())):
        return all(isclose(a, b, rel_tol=_ROUNDING) for a, b in zip(one["sums"], other["sums"], strict=True))
    return bool(one["hash"] == other["hash"])


def _answers(pair: Pair) -> Finding:
    """Two valid answers may differ where the problem has many."""
    digests = [(old.get("answer"), new.get("answer")) for old, new in _rounds(pair)]
    if not (digests and all(old and new for old, new in digests)):
        return Finding("not recorded", "not judged")
    if all(old and new and agree(old, new) for old, new in digests):
        return Finding("equal")
    unique = pair.first["answer"]["unique"]
    return Finding("differs", "regression") if unique else Finding("another valid one", "not judged")


def _counters(pair: Pair) -> Finding:
    """Threads race, so with several only the count of swaps is exact."""
    alone, differing, worse = all(record["threads"] == 1 for record in pair.old + pair.new), {}, False
    for old, new in _rounds(pair):
        for name in sorted(old["counters"].keys() & new["counters"].keys()):
            before, after = old["counters"][name], new["counters"][name]
            if before != after and (alone or name == "swaps"):
                differing[name], worse = f"{name} {before:,.10g} → {after:,.10g}", worse or after > before
    if not (detail := ", ".join(differing.values())):
        return Finding("equal")
    return Finding("higher", "regression", detail) if worse else Finding("lower", "improvement", detail)


def _quality(pair: Pair) -> Finding | None:
    metric = pair.first.get("answer", {}).get("quality", "")
    if not all(isinstance(record["metrics"].get(metric), int | float) for record in pair.old + pair.new):
        return None
    old, new = ([record["metrics"][metric] for record in side] for side in (pair.old, pair.new))
    noise = max(max(old) - min(old), abs(fmean(old)) * (LEAST_NOISE if len(old) > 1 else NOISE_OF_ONE))
    gain = (fmean(new) - fmean(old)) * (1 if pair.first["answer"]["higher_is_better"] else -1)
    detail = f"{metric} {units.digits(fmean(old), 4)} → {units.digits(fmean(new), 4)}"
    if abs(gain) <= noise:
        return Finding("within noise", "neither", detail)
    return Finding("better", "improvement", detail) if gain > 0 else Finding("worse", "regression", detail)


def _times(pair: Pair, tolerance: float) -> Finding:
    """Of `run`, `first` and, for a program that times itself, `wall`, the greatest rise that is clear counts.

    Failing that, it is the greatest that is undecided and past the tolerance.
    """
    records = pair.old + pair.new
    kinds = ["run", *(kind for kind in ("first", "wall") if all(record["seconds"].get(kind) for record in records))]
    rises = {kind: timing(pair.new, kind).over(timing(pair.old, kind)) for kind in kinds}
    slower = [kind for kind in kinds if _word(rises[kind]) == "slower"]
    doubtful = [kind for kind in kinds if _word(rises[kind]) == "undecided" and rises[kind].median > tolerance]
    kind = max(slower or doubtful, key=lambda kind: rises[kind].median, default="run")
    detail = f"{kind} " + " → ".join(units.seconds(timing(side, kind).median) for side in (pair.old, pair.new))
    return _judged(rises[kind], tolerance, f"{detail}; a busy machine" if any(map(was_disturbed, records)) else detail)


def _standing(pair: Pair, others: list[Pair], tolerance: float) -> Finding:
    """Between machines: how its time moved against those of the others on its problem, and its place among them."""
    if not others:
        return Finding("nothing to rank it with", "not judged")
    old, new = timing(pair.old), timing(pair.new)
    rivals = [(timing(other.old), timing(other.new)) for other in others]
    moves = sorted((new.over(after).over(old.over(before)) for before, after in rivals), key=lambda move: move.median)
    places = 1 + sum(b.median < old.median for b, _ in rivals), 1 + sum(a.median < new.median for _, a in rivals)
    move, detail = moves[(len(moves) - 1) // 2], "against the others; place {} → {}".format(*places)
    if any(_clearly(before.over(old), tolerance) and _clearly(new.over(after), tolerance) for before, after in rivals):
        return Finding("overtaken", "regression", detail, move.median)
    return _judged(move, max(tolerance, ACROSS_MACHINES), detail)


def _word(rise: Estimate) -> Verdict:
    """The verdict on the new side, from its time over the old."""
    if rise.samples == 1 and not 1 / BEYOND_NOISE < rise.median < BEYOND_NOISE:
        return "slower" if rise.median > 1 else "faster"
    return verdict(rise.inverse())


def _clearly(rise: Estimate, tolerance: float) -> bool:
    return _word(rise) == "slower" and rise.median > tolerance


def _judged(rise: Estimate, tolerance: float, detail: str) -> Finding:
    spread = f"99% interval {units.spread(rise.low, rise.high, units.times)}" if rise.samples > 1 else "one launch"
    detail = f"{detail}; {spread}"
    better: Outcome = "improvement" if _clearly(rise.inverse(), tolerance) else "neither"
    return Finding(_word(rise), "regression" if _clearly(rise, tolerance) else better, detail, rise.median)
