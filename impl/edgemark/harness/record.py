"""The run record: one JSON object for each spec that was run."""

import json
from pathlib import Path
from statistics import median
from typing import Any

from edgemark.common.digests import digest
from edgemark.common.errors import InputError
from edgemark.common.files import read_json, write_json
from edgemark.common.shapes import has_shape
from edgemark.harness.statistics import Estimate

FORMAT = 1
NOT_RUN = ("unavailable", "skipped")
STATUSES = ("ok", "invalid", "unvalidated", "timeout", "out-of-memory", "failed", *NOT_RUN)

Record = dict[str, Any]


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
    **dict.fromkeys(["limits", "params", "options"], dict),
    "round": int,
    "dataset": {"name": str, "fingerprint": object},
    "seconds": {"run": [_is_seconds], "wall?": [_is_seconds]},
    "vouched?": str,
    "counters": {"*": _is_number},
    "metrics": {"*": _is_number},
    "provenance": {"cores": _is_count, "oversubscribed": bool, "contention?": _is_number, "libraries?": dict},
}
_ANSWER = {"hash": str, "unique": bool, "sums?": [_is_number]}
_QUALITY = {"quality": str, "higher_is_better": bool}


def is_record(content: Any) -> bool:
    if not has_shape(content, _SHAPE):
        return False
    seconds, answer = content["seconds"], content.get("answer", {})
    timed = seconds["run"] and seconds.get("wall", True) and _is_number(seconds.get("prepare"))
    timed = timed and (seconds.get("first") is None or _is_seconds(seconds["first"]))
    sketched = answer == {} or (has_shape(answer, _ANSWER) and ("quality" not in answer or has_shape(answer, _QUALITY)))
    return bool(sketched and (timed or content["status"] != "ok"))


def write_record(path: Path, record: Record) -> None:
    write_json(path, record | {"checksum": digest(json.loads(json.dumps(record)))})


def read_record(path: Path) -> Record | None:
    """None for a file that is not as `write_record` left it, or from a newer release: its run is then made again."""
    try:
        record: Record = read_json(path)
    except (OSError, ValueError, RecursionError):
        return None
    known = has_shape(record, {"format": _SHAPE["format"], "checksum": str})
    return record if known and record.pop("checksum") == digest(record) else None


def read_records(file: Path) -> list[Record]:
    """One record, or with the suffix .jsonl one on each line."""
    text = file.read_text(encoding="utf-8-sig", errors="replace")
    records = []
    for number, line in enumerate(text.split("\n") if file.suffix == ".jsonl" else [text], 1):
        if line.strip():
            try:
                records.append(json.loads(line))
            except (ValueError, RecursionError) as error:
                raise InputError(f"{file}, line {number}: this is not JSON") from error
            if not is_record(records[-1]):
                raise InputError(f"{file}, line {number}: this is no run record, or one from a newer edgemark")
    return records


def made_records(records: list[Record]) -> list[Record]:
    """Those that describe where runs happened, if any did. One that was never tried may come from a login node."""
    return [record for record in records if record["status"] not in NOT_RUN] or records


def was_disturbed(record: Record) -> bool:
    """Whether other work took a fifth of its cores."""
    return bool(record["provenance"].get("contention", 0) > 0.2 * record["ranks"] * record["threads"])


def timing(launches: list[Record], measure: str = "run") -> Estimate:
    """`run`, `first` or `wall`, with each launch as one sample."""
    return Estimate.of_launches([_seconds(record["seconds"], measure) for record in launches])


def _seconds(seconds: dict[str, Any], measure: str) -> float:
    if measure != "first":
        return float(median(seconds[measure]))
    # Release 0.1 did not time the first answer, and took this sum for it.
    return float(seconds.get("first") or seconds["prepare"] + median(seconds["run"]))
