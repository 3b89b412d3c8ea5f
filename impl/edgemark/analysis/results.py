"""Records grouped for comparing: launches into results, and results into problems."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean, median
from typing import Any, TypeVar

from edgemark.analysis.statistics import Estimate
from edgemark.common.parameters import Settings
from edgemark.common.shapes import as_list
from edgemark.records.record import NOT_RUN, Record, bytes_sent, was_disturbed
from edgemark.records.result_set import (
    DatasetFacts,
    PlannedRun,
    QualityBar,
    ResultSet,
    StudyFacts,
    SystemFacts,
    WorkloadFacts,
)

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)

MEASURES = ("run", "first")
# A time is noisy if the ends of its spread are further apart than this.
NOISY_SPREAD = 1.5
# For a platform that does not say.
_USUAL_CACHE = 32 * 2**20


def grouped(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def without(settings: Settings, *keys: str) -> str:
    """The other settings, in a form to group by."""
    return repr({key: value for key, value in settings.items() if key not in keys})


def differing(settings: Settings, others: Sequence[Settings] = ({},)) -> dict[str, str]:
    """By name and as `--set` takes them: those that differ from one of `others`, or else all."""
    return {key: f"{key}={value}" for key, value in settings.items() if any(o.get(key) != value for o in others)}


def is_time(quantity: str) -> bool:
    return quantity in MEASURES or quantity.endswith("_seconds")


def above_idle(record: Record) -> int:
    """The largest rank's peak, without the interpreter and its libraries."""
    return record["peak_bytes"] - record["idle_bytes"]


def timing(launches: list[Record], measure: str = "run") -> Estimate:
    """`run`, `first` or `wall`, with each launch as one sample."""
    phases = [record["seconds"] for record in launches]
    if measure != "first":
        return Estimate.of_launches([float(median(seconds[measure])) for seconds in phases])
    # Release 0.1 did not time the first answer, and took this sum for it.
    return Estimate.of_launches([float(s.get("first") or s["prepare"] + median(s["run"])) for s in phases])


@dataclass(frozen=True, eq=False)
class Result(PlannedRun):
    """One system at one setting on one problem, over all its rounds."""

    problem: "Problem" = field(repr=False)
    facts: SystemFacts
    records: list[Record]

    @property
    def ours(self) -> bool:
        return self.facts.ours

    @property
    def label(self) -> str:
        """What the report calls its system."""
        return self.facts.label or self.system

    @property
    def cores(self) -> int:
        return self.ranks * self.threads

    @property
    def planned_setting(self) -> str:
        return ", ".join([f"{self.ranks}×{self.threads}", *({self.device} - {"cpu"}), *self.tuning])

    @property
    def setting(self) -> str:
        notes = {"self-reported": self.self_timed, "keeps its answer": any(r.get("remembers") for r in self.records)}
        return ", ".join([self.planned_setting, *(note for note, applies in notes.items() if applies)])

    @property
    def method(self) -> str:
        """The system and all its options, whatever the ranks and threads."""
        return ", ".join([self.system, *differing(self.options).values()])

    @property
    def shown_method(self) -> str:
        return self.label + self.method.removeprefix(self.system)

    @cached_property
    def valid(self) -> bool:
        """One bad round is enough to lose the times of all."""
        return all(record["status"] == "ok" for record in self.records)

    @cached_property
    def entered(self) -> bool:
        """Whether it had a fair try at a time, whatever came of it."""
        return not any(r["status"] in NOT_RUN or r["provenance"]["oversubscribed"] for r in self.records)

    @property
    def timed(self) -> bool:
        return self.valid and self.entered

    @property
    def unvalidated(self) -> bool:
        return all(record["status"] == "unvalidated" for record in self.records)

    @property
    def noise(self) -> str | None:
        """Why its time deserves less trust."""
        if disturbed := sum(map(was_disturbed, self.records)):
            return f"{disturbed} of {len(self.records)} launches disturbed"
        return f"spread {self.run.high / self.run.low:.1f}×" if self.run.high > NOISY_SPREAD * self.run.low else None

    @property
    def self_timed(self) -> bool:
        return "wall" in self.records[0]["seconds"]

    def figure(self, quantity: str) -> Estimate | None:
        """Over the rounds: `run`, `first`, `peak_bytes`, `above_idle`, `private_bytes`, `harness_seconds`,
        `serial_PHASE`, a counter or a metric. None if it is absent.
        """
        if not (self.timed if is_time(quantity) else self.valid):
            return None
        if quantity in MEASURES:
            return self.time(quantity)
        figures: list[dict[str, Any]] = [
            {"peak_bytes": r["peak_bytes"], "above_idle": above_idle(r), "private_bytes": r["private_bytes"]}
            | {f"serial_{phase}": share for phase, share in r.get("serial", {}).items()}
            | {"harness_seconds": r["seconds"].get("harness"), **r["counters"], **r["metrics"]}
            | {"bytes_sent": bytes_sent(r)}
            for r in self.records
        ]
        values = [found[quantity] for found in figures if found.get(quantity) is not None]
        return Estimate.of(values) if len(values) == len(figures) else None

    def median(self, quantity: str) -> float | None:
        return figure.median if (figure := self.figure(quantity)) else None

    def matches(self, selection: Mapping[str, Any]) -> bool:
        """A selection gives values, or lists of them, for the system, its resources, parameters and options.

        None selects a key that is not set.
        """
        facts = {key: getattr(self, key) for key in ("system", "ours", "ranks", "threads", "device")}
        facts |= self.problem.params | self.options
        return all(facts.get(key) in as_list(wanted) for key, wanted in selection.items())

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
        """In the workload's units of work a second."""
        return self.run.inverse().scaled(self.metric("edges"))

    @property
    def quality(self) -> float:
        assert self.problem.quality
        return self.problem.quality.reached(self.records)

    @property
    def peak_bytes(self) -> int:
        return max(record["peak_bytes"] for record in self.records)

    @property
    def sent(self) -> float | None:
        """In bytes, or None if that was not measured."""
        return bytes_sent(self.records[0])

    @property
    def phases(self) -> dict[str, float]:
        """The seconds of each part of a run that the system itself reports."""
        names = (re.fullmatch(r"phase_(.+)_seconds", name) for name in self.records[0]["metrics"])
        return {name[1]: seconds for name in names if name and (seconds := self.median(name[0])) is not None}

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


