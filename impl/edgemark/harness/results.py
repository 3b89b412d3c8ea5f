"""Records grouped for comparing: launches into results, and results into problems and their speed-ups."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean
from typing import Any

from edgemark.common.parameters import Settings
from edgemark.harness.record import NOT_RUN, Record, timing, was_disturbed
from edgemark.harness.statistics import MARGIN, MARGIN_ACROSS_SITTINGS, Estimate, verdict
from edgemark.harness.suites.document import as_list
from edgemark.harness.suites.spec import RunSpec
from edgemark.workloads.base import Quality, Workload

MEASURES = ("run", "first")
# As a quantity, `total` is `first`.
TIMES = (*MEASURES, "total")
# The launches of each side that a target's verdict on times needs.
FEWEST_FOR_A_TARGET = 3
# A time is noisy if the ends of its spread are further apart than this.
NOISY_SPREAD = 1.5
# For a platform that does not say.
_USUAL_CACHE = 32 * 2**20


@dataclass(frozen=True)
class Run:
    spec: RunSpec
    record: Record


def is_time(quantity: str) -> bool:
    return quantity in TIMES or quantity.endswith("_seconds")


def above_idle(record: Record) -> int:
    """The largest rank's peak, without the interpreter and its libraries."""
    return int(record["peak_bytes"] - record["idle_bytes"])


def spelt_out(settings: Settings, others: Sequence[Settings] = ({},)) -> list[str]:
    """As `--set` takes them: those that differ from one of `others`, or else all."""
    return [f"{key}={value}" for key, value in settings.items() if any(other.get(key) != value for other in others)]


@dataclass(frozen=True)
class Result:
    """One system at one setting on one problem, over all its rounds."""

    spec: RunSpec
    records: list[Record]

    @property
    def system(self) -> str:
        return self.spec.system.name

    @property
    def ours(self) -> bool:
        return self.spec.ours

    @property
    def cores(self) -> int:
        return self.spec.ranks * self.spec.threads

    @property
    def setting(self) -> str:
        notes = {"self-reported": self.self_timed, "keeps its answer": any(r.get("remembers") for r in self.records)}
        return ", ".join([self.spec.setting, *(note for note, applies in notes.items() if applies)])

    @property
    def method(self) -> str:
        """The system and all its options, whatever the ranks and threads."""
        return ", ".join([self.system, *spelt_out(self.spec.options)])

    @property
    def valid(self) -> bool:
        """One bad round is enough to lose the times of all."""
        return all(record["status"] == "ok" for record in self.records)

    @property
    def timed(self) -> bool:
        return self.valid and not any(record["provenance"]["oversubscribed"] for record in self.records)

    @property
    def unvalidated(self) -> bool:
        return all(record["status"] == "unvalidated" for record in self.records)

    @property
    def entered(self) -> bool:
        """Whether it had a fair try at a time, whatever came of it."""
        tried = all(record["status"] not in NOT_RUN for record in self.records)
        return tried and not any(record["provenance"]["oversubscribed"] for record in self.records)

    @property
    def noise(self) -> str:
        """Why its time deserves less trust, or nothing."""
        if disturbed := sum(map(was_disturbed, self.records)):
            return f"{disturbed} of {len(self.records)} launches disturbed"
        return f"spread {self.run.high / self.run.low:.1f}×" if self.run.high > NOISY_SPREAD * self.run.low else ""

    @property
    def self_timed(self) -> bool:
        return "wall" in self.records[0]["seconds"]

    @property
    def vouched(self) -> str:
        """What its own verifier checked, if it gave ours no answer."""
        return str(self.records[0].get("vouched", ""))

    def figure(self, quantity: str) -> Estimate | None:
        """Over the rounds: `run`, `first`, `peak_bytes`, `above_idle`, `private_bytes`, `harness_seconds`, a counter
        or a metric. None if it is absent.
        """
        if quantity in TIMES:
            return self.time(quantity) if self.timed else None
        figures = [
            {"peak_bytes": r["peak_bytes"], "above_idle": above_idle(r)}
            | {"private_bytes": r["private_bytes"], "harness_seconds": r["seconds"].get("harness")}
            | r["counters"]
            | r["metrics"]
            for r in self.records
        ]
        present = (self.timed if is_time(quantity) else self.valid) and all(quantity in found for found in figures)
        return Estimate.of([found[quantity] for found in figures]) if present else None

    def matches(self, selection: Mapping[str, Any]) -> bool:
        """A selection gives values, or lists of them, for the system, its resources, parameters and options.

        None selects a key that is not set.
        """
        spec = self.spec
        facts = {"system": self.system, "ours": self.ours, "ranks": spec.ranks, "threads": spec.threads}
        facts |= {"device": spec.device} | spec.params | spec.options
        return all(facts.get(key) in as_list(wanted) for key, wanted in selection.items())

    @property
    def sittings(self) -> set[str]:
        return {record["sitting"] for record in self.records}

    @cached_property
    def run(self) -> Estimate:
        return timing(self.records)

    @cached_property
    def first(self) -> Estimate:
        return timing(self.records, "first")

    def time(self, measure: str) -> Estimate:
        return self.run if measure == "run" else self.first

    @property
    def rate(self) -> Estimate:
        return self.run.inverse().scaled(self.metric("edges"))

    @property
    def peak_bytes(self) -> int:
        return max(int(record["peak_bytes"]) for record in self.records)

    @property
    def input_bytes(self) -> int:
        return int(self.records[0]["dataset"].get("bytes", 0))

    @property
    def fits_cache(self) -> bool:
        return self.input_bytes <= (self.records[0]["provenance"].get("cache_bytes") or _USUAL_CACHE)

    def counter(self, name: str, default: float = 0) -> float:
        return self.records[0]["counters"].get(name, default)

    def metric(self, name: str) -> float:
        """One that all rounds share, or 0 if it is absent. `figure` gives one that varies."""
        return self.records[0]["metrics"].get(name, 0)


