"""Handing a graph from the supervisor to the ranks, as files that they map."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from edgemark.common.files import read_json
from edgemark.graph.csr import Graph

_ARRAYS = ("offsets", "targets", "weights", "ids", "vectors")


def hand_over(graph: Graph, folder: Path) -> None:
    """An array that is a whole mapped file already is linked, not copied."""
    (folder / "extras").mkdir(parents=True)
    arrays = {name: getattr(graph, name) for name in _ARRAYS}
    for name, array in (arrays | {f"extras/{name}": array for name, array in graph.extras.items()}).items():
        if file := _mapped_file(array):
            (folder / f"{name}.npy").symlink_to(file)
        elif array is not None:
            np.save(folder / f"{name}.npy", array)
    (folder / "directed.json").write_text(json.dumps(graph.directed))


def take_over(folder: Path) -> Graph:
    def mapped(where: Path) -> dict[str, Any]:
        return {file.stem: np.asarray(np.load(file, mmap_mode="r")) for file in where.glob("*.npy")}

    arrays: dict[str, Any] = dict.fromkeys(_ARRAYS) | mapped(folder)
    return Graph(directed=read_json(folder / "directed.json"), extras=mapped(folder / "extras"), **arrays)


def _mapped_file(array: Any) -> str | None:
    file, whole = None, array
    while isinstance(whole, np.ndarray):
        if isinstance(whole, np.memmap):
            file = whole.filename if whole.__array_interface__ == array.__array_interface__ else None
        whole = whole.base
    return file and str(file)
