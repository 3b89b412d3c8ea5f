"""The run record: one JSON object for each cell that was run."""

from pathlib import Path
from typing import Any

from edgemark.common.files import read_json

FORMAT = 1
STATUSES = ("ok", "invalid", "unvalidated", "timeout", "out-of-memory", "failed", "unavailable", "skipped")

Record = dict[str, Any]
_REQUIRED = {"status", "message", "sitting", "limits", "params", "seconds", "counters", "metrics", "provenance"}


def read_record(path: Path) -> Record | None:
    """None for a file that is damaged, or from a newer release: its run is then made again."""
    try:
        record: Record = read_json(path)
        whole = record["format"] == FORMAT and record.keys() >= _REQUIRED and record["status"] in STATUSES
    except (OSError, ValueError, KeyError, TypeError):
        return None
    return record if whole else None
