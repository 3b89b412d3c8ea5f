"""The run record: one JSON object for each spec that was run."""

import json
from pathlib import Path
from typing import Any, NotRequired, TypedDict

from edgemark.common.digests import digest
from edgemark.common.errors import InputError
from edgemark.common.files import read_json, write_json
from edgemark.common.parameters import Settings
from edgemark.common.shapes import has_shape

FORMAT = 1
NOT_RUN = ("unavailable", "skipped")
FAILURES = ("invalid", "timeout", "out-of-memory", "failed")
STATUSES = ("ok", "unvalidated", *FAILURES, *NOT_RUN)
_ALWAYS_COUNTED = ("bytes_sent", "messages", "rounds", "prepare_bytes_sent")


class Record(TypedDict):
    """docs/measuring.md says what each key means. Those that are not required are newer than release 0.1."""

    format: int
    workload: str
    system: str
    dataset: dict[str, Any]
    nodes: int
    ranks: int
    threads: int
    device: str
    sitting: str
    round: int
    params: Settings
    options: Settings
    limits: dict[str, float]
    status: str
    message: str
    seconds: dict[str, Any]
    remembers: NotRequired[bool]
    vouched: NotRequired[str]
    output: NotRequired[str]
    queries: int
    loops: int
    peak_bytes: int
    idle_bytes: int
    private_bytes: int
    counters: dict[str, float]
    metrics: dict[str, float]
    shares: dict[str, float]
    serial: NotRequired[dict[str, float]]
    answer: dict[str, Any]
    details: dict[str, Any]
    provenance: dict[str, Any]


def _is_seconds(value: Any) -> bool:
    return isinstance(value, int | float) and 1e-15 < value < 1e15


def _is_number(value: Any) -> bool:
    return isinstance(value, float) or (isinstance(value, int) and abs(value) < 2**64)


def _is_count(value: Any) -> bool:
    return isinstance(value, int) and 0 < value < 2**64


# What is read of a record from elsewhere.
_SHAPE = {
    "format": lambda number: number == FORMAT,
    "status": lambda status: status in STATUSES,
    **dict.fromkeys(["workload", "system", "device", "message", "sitting"], str),
    **dict.fromkeys(["nodes", "ranks", "threads"], _is_count),
    **dict.fromkeys(["limits", "params", "options", "metrics"], dict),
    "round": int,
    "dataset": {"name": str, "fingerprint": object},
    "seconds": {"run": [_is_seconds], "wall?": [_is_seconds]},
    "vouched?": str,
    "output?": str,
    "serial?": {"*": _is_number},
    "counters": {"*": _is_number},
    "provenance": {
        "cores": _is_count,
        "oversubscribed": bool,
        "contention?": _is_number,
        "libraries?": dict,
        "build?": dict,
    },
}
_ANSWER = {"hash": str, "unique": bool, "sums?": [_is_number]}
_QUALITY = {"quality": str, "higher_is_better": bool}


def is_record(content: Any) -> bool:
    if not has_shape(content, _SHAPE):
        return False
    seconds, answer = content["seconds"], content.get("answer", {})
    timed = seconds["run"] and seconds.get("wall", True) and _is_number(seconds.get("prepare"))
    timed = timed and (seconds.get("first") is None or _is_seconds(seconds["first"]))
    digested = answer == {} or (has_shape(answer, _ANSWER) and ("quality" not in answer or has_shape(answer, _QUALITY)))
    return bool(digested and (timed or content["status"] != "ok"))


def write_record(path: Path, record: Record) -> None:
    write_json(path, {**record, "checksum": digest(json.loads(json.dumps(record)))})


def read_record(path: Path) -> Record | None:
    """None for a file that is not as `write_record` left it, or from a newer release: its run is then made again."""
    try:
        record = read_json(path)
    except (OSError, ValueError, RecursionError):
        return None
    known = has_shape(record, {"format": _SHAPE["format"], "checksum": str})
    return record if known and record.pop("checksum") == digest(record) else None


def json_values(file: Path) -> dict[int, Any]:
    """By the number of its line: one value, or with the suffix .jsonl one on each line."""
    text, values = file.read_text(encoding="utf-8-sig", errors="replace"), {}
    for number, line in enumerate(text.split("\n") if file.suffix == ".jsonl" else [text], 1):
        if line.strip():
            try:
                values[number] = json.loads(line)
            except (ValueError, RecursionError) as error:
                raise InputError(f"{file}, line {number}: this is not JSON") from error
    return values


def read_records(file: Path) -> list[Record]:
    values = json_values(file)
    if number := next((number for number, value in values.items() if not is_record(value)), None):
        raise InputError(f"{file}, line {number}: this is no run record, or one from a newer edgemark")
    return list(values.values())


def find_records(path: Path) -> list[Record]:
    """From a suite's folder, a folder of those, a folder of records, or one file of either kind."""
    if not path.exists():
        raise InputError(f"there is no folder or file '{path}'")
    patterns = "records.jsonl", "*/records.jsonl", "results/*/records.jsonl", "runs/*.json", "[!.]*.json"
    files = next(filter(None, (sorted(path.glob(pattern)) for pattern in patterns)), []) if path.is_dir() else [path]
    if not (records := [record for file in files for record in read_records(file)]):
        raise InputError(f"{path} holds no run records")
    return records


def renamed(record: Record, dataset: str) -> Record:
    """A record is reused for the same data, whatever a suite calls that."""
    return record | {"dataset": record["dataset"] | {"name": dataset}}


def made_records(records: list[Record]) -> list[Record]:
    """Those that describe where runs happened, if any did. One that was never tried may come from a login node."""
    return [record for record in records if record["status"] not in NOT_RUN] or records


def bytes_sent(record: Record) -> float | None:
    """None where its ranks talked out of our sight, for which release 0.1 recorded 0."""
    return record["counters"].get("bytes_sent") or (None if record["ranks"] > 1 else 0)


def own_counters(record: Record) -> dict[str, float]:
    """Those that an outside program printed."""
    counters = record["counters"] if record["provenance"].get("build") else {}
    return {name: count for name, count in counters.items() if count or name not in _ALWAYS_COUNTED}


def was_disturbed(record: Record) -> bool:
    """Whether other work took a fifth of its cores."""
    return bool(record["provenance"].get("contention", 0) > 0.2 * record["ranks"] * record["threads"])
