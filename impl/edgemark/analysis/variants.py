"""What a setting changes: sweeps over a number, and variants of a system beside its plain form."""

from dataclasses import dataclass
from statistics import geometric_mean
from typing import Any

from edgemark.analysis.results import Problem, Result, differing, grouped, results_of, without
from edgemark.analysis.statistics import Estimate

# These name a draw or a vertex, so there is no curve through their values.
_NO_AXIS = ("seed", "source", "sink")


def settings_of(result: Result) -> dict[str, Any]:
    return result.problem.params | result.options


@dataclass(frozen=True)
class Sweep:
    """One system's results that differ only in the number `key`."""

    key: str
    # By its rising values.
    results: dict[float, Result]
    # The like result in which it is not set, such as that without a cap.
    unset: Result | None

    @property
    def first(self) -> Result:
        return next(iter(self.results.values()))

    def values(self, quantity: str) -> dict[float, Estimate]:
        return {value: figure for value, result in self.results.items() if (figure := result.figure(quantity))}


def swept_keys(problems: list[Problem]) -> list[str]:
    """The numeric parameters and options that have several values."""
    given = (item for result in results_of(problems) if result.timed for item in settings_of(result).items())
    numbers = grouped((item for item in given if _is_number(item[1])), lambda item: item[0])
    return [key for key, items in numbers.items() if key not in _NO_AXIS and len(set(items)) > 1]


def sweeps(problems: list[Problem], key: str, *following: str) -> list[list[Sweep]]:
    """Grouped by what else the problem has. `following` are parameters that change along with `key`.

    Of a system's ranks and threads, it takes those with the most values, and of those the fastest.
    """
    found = []
    for alike in grouped(problems, lambda problem: problem.name_without(key, *following)).values():
        timed, own = (result for result in results_of(alike) if result.timed), []
        for results in grouped(timed, lambda r: (r.system, r.device, without(r.options, key))).values():
            shapes = [_sweep(key, same) for same in grouped(results, lambda r: (r.ranks, r.threads)).values()]
            best = min(shapes, key=lambda s: (-len(s.results), sum(r.run.median for r in s.results.values())))
            if len(best.results) > 1:
                own.append(best)
        if own:
            found.append(own)
    return found


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e300


def _sweep(key: str, results: list[Result]) -> Sweep:
    values: dict[Any, Result] = {settings_of(result).get(key): result for result in results}
    return Sweep(key, {value: values[value] for value in sorted(filter(_is_number, values))}, values.get(None))


@dataclass(frozen=True)
class Variant:
    """A result beside the plainest of its family on the same problem, ranks and threads."""

    result: Result
    base: Result

    @property
    def label(self) -> str:
        """What sets it apart."""
        result, base = self.result, self.base
        if result.system != base.system:
            return ", ".join([result.label, *result.tuning])
        return ", ".join(differing(result.options, [base.options]).values()) or "no options"

    def over_base(self, quantity: str) -> Estimate | None:
        own, usual = self.result.figure(quantity), self.base.figure(quantity)
        return own.over(usual) if own and usual and usual.median else None


def variants(problem: Problem) -> list[Variant]:
    """A family is a system under all its options. The systems that a user brings as their own are one family."""

    def family(result: Result) -> tuple[object, ...]:
        own = result.ours and not result.facts.built_in
        return None if own else result.system, result.ranks, result.threads, result.device

    order, found = list(problem.study.systems), []
    for results in grouped(problem.valid, family).values():
        base = min(results, key=lambda result: (order.index(result.system), len(result.tuning)))
        found += [Variant(result, base) for result in results if result is not base]
    return found


@dataclass(frozen=True)
class Ablation:
    """One variant of ours on every problem that has it."""

    variants: dict[Problem, Variant]

    @property
    def first(self) -> Variant:
        return next(iter(self.variants.values()))

    @property
    def mean(self) -> float:
        """Of its time over the base's."""
        return geometric_mean(v.result.run.median / v.base.run.median for v in self.variants.values())


def ablations(problems: list[Problem]) -> list[Ablation]:
    timed = (v for problem in problems for v in variants(problem) if v.result.ours and v.result.timed and v.base.timed)
    alike = grouped(timed, lambda v: (v.base.system, v.base.planned_setting, v.label)).values()
    return [Ablation({variant.result.problem: variant for variant in found}) for found in alike]
