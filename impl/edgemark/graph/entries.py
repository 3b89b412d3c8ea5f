"""A graph as its input lists it: every entry in order, loops and duplicates included."""

import shutil
from dataclasses import dataclass, field

import numpy as np
import psutil

from edgemark.common.errors import InputError
from edgemark.graph import csr
from edgemark.graph.csr import VERTEX
from edgemark.graph.numbering import number_names, number_vertices
from edgemark.graph.pieces import pieces, scratch_folder
from edgemark.graph.size import amount
from edgemark.graph.widths import MOST_WIDE_VERTICES, vertex_type

# Roughly what building a store takes. Entries take it on disk where they come in pieces, and otherwise in memory.
BYTES_PER_VERTEX = 48
BYTES_PER_ENTRY = 40
SPLITS = ("train", "valid", "test")


class TooLarge(InputError):
    """For this machine. Nothing is wrong with the input."""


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
    # What each vertex weighs in a partition.
    vertex_weights: np.ndarray | None = None
    # A set of vectors has a row for each vertex, and no entries.
    vectors: np.ndarray | None = None
    # What the vectors are meant to be compared by, if not Euclidean distance.
    distance: str | None = None
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of_vectors(cls, vectors: np.ndarray) -> "Entries":
        nothing = np.empty(0, VERTEX)
        return cls(np.arange(len(vectors)), nothing, nothing, None, vectors=vectors)

    def label(self, vertices: np.ndarray, classes: np.ndarray) -> None:
        self.class_names, positions = (number_names if classes.dtype == object else number_vertices)(classes)
        count = max(len(self.class_names), 1)
        labelled, classes = np.divmod(np.unique(vertices.astype(np.int64) * count + positions), count)
        self.labelled, self.classes = labelled.astype(vertex_type(len(self.ids))), classes.astype(VERTEX)

    def present(self, ends: np.ndarray) -> np.ndarray:
        """For each vertex, whether it is among `ends`."""
        found = np.zeros(len(self.ids), bool)
        for (piece,) in pieces(ends):
            found[piece] = True
        return found

    def keep(self, chosen: np.ndarray) -> None:
        """Only these entries, given as a mask or as positions."""
        for name in "sources", "targets", "weights", "times", "types", "splits":
            if (column := getattr(self, name)) is not None:
                setattr(self, name, column[chosen])

    def set_directions(self, directed: np.ndarray) -> None:
        """From each entry's own. Among arcs, an undirected edge becomes two."""
        self.directed = bool(directed.any())
        if self.directed and len(edges := np.flatnonzero(~directed)):
            self.keep(np.append(np.arange(len(directed)), edges))
            added = slice(len(directed), None)
            self.sources[added], self.targets[added] = self.targets[edges], self.sources[edges]
            self.notes.append(f"{len(edges):,} undirected edges among the arcs became two arcs each")

    def arrays(self) -> dict[str, np.ndarray]:
        return {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}


def check_size(vertices: int, entries: int, where: str, in_pieces: bool = False) -> None:
    """Refuse an announced size that cannot be built, before anything is allocated for it.

    Only what makes its entries `in_pieces` numbers vertices in 64 bits.
    """
    if vertices > (most := MOST_WIDE_VERTICES if in_pieces else csr.MOST_VERTICES):
        raise InputError(f"{where}: {vertices:,} vertices are more than the limit of {most:,}")
    what, needed = f"{where}: {vertices:,} vertices and {entries:,} entries", entries * BYTES_PER_ENTRY
    check_memory(vertices * BYTES_PER_VERTEX + (0 if in_pieces else needed), what)
    if in_pieces:
        check_room(needed, what)


def check_room(needed: int, what: str) -> None:
    """For what is built in pieces: on disk while `spilling`, and otherwise in memory."""
    if not (folder := scratch_folder()):
        check_memory(needed, what)
    elif needed > (free := shutil.disk_usage(folder).free):
        raise TooLarge(f"{what} need about {amount(needed)} of disk, and {amount(free)} are free")


def check_memory(needed: int, what: str) -> None:
    if needed > (memory := psutil.virtual_memory().total):
        raise TooLarge(f"{what} need about {amount(needed)} of memory, and this machine has {amount(memory)}")
