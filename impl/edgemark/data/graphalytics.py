"""What LDBC Graphalytics publishes beside a graph: each kernel's parameters, and its reference output."""

import re
from pathlib import Path

import numpy as np

from edgemark.common.errors import InputError
from edgemark.data.dataset import Dataset
from edgemark.graph.formats.fields import Lines
from edgemark.graph.formats.text import Source, plain_name
from edgemark.graph.pieces import joined

_OUR_NAMES = {
    "source-vertex": "source",
    "num-iterations": "iterations",
    "max-iterations": "iterations",
    "damping-factor": "damping",
}


def published_parameters(dataset: Dataset, kernel: str) -> dict[str, str]:
    """`kernel` is Graphalytics' name for it, such as PR."""
    if not (kernel and (properties := _properties(dataset))):
        return {}
    with Source.of(properties).text() as file:
        found = re.findall(
            rf"^\s*graph\.\S+\.{kernel}\.([\w-]+)\s*[=:]\s*(\S+)", file.rest(), re.MULTILINE | re.IGNORECASE
        )
    return {_OUR_NAMES[key]: value for key, value in found if key in _OUR_NAMES}


def published_output(dataset: Dataset, kernel: str, ids: np.ndarray, whole: bool) -> np.ndarray | None:
    """A value for each of `ids`, as `whole` numbers or as reals, if the file NAME-KERNEL is beside the graph."""
    properties = _properties(dataset) if kernel else None
    if not (properties and (path := properties.with_name(f"{plain_name(properties).stem}-{kernel}")).is_file()):
        return None

    def parse(lines: Lines) -> list[np.ndarray]:
        vertices, values = lines.columns(None, 2)
        return [vertices.among(ids, dataset.name), values.integers("a value") if whole else values.weights()]

    with Source.of(path).text() as file:
        vertices, values = joined(file.parse(parse))
    if not np.array_equal(np.sort(vertices), np.arange(len(ids))):
        raise InputError(f"{path} does not have one line for each of the {len(ids):,} vertices")
    return np.asarray(values[np.argsort(vertices)])


def _properties(dataset: Dataset) -> Path | None:
    return next((file for file in dataset.files() if plain_name(file).suffix.lower() == ".properties"), None)
