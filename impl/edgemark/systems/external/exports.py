"""A graph in the format that a program wants, written once. Ids are dense, and isolated vertices keep theirs."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path
from typing import IO

import numpy as np

from edgemark.common.digests import digest
from edgemark.common.progress import progress
from edgemark.data.dataset import data_folder
from edgemark.graph.csr import Graph
from edgemark.graph.derived import derived
from edgemark.graph.formats.writers import write_adjacency, write_arcs, write_matrix_market, write_metis, write_rows
from edgemark.systems.base import Declined


@dataclass(frozen=True)
class Format:
    suffix: str
    # The id of the first vertex.
    first_id: int
    write: Callable[[Path, Graph], None]


def exported(graph: Graph, name: str) -> Path:
    """The file's name comes from its content, since a workload may build a graph that is in no store."""
    hashes = {key: sha256(np.ascontiguousarray(a).view(np.uint8).data).hexdigest() for key, a in _arrays(graph).items()}
    path = data_folder().resolve() / "exports" / f"{digest(name, graph.directed, hashes)}{FORMATS[name].suffix}"

    def write(draft: Path) -> None:
        with progress(f"Exporting the graph as {name}"):
            FORMATS[name].write(draft, graph)

    return derived(path, write)


def _arrays(graph: Graph) -> dict[str, np.ndarray]:
    arrays = {name: getattr(graph, name) for name in ("offsets", "targets", "weights", "vectors")} | graph.extras
    return {name: array for name, array in arrays.items() if array is not None}


def _write_arrays(folder: Path, graph: Graph) -> None:
    folder.mkdir()
    for name, array in _arrays(graph).items():
        np.save(folder / f"{name}.npy", array)


def _write_triples(folder: Path, graph: Graph) -> None:
    if "triples" not in graph.extras:
        raise Declined("it reads triples, and this problem has none")
    folder.mkdir()
    tables = {"train": list(graph.extras["triples"].T)}
    for name, count in ("entities", graph.vertices), ("relations", len(graph.extras["relations"])):
        tables[name] = [np.arange(count)] * 2
    for name, columns in tables.items():
        with (folder / f"{name}.tsv").open("wb") as file:
            write_rows(file, columns, "\t")


def _write_weighted_arcs(file: IO[bytes], graph: Graph) -> None:
    write_arcs(file, replace(graph, weights=np.ones(graph.arcs)) if graph.weights is None else graph)


def _text(writer: Callable[[IO[bytes], Graph], None]) -> Callable[[Path, Graph], None]:
    def write(path: Path, graph: Graph) -> None:
        if graph.vectors is not None or "triples" in graph.extras:
            raise Declined("it reads a graph, and this problem has vectors or triples")
        with path.open("wb") as file:
            writer(file, graph)

    return write


FORMATS = {
    "edge-list": Format(".txt", 0, _text(write_arcs)),
    "weighted-edge-list": Format(".txt", 0, _text(_write_weighted_arcs)),
    "adjacency": Format(".adj", 0, _text(write_adjacency)),
    "matrix-market": Format(".mtx", 1, _text(write_matrix_market)),
    "metis": Format(".graph", 1, _text(write_metis)),
    "triples": Format(".triples", 0, _write_triples),
    "arrays": Format(".arrays", 0, _write_arrays),
}
