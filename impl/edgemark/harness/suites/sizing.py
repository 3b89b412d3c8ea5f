"""A benchmark's suite at another size, `gap:scale=20`, or on another graph, `graphalytics:dataset=FILE`.

It is written out as a suite of its own, which can then be planned, run and bundled as any other.
"""

import re
from pathlib import Path
from typing import Any

import yaml

from edgemark.common.digests import digest
from edgemark.common.errors import InputError, look_up
from edgemark.common.files import slug, write_text
from edgemark.common.parameters import Parameter

FOLDER = Path(".edgemark", "suites")
_SCALE = Parameter(int, None, "", least=2, below=41)


def adapted(suite: Path, setting: str) -> Path:
    content, (key, _, value) = yaml.safe_load(suite.read_bytes()), setting.partition("=")
    if "scale" not in content:
        raise InputError(f"the suite {suite.stem} has one size, and its own datasets")
    name = look_up("setting of a suite", key, {"scale": _resize, "dataset": _move})(content, value)
    path, text = FOLDER / f"{suite.stem}-{name}.yaml", yaml.safe_dump(content, sort_keys=False)
    if not (path.exists() and path.read_text() == text):
        write_text(path, text)
    return path


def _resize(content: dict[str, Any], given: str) -> str:
    scale = content["scale"] = _SCALE.parse("scale", given)
    sizes = {"scale": scale, "vertices": 2**scale, "side": round(2 ** (scale / 2))}
    for label, generator in content["datasets"].items():
        content["datasets"][label] = re.sub(
            r"\b(scale|vertices|side)=\d+", lambda m: f"{m[1]}={sizes[m[1]]}", generator
        )
    return str(scale)


def _move(content: dict[str, Any], dataset: str) -> str:
    path = Path(dataset)
    label, source = (path.stem, str(path.resolve())) if path.exists() else (dataset, dataset)
    content["datasets"] = {label: source}
    for experiment in content["experiments"]:
        experiment["datasets"] = label
    return f"{slug(label)}-{digest(source)[:4]}"
