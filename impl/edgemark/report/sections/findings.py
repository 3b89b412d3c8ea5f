"""The sentences at the top of the page."""

from collections import Counter
from collections.abc import Iterator

from edgemark.analysis.claims import JudgedClaim
from edgemark.analysis.results import Problem
from edgemark.analysis.scaling import timed_curves
from edgemark.analysis.speedups import SpeedUp, Standing, standing
from edgemark.analysis.targets import JudgedTarget
from edgemark.common import units
from edgemark.records.record import NOT_RUN, Record

_OPENINGS = {"first": "To the first answer, with all work on the clock", "run": "For each further answer"}


def findings(
    records: list[Record], problems: list[Problem], claims: list[JudgedClaim], targets: list[JudgedTarget]
) -> Iterator[str]:
    yield _validity(records)
    for measure, opening in _OPENINGS.items():
        if found := standing(problems, measure):
            yield f"{opening}, {_speed(found)}"
    if vouching := ", ".join(dict.fromkeys(record["system"] for record in records if record.get("vouched"))):
        yield f"{vouching} prints no answer, so its runs are valid on its own verifier's word: see Validation."
    curves = (curve for problem in problems for curve in timed_curves(problem) if curve.axis == "ranks")
    if gains := [curve.speed_ups()[-1] for curve in curves if curve.results[0].ours]:
        yield _scaling(gains)
    if any(claim.readings for claim in claims):
        yield f"Of {len(claims)} published claims: {units.tally(Counter(claim.verdict for claim in claims))}."
    if targets:
        verdicts = Counter(target.verdict for target in targets)
        goals, met = verdicts.pop("goal met", 0), verdicts.pop("met", 0)
        rest = "".join(f"; {count} {verdict}" for verdict, count in verdicts.items())
        yield f"{goals + met} of {len(targets)} targets are met, {goals} of them at the goal{rest}."


def _named(speed_up: SpeedUp) -> str:
    return f"{speed_up.ours.problem.workload.name} on {speed_up.ours.problem.label}"


def _validity(records: list[Record]) -> str:
    statuses = Counter(record["status"] for record in records)
    valid, skipped = statuses.pop("ok", 0), sum(statuses.pop(status, 0) for status in NOT_RUN)
    if not (tried := valid + statuses.total()):
        return f"Nothing was run: none of {skipped} runs could be tried."
    others = f" Another {skipped} could not be tried." if skipped else ""
    if statuses:
        return f"{valid} of {tried} runs gave a valid answer; the rest: {units.tally(statuses)}.{others}"
    return f"Every run gave a valid answer ({valid} in all).{others}"


def _speed(found: Standing) -> str:
    verdicts, count = found.verdicts, len(found.speed_ups)
    sentence = (
        f"ours is faster than the fastest rival on {verdicts['faster']} of {count} problems, slower on "
        f"{verdicts['slower']}, level on {verdicts['level']}, and undecided on {verdicts['undecided']}. "
        f"In the geometric mean it has {units.times(found.mean)} the rival's speed."
    )
    if count > 1:
        for word, end in ("best", found.best), ("worst", found.worst):
            sentence += f" Its {word} is {units.times(end.ratio.median)}, for {_named(end)} against {end.against}."
    mixed = sum(not speed_up.one_sitting for speed_up in found.speed_ups)
    return sentence + (f" {mixed} of these ratios mix times from different sittings." if mixed else "")


def _scaling(gains: list[SpeedUp]) -> str:
    most = max(gain.ours.ranks for gain in gains)
    widest = Standing([gain for gain in gains if gain.ours.ranks == most])
    worst, best = (
        f"{units.times(s.ratio.median)} ({_named(s)}; {units.times(s.under('first').ratio.median)} to the first answer)"
        for s in (widest.worst, widest.best)
    )
    return f"On {most} ranks, a run's speed-up over one rank is {best if worst == best else f'from {worst} to {best}'}."
