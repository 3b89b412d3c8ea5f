"""What the user's DATASET means: a published name, a generator spec, a KNN graph or a path."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from edgemark.common.errors import InputError, unknown
from edgemark.common.parameters import SEED, Parameter, Settings, assignments, settle
from edgemark.common.progress import progress
from edgemark.data.catalogue import catalogue, find_entry
from edgemark.data.dataset import Dataset
from edgemark.data.download import Network, is_url, upstream_name
from edgemark.data.published import Published
from edgemark.graph.csr import VERTEX
from edgemark.graph.entries import Entries
from edgemark.graph.formats import files_read, read_graph
from edgemark.graph.formats.known import by_suffix
from edgemark.graph.formats.reading import FORMATS, IDS
from edgemark.graph.formats.text import plain_name
from edgemark.graph.formats.vectors import holds_array
from edgemark.graph.generators import GENERATORS
from edgemark.graph.narrowing import DISTANCES
from edgemark.graph.size import Size
from edgemark.parallel.threads import usable_cores

DIGITS = "digits"
# Two ids of about seven digits, and how much a compressor shrinks such lines.
_LINE_BYTES, _SHRINKING = 16, 4
_PACKED = (".gz", ".bz2", ".xz", ".zst", ".tgz", ".zip", ".parquet", ".pq", ".npz", ".mat")
KNN = {
    "vectors": Parameter(str, DIGITS, "any dataset of vectors"),
    "k": Parameter(int, 10, "arcs from each vertex", least=1, below=1025),
    "recall": Parameter(float, 0.99, "the share of true neighbours to find", least=0, below=1),
    "distance": Parameter(str, None, "the one that the file names, or else euclidean", choices=DISTANCES),
    "seed": SEED,
}
HINTS = {
    "header": Parameter(bool, None, "whether the first row is names or counts"),
    "format": Parameter(str, None, "of a table that could be another", choices=FORMATS),
    "ids": Parameter(str, None, "what an edge list's ids are", choices=IDS),
}


class NoSuchFile(InputError):
    """A dataset is named by a path, and nothing is there."""


@dataclass(frozen=True)
class Generated(Dataset):
    generator: str
    settings: Settings

    @property
    def credit(self) -> str:
        spec = ",".join(f"{name}={value}".lower() for name, value in self.settings.items())
        return f"Generated: {GENERATORS[self.generator].summary} ({self.generator}:{spec})"

    def identity(self) -> tuple[Any, ...]:
        return self.generator, self.settings

    def estimate(self) -> Size:
        return GENERATORS[self.generator].size(**self.settings)

    def read(self, network: Network) -> Entries:
        with progress(f"Generating {self.name}"):
            return GENERATORS[self.generator].make(**self.settings)


@dataclass(frozen=True)
class LocalFile(Dataset):
    path: Path

    credit = "A local file"

    def identity(self) -> tuple[Any, ...]:
        return (str(self.path.resolve()),)

    def files(self) -> list[Path]:
        return files_read(self.path) + super().files()

    def estimate(self) -> Size:
        named = dict(self.hints).get("format") or by_suffix(plain_name(self.path).suffix.lower())
        if holds_array(self.path) or named in ("vectors", "HDF5"):
            return Size(entries=0, dimensions=None)
        files = files_read(self.path)
        sizes = (file.stat().st_size * (_SHRINKING if file.suffix.lower() in _PACKED else 1) for file in files)
        return Size(entries=sum(sizes) // _LINE_BYTES)

    def read(self, network: Network) -> Entries:
        return read_graph(self.path, self.columns, **dict(self.hints))


@dataclass(frozen=True)
class Digits(Dataset):
    credit = "Labelled 8×8 images of handwritten digits (Alpaydin and Kaynak), as scikit-learn ships them"

    def identity(self) -> tuple[Any, ...]:
        return (DIGITS,)

    def estimate(self) -> Size:
        return Size(1797, 0, True, False, 64)

    def read(self, network: Network) -> Entries:
        from sklearn.datasets import load_digits

        images, classes = load_digits(return_X_y=True)
        entries = Entries.of_vectors(images.astype(np.uint8))
        entries.label(entries.ids, classes)
        return entries


@dataclass(frozen=True)
class KnnGraph(Dataset):
    """An arc from each vector to its k nearest, weighted by their distance. Labels come along."""

    vectors: Dataset
    settings: Settings

    @property
    def public(self) -> bool:
        return self.vectors.public

    @property
    def credit(self) -> str:
        return f"The {self.settings['k']} nearest neighbours of each vector. {self.vectors.credit}"

    def identity(self) -> tuple[Any, ...]:
        return "knn", self.vectors.folder.name, self.settings

    def files(self) -> list[Path]:
        return self.vectors.files() + super().files()

    def estimate(self) -> Size:
        points = self.vectors.expected()
        arcs = points.vertices and points.vertices * self.settings["k"]
        return replace(points, entries=arcs, directed=True, weighted=True, dimensions=0)

    def download(self, network: Network) -> None:
        if not self.vectors.stored(network):
            self.vectors.download(network)

    def can_read_again(self, network: Network) -> bool:
        return bool(self.vectors.stored(network)) or self.vectors.can_read_again(network)

    def read(self, network: Network) -> Entries:
        from edgemark.engines.knn import NeighbourSearch

        store, settings = self.vectors.store(network), dict(self.settings)
        points, k = store.entries(), settings["k"]
        distance = settings.pop("distance", store.summary.get("distance") or "euclidean")
        if points.vectors is None or k >= len(points.vectors):
            raise InputError(f"{self.vectors.name} is not a set of more than k={k} vectors")
        with progress(f"Finding neighbours in {self.vectors.name}"):
            found = NeighbourSearch(points.vectors, threads=usable_cores(), distance=distance).run(**settings)
        points.sources = np.repeat(np.arange(len(points.ids), dtype=VERTEX), k)
        points.targets = found.neighbours.ravel()
        points.directed, points.weights, points.vectors = True, found.distances().ravel(), None
        return points


def resolve(
    text: str,
    directed: bool | None = None,
    columns: Sequence[str] | None = None,
    labels: str | None = None,
    beside: Path = Path(),
    also_known: Iterable[str] = (),
    **given_hints: object,
) -> Dataset:
    """A file comes before a name, and a name before a folder. A relative path starts at `beside`, or else here."""
    label_file = _existing(labels, beside) if labels else None
    if labels and not (label_file and label_file.is_file()):
        raise NoSuchFile(f"there is no label file '{labels}'")
    reading = directed, columns, label_file
    said = {name: value for name, value in given_hints.items() if value is not None}
    hints = tuple(sorted(settle(HINTS, said, "dataset").items()))
    path = _existing(text, beside)
    if path and path.is_file():
        return LocalFile(path.name, *reading, path, hints=hints)
    if entry := find_entry(text):
        return Published(upstream_name(text) if is_url(text) else text, *reading, entry, hints=hints)
    if text.lower() == DIGITS:
        return Digits(text, *reading)
    kind, colon, spec = text.partition(":")
    if kind == "knn":
        settings = settle(KNN, _knn_assignments(spec), kind)
        given = settings.pop("vectors")
        if given.startswith("knn:"):
            raise InputError("knn takes a set of vectors, and another knn is a graph")
        vectors = resolve(given, beside=beside, **dict(hints))
        return KnnGraph(text.replace(given, vectors.name), *reading, vectors, settings)
    if kind in GENERATORS:
        settings = settle(GENERATORS[kind].parameters, assignments(filter(None, spec.split(","))), kind)
        if "directed" in settings and directed is not None:
            settings["directed"], directed = directed, None
        return Generated(text, directed, None, label_file, kind, settings)
    if path:
        return LocalFile(path.resolve().name, *reading, path, hints=hints)
    if colon and kind.isalpha():
        raise unknown("generator or collection", kind, [*GENERATORS, "knn", "snap", "suitesparse"])
    if "/" in text or "." in text:
        raise NoSuchFile(f"there is no file '{text}'")
    raise unknown("dataset", text, [*catalogue(), DIGITS, *GENERATORS, *also_known])


def _existing(text: str, beside: Path) -> Path | None:
    # Path.exists would raise for a name that is too long to be a file's.
    paths = (beside / os.path.expanduser(text), Path(text)) if text else ()  # noqa: PTH111
    return next(filter(os.path.exists, paths), None)


def _knn_assignments(spec: str) -> dict[str, str]:
    """Where `vectors` is a spec itself, the keys that follow it and that knn lacks are its own."""
    given: dict[str, str] = {}
    for key, value in assignments(filter(None, spec.split(","))).items():
        if key not in KNN and ":" in given.get("vectors", ""):
            given["vectors"] += f",{key}={value}"
        else:
            given[key] = value
    return given