@dataclass(frozen=True, eq=False)
class Problem:
    """A workload with its parameters on a dataset."""

    study: StudyFacts = field(repr=False)
    workload: WorkloadFacts
    dataset: DatasetFacts
    params: Settings
    # Of the parameters, those in which it differs from the workload's other problems on the dataset.
    particulars: dict[str, str]
    quality: QualityBar | None
    least_bytes: int | None
    results: list[Result]

    def label_without(self, *keys: str) -> str:
        return self.dataset.shown + self.name_without(*keys).removeprefix(self.dataset.name)

    def name_without(self, *keys: str) -> str:
        return ", ".join([self.dataset.name, *(text for key, text in self.particulars.items() if key not in keys)])

    @property
    def label(self) -> str:
        return self.label_without()

    @property
    def name(self) -> str:
        """Like `label`, but whatever the dataset is shown as. Files and macros are named after it."""
        return self.name_without()

    @property
    def title(self) -> str:
        return f"{self.workload.title} on {self.label}"

    @property
    def valid(self) -> list[Result]:
        return [result for result in self.results if result.valid]

    @cached_property
    def trivial(self) -> float | None:
        """The quality of an answer that costs nothing, where the workload gives one."""
        name = f"trivial_{self.quality.metric}" if self.quality else None
        found = [value for r in self.valid for x in r.records for key, value in x["metrics"].items() if key == name]
        return fmean(found) if found else None

    def beats_trivial(self, result: Result) -> bool:
        if self.quality is None or self.trivial is None:
            return True
        return result.quality > self.trivial if self.quality.higher_is_better else result.quality < self.trivial

    def is_good_enough(self, result: Result) -> bool:
        if (quality := self.quality) is None:
            return True
        at_bar = result.quality >= quality.bar if quality.higher_is_better else result.quality <= quality.bar
        return at_bar and self.beats_trivial(result)

    @cached_property
    def timed(self) -> list[Result]:
        """The results whose times may be compared."""
        return [result for result in self.results if result.timed and self.is_good_enough(result)]

    def best_of_each_system(self, measure: str = "run") -> list[Result]:
        """Each at its fastest setting, and the fastest first."""
        by_time = sorted(self.timed, key=lambda result: result.time(measure).median)
        return [own[0] for own in grouped(by_time, lambda result: result.system).values()]

    def frontier(self, system: str) -> list[Result]:
        """Its timed settings whose quality no faster one of them reaches, the fastest first."""
        assert self.quality
        own = sorted((r for r in self.results if r.timed and r.system == system), key=lambda r: r.run.median)
        gains = [result.quality if self.quality.higher_is_better else -result.quality for result in own]
        return [result for place, result in enumerate(own) if all(gains[place] > gain for gain in gains[:place])]

    def best_one_thread(self, measure: str = "run") -> Result | None:
        return fastest((result for result in self.timed if result.cores == 1), measure)


def fastest(results: Iterable[Result], measure: str = "run") -> Result | None:
    return min(results, key=lambda result: result.time(measure).median, default=None)


def in_one_sitting(results: Iterable[Result]) -> bool:
    return len({record["sitting"] for result in results for record in result.records}) == 1


def results_of(problems: Iterable[Problem]) -> list[Result]:
    return [result for problem in problems for result in problem.results]


def problems_of(result_set: ResultSet) -> list[Problem]:
    study, problems = result_set.study, []
    for (workload, name), variants in grouped(study.problems, lambda p: (p.workload, p.dataset)).items():
        where = study, study.workloads[workload], study.datasets.get(name, DatasetFacts(name))
        for planned in variants:
            particulars = differing(planned.params, [other.params for other in variants])
            problem = Problem(*where, planned.params, particulars, planned.quality, planned.least_bytes, [])
            for run in planned.runs:
                facts, records = study.systems[run.system], [result_set.records[line] for line in run.lines]
                problem.results.append(Result(**vars(run), problem=problem, facts=facts, records=records))
            problems.append(problem)
    return problems


def in_shown_order(problems: list[Problem]) -> list[Problem]:
    """Within each workload, the datasets that the suite gives labels come first, in that order."""
    labelled = [name for name, facts in problems[0].study.datasets.items() if facts.label] if problems else []
    places = {name: place for place, name in enumerate(labelled)}
    by_workload = grouped(problems, lambda problem: problem.workload).values()
    return [p for own in by_workload for p in sorted(own, key=lambda p: places.get(p.dataset.name, len(places)))]


def alarms(results: Iterable[Result]) -> list[str]:
    """Wrong answers and crashes on the side that the report takes."""
    found = (
        f"{result.problem.workload.name} on {result.problem.dataset.name} by {result.system} "
        f"({result.planned_setting}): {record['status']}: {record['message']}"
        for result in results
        for record in result.records
        if result.ours and record["status"] in ("invalid", "failed")
    )
    return list(dict.fromkeys(found))
