"""Reading results, and finding each run's counterpart."""

import json
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from edgemark.common.errors import InputError
from edgemark.harness.record import Record, read_records

_MACHINE = ("cpu", "cores", "memory_gib", "os")
# They differ between the rounds of one spec.
_BY_ROUND = ("seed",)


@dataclass(frozen=True)
class Pair:
    """The rounds of one system at one setting on one problem, in both sets. Either may have more, or none."""

    old: list[Record]
    new: list[Record]

    @property
    def first(self) -> Record:
        return (self.new or self.old)[0]

    @property
    def problem(self) -> tuple[str, str, str]:
        params = {key: value for key, value in self.first["params"].items() if key not in _BY_ROUND}
        return self.first["workload"], self.first["dataset"]["name"], json.dumps(params, sort_keys=True)

    @property
    def one_machine(self) -> bool:
        facts = {
            repr([r["nodes"], r["provenance"].get("card"), *map(r["provenance"].get, _MACHINE)])
            for r in self.old + self.new
        }
        return len(facts) == 1


def read_results(path: Path) -> list[Record]:
    """From a suite's folder, a folder of those, a folder of records, or one file of either kind."""
    if not path.exists():
        raise InputError(f"there is no folder or file '{path}'")
    files = [path]
    for pattern in (
        "records.jsonl",
        "*/records.jsonl",
        "results/*/records.jsonl",
        "runs/*.json",
        "[!.]*.json",
    ) * path.is_dir():
        if files := sorted(path.glob(pattern)):
            break
    records = [record for file in files for record in read_records(file)]
    if not records:
        raise InputError(f"{path} holds no run records")
    # A run that was made again replaces the earlier one.
    records.sort(key=lambda record: record["sitting"])
    latest = {repr((_bucket(r), r["round"], r["threads"], _settings(r))): r for r in records}
    return list(latest.values())


def paired(old: list[Record], new: list[Record]) -> list[Pair]:
    """In the order of the old. Runs that fill different machines match, whatever their threads."""
    waiting, olds, matches = defaultdict(list), _series(old), dict[int, list[Record]]()
    for series in _series(new):
        waiting[_bucket(series[0])].append(series)
    for fits in _same, _alike:
        for place, series in enumerate(olds):
            others = waiting[_bucket(series[0])]
            if place not in matches and (match := next((other for other in others if fits(series[0], other[0])), None)):
                matches[place] = match
                others.remove(match)
    pairs = [Pair(series, matches.get(place, [])) for place, series in enumerate(olds)]
    return pairs + [Pair([], series) for others in waiting.values() for series in others]


def _series(records: list[Record]) -> list[list[Record]]:
    """The launches of each system at each setting on each problem, round by round."""
    found = defaultdict(list)
    for record in records:
        settings = {key: value for key, value in _settings(record).items() if key not in _BY_ROUND}
        found[repr((_bucket(record), record["threads"], settings))].append(record)
    return [sorted(series, key=lambda record: record["round"]) for series in found.values()]


def _bucket(record: Record) -> tuple[Any, ...]:
    return record["workload"], record["dataset"]["name"], record["system"], record["ranks"], record["device"]


def _settings(record: Record) -> dict[str, Any]:
    return dict(sorted((record["params"] | record["options"]).items()))


def _same(old: Record, new: Record) -> bool:
    return bool(old["threads"] == new["threads"] and _settings(old) == _settings(new))


def _alike(old: Record, new: Record) -> bool:
    """A run that was never posed lacks some parameters, and a later version may have more."""
    one, other = _settings(old), _settings(new)
    full = all(r["threads"] == max(r["provenance"]["cores"] * r["nodes"] // r["ranks"], 1) for r in (old, new))
    agreed = all(one[key] == other[key] for key in one.keys() & other.keys())
    return agreed and (full or old["threads"] == new["threads"])
