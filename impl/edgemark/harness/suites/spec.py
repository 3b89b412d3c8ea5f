"""A run spec: everything that is asked of one run."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

from edgemark.common.digests import digest, imported_files
from edgemark.common.errors import look_up
from edgemark.common.files import PACKAGE
from edgemark.common.parameters import Settings, settle
from edgemark.common.syntax import file_syntax, syntax_digest
from edgemark.data.dataset import Dataset
from edgemark.graph.csr import MOST_VERTICES
from edgemark.graph.size import Size, amount
from edgemark.graph.store import Header, Store
from edgemark.harness.sites.machine import mpiexec
from edgemark.harness.sites.needs import Needs, estimate
from edgemark.harness.sites.site import Placement, Site, here
from edgemark.parallel.cuda.devices import why_no_gpu
from edgemark.systems.base import System, installed_version
from edgemark.workloads.base import Workload

DEFAULT_REPEATS = 6
# Launches: all have the first number, and the sides of a speed-up that is undecided up to the second.
DEFAULT_ROUNDS = (1, 12)
DEFAULT_SECONDS = 3600.0
# More threads than this would only exhaust the machine's memory.
MOST_THREADS_PER_CORE = 32
# The fingerprint stands for the code that makes a dataset, and a system's digest for its engine.
_NOT_THE_REFEREES = ("data", "engines", "graph/formats", "graph/generators", "systems/external")
# What validators, and the supervisor, compute with.
_REFEREES_LIBRARIES = ("numba", "numpy", "scikit-learn", "scipy")

# A workload, a dataset and the parameters.
Problem = tuple[str, str, str]


@dataclass(frozen=True)
class Limits:
    seconds: float = DEFAULT_SECONDS
    # Resident memory of the whole process tree, on each node.
    bytes: int = field(default_factory=lambda: here().usual_limit)


@dataclass(frozen=True)
class RunSpec:
    workload: Workload
    system: type[System]
    dataset: Dataset
    params: Settings
    options: Settings
    ranks: int = 1
    threads: int = 1
    device: str = "cpu"
    repeats: int = DEFAULT_REPEATS
    round: int = 0
    limits: Limits = field(default_factory=Limits)
    plugins: tuple[Path, ...] = ()
    site: Site = field(default_factory=here)
    most_rounds: int = 1

    @cached_property
    def identity(self) -> str:
        """What tells it from the other specs of its suite, on any machine. Its rounds share the first part."""
        return f"{digest(str(self), self.params)}-{self.round}"

    @property
    def problem(self) -> Problem:
        return self.workload.name, self.dataset.name, repr(self.params)

    @property
    def tuning(self) -> list[str]:
        """The system's options that are not at their defaults."""
        known = self.system.options.get(self.workload.name, {})
        return [
            f"{name}={value}"
            for name, value in self.options.items()
            if name not in known or value != known[name].default
        ]

    @property
    def shape(self) -> str:
        return f"{self.ranks}×{self.threads}" + ("" if self.device == "cpu" else f", {self.device}")

    @property
    def setting(self) -> str:
        return ", ".join([self.shape, *self.tuning])

    @property
    def workers(self) -> int:
        """The processes that the harness starts."""
        return 1 if self.system.starts_ranks else self.ranks

    def completed(self, summary: Header) -> Settings:
        """The problem's parameters on a dataset, in this round."""
        params = self.workload.complete(self.params, summary)
        return params | {"seed": params["seed"] + self.round} if self.workload.reseeds else params

    def __str__(self) -> str:
        return f"{self.workload.name} on {self.dataset.name} by {self.system.name} ({self.setting})"

    def key(self, store: Store) -> str:
        """Changes with anything that the record depends on. Limits are not in it: they change no good result."""
        params = self.completed(store.summary)
        problem = self.workload.name, params, store.fingerprint(self.workload.view(params))
        solver = self.system.name, self.options, self.system.code_digest(), self.system.versions()
        method = _referee_digest(inspect.getfile(type(self.workload))), self.repeats, self.round
        resources = self.ranks, self.threads, self.device, self.site.identity(self.ranks, self.device)
        return digest(problem, solver, bool(self.system.missing()), method, resources)

    @cached_property
    def size(self) -> Size:
        """Its dataset's. A plan, which is made before the stores are, passes its own estimates instead."""
        return self.dataset.expected()

    def needs(self, size: Size | None = None) -> Needs:
        what = self.workload, self.system.name, self.system.ours, size or self.size
        runs = self.repeats + self.workload.warm_up
        return estimate(*what, self.params | self.options, self.ranks, self.ranks * self.threads, runs)

    def placement(self, size: Size | None = None) -> Placement:
        return self.site.place(self.ranks, self.threads, self.needs(size).bytes_per_rank, self.device)

    def skip_reason(self, size: Size | None = None, on_node: bool = True) -> tuple[str, str] | None:
        """The status and message of a run that cannot be tried. A cluster's installations are judged only `on_node`."""
        if reason := self._why_too_large(size or self.size):
            return "skipped", reason
        return ("unavailable", reason) if (reason := self._why_unavailable(on_node)) else None

    def _why_too_large(self, size: Size) -> str:
        site, per_node = self.site, self.placement(size).ranks_per_node
        if (size.vertices or 0) > MOST_VERTICES and self.workload.name not in self.system.wide:
            return f"{self.system.name} takes at most {MOST_VERTICES:,} vertices"
        if per_node * self.threads > MOST_THREADS_PER_CORE * site.cores:
            most = MOST_THREADS_PER_CORE * site.cores * site.nodes
            return f"{self.ranks} ranks of {self.threads} threads are more than {site.name}'s limit of {most} in all"
        if (needed := per_node * self.needs(size).bytes_per_rank) > site.memory:
            where = " on each node" if site.nodes > 1 else ""
            return f"it needs about {amount(needed)} of memory, and {site.name} has {amount(site.memory)}{where}"
        return ""

    def _why_unavailable(self, on_node: bool) -> str:
        if not self.system.runs_on(self.device, self.workload.name):
            return f"{self.system.name} has no {self.device} back end for {self.workload.name}"
        if self.site is not here():
            if self.device == "cuda" and not self.site.gpus:
                return f"{self.site.name} has no GPUs"
            if not on_node:
                return ""
        if self.device == "cuda" and why_no_gpu():
            return why_no_gpu()
        if self.workers > 1 and self.site.program == "mpiexec" and not mpiexec():
            return "there is no mpiexec; run: pip install mpich"
        return self.system.missing()


