"""The sentences at the top of the page, all computed from the records."""

from collections import Counter
from statistics import geometric_mean

from edgemark.harness.record import NOT_RUN
from edgemark.harness.results import Problem, Run
from edgemark.report import units
from edgemark.report.claims import UNTESTABLE
from edgemark.report.scaling import timed_curves
from edgemark.report.speedups import best_speed_ups
from edgemark.report.tables import Table

_OPENINGS = {"first": "To the first answer, with all work on the clock", "run": "For each further answer"}


def findings(runs: list[Run], problems: list[Problem], claims: Table, targets: Table) -> list[str]:
    sentences = [
        _validity(runs),
        _speed(problems, "first"),
        _speed(problems, "run"),
        _vouched(runs),
        _scaling(problems),
    ]
    sentences += [_claims(claims), _targets(targets)]
    return [sentence for sentence in sentences if sentence]


def _named(problem: Problem) -> str:
    return f"{problem.workload.name} on {problem.label}"


def _validity(runs: list[Run]) -> str:
    statuses = Counter(run.record["status"] for run in runs)
    valid, skipped = statuses.pop("ok", 0), sum(statuses.pop(status, 0) for status in NOT_RUN)
    tried = valid + statuses.total()
    if not tried:
        return f"Nothing was run: none of {skipped} runs could be tried."
    rest = ", ".join(f"{count} {status}" for status, count in statuses.most_common())
    outcome = (
        f"{valid} of {tried} runs gave a valid answer; the rest: {rest}."
        if rest
        else f"Every run gave a valid answer ({valid} in all)."
    )
    return outcome + (f" Another {skipped} could not be tried." if skipped else "")


def _speed(problems: list[Problem], measure: str) -> str:
    if not (found := sorted(best_speed_ups(problems, measure), key=lambda pair: pair[1].ratio.median)):
        return ""
    verdicts = Counter(speed_up.verdict for _, speed_up in found)
    mean = geometric_mean(speed_up.ratio.median for _, speed_up in found)
    sentence = (
        f"{_OPENINGS[measure]}, ours is faster than the fastest rival on {verdicts['faster']} of {len(found)} "
        f"problems, slower on {verdicts['slower']}, level on {verdicts['level']}, and undecided on "
        f"{verdicts['undecided']}. In the geometric mean it has {units.times(mean)} the rival's speed."
    )
    if len(found) > 1:
        for word, (problem, speed_up) in ("best", found[-1]), ("worst", found[0]):
            figure = units.times(speed_up.ratio.median)
            sentence += f" Its {word} is {figure}, for {_named(problem)} against {speed_up.against}."
    mixed = sum(not speed_up.one_sitting for _, speed_up in found)
    return sentence + (f" {mixed} of these ratios mix times from different sittings." if mixed else "")


def _vouched(runs: list[Run]) -> str:
    systems = ", ".join(dict.fromkeys(run.spec.system.name for run in runs if run.record.get("vouched")))
    return systems and f"{systems} prints no answer, so its runs are valid on its own verifier's word: see Validation."


def _scaling(problems: list[Problem]) -> str:
    curves = [curve for p in problems for curve in timed_curves(p) if curve.axis == "ranks" and curve.results[0].ours]
    if not curves:
        return ""
    most = max(curve.results[-1].cores for curve in curves)
    widest = [(curve.speed_ups()[-1], curve.problem) for curve in curves if curve.results[-1].cores == most]
    gains = sorted((found.ratio.median, found.under("first").ratio.median, _named(p)) for found, p in widest)
    ends = [
        f"{units.times(run)} ({name}; {units.times(first)} to the first answer)"
        for run, first, name in dict.fromkeys([gains[0], gains[-1]])
    ]
    return f"On {most} ranks, a run's speed-up over one rank is {'from ' * (len(ends) > 1)}{' to '.join(ends)}."


def _claims(claims: Table) -> str:
    verdicts = Counter(row[claims.columns.index("Verdict")].text for row in claims.rows)
    counts = ", ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common())
    return f"Of {len(claims.rows)} published claims: {counts}." if verdicts.keys() - {UNTESTABLE} else ""


def _targets(targets: Table) -> str:
    if not targets.rows:
        return ""
    verdicts = Counter(row[targets.columns.index("Verdict")].text for row in targets.rows)
    goals = verdicts.pop("goal met", 0)
    met = goals + verdicts.pop("met", 0)
    rest = "".join(f"; {count} {verdict}" for verdict, count in verdicts.items())
    return f"{met} of {len(targets.rows)} targets are met, {goals} of them at the goal{rest}."