@dataclass(frozen=True)
class SpeedUp:
    """Two results on one problem, under one measure. Above 1, the ratio favours `ours`."""

    ours: Result
    rival: Result
    measure: str = "run"

    @cached_property
    def ratio(self) -> Estimate:
        return self.rival.time(self.measure).over(self.ours.time(self.measure))

    @property
    def one_sitting(self) -> bool:
        return len(self.ours.sittings | self.rival.sittings) == 1

    @property
    def verdict(self) -> str:
        return verdict(self.ratio, MARGIN if self.one_sitting else MARGIN_ACROSS_SITTINGS)

    @property
    def against(self) -> str:
        """The rival's name, which says so if it had fewer cores."""
        cores = self.rival.cores
        fewer = f" on {cores} core{'s' * (cores > 1)}" if cores < self.ours.cores else ""
        return self.rival.system + fewer

    def under(self, measure: str) -> "SpeedUp":
        return replace(self, measure=measure)


@dataclass(frozen=True)
class Problem:
    """A workload with its parameters on a dataset."""

    workload: Workload
    dataset: str
    # The dataset, and any parameter in which this differs from its other problems of the workload.
    label: str
    results: list[Result]

    @property
    def title(self) -> str:
        return f"{self.workload.title} on {self.label}"

    @property
    def valid(self) -> list[Result]:
        return [result for result in self.results if result.valid]

    @cached_property
    def quality(self) -> Quality | None:
        """For an inexact workload with a valid result."""
        return self.workload.quality(self.valid[0].records[0]["params"]) if self.valid else None

    def quality_of(self, result: Result) -> float:
        """The mean where rounds differ in seed, and otherwise the worst of any round."""
        assert self.quality
        reached = [float(record["metrics"][self.quality.metric]) for record in result.records]
        if self.workload.reseeds:
            return fmean(reached)
        return min(reached) if self.quality.higher_is_better else max(reached)

    @cached_property
    def bar(self) -> float:
        assert self.quality
        return self.quality.bar(list(map(self.quality_of, self.valid)))

    @cached_property
    def trivial(self) -> float | None:
        """The quality of an answer that costs nothing, where the workload gives one."""
        name = self.quality and f"trivial_{self.quality.metric}"
        found = [r["metrics"][name] for result in self.valid for r in result.records if name in r["metrics"]]
        return fmean(found) if found else None

    def beats_trivial(self, result: Result) -> bool:
        if self.quality is None or self.trivial is None:
            return True
        reached = self.quality_of(result)
        return reached > self.trivial if self.quality.higher_is_better else reached < self.trivial

    def is_good_enough(self, result: Result) -> bool:
        if self.quality is None:
            return True
        reached = self.quality_of(result)
        at_bar = reached >= self.bar if self.quality.higher_is_better else reached <= self.bar
        return at_bar and self.beats_trivial(result)

    @cached_property
    def timed(self) -> list[Result]:
        """The results whose times may be compared."""
        return [result for result in self.results if result.timed and self.is_good_enough(result)]

    def best_of_each_system(self, measure: str = "run") -> list[Result]:
        """Each at its fastest setting, and the fastest first."""
        best: dict[str, Result] = {}
        for result in sorted(self.timed, key=lambda result: result.time(measure).median):
            best.setdefault(result.system, result)
        return list(best.values())

    def best_one_thread(self, without: str = "", measure: str = "run") -> Result | None:
        return fastest((result for result in self.timed if result.cores == 1 and result.system != without), measure)

    def speed_ups(self, measure: str, rivals: Collection[str] = ()) -> list[SpeedUp]:
        """Each system of ours, the fastest first, against the fastest rival on its kind of device, or of `rivals`."""
        others = [result for result in self.timed if not result.ours and (not rivals or result.system in rivals)]
        found: dict[str, SpeedUp] = {}
        for ours in sorted((r for r in self.timed if r.ours), key=lambda result: result.time(measure).median):
            if rival := fastest((r for r in others if r.spec.device == ours.spec.device), measure):
                found.setdefault(ours.system, SpeedUp(ours, rival, measure))
        return list(found.values())

    def best_speed_up(self, measure: str, rivals: Collection[str] = ()) -> SpeedUp | None:
        return next(iter(self.speed_ups(measure, rivals)), None)