@cache
def _referee_digest(workload_file: str) -> str:
    """Of all that builds the problem, launches and times a run, and judges its answer."""
    roots = "runner/measure.py", "runner/worker.py", "sites/slurm.py", "sites/bandwidth.py"
    reached = imported_files(*(PACKAGE / "harness" / root for root in roots))
    files = (file for file in reached if not any(file.is_relative_to(PACKAGE / part) for part in _NOT_THE_REFEREES))
    versions = list(map(installed_version, _REFEREES_LIBRARIES))
    return digest(sorted(map(file_syntax, files)), syntax_digest(Path(workload_file)), versions)


def split_settings(workload: Workload, system: type[System], given: Mapping[str, object]) -> tuple[Settings, Settings]:
    """The parameters of the problem and the options of the system, with their defaults."""
    tuning = system.options.get(workload.name, {})
    for name in given:
        look_up(f"{workload.name} parameter", name, {**workload.parameters, **tuning})
    params = settle(workload.parameters, {k: v for k, v in given.items() if k not in tuning}, workload.name)
    return params, settle(tuning, {k: v for k, v in given.items() if k in tuning}, system.name)


def threads_for(workload: Workload, system: type[System], ranks: int, wanted: int | None) -> int:
    """A system that is not threaded has one. Otherwise None shares all cores among the ranks."""
    if workload.name not in system.threaded:
        return 1
    return wanted or here().cores_per_rank(ranks)
