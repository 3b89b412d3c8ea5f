"""One invocation of the DAG on one suite: which data and records it still needs, and making them.

Records are never changed or removed. A spec whose last record cannot be reused is given a new file name,
which is all that Snakemake needs in order to run it.
"""

import os
import re
import signal
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from functools import cache, cached_property
from itertools import chain
from pathlib import Path
from statistics import median
from threading import Timer
from types import FrameType

from edgemark.analysis.results import grouped
from edgemark.common.digests import digest
from edgemark.common.disk import writing_in
from edgemark.common.errors import InputError, clear_errors, look_up
from edgemark.common.files import BUNDLED, PACKAGE, remove, slug, write_text
from edgemark.common.locks import lock
from edgemark.common.parameters import flag
from edgemark.common.progress import log, logging_to, say
from edgemark.data.dataset import Dataset
from edgemark.data.download import Network
from edgemark.graph.store import Store
from edgemark.harness.dag import jobs
from edgemark.harness.dag.compiling import compile_ahead
from edgemark.harness.dag.executor import endings
from edgemark.harness.dag.plan import Plan
from edgemark.harness.dag.results import Run, next_round
from edgemark.harness.runner.launch import INTERRUPTED
from edgemark.harness.runner.measure import blank_record, measure, new_stamp
from edgemark.harness.sites.bandwidth import read_bandwidth
from edgemark.harness.sites.queue import Ending
from edgemark.harness.sites.slurm import SCRATCH, load_site
from edgemark.harness.suites.spec import Problem, RunSpec
from edgemark.harness.suites.suite import Suite, load_suite
from edgemark.records.record import read_record, renamed, write_record

RESULTS = Path("results")
RUNS = RESULTS / "runs"
# Each invocation's notes on how getting a dataset went: empty, or the reason for failing.
NOTES = RESULTS / ".notes"
# Snakemake copies an output there while its job runs. It fails on a folder's copy that a killed DAG has left.
_BACKUPS = Path(".snakemake", "backups")
STAMP = r"[0-9T]+\.[0-9a-f]+"
_SECONDS_TO_STOP = 2
CONFIG_KEYS = ("suite", "offline", "mirror", "fresh", "retry", "site")


def page_of(suite: Suite) -> Path:
    return Path("report", f"{suite.name}.html")


@contextmanager
def as_job(log_file: str = os.devnull) -> Iterator[None]:
    """Log what the job says, and end Snakemake with one line for a fault that is not a bug.

    Snakemake itself would add a traceback, or hang on a SystemExit.
    """
    try:
        with clear_errors(), writing_in(Path()), logging_to(Path(log_file)):
            yield
    except SystemExit:
        os._exit(2)
    except KeyboardInterrupt:
        os._exit(128 + signal.SIGINT)


@contextmanager
def _noting(dataset: Dataset, note: str) -> Iterator[Dataset]:
    fault = ""
    try:
        yield dataset
    except (InputError, OSError) as error:
        fault = str(error).removeprefix(f"{dataset.name}: ")
    log(f"{dataset.name}: {fault or 'done'}")
    write_text(Path(note), fault)


def records_by_key() -> defaultdict[str, list[Path]]:
    """The files in this folder for each `RunSpec.key`."""
    by_key = defaultdict(list)
    for path in sorted(RUNS.glob("[!.]*_*.json")):
        by_key[path.stem.partition("_")[0].rpartition("-")[2]].append(path)
    return by_key


