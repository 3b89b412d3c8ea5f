"""The result set: records.jsonl, and study.json with all else that a report needs. It names no host or path."""

import json
from dataclasses import asdict, dataclass, fields, is_dataclass
from pathlib import Path
from statistics import fmean
from types import UnionType
from typing import Any, get_args, get_origin

from edgemark.common.digests import digest
from edgemark.common.errors import InputError
from edgemark.common.files import atomically, sync
from edgemark.common.parameters import Settings
from edgemark.common.shapes import has_shape
from edgemark.records.record import Record, json_values

FORMAT = 1
RECORDS, STUDY = "records.jsonl", "study.json"


@dataclass(frozen=True)
class WorkloadFacts:
    name: str
    title: str
    definition: str
    validation: str
    topic: str
    unit: str


@dataclass(frozen=True)
class SystemFacts:
    kind: str
    summary: str
    distributed: bool
    built_in: bool
    # Whether the report takes its side.
    ours: bool
    # What the report calls it, if not by its name.
    label: str = ""


@dataclass(frozen=True)
class DatasetFacts:
    name: str
    credit: str = ""
    # Whether it was needed, and could not be had.
    absent: bool = False
    # A generator's name under `generator`, and its settings.
    generated: Settings | None = None
    # The rest is from its store's summary, if it has a store.
    fingerprint: str = ""
    vertices: int = 0
    edges: int = 0
    directed: bool = False
    weighted: bool = False
    classes: int = 0
    dimensions: int = 0
    max_degree: int = 0
    self_loops: int = 0
    duplicates: int = 0
    label: str = ""

    @property
    def shown(self) -> str:
        return self.label or self.name

    @property
    def arcs(self) -> int:
        return self.edges if self.directed else 2 * self.edges


@dataclass(frozen=True)
class QualityBar:
    """A workload's `Quality` on one problem, with the bar that the valid results there set."""

    metric: str
    title: str
    rule: str
    higher_is_better: bool
    reseeds: bool
    bar: float = 0

    def reached(self, launches: list[Record]) -> float:
        """The mean where rounds differ in seed, and otherwise the worst of any round."""
        values = [float(record["metrics"][self.metric]) for record in launches]
        return fmean(values) if self.reseeds else min(values) if self.higher_is_better else max(values)


@dataclass(frozen=True, eq=False)
class PlannedRun:
    """One system at one setting. A launch that was never tried has a record too, which says why."""

    system: str
    ranks: int
    threads: int
    device: str
    options: Settings
    # As `name=value`, the options that are not at their defaults.
    tuning: list[str]
    most_rounds: int
    # The places of its launches among the records.
    lines: list[int]


@dataclass(frozen=True)
class PlannedProblem:
    workload: str
    dataset: str
    # As the suite gives them. A record has them completed.
    params: Settings
    quality: QualityBar | None
    least_bytes: int | None
    runs: list[PlannedRun]


@dataclass(frozen=True)
class Cost:
    """What the run whose first record is at `line` would do on `ranks`: along its busiest ranks, and `sent` by all."""

    line: int
    ranks: int
    work: int
    bytes: int
    # Transfers, each of which costs a latency.
    messages: int
    sent: int
    # By all, as the counter `messages` has them. Some stored sets lack it.
    messages_sent: int | None = None


@dataclass(frozen=True)
class StudyFacts:
    name: str
    title: str
    description: str
    # What to give as `suite=` to run it again.
    reference: str
    on_cluster: bool
    price: float | None
    targets: list[dict[str, Any]]
    claims: list[dict[str, Any]]
    # A workload, a system that was left out of it, and why.
    declined: list[list[str]]
    workloads: dict[str, WorkloadFacts]
    # These two are in the order in which they are shown.
    systems: dict[str, SystemFacts]
    datasets: dict[str, DatasetFacts]
    problems: list[PlannedProblem]
    # For projections: the counts, and the `latency` and `bandwidth` between ranks, as stated or else as measured.
    costs: list[Cost]
    network: dict[str, float] | None
    network_is_stated: bool
    published_claims: bool = True

    def label_of(self, system: str) -> str:
        return (system in self.systems and self.systems[system].label) or system


@dataclass(frozen=True)
class ResultSet:
    study: StudyFacts
    records: list[Record]

    def study_text(self) -> str:
        """Its checksum covers the records too, so that the files of two sittings are never read as one set."""
        content = json.loads(json.dumps({"format": FORMAT} | asdict(self.study), default=str))
        return json.dumps(content | {"checksum": digest(content, self.records)}) + "\n"

    def write(self, folder: Path) -> None:
        """Neither file is replaced until both are on the disk."""
        lines = "".join(json.dumps(record) + "\n" for record in self.records)
        with atomically(folder / STUDY) as study, atomically(folder / RECORDS) as records:
            for draft, text in (study, self.study_text()), (records, lines):
                draft.write_text(text, encoding="utf-8", newline="")
                sync(draft)

    @classmethod
    def read(cls, folder: Path) -> "ResultSet":
        file, remedy = folder / STUDY, f"name its suite: edgemark redraw SUITE {folder}"
        if not file.exists():
            raise InputError(f"{folder} has no {STUDY}; if it has the {RECORDS} of an earlier release, {remedy}")
        content, records = json_values(file).get(1, {}), list(json_values(folder / RECORDS).values())
        if has_shape(content, {"format": int}) and content["format"] > FORMAT:
            raise InputError(f"{file} was written by a newer edgemark; upgrade to open it")
        if not has_shape(content, {"checksum": str}) or content.pop("checksum") != digest(content, records):
            raise InputError(f"{file} and the {RECORDS} beside it are not as they were written; {remedy}")
        return cls(_typed(StudyFacts, content), records)


def _typed(kind: Any, value: Any) -> Any:
    """Undo `asdict`."""
    if value is None:
        return None
    if is_dataclass(kind) and isinstance(kind, type):
        return kind(**{f.name: _typed(f.type, value[f.name]) for f in fields(kind) if f.name in value})
    origin, inner = get_origin(kind), get_args(kind)
    if origin is list:
        return [_typed(inner[0], item) for item in value]
    if origin is dict:
        return {key: _typed(inner[1], item) for key, item in value.items()}
    return _typed(inner[0], value) if origin is UnionType else value
