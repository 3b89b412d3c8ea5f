"""The numbers that a paper's text quotes, each under a key. docs/paper.md lists the keys."""

from collections.abc import Iterable, Iterator
from typing import get_args

from edgemark.analysis.results import MEASURES, Problem, grouped
from edgemark.analysis.scaling import timed_curves
from edgemark.analysis.speedups import Standing, against, speed_ups, standing
from edgemark.analysis.statistics import Verdict
from edgemark.common import units
from edgemark.common.files import slug
from edgemark.records.record import NOT_RUN, made_records
from edgemark.records.result_set import ResultSet

Values = Iterator[tuple[str, object]]


def numbers(results: ResultSet, problems: list[Problem]) -> dict[str, str]:
    found = [*_of_study(results), *_of_standings(problems)]
    systems, datasets = _keys(results.study.systems), _keys(results.study.datasets)
    for name, facts in results.study.datasets.items():
        if facts.fingerprint:
            found += _under(datasets[name], [("vertices", f"{facts.vertices:,}"), ("edges", f"{facts.edges:,}")])
    for workload, own in grouped(problems, lambda problem: problem.workload).items():
        keys = _keys(problem.name for problem in own)
        values = [*_of_standings(own), *_of_pairs(own, systems)]
        values += [pair for problem in own for pair in _under(keys[problem.name], _of_problem(problem, systems))]
        found += _under(slug(workload.name), values)
    return {key: str(value) for key, value in _under(slug(results.study.name), found)}


def _keys(names: Iterable[str]) -> dict[str, str]:
    """Safe in LaTeX, and distinct."""
    keys: dict[str, str] = {}
    for key, alike in grouped(dict.fromkeys(names), slug).items():
        keys |= {name: key if number == 1 else f"{key}.{number}" for number, name in enumerate(alike, 1)}
    return keys


def _under(prefix: str, values: Iterable[tuple[str, object]]) -> Values:
    return ((f"{prefix}/{key}", value) for key, value in values)


def _unbroken(text: str) -> str:
    return text.replace(" ", "\N{NO-BREAK SPACE}")


def _of_study(results: ResultSet) -> Values:
    machine = made_records(results.records)[0]["provenance"]
    yield from {"cpu": machine["cpu"], "cores": machine["cores"]}.items()
    yield "memory", _unbroken(f"{machine['memory_gib']} GiB")
    yield "launches", f"{sum(record['status'] not in NOT_RUN for record in results.records):,}"
    yield "valid", f"{sum(record['status'] == 'ok' for record in results.records):,}"


def _of_standing(found: Standing | None) -> Values:
    if found:
        ratios = {"speedup": found.mean, "best": found.best.ratio.median, "worst": found.worst.ratio.median}
        yield from ((key, units.times(ratio)) for key, ratio in ratios.items())
        yield "problems", len(found.speed_ups)
        yield from ((verdict, found.verdicts[verdict]) for verdict in get_args(Verdict))


def _of_standings(problems: list[Problem]) -> Values:
    for measure in MEASURES:
        yield from _under(measure, _of_standing(standing(problems, measure)))


def _of_pairs(problems: list[Problem], keys: dict[str, str]) -> Values:
    sides = {result.system: result.ours for problem in problems for result in problem.timed}
    for system in filter(sides.__getitem__, sides):
        for rival in (rival for rival in sides if rival != system):
            for measure in MEASURES:
                found = _of_standing(against(problems, system, rival, measure))
                yield from _under(f"{keys[system]}/over/{keys[rival]}/{measure}", found)


def _of_problem(problem: Problem, keys: dict[str, str]) -> Values:
    for measure in MEASURES:
        for found in speed_ups(problem, measure)[:1]:
            said = {"speedup": units.times(found.ratio.median), "rival": found.rival.label, "verdict": found.verdict}
            if found.ratio.samples > 1:
                said |= {"low": units.times(found.ratio.low), "high": units.times(found.ratio.high)}
            yield from _under(measure, said.items())
        for result in problem.best_of_each_system(measure):
            yield f"{keys[result.system]}/{measure}", _unbroken(units.seconds(result.time(measure).median))
    for result in problem.best_of_each_system():
        said = {"rate": units.count(result.rate.median), "memory": units.size(result.peak_bytes)}
        said |= {"quality": units.digits(result.quality)} if problem.quality else {}
        yield from _under(keys[result.system], ((key, _unbroken(text)) for key, text in said.items()))
    widest = sorted((curve.speed_ups()[-1] for curve in timed_curves(problem)), key=lambda gain: gain.ours.cores)
    for system, gains in grouped(widest, lambda gain: gain.ours.system).items():
        gain = min(gains, key=lambda gain: (-gain.ours.cores, gain.ours.run.median))
        yield from _under(keys[system], [("scaling", units.times(gain.ratio.median)), ("cores", gain.ours.cores)])
