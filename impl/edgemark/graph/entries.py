"""A graph as its input lists it: every entry in order, loops and duplicates included."""

from dataclasses import dataclass, field

import numpy as np
import psutil

from edgemark.common.errors import InputError
from edgemark.graph.csr import MOST_VERTICES, VERTEX

# Roughly what building a store takes in memory.
BYTES_PER_VERTEX = 48
BYTES_PER_ENTRY = 40
SPLITS = ("train", "valid", "test")


@dataclass
class Entries:
    """Entry i joins the vertices sources[i] and targets[i], which index the rising `ids`.

    `directed` is None where the input does not say. `notes` tell the user how the input was read.
    """

    ids: np.ndarray
    sources: np.ndarray
    targets: np.ndarray
    directed: bool | None
    weights: np.ndarray | None = None
    times: np.ndarray | None = None
    # Positions in `type_names`.
    types: np.ndarray | None = None
    type_names: np.ndarray | None = None
    # For each entry, a position in SPLITS.
    splits: np.ndarray | None = None
    # Vertex labelled[i] has the class class_names[classes[i]]. A vertex may have none, or several.
    labelled: np.ndarray | None = None
    classes: np.ndarray | None = None
    class_names: np.ndarray | None = None
    # A flow network's source and sink.
    terminals: np.ndarray | None = None
    # A set of vectors has a row for each vertex, and no entries.
    vectors: np.ndarray | None = None
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of_vectors(cls, vectors: np.ndarray) -> "Entries":
        nothing = np.empty(0, VERTEX)
        return cls(np.arange(len(vectors)), nothing, nothing, None, vectors=vectors)

    def label(self, vertices: np.ndarray, classes: np.ndarray) -> None:
        self.class_names, positions = number_vertices(classes)
        pairs = np.unique(vertices.astype(np.int64) << 32 | positions)
        self.labelled, self.classes = (pairs >> 32).astype(VERTEX), pairs.astype(VERTEX)

    def arrays(self) -> dict[str, np.ndarray]:
        return {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}


def check_size(vertices: int, entries: int, where: str) -> None:
    """Refuse an announced size that cannot be built, before anything is allocated for it."""
    if vertices > MOST_VERTICES:
        raise InputError(f"{where}: {vertices:,} vertices are more than the limit of {MOST_VERTICES:,}")
    needed = vertices * BYTES_PER_VERTEX + entries * BYTES_PER_ENTRY
    check_memory(needed, f"{where}: {vertices:,} vertices and {entries:,} entries")


def check_memory(needed: int, what: str) -> None:
    if needed > (memory := psutil.virtual_memory().total):
        raise InputError(f"{what} need about {needed >> 30:,} GiB of memory, and this machine has {memory >> 30:,} GiB")


def number_vertices(*columns: np.ndarray) -> list[np.ndarray]:
    """The distinct ids in rising order, then each column as positions among them."""
    count = sum(map(len, columns))
    if count and columns[0].dtype.kind in "iu":
        low = min(column.min() for column in columns if len(column))
        high = max(column.max() for column in columns if len(column))
        if low >= 0 and high < 4 * count:  # Dense enough for a table, which needs no sort.
            present = np.zeros(high + 1, bool)
            for column in columns:
                present[column] = True
            position = np.cumsum(present, dtype=VERTEX) - 1
            return [np.flatnonzero(present), *(position[column] for column in columns)]
    from pandas import factorize

    positions, ids = factorize(np.concatenate(columns), sort=True)
    ends = np.cumsum([len(column) for column in columns])[:-1]
    return [ids.astype(str) if ids.dtype == object else ids, *np.split(positions.astype(VERTEX), ends)]
