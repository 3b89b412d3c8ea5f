"""The clocks of a launch, on one rank. Everything here is collective.

`first` is `prepare`, the first run and collecting its answer. `run` is a further run with its answer.
"""

import gc
import math
import resource
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import fmean
from timeit import repeat
from typing import Any, TypeVar

import numpy as np

from edgemark.common.progress import FORWARD
from edgemark.graph.csr import Graph
from edgemark.graph.reversal import reversed_arcs
from edgemark.harness.runner import memory
from edgemark.harness.runner.clock import Clock
from edgemark.harness.runner.handover import take_over
from edgemark.harness.runner.serial import Effort, seconds_of_work
from edgemark.parallel.cuda import devices
from edgemark.parallel.mpi.comm import Comm
from edgemark.parallel.partition import balanced_bounds
from edgemark.systems.base import Evidence, NoAnswer, System, Vouched

T = TypeVar("T")
Job = dict[str, Any]

SHORTEST_SAMPLE = 0.04
# Cold caches and fresh pages do not make a first run longer than so many further ones, and a moment to start threads.
_COLD_FACTOR, _COLD_SECONDS = 10, 1e-3
# A run that takes no longer than a few copies of its answer, and a call, has had no time to read the graph.
_COPIES, _CALL_SECONDS = 4, 3e-6
# Of these counters a record has the greatest of any rank's. The others are added up.
_NOT_ADDED = ("rounds", "supersteps", "kernel_launches", "synchronisations", "device_peak_bytes")


@dataclass(frozen=True)
class Sample:
    # Cleared once saved, or they would count towards the next sample's memory.
    answers: list[np.ndarray | Evidence]
    # All of it, and one run's part of that. `own` is the same by the clock of a system that times itself.
    seconds: float
    effort: Effort
    own: float | None

    @property
    def wall(self) -> float:
        return self.effort.wall

    @property
    def run(self) -> float:
        return self.wall if self.own is None else self.own


