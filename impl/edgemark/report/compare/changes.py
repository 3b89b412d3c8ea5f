"""What changed between a run and its counterpart, and whether that is a regression."""

from collections import defaultdict
from dataclasses import dataclass, field
from statistics import fmean

from edgemark.harness.record import NOT_RUN, Record, timing, was_disturbed
from edgemark.harness.runner.sketch import agree
from edgemark.harness.statistics import Estimate, verdict
from edgemark.report import units
from edgemark.report.compare.pairs import Pair
from edgemark.report.tables import Field

# A published ratio counts as reproduced within this factor, and so does one from another machine.
ACROSS_MACHINES = 2
# One launch has no interval, but no launch differs from its twin by this factor.
BEYOND_NOISE = 10
# The least noise in a quality, as a share of it. One launch shows none of its own, and so is allowed more.
LEAST_NOISE, NOISE_OF_ONE = 0.01, 0.05
ASPECTS = ("Status", "Answer", "Counters", "Quality", "Time")


@dataclass
class Change:
    pair: Pair
    # A field with the tone `bad` is a regression.
    found: dict[str, Field] = field(default_factory=dict)

    @property
    def regressions(self) -> list[str]:
        return [aspect.lower() for aspect, found in self.found.items() if found.tone == "bad"]

    @property
    def compared(self) -> bool:
        return all(side and _status(side) not in NOT_RUN for side in (self.pair.old, self.pair.new))


def changes(pairs: list[Pair], tolerance: float) -> list[Change]:
    """`tolerance` is the factor by which a time must rise, beyond its interval, to be a regression."""
    listed, elsewhere = [Change(pair, {"Status": _statuses(pair)}) for pair in pairs], defaultdict(list)
    for change in listed:
        pair = change.pair
        if not (change.compared and _status(pair.old) == _status(pair.new) == "ok"):
            continue
        if any(old["dataset"]["fingerprint"] != new["dataset"]["fingerprint"] for old, new in _rounds(pair)):
            change.found["Answer"] = Field("other data", tone="bad")
            continue
        change.found |= {"Answer": _answers(pair), "Counters": _counters(pair), "Quality": _quality(pair)}
        if any(record["provenance"]["oversubscribed"] for record in pair.old + pair.new):
            change.found["Time"] = Field("too few cores", tone="muted")
        elif pair.one_machine:
            change.found["Time"] = _times(pair, tolerance)
        else:
            elsewhere[pair.problem].append(change)
    for group in elsewhere.values():
        for change in group:
            others = [other.pair for other in group if other is not change]
            change.found["Time"] = _standing(change.pair, others, tolerance)
    return listed


def _rounds(pair: Pair) -> list[tuple[Record, Record]]:
    """Those that both sides have, with one seed."""
    new = {(record["round"], repr(record["params"].get("seed"))): record for record in pair.new}
    return [(old, found) for old in pair.old if (found := new.get((old["round"], repr(old["params"].get("seed")))))]


def _status(records: list[Record]) -> str:
    return next(
        (str(record["status"]) for record in records if record["status"] != "ok"), "ok" if records else "absent"
    )


def _statuses(pair: Pair) -> Field:
    old, new = _status(pair.old), _status(pair.new)
    cause = next((record["message"] for record in pair.new if record["status"] != "ok"), "")
    if old == new:
        return Field(new, detail=cause, tone="" if new == "ok" else "muted")
    worse = new == "invalid" or (old == "ok" and new not in (*NOT_RUN, "absent"))
    return Field(f"{old} → {new}", detail=cause, tone="bad" if worse else "muted")


def _answers(pair: Pair) -> Field:
    """Two valid answers may differ where the problem has many."""
    sketches = [(old.get("answer"), new.get("answer")) for old, new in _rounds(pair)]
    if not all(old and new for old, new in sketches):
        return Field("not recorded", tone="muted")
    if all(old and new and agree(old, new) for old, new in sketches):
        return Field("equal")
    return Field("differs", tone="bad") if pair.first["answer"]["unique"] else Field("another valid one", tone="muted")


