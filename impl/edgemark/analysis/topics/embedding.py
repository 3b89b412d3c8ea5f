"""An embedding's accuracy over seeds, and the time that it takes to reach a rival's."""

from dataclasses import replace
from statistics import fmean

from edgemark.analysis.readings import Asked, Reading, measure_of
from edgemark.analysis.results import Problem, Result, fastest, grouped, results_of
from edgemark.analysis.speedups import SpeedUp
from edgemark.analysis.statistics import Estimate

# How far below a rival's mean micro-F1 ours may be, and count as having reached it.
_ONE_POINT = 0.01
# A rival's setting this near to the rivals' best stands for them.
_NEAR_THE_BEST = 0.02


def over_seeds(problems: list[Problem]) -> list[Problem]:
    """Problems that differ only in their seed, as one. A result then has a record for each seed."""
    pooled = []
    for group in grouped(problems, lambda problem: problem.label_without("seed")).values():
        particulars = {key: text for key, text in group[0].particulars.items() if key != "seed"}
        quality = next((problem.quality for problem in group if problem.quality), None)
        problem = replace(group[0], particulars=particulars, quality=quality, results=[])
        for alike in grouped(results_of(group), lambda result: (result.system, result.planned_setting)).values():
            problem.results.append(replace(alike[0], problem=problem, records=[r for a in alike for r in a.records]))
        pooled.append(problem)
    return pooled


def scores(result: Result, metric: str) -> list[float]:
    """One for each seed, however often it was run."""
    return list({r["params"]["seed"]: r["metrics"][metric] for r in result.records if metric in r["metrics"]}.values())


def _validation_scores(problem: Problem) -> dict[Result, float]:
    return {result: fmean(found) for result in problem.valid if (found := scores(result, "valid_micro_f1"))}


def most_accurate(problem: Problem) -> list[Result]:
    """Of each system, by the validation vertices, among the settings that had the most seeds."""
    valid = _validation_scores(problem)
    by_system = grouped(valid, lambda result: result.system).values()
    return [max(reversed(own), key=lambda result: (len(result.records), valid[result])) for own in by_system]


def time_to_accuracy(problems: list[Problem], asked: Asked) -> list[Reading]:
    """The time of the fastest of `over` that is near their best, over that of the fastest setting of `of` within a
    point of it. If none is, that is 0. The validation vertices choose, for both.
    """
    readings, measure = [], measure_of(asked)
    for problem in over_seeds(problems):
        valid = _validation_scores(problem)
        own = [result for result in valid if result.timed and result.matches(asked["of"])]
        others = [r for r in valid if r.timed and r.matches(asked["over"]) and problem.beats_trivial(r)]
        best = max((valid[result] for result in others), default=0)
        if own and (rival := fastest((r for r in others if valid[r] >= best - _NEAR_THE_BEST), measure)):
            reached = fastest((result for result in own if valid[result] >= valid[rival] - _ONE_POINT), measure)
            ours = reached or max(own, key=valid.__getitem__)
            reach, mark = (fmean(scores(result, "micro_f1")) for result in (ours, rival))
            basis = f"micro-F1 {reach:.3f} against {mark:.3f} by {rival.system} {rival.setting}"
            value = SpeedUp(ours, rival, measure).ratio if reached else Estimate(0, 0, 0, 2)
            readings.append(Reading(problem.label, value, basis, (ours, rival), of_times=True))
    return readings
