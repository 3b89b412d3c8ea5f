"""`edgemark run`."""

import json
from dataclasses import replace
from pathlib import Path
from statistics import median

from edgemark.analysis.statistics import Estimate
from edgemark.common import units
from edgemark.common.errors import InputError, look_up
from edgemark.common.parameters import Parameter, assignments, memory_bytes
from edgemark.common.progress import say
from edgemark.data.dataset import Dataset
from edgemark.data.download import Network
from edgemark.harness.runner.measure import blank_record, measure, new_stamp
from edgemark.harness.suites.plugins import is_manifest, registry
from edgemark.harness.suites.spec import DEFAULT_REPEATS, Limits, RunSpec, split_settings, threads_for
from edgemark.parallel.cuda.devices import DEVICES, SIMULATOR
from edgemark.records.record import Record, bytes_sent, own_counters

_DEVICE = Parameter(str, "cpu", "", choices=DEVICES)
_LIMIT = Parameter(float, None, "", least=0.001, below=1e9)


def limits(timeout: float | None, memory: str | None) -> Limits:
    chosen = Limits() if timeout is None else Limits(_LIMIT.parse("--timeout", timeout))
    return chosen if memory is None else replace(chosen, bytes=memory_bytes("--memory", memory))


def spec(
    workload_name: str,
    dataset: Dataset,
    system_name: str | None,
    ranks: int,
    threads: int | None,
    device: str,
    settings: list[str],
    repeats: int | None,
    limits: Limits,
    plugins: list[Path],
) -> RunSpec:
    """`system_name` may be a manifest."""
    manifest = Path(system_name).resolve() if system_name and is_manifest(Path(system_name)) else None
    files = tuple(file.resolve() for file in [*plugins, *filter(None, [manifest])])
    known = registry(files)
    workload = look_up("workload", workload_name, known.workloads)
    device = _DEVICE.parse("--device", device)
    if manifest:
        system_name = next(s.name for s in known.systems.values() if getattr(s, "manifest", None) == manifest)
    system = known.system_for(workload, system_name, device)
    if ranks > 1 and not system.distributed:
        raise InputError(f"{system.name} is not distributed, so it runs on one rank only")
    params, options = split_settings(workload, system, assignments(settings))
    shape = ranks, threads_for(workload, system, ranks, threads), device
    return RunSpec(workload, system, dataset, params, options, *shape, repeats or DEFAULT_REPEATS, 0, limits, files)


def check_output(output: Path, dataset: Dataset) -> None:
    if not output.parent.is_dir():
        raise InputError(f"there is no folder '{output.parent}' for the output")
    if any(output.resolve() == file.resolve() for file in dataset.files()):
        raise InputError(f"the output would overwrite the input in {output}")


def run(spec: RunSpec, settings: list[str], output: Path | None, as_json: bool) -> bool:
    """Return whether the status is ok. `settings` are those from which the spec was made."""
    if output:
        check_output(output, spec.dataset)
    notes = []
    # Asked before the dataset is fetched or built, which may take hours.
    if reason := spec.skip_reason(spec.dataset.expected()):
        record = blank_record(spec, spec.dataset.stored(), new_stamp(), *reason)
    else:
        store = spec.dataset.store(Network.configured())
        if output:
            given = spec.workload.faithful(assignments(settings), store.summary)
            spec = replace(spec, params=split_settings(spec.workload, spec.system, given)[0])
        record = measure(spec, store, new_stamp(), output)
        unused = spec.workload.left_out(store.summary, spec.completed(store.summary))
        notes = [*store.summary["notes"], *filter(None, ["; ".join(unused)]), *_made_up(spec, record)]
    if as_json:
        print(json.dumps(record, indent=1))
    if record["status"] != "ok":
        say(f"{spec}: {record['status']}: {record['message']}")
    elif not as_json:
        lines = [*_summary(record, spec.workload.unit).items(), *(("note", note) for note in notes)]
        print(f"{spec}: ok", *(f"  {name:<12}{value}" for name, value in lines if value), sep="\n")
    else:
        for note in notes:
            say(note)
    return bool(record["status"] == "ok")


def _made_up(spec: RunSpec, record: Record) -> list[str]:
    """What the problem adds to the user's graph or hides of it, unasked."""
    chosen, notes = {key: value for key, value in record["params"].items() if key not in spec.params}, []
    if chosen.get("weights") == "random":
        notes.append("the graph has no weights, so random ones were drawn (weights=unit draws none)")
    if chosen.get("holdout"):
        notes.append(f"{chosen['holdout']:.0%} of the edges were hidden, to score the vectors (holdout=0 hides none)")
    return notes


def _summary(record: Record, unit: str) -> dict[str, str]:
    run, counters = Estimate.of(record["seconds"]["run"]), record["counters"]
    walls = record["seconds"].get("wall")
    ends = units.spread(run.low, run.high, units.seconds)
    spread = f" ({ends} in {run.samples} repeats of one launch)" if run.samples > 1 else ""
    crowded, gpu = record["provenance"]["oversubscribed"], record["provenance"]["card"]
    excess = "more threads than cores, or ranks than GPUs" if gpu else "more threads than cores"
    excess = "simulated" if gpu and gpu["name"] == SIMULATOR else excess
    sent = "not measured" if (size := bytes_sent(record)) is None else units.size(size)
    sent += f" in {counters['rounds']:,} rounds" if counters.get("rounds") else ""
    return {
        "problem": ", ".join(f"{name}={value}" for name, value in record["params"].items()),
        "GPU": gpu["name"] if gpu else "",
        "first": units.seconds(record["seconds"]["first"]),
        "run": f"{units.seconds(run.median)}{spread}" + (", self-reported" if walls else ""),
        "kept": "its answer from the first run, so every run is charged that one's time" if record["remembers"] else "",
        "checked by": record["vouched"],
        "wall": units.seconds(median(walls)) if walls else "",
        "": f"{excess}: the counters hold, the times do not" if crowded else "",
        "rate": f"{units.count(record['metrics']['edges'] / run.median)} {unit}/s",
        "prepare": units.seconds(record["seconds"]["prepare"]),
        "peak memory": units.size(record["peak_bytes"]),
        "sent": sent if record["ranks"] > 1 else "",
        "counters": ", ".join(f"{name} {count:,.12g}" for name, count in own_counters(record).items()),
        "answer": ", ".join(f"{name} {value:,.12g}" for name, value in record["metrics"].items() if name != "edges"),
    }
