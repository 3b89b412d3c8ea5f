"""On a cluster, all launches of a problem share one job: they wait once, and alternate on the same nodes.

A job goes through them in order, further rounds included, and stops at one that it has no room or time for. So the
first that lacks a record is where the next job begins, and is the one that was running if Slurm ended the last.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from time import monotonic
from typing import Any

from edgemark.common.digests import digest
from edgemark.common.files import read_json, slug, write_json
from edgemark.harness.dag import jobs
from edgemark.harness.dag.executor import endings
from edgemark.harness.dag.study import NOTES, Study
from edgemark.harness.sites.queue import Ending
from edgemark.harness.sites.slurm import Cluster, Request
from edgemark.harness.suites.spec import Problem, RunSpec

# The login node's list of a job's records, and the note that the job leaves.
ASSIGNED, MEASURED = (str(NOTES / f"{{stamp}}/{{problem}}_{{number}}.{kind}") for kind in ("assigned", "measured"))


class Allocations:
    def __init__(self, study: Study, cluster: Cluster) -> None:
        self.study, self.cluster = study, cluster
        problems = dict.fromkeys(spec.problem for spec in study.suite.specs)
        self.problems = {_label(problem): problem for problem in problems}
        # Snakemake asks for each resource apart.
        self._decided = cache(self._decide)

    def notes(self, due: list[Path], number: int) -> list[str]:
        """Those of the jobs that make these records, in the DAG's round `number`."""
        labels = dict.fromkeys(_label(self.study.spec_of(path).problem) for path in due)
        return [MEASURED.format(stamp=self.study.stamp, problem=label, number=number) for label in labels]

    def assign(self, label: str, file: Path) -> None:
        """The login node names the records of all rounds that may come, since another need not find the same keys."""
        specs = self.study.recorded[self.problems[label]]
        rounds = [replace(spec, round=n) for spec in specs if not spec.round for n in range(spec.most_rounds)]
        write_json(file, {spec.identity: str(self.study.file(spec)) for spec in (*specs, *rounds)})

    def resources(self, rule: str, wildcards: Mapping[str, str], attempt: int) -> dict[str, Any]:
        """What a job of `store` or `allocation` asks of the cluster."""
        if rule == "allocation":
            return self.cluster.resources(self._decided(wildcards["problem"], _note(wildcards), attempt)[0])
        label = wildcards["dataset"]
        ended = endings(NOTES / wildcards["stamp"] / f"{label}.stored", attempt)
        request = jobs.FOR_NOTE if ended else jobs.for_store(self.study.datasets[label], self.cluster)
        return self.cluster.resources(request)

    def run(self, wildcards: Mapping[str, str], attempt: int) -> None:
        """Inside the job."""
        start, problem = monotonic(), self.problems[wildcards["problem"]]
        request, ended = self._decided(wildcards["problem"], _note(wildcards), attempt)
        if due := self.study.due(problem):
            self.study.measure(due[0], ended)
        while not ended and (due := self.study.due(problem)):
            if not self._fits(self.study.spec_of(due[0]), request, monotonic() - start):
                break
            self.study.measure(due[0])

    def _decide(self, label: str, note: Path, attempt: int) -> tuple[Request, Ending | None]:
        """What an attempt asks for, and the ending if it is only to write that down.

        If a job for all launches cannot start, one for the first alone may. Only then is that launch to blame.
        """
        if self.study.in_job:
            self.study.adopt(read_json(note.with_suffix(".assigned")))
        due = list(map(self.study.spec_of, self.study.due(self.problems[label])))
        choices = [due, due[:1]] if len(due) > 1 else [due]
        earlier = endings(note, attempt)
        if started := [ending for ending in earlier if not ending.never_started]:
            return jobs.FOR_NOTE, started[0]
        if len(earlier) >= len(choices):
            return jobs.FOR_NOTE, earlier[len(choices) - 1]
        return jobs.for_launches(choices[len(earlier)], self.cluster) if due else jobs.FOR_NOTE, None

    def _fits(self, spec: RunSpec, request: Request, elapsed: float) -> bool:
        needed, reserve = jobs.for_launch(spec, self.cluster), min(jobs.BASE_SECONDS, request.seconds / 2)
        roomy = needed.nodes <= request.nodes and needed.memory <= request.memory and needed.gpus <= request.gpus
        return roomy and elapsed + needed.seconds + reserve <= request.seconds


def _label(problem: Problem) -> str:
    workload, dataset, _ = problem
    return f"{slug(f'{workload}-{dataset}')}-{digest(problem)}"


def _note(wildcards: Mapping[str, str]) -> Path:
    return Path(MEASURED.format(**wildcards))
