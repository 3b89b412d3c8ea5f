"""Finding each run's counterpart."""

from dataclasses import dataclass
from typing import Any

from edgemark.analysis.results import grouped, without
from edgemark.records.record import Record

_MACHINE = ("cpu", "cores", "memory_gib", "os")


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
        first = self.first
        return first["workload"], first["dataset"]["name"], without(dict(sorted(first["params"].items())), "seed")

    @property
    def one_machine(self) -> bool:
        facts = {
            repr([r["nodes"], r["provenance"].get("card"), *map(r["provenance"].get, _MACHINE)])
            for r in self.old + self.new
        }
        return len(facts) == 1


def paired(old: list[Record], new: list[Record]) -> list[Pair]:
    """In the order of the old. Runs that fill different machines match, whatever their threads."""
    waiting = grouped(_series(new), lambda series: _bucket(series[0]))
    olds, matches = _series(old), dict[int, list[Record]]()
    for fits in _same, _alike:
        for place, series in enumerate(olds):
            others = waiting.get(_bucket(series[0]), [])
            if place not in matches and (match := next((other for other in others if fits(series[0], other[0])), None)):
                matches[place] = match
                others.remove(match)
    pairs = [Pair(series, matches.get(place, [])) for place, series in enumerate(olds)]
    return pairs + [Pair([], series) for others in waiting.values() for series in others]


def _series(records: list[Record]) -> list[list[Record]]:
    """The launches of each system at each setting on each problem, round by round. Rounds may differ in seed."""
    # A run that was made again replaces the earlier one.
    by_time = sorted(records, key=lambda record: record["sitting"])
    latest = {repr((_bucket(r), r["round"], r["threads"], _settings(r))): r for r in by_time}
    found = grouped(latest.values(), lambda r: (_bucket(r), r["threads"], without(_settings(r), "seed")))
    return [sorted(series, key=lambda record: record["round"]) for series in found.values()]


def _bucket(record: Record) -> tuple[Any, ...]:
    return record["workload"], record["dataset"]["name"], record["system"], record["ranks"], record["device"]


def _settings(record: Record) -> dict[str, Any]:
    return dict(sorted((record["params"] | record["options"]).items()))


def _same(old: Record, new: Record) -> bool:
    return bool(old["threads"] == new["threads"] and _settings(old) == _settings(new))


def _alike(old: Record, new: Record) -> bool:
    """A run that was never tried lacks some parameters, and a later version may have more."""
    one, other = _settings(old), _settings(new)
    full = all(r["threads"] == max(r["provenance"]["cores"] * r["nodes"] // r["ranks"], 1) for r in (old, new))
    agreed = all(one[key] == other[key] for key in one.keys() & other.keys())
    return agreed and (full or old["threads"] == new["threads"])