def _counters(pair: Pair) -> Field:
    """Threads race, so with several only the count of swaps is exact."""
    alone, differing, worse = all(record["threads"] == 1 for record in pair.old + pair.new), {}, False
    for old, new in _rounds(pair):
        for name in sorted(old["counters"].keys() & new["counters"].keys()):
            before, after = old["counters"][name], new["counters"][name]
            if before != after and (alone or name == "swaps"):
                differing[name], worse = f"{name} {before:,.10g} → {after:,.10g}", worse or after > before
    if not differing:
        return Field("equal")
    return Field("higher" if worse else "lower", detail=", ".join(differing.values()), tone="bad" if worse else "good")


def _quality(pair: Pair) -> Field:
    metric = pair.first.get("answer", {}).get("quality")
    if not all(metric in record["metrics"] for record in pair.old + pair.new):
        return Field("")
    old, new = ([record["metrics"][metric] for record in side] for side in (pair.old, pair.new))
    noise = max(max(old) - min(old), abs(fmean(old)) * (LEAST_NOISE if len(old) > 1 else NOISE_OF_ONE))
    gain = (fmean(new) - fmean(old)) * (1 if pair.first["answer"]["higher_is_better"] else -1)
    text, tone = ("within noise", "") if abs(gain) <= noise else ("better", "good") if gain > 0 else ("worse", "bad")
    return Field(text, detail=f"{metric} {units.digits(fmean(old), 4)} → {units.digits(fmean(new), 4)}", tone=tone)


def _times(pair: Pair, tolerance: float) -> Field:
    """Of `run`, `first` and, for a program that times itself, `wall`, the greatest rise that is clear counts."""
    records = pair.old + pair.new
    kinds = ["run", *(kind for kind in ("first", "wall") if all(record["seconds"].get(kind) for record in records))]
    timed = [(kind, timing(pair.old, kind), timing(pair.new, kind)) for kind in kinds]
    kind, old, new = max(timed, key=lambda t: t[2].median / t[1].median * (_word(t[2].over(t[1])) == "slower"))
    detail = f"{kind} {units.seconds(old.median)} → {units.seconds(new.median)}"
    return _judged(new.over(old), tolerance, detail + "; a busy machine" * any(map(was_disturbed, records)))


def _standing(pair: Pair, others: list[Pair], tolerance: float) -> Field:
    """Between machines: how its time moved against those of the others on its problem, and its place among them."""
    if not others:
        return Field("nothing to rank it with", tone="muted")
    old, new = timing(pair.old), timing(pair.new)
    rivals = [(timing(other.old), timing(other.new)) for other in others]
    moves = sorted((new.over(after).over(old.over(before)) for before, after in rivals), key=lambda move: move.median)
    places = 1 + sum(b.median < old.median for b, _ in rivals), 1 + sum(a.median < new.median for _, a in rivals)
    move, detail = moves[(len(moves) - 1) // 2], "against the others; place {} → {}".format(*places)
    if any(_clearly(before.over(old), tolerance) and _clearly(new.over(after), tolerance) for before, after in rivals):
        return Field(f"overtaken, {units.times(move.median)}", move.median, detail, "bad")
    return _judged(move, max(tolerance, ACROSS_MACHINES), detail)


def _word(rise: Estimate) -> str:
    """The verdict on the new side, from its time over the old."""
    if rise.samples == 1 and not 1 / BEYOND_NOISE < rise.median < BEYOND_NOISE:
        return "slower" if rise.median > 1 else "faster"
    return verdict(rise.inverse())


def _clearly(rise: Estimate, tolerance: float) -> bool:
    return _word(rise) == "slower" and rise.median > tolerance


def _judged(rise: Estimate, tolerance: float, detail: str) -> Field:
    tone = "bad" if _clearly(rise, tolerance) else "good" if _clearly(rise.inverse(), tolerance) else ""
    return Field(f"{_word(rise)}, {units.times(rise.median)}", rise.median, detail, tone)