class Study:
    def __init__(
        self, config: Mapping[str, object], config_files: Sequence[str | Path] = (), in_job: bool = False
    ) -> None:
        """`site` is in the last of the `config_files`, as with the Slurm profile. `in_job` is off the login node."""
        for key in config:
            look_up("config key", key, dict.fromkeys(CONFIG_KEYS))
        if isinstance(config.get("site"), str):
            raise InputError("give the site file as --configfile FILE, with --profile workflow/profiles/slurm")
        self.cluster = load_site(Path(config_files[-1])) if "site" in config else None
        self.in_job = in_job
        if self.cluster and not in_job:
            self.cluster.load_modules()
        self.suite = load_suite(str(config.get("suite", "default")), self.cluster)
        self.plan = Plan(self.suite)
        self.network = Network.configured(config.get("offline"), config.get("mirror"))
        self.fresh = flag("fresh", config.get("fresh", self.suite.fresh))
        self.retry = flag("retry", config.get("retry", False))
        self.folder = RESULTS / self.suite.name
        self.stamp, self._compiled, self._rebuilds = new_stamp(), False, False
        # A sitting lasts until its report is written, through any number of interruptions.
        self._sitting_file = self.folder / ".sitting"
        kept = self._sitting_file.read_text(errors="replace") if self._sitting_file.exists() else ""
        self.sitting = kept if re.fullmatch(STAMP, kept) else self.stamp
        # The rounds that have been added to each problem's own specs. An empty one is the last.
        self._added: dict[Problem, list[list[RunSpec]]] = defaultdict(list)
        self._settled = False
        self._forced: set[str] = set()
        self._files: dict[str, Path] = {}
        self._by_key, self._read = cache(records_by_key), cache(read_record)
        self.datasets = {slug(name) + f"-{i}": dataset for i, (name, dataset) in enumerate(self.suite.datasets.items())}

    def force(self, forced: set[str]) -> None:
        """`forced` has the rules and records that are to be made again. Call it before asking for any file."""
        self._forced, self._rebuilds = forced, bool(forced & {"data", "download", "store"})
        if "measure" in forced:  # Not even the records of an interrupted sitting are reused.
            self.fresh, self.sitting = True, self.stamp

    def begin(self) -> None:
        try:
            self._lock = lock(RESULTS / ".lock", wait=False)
        except BlockingIOError:
            raise InputError("another DAG is running in this folder, and would share its cores") from None
        remove(NOTES)
        remove(SCRATCH)
        remove(_BACKUPS)
        if self._rebuilds:
            write_text(NOTES / "rebuild", "")  # For the jobs on other nodes too.
        write_text(self._sitting_file, self.sitting)
        signal.signal(signal.SIGINT, self._interrupt)
        for name in (name for name in self.suite.ours if ("all", name) in self.suite.declined):
            say(f"{name} has no run: {self.suite.declined['all', name]}")

    def _interrupt(self, number: int, frame: FrameType | None) -> None:
        """Snakemake would wait for a download or a store to finish. On a cluster it must stay, to cancel the jobs."""
        INTERRUPTED.set()
        say("interrupted; the same command goes on from here")
        if self.cluster:
            raise KeyboardInterrupt
        # A run ends the process as soon as it has put its own in order.
        timer = Timer(_SECONDS_TO_STOP, os._exit, [128 + number])
        timer.daemon = True
        timer.start()

    def end(self) -> None:
        """Say which datasets were absent, and fail if that is for the user to mend."""
        absent = self.absent()
        remove(NOTES)
        public = {name: why for name, why in absent.items() if self.suite.datasets[name].public}
        if public:
            causes = "; ".join(dict.fromkeys(public.values()))
            say(f"went on without {', '.join(public)} ({causes}); they will be tried again next time")
        if len(public) < len(absent):
            raise InputError("; ".join(why for name, why in absent.items() if name not in public))

    def end_sitting(self) -> None:
        self._sitting_file.unlink(missing_ok=True)

    # Data

    @cached_property
    def _wanted(self) -> dict[str, Dataset]:
        """By label, the datasets on which something will run."""
        names = {spec.dataset.name for spec in self.plan.specs}
        return {label: dataset for label, dataset in self.datasets.items() if dataset.name in names}

    @cached_property
    def missing_data(self) -> list[str]:
        """The notes that the `store` rule will leave."""
        missing = (label for label, data in self._wanted.items() if self._rebuilds or not data.stored(self.network))
        return [str(NOTES / self.stamp / f"{label}.stored") for label in missing]

    def download(self, label: str, note: str) -> None:
        with _noting(self.datasets[label], note) as dataset:
            dataset.download(self.network)

    def build_store(self, label: str, earlier_notes: Iterable[str], note: str, attempt: int = 1) -> None:
        with _noting(self.datasets[label], note) as dataset:
            if ended := endings(Path(note), attempt):
                raise InputError(ended[0].cause)
            if fault := "".join(Path(earlier).read_text(encoding="utf-8") for earlier in earlier_notes):
                raise InputError(fault)
            if (NOTES / "rebuild").exists() and dataset.stored(self.network):
                dataset.rebuild(self.network)
            elif self.cluster:
                jobs.generate_together(dataset, self.cluster)
            dataset.store(self.network)

    @cached_property
    def stores(self) -> dict[str, Store]:
        """By dataset name. Ask only once the data rules are through."""
        stored = {name: dataset.stored(self.network) for name, dataset in self.suite.datasets.items()}
        return {name: store for name, store in stored.items() if store}

    def absent(self) -> dict[str, str]:
        """The datasets that could not be had, and why."""
        notes = {dataset.name: NOTES / self.stamp / f"{label}.stored" for label, dataset in self._wanted.items()}
        return {name: note.read_text(encoding="utf-8") for name, note in notes.items() if name not in self.stores}

    # Runs

    @cached_property
    def recorded(self) -> dict[Problem, list[RunSpec]]:
        """The suite's specs that get a file. One that is unavailable is not worth a job on a cluster."""
        unrecorded = {name for name, (status, _) in self.plan.left_out.items() if self.cluster or status == "skipped"}
        specs = (s for s in self.suite.specs if s.identity not in unrecorded and s.dataset.name in self.stores)
        return grouped(specs, lambda spec: spec.problem)

    def adopt(self, files: Mapping[str, str]) -> None:
        """In a job: make only these records, which the login node has named by the identities of their specs."""
        self._files = {identity: Path(file) for identity, file in files.items()}
        self.recorded = grouped((spec for spec in self.suite.specs if spec.identity in files), lambda s: s.problem)

    def _launches(self, *problems: Problem) -> list[RunSpec]:
        """The specs of these problems or of all, with the rounds that have been added so far."""
        return [spec for p in problems or self.recorded for spec in chain(self.recorded[p], *self._added[p])]

    @cached_property
    def _places(self) -> dict[str, int]:
        return {spec.identity: place for place, spec in enumerate(self.suite.specs)}

    def _place(self, name: str) -> int:
        """In the suite's order, or that of its first round. A job on another node need not find the same key."""
        series, round_ = name.split("-")[-3:-1]
        return self._places.get(f"{series}-{round_}", self._places[f"{series}-0"])

    def spec_of(self, path: Path) -> RunSpec:
        name = path.stem.partition("_")[0]
        return replace(self.suite.specs[self._place(name)], round=int(name.split("-")[-2]))

    def file(self, spec: RunSpec) -> Path:
        """The record to reuse, or the file to make. Its name ends in the spec's identity and key, and a stamp."""
        if spec.identity not in self._files:
            key = spec.key(self.stores[spec.dataset.name])
            label = slug(f"{spec.workload.name}-{spec.system.name}-{spec.dataset.name}")
            new = RUNS / f"{label}-{spec.ranks}x{spec.threads}-{spec.identity}-{key}_{self.stamp}.json"
            # Specs that differ only in words share a key. Of one invocation's records, each keeps its own.
            kept = self._by_key()[key]
            latest = max(kept, key=lambda path: (path.stem.partition("_")[2], spec.identity in path.stem), default=None)
            self._files[spec.identity] = latest if latest and self._is_reusable(latest, spec) else new
        return self._files[spec.identity]

    def _is_reusable(self, path: Path, spec: RunSpec) -> bool:
        record = self._read(path)
        if record is None or str(path) in self._forced or (self.fresh and record["sitting"] != self.sitting):
            return False
        return bool(record["status"] == "ok" or (not self.retry and record["limits"] == asdict(spec.limits)))

    def record_files(self) -> list[Path]:
        """Of the suite's specs, and of the rounds that have been added so far."""
        return list(map(self.file, self._launches()))

    def due(self, problem: Problem | None = None) -> list[Path]:
        """The files to make next, or none when all is settled. Once a round has its records, they decide the next."""
        if problem is None:
            due = [file for problem in self.recorded for file in self.due(problem)]
            self._settled = not due
            return due
        added = self._added[problem]
        while [] not in added:
            latest = added[-1] if added else self.recorded[problem]
            if missing := [file for file in map(self.file, latest) if not file.exists()]:
                return missing
            added.append(next_round(self.suite, list(map(self._run, self._launches(problem)))))
        return []

    def state(self) -> str:
        """Once all is settled, a hash of all that the result set and the page are made from."""
        if not self._settled:
            return ""
        ours = [*PACKAGE.rglob("*.py"), BUNDLED / "report/claims.yaml", *BUNDLED.glob("report/templates/*")]
        texts = [file.read_bytes() for file in (*sorted(ours), *self.suite.files, *self.suite.plugins)]
        return digest(self.record_files(), sorted(self.plan.left_out), self.absent(), texts)

    def priority(self, name: str) -> int:
        """Keeps the suite's order, in which systems alternate."""
        return len(self._places) - self._place(name)

    def measure(self, path: Path, ended: Ending | None = None) -> None:
        """A record that is there already stays as it is. With `ended`, it only says how Slurm ended the run."""
        if path.exists():
            return
        spec = self.spec_of(path)
        if self.cluster and "SLURM_JOB_ID" not in os.environ:
            raise InputError("a site file needs --profile workflow/profiles/slurm")
        store = self.stores[spec.dataset.name] if ended else spec.dataset.store(self.network)
        if store.summary["fingerprint"] != self.stores[spec.dataset.name].summary["fingerprint"]:
            raise InputError(f"{spec.dataset.name} has changed since the DAG began; run the same command again")
        if not (self._compiled or self.cluster):  # There each job is a process of its own, and compiles what it needs.
            compile_ahead((spec for spec in self._launches() if not self.file(spec).exists()), self.stores)
            self._compiled = True
        try:
            if ended:
                record = blank_record(spec, store, self.sitting, ended.status, ended.message)
            else:
                record = measure(spec, store, self.sitting)
        except InputError as error:
            record = blank_record(spec, store, self.sitting, "skipped", str(error))
        if record["status"] in ("failed", "timeout") and not ended:
            spec.site.check_job(spec.placement())
        if record["status"] == "ok" and spec.device == "cpu":
            record["provenance"]["bandwidth"] = read_bandwidth()
        write_record(path, record)
        outcome = record["message"]
        if record["status"] == "ok":
            outcome = f"first {record['seconds']['first']:.3g} s, run {median(record['seconds']['run']):.3g} s"
        place = self._places.get(spec.identity)
        count = f"launch {spec.round + 1}" if place is None else f"{place + 1}/{len(self._places)}"
        say(f"[{count}] {spec}: {record['status']}, {outcome}")

    def runs(self) -> list[Run]:
        """Every spec with its record. Those that were left out, or whose dataset is absent, have no file."""
        absent, recorded = self.absent(), {spec.identity for spec in self._launches()}

        def not_run(spec: RunSpec) -> Run:
            reason = self.plan.left_out.get(spec.identity) or ("skipped", absent[spec.dataset.name])
            return Run(spec, blank_record(spec, self.stores.get(spec.dataset.name), self.sitting, *reason))

        specs = chain(self.suite.specs, *chain(*self._added.values()))
        return [self._run(spec) if spec.identity in recorded else not_run(spec) for spec in specs]

    def _run(self, spec: RunSpec) -> Run:
        if not (record := self._read(self.file(spec))):
            raise InputError(f"{self.file(spec)} is damaged; the same command makes its run again")
        return Run(spec, renamed(record, spec.dataset.name))