def fastest(results: Iterable[Result], measure: str = "run") -> Result | None:
    return min(results, key=lambda result: result.time(measure).median, default=None)


def problems_of(runs: list[Run]) -> list[Problem]:
    grouped: dict[tuple[str, str], dict[str, dict[str, Result]]] = defaultdict(lambda: defaultdict(dict))
    for run in runs:
        spec = run.spec
        by_setting = grouped[spec.workload.name, spec.dataset.name][repr(spec.params)]
        by_setting.setdefault(str(spec), Result(spec, [])).records.append(run.record)
    problems = []
    for (_, dataset), variants in grouped.items():
        groups = [list(results.values()) for results in variants.values()]
        for results in groups:
            spec = results[0].spec
            differing = spelt_out(spec.params, [group[0].spec.params for group in groups])
            problems.append(Problem(spec.workload, dataset, ", ".join([dataset, *differing]), results))
    return problems


def further_launches(runs: list[Run], targets: Sequence[Mapping[str, Any]] = ()) -> list[RunSpec]:
    """The next round: a launch for each side of a speed-up that is open, as far as its `rounds` allow.

    A side that has had fewer launches than the other catches up alone.
    """
    specs = []
    for problem in problems_of(runs):
        due = set()
        for speed_up in _open_speed_ups(problem, targets):
            sides = speed_up.ours, speed_up.rival
            behind = [side for side in sides if len(side.records) == speed_up.ratio.samples]
            if all(len(side.records) < side.spec.most_rounds for side in behind):
                due |= set(map(id, behind))
        specs += [replace(result.spec, round=len(result.records)) for result in problem.results if id(result) in due]
    return specs


def _open_speed_ups(problem: Problem, targets: Sequence[Mapping[str, Any]]) -> Iterator[SpeedUp]:
    """Those that are undecided, and those that a target judges and that have too few launches for it."""
    for measure in MEASURES:
        yield from (found for found in problem.speed_ups(measure) if found.verdict == "undecided")
        for target in (target for target in targets if target["measure"] == "against-libraries"):
            asked = problem.workload.name in as_list(target["workloads"])
            if asked and problem.dataset in as_list(target["datasets"]):
                found = problem.best_speed_up(measure, as_list(target.get("rival", [])))
                yield from [found] if found and found.ratio.samples < FEWEST_FOR_A_TARGET else []


def alarms(runs: list[Run]) -> list[str]:
    """Wrong answers and crashes on the side that the report takes."""
    ours = [run for run in runs if run.spec.ours and run.record["status"] in ("invalid", "failed")]
    return list(dict.fromkeys(f"{run.spec}: {run.record['status']}: {run.record['message']}" for run in ours))