class Timing:
    def __init__(self, system_class: type[System], job: Job, folder: Path, comm: Comm) -> None:
        self.system_class, self.job, self.folder, self.comm = system_class, job, folder, comm
        self.clock, self.measured = Clock(comm), 0.0
        self.unanswered = self.vouched = ""
        if job["device"] == "cuda":
            devices.count_into(comm.counters)

    def rehearse(self) -> None:
        self._announce("compiling")
        system = self._new_system()
        system.prepare(take_over(self.folder / "rehearsal"))
        self._sample(system, [self.job["rehearsal"]])
        self.measured = 0

    def figures(self) -> dict[str, Any]:
        """Time the system, and save the answers that are to be validated."""
        job, comm, queries = self.job, self.comm, self.job["queries"]
        idle, idle_private = memory.reset_peak(), memory.own_and_mapped()[0]
        self._announce("preparing")
        graph, loading = self._timed(lambda: _load(self.folder / "graph", comm))
        system = self._new_system()
        comm.counters.clear()
        preparing = self._timed(partial(system.prepare, graph))[1]
        load, prepare = loading.wall, preparing.wall
        prepare_bytes = sum(comm.allgather(comm.counters["bytes_sent"]))
        first, loops = None, 1
        if job["warm_up"]:
            self._announce("finding the first answer")
            first = self._sample(system, queries[:1])
            self._save(first, 0)
            first.answers.clear()
        gc.collect()
        gc.freeze()

        samples: list[Sample] = []
        while len(samples) < job["repeats"]:
            self._announce(f"timing repeat {len(samples) + 1} of {job['repeats']}")
            comm.counters.clear()
            sample = self._sample(system, queries, loops)
            counters = {name: n // loops if isinstance(n, int) else n / loops for name, n in comm.counters.items()}
            peak, (own, mapped) = system.own_peak or memory.peak(), memory.own_and_mapped()
            if sample.seconds < SHORTEST_SAMPLE:
                loops = math.ceil(1.2 * loops * SHORTEST_SAMPLE / max(sample.seconds, 1e-6))
            else:
                samples.append(sample)
            if not first or (sample.seconds >= SHORTEST_SAMPLE and len(samples) in (1, job["repeats"])):
                self._save(sample, len(samples))
            first = first or sample
            sample.answers.clear()

        assert first
        counters |= devices.process_counters() if job["device"] == "cuda" else {}
        reported = comm.allgather(system.reported)
        # Of ranks that a system starts itself, nothing is known but what it says.
        unseen = comm.size < job["ranks"]
        totals = _combined(comm.allgather(counters)) | {"prepare_bytes_sent": prepare_bytes}
        figures = {
            "reported": {name: float(max(rank.get(name, -math.inf) for rank in reported)) for name in system.reported},
            "queries": len(queries),
            "loops": loops,
            "peak_bytes": max(comm.allgather(peak)),
            "idle_bytes": 0 if system.own_peak else max(comm.allgather(idle)),
            "private_bytes": system.own_peak or max(comm.allgather(max(own, peak - mapped) - idle_private)),
            "counters": counters if unseen else totals,
            "shares": self.clock.shares(sample.seconds) if totals["bytes_sent"] and not unseen else {},
            "unanswered": max(comm.allgather(self.unanswered)),
            "vouched": max(comm.allgather(self.vouched)),
        }
        del system
        remembers = self._remembers(first.run, min(s.run for s in samples))
        samples = [first] if remembers else samples
        seconds: dict[str, Any] = {"load": load, "prepare": prepare, "warmup": first.wall if job["warm_up"] else None}
        seconds["first"] = prepare + (first.run if self.system_class.starts_afresh else first.wall)
        seconds["run"] = [sample.run for sample in samples]
        seconds |= {} if first.own is None else {"wall": [sample.wall for sample in samples]}
        # One core has no such share, and of ranks that a system starts itself nothing is known.
        if (cores := comm.size * job["threads"]) > 1 and comm.size == job["ranks"]:
            further = sum((sample.effort for sample in samples), Effort(0, 0))
            phases = {"prepare": preparing, "warmup": first.effort, "first": preparing + first.effort, "run": further}
            figures["serial"] = {name: effort.serial_share(cores) for name, effort in phases.items() if seconds[name]}
        return figures | {"seconds": seconds, "remembers": remembers, "measured": self.measured}

    def _announce(self, phase: str) -> None:
        if self.comm.rank == 0:
            (self.folder / "phase").write_text(phase)
            FORWARD.set(lambda work: (self.folder / "phase").write_text(f"{phase} ({work})"))

    def _new_system(self) -> System:
        job = self.job
        system = self.system_class(job["workload"], job["options"], self.comm, job["threads"])
        system.ranks, system.params, system.device, system.job = job["ranks"], job["params"], job["device"], job
        return system

    def _timed(self, work: Callable[[], T]) -> tuple[T, Effort]:
        """This rank's result, with the slowest rank's seconds and the work of all. A GPU is idle at both ends."""
        wait = devices.drain if self.job["device"] == "cuda" else lambda: None
        with_programs = self.system_class.kind != "engine" and self.job["threads"] > 1
        wait()
        self.comm.barrier()
        before = seconds_of_work(with_programs)
        self.comm.barrier()  # Again, since ranks differ in how long that reading takes.
        with self.clock:
            result = work()
            wait()
        own = self.clock.elapsed, seconds_of_work(with_programs) - before - self.clock.inside
        walls, works = zip(*self.comm.allgather(own), strict=True)
        self.measured += max(walls)
        return result, Effort(max(walls), sum(works))

    def _sample(self, system: System, queries: list[dict[str, Any]], loops: int = 1) -> Sample:
        self_timed = []

        def solved(query: dict[str, Any]) -> np.ndarray | Evidence:
            answer = system.run(query)
            if system.own_seconds is not None:
                self_timed.append(system.own_seconds)
            return answer if isinstance(answer, Evidence) and self.job["trusted"] else np.asarray(answer())

        def work() -> list[np.ndarray | Evidence]:
            for _ in range(loops - 1):
                for query in queries:
                    solved(query)
            return list(map(solved, queries))

        answers, effort = self._timed(work)
        own = max(self.comm.allgather(fmean(self_timed))) if self_timed else None
        return Sample(answers, effort.wall, effort / (loops * len(queries)), own)

    def _save(self, sample: Sample, number: int) -> None:
        """Repeats count from 1, and 0 is a first run that is no repeat."""
        for query, answer in enumerate(sample.answers):
            try:
                values = answer() if isinstance(answer, Evidence) else answer
                np.save(self.folder / f"answer-{query}-{number}-{self.comm.rank}.npy", values)
            except NoAnswer as absence:
                self.unanswered = str(absence)
            except Vouched as word:
                self.vouched = str(word)

    def _remembers(self, first: float, further: float) -> bool:
        """Whether the further runs lived off the first one's work.

        A new instance shows what an instance keeps. What the process keeps shows as a run that only hands over a copy.
        """
        if first <= _COLD_FACTOR * further:
            return False
        self._announce("checking that it keeps no answer")
        idle = further < _COPIES * max(self.comm.allgather(self._copying())) + _CALL_SECONDS
        longest = _COLD_FACTOR * further + (0 if idle else _COLD_SECONDS)
        if idle and first > _COLD_FACTOR * longest:
            return True
        if first <= longest:
            return False
        system = self._new_system()
        system.prepare(take_over(self.folder / "graph"))
        return self._sample(system, self.job["queries"][:1]).run > longest

    def _copying(self) -> float:
        """The seconds that a copy of this rank's answer takes."""
        file = self.folder / f"answer-0-{self.job['repeats']}-{self.comm.rank}.npy"
        return min(repeat(np.empty(file.stat().st_size if file.exists() else 0, np.uint8).copy, number=1, repeat=3))


def _load(folder: Path, comm: Comm) -> Graph:
    """Map the graph and touch each page of this rank's rows, so that `prepare` waits for no disk."""
    graph = take_over(folder)
    first, last = balanced_bounds(graph.offsets, comm.size)[comm.rank : comm.rank + 2]
    arcs = slice(graph.offsets[first], graph.offsets[last])
    own = [graph.offsets[first:last], graph.targets[arcs]]
    own += [] if graph.weights is None else [graph.weights[arcs]]
    own += [] if graph.vectors is None else [graph.vectors[first:last].ravel()]
    if stored := reversed_arcs(graph):
        own += [stored[0][first:last], stored[1][stored[0][first] : stored[0][last]]]
    for array in own:
        array[:: resource.getpagesize() // array.itemsize].sum()
    return graph


def _combined(ranks: list[dict[str, int]]) -> dict[str, float]:
    names = dict.fromkeys(["bytes_sent", "messages", "rounds", *(name for rank in ranks for name in rank)])
    counts = {name: [rank.get(name, 0) for rank in ranks] for name in names}
    totals: dict[str, float] = {name: (max if name in _NOT_ADDED else sum)(counts[name]) for name in names}
    if totals.get("work"):
        totals["work_imbalance"] = max(counts["work"]) * len(ranks) / totals["work"]
    return totals
