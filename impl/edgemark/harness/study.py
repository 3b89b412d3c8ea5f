"""One invocation of the DAG on one suite: which data and records it still needs, and making them.

Records are never changed or removed. A cell whose last record cannot be reused is given a new file name,
which is all that Snakemake needs in order to run it.
"""

import signal
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from statistics import median
from types import FrameType

from edgemark.common.errors import InputError, unknown
from edgemark.common.files import lock, read_json, remove, slug, write_json, write_text
from edgemark.common.parameters import flag
from edgemark.common.progress import say
from edgemark.data.download import Network
from edgemark.graph.store import Store
from edgemark.harness.cell import Cell
from edgemark.harness.launch import INTERRUPTED
from edgemark.harness.measure import blank_record, measure, new_stamp
from edgemark.harness.record import Record, read_record
from edgemark.harness.suite import load_suite

RESULTS = Path("results")
RUNS = RESULTS / "runs"
# Each invocation's notes on how getting a dataset went: empty, or the reason for failing.
NOTES = RESULTS / ".notes"
CONFIG_KEYS = ("suite", "offline", "mirror", "fresh", "retry")


@dataclass(frozen=True)
class Run:
    cell: Cell
    record: Record


class Study:
    def __init__(self, config: Mapping[str, object]) -> None:
        for key in config.keys() - CONFIG_KEYS:
            raise unknown("config key", key, CONFIG_KEYS)
        self.suite = load_suite(str(config.get("suite", "default")))
        self.network = Network.configured(config.get("offline"), config.get("mirror"))
        self.fresh = flag("fresh", config.get("fresh", self.suite.fresh))
        self.retry = flag("retry", config.get("retry", False))
        self.folder = RESULTS / self.suite.name
        self.stamp = new_stamp()
        # A sitting lasts until its report is written, through any number of interruptions.
        self._sitting_file = self.folder / ".sitting"
        self.sitting = self._sitting_file.read_text() if self._sitting_file.exists() else self.stamp
        self._datasets = {
            slug(name) + f"-{i}": dataset for i, (name, dataset) in enumerate(self.suite.datasets.items())
        }

    def begin(self) -> None:
        try:
            self._lock = lock(RESULTS / ".lock", wait=False)
        except BlockingIOError:
            raise InputError("another DAG is running in this folder, and would share its cores") from None
        remove(NOTES)
        write_text(self._sitting_file, self.sitting)
        signal.signal(signal.SIGINT, _interrupt)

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
    def missing_data(self) -> list[str]:
        """The notes that the `store` rule will leave."""
        missing = (label for label, dataset in self._datasets.items() if not dataset.stored())
        return [str(NOTES / self.stamp / f"{label}.stored") for label in missing]

    def is_public(self, label: str) -> bool:
        return self._datasets[label].public

    def download(self, label: str, note: str) -> None:
        dataset, fault = self._datasets[label], ""
        try:
            dataset.download(self.network)
        except (InputError, OSError) as error:
            fault = str(error)
        write_text(Path(note), fault)

    def build_store(self, label: str, earlier_notes: Iterable[str], note: str) -> None:
        fault = "".join(Path(earlier).read_text(encoding="utf-8") for earlier in earlier_notes)
        try:
            if not fault:
                self._datasets[label].store(self.network)
        except (InputError, OSError) as error:
            fault = str(error).removeprefix(f"{self._datasets[label].name}: ")
        write_text(Path(note), fault)

    @cached_property
    def stores(self) -> dict[str, Store]:
        """By dataset name. Ask only once the data rules are through."""
        stored = {name: dataset.stored() for name, dataset in self.suite.datasets.items()}
        return {name: store for name, store in stored.items() if store}

    def absent(self) -> dict[str, str]:
        """The datasets that could not be had, and why."""
        notes = {dataset.name: NOTES / self.stamp / f"{label}.stored" for label, dataset in self._datasets.items()}
        return {name: note.read_text(encoding="utf-8") for name, note in notes.items() if name not in self.stores}

    # Runs

    @cached_property
    def _planned(self) -> dict[str, Cell]:
        """Cells by the name that their records start with. It ends in the cell's key."""
        return {self._name(cell): cell for cell in self.suite.cells if cell.dataset.name in self.stores}

    def _name(self, cell: Cell) -> str:
        label = slug(f"{cell.workload.name}-{cell.system.name}-{cell.dataset.name}")
        return f"{label}-{cell.ranks}x{cell.threads}-{cell.key(self.stores[cell.dataset.name])}"

    @cached_property
    def record_files(self) -> dict[str, Path]:
        """For each planned cell, the record to reuse or the file to make."""
        by_key = defaultdict(list)
        for path in sorted(RUNS.glob("[!.]*_*.json"), reverse=True):
            by_key[path.stem.partition("_")[0].rpartition("-")[2]].append(path)
        files = {}
        for name, cell in self._planned.items():
            latest = by_key[name.rpartition("-")[2]][:1]
            files[name] = (
                latest[0] if latest and self._is_reusable(latest[0], cell) else RUNS / f"{name}_{self.stamp}.json"
            )
        return files

    def _is_reusable(self, path: Path, cell: Cell) -> bool:
        record = read_record(path)
        if record is None or (self.fresh and record["sitting"] != self.sitting):
            return False
        return bool(record["status"] == "ok" or (not self.retry and record["limits"] == asdict(cell.limits)))

    @cached_property
    def _places(self) -> dict[str, int]:
        return {name: place for place, name in enumerate(self._planned)}

    def priority(self, name: str) -> int:
        """Keeps the suite's order, in which systems alternate."""
        return len(self._places) - self._places.get(name, 0)

    def measure(self, name: str, path: str) -> None:
        cell = self._planned[name]
        store = self.stores[cell.dataset.name]
        try:
            record = measure(cell, store, self.sitting)
        except InputError as error:
            record = blank_record(cell, store, self.sitting, "skipped", str(error))
        write_json(Path(path), record)
        outcome = f"{median(record['seconds']['run']):.3g} s" if record["status"] == "ok" else record["message"]
        say(f"[{self._places[name] + 1}/{len(self._places)}] {cell}: {record['status']}, {outcome}")

    def runs(self) -> list[Run]:
        """Every cell with its record. Those of an absent dataset are skipped, and have no file."""
        absent = self.absent()
        runs = []
        for cell in self.suite.cells:
            if cell.dataset.name in absent:
                record = blank_record(cell, None, self.sitting, "skipped", absent[cell.dataset.name])
            else:
                record = read_json(self.record_files[self._name(cell)])
            runs.append(Run(cell, record))
        return runs


def _interrupt(number: int, frame: FrameType | None) -> None:
    INTERRUPTED.set()
    raise KeyboardInterrupt
