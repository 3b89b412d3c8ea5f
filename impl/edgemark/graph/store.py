"""Graphs on disk: folders of `.npy` arrays with one JSON header, mapped into memory and never read whole.

A store holds the input's entries. Each view of it is a folder of the same kind under `views/`.
Kernels check no bounds, so the header has a checksum of each array, and a digest of itself.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from hashlib import sha256
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from edgemark.common.digests import digest
from edgemark.common.disk import writing_in
from edgemark.common.errors import InputError
from edgemark.common.files import atomically, read_json, remove, write_json
from edgemark.common.locks import lock
from edgemark.common.progress import progress
from edgemark.graph.csr import Graph
from edgemark.graph.derived import checksum, stand_in, writable
from edgemark.graph.entries import SPLITS, Entries
from edgemark.graph.pieces import pieces, save, scratch_folder, spilling
from edgemark.graph.views import View, simple_graph
from edgemark.parallel.threads import in_threads

FORMAT = 1
# Raised whenever a file may be read as another graph than before, so that stores are built again.
READER = 2
Header = dict[str, Any]
Arrays = dict[str, np.ndarray]


class DamagedStore(InputError):
    """A store or view is missing, incomplete or altered, and can be built again."""


@dataclass(frozen=True)
class Store:
    folder: Path
    header: Header

    @classmethod
    def open(cls, folder: Path) -> "Store":
        return cls(folder, _load(folder)[0])

    @classmethod
    def create(
        cls, folder: Path, entries: Entries, origin: str = "", check: Callable[["Store"], None] | None = None
    ) -> "Store":
        """`origin` identifies the input, for telling later whether it has changed. `check` may refuse the store."""
        arrays, graph = entries.arrays(), simple_graph(entries, View())
        summary = _summary(entries, graph)
        _remove_drafts(folder)
        with atomically(folder) as draft:
            header = {"origin": origin, "reader": READER, "summary": summary}
            _save({draft: (header, arrays), draft / "views" / View().name: _contents(graph)})
            if check:
                check(cls.open(draft))
        return cls.open(folder)

    @property
    def summary(self) -> Header:
        return dict(self.header["summary"])

    @property
    def from_old_reader(self) -> bool:
        return bool(self.header.get("reader", 0) < READER)

    def is_intact(self) -> bool:
        """Reads all its entries, where `open` only looks at their length."""
        return _is_intact(self.folder)

    def entries(self) -> Entries:
        if not self.is_intact():
            raise DamagedStore(f"{self.folder} is damaged, and is built again when it is next used")
        return Entries(directed=self.summary["directed"], **_load(self.folder)[1])

    def vertex_weights(self) -> np.ndarray | None:
        """As int64, where the input gives them."""
        return _load(self.folder)[1].get("vertex_weights")

    def fingerprint(self, view: View) -> str:
        """Equal only where the entries, their order and the view are."""
        return digest(self.summary["fingerprint"], self._plainest(view).name)

    def view(self, view: View) -> Path:
        """The folder of a view, for `open_view`. It is built on first use, and again if it is damaged."""
        view = self._plainest(view)
        folder = self.folder / "views" / view.name
        if _is_intact(folder):
            return folder
        home = self.folder if writable(folder) == folder else self._linked()
        folder = home / "views" / view.name
        with writing_in(home), lock(home / "lock"):
            if not _is_intact(folder):
                _remove_drafts(folder)
                with (
                    progress(f"Building the {view.name} view"),
                    spilling(home / "scratch"),
                    atomically(folder) as draft,
                ):
                    _save({draft: _contents(simple_graph(self.entries(), view))})
        return folder

    def _linked(self) -> Path:
        """A folder of links to this store's files, which takes the views that a read-only store cannot."""
        home = stand_in(self.folder.with_name(f"{self.folder.name}-{self.summary['fingerprint']}"))
        home.mkdir(parents=True, exist_ok=True)
        for name in "header.json", *(f"{array}.npy" for array in self.header["arrays"]):
            with suppress(FileExistsError):
                (home / name).symlink_to(self.folder.resolve() / name)
        return home

    def _plainest(self, view: View) -> View:
        return view if self.summary["directed"] else replace(view, ignore_direction=False)


def open_view(folder: Path) -> Graph:
    header, arrays = _load(folder)
    stored = _load(folder.parents[1])[1]
    return Graph(
        arrays["offsets"],
        arrays["targets"],
        arrays.get("weights"),
        header["directed"],
        stored["ids"],
        stored.get("vectors"),
    )


def _summary(entries: Entries, graph: Graph) -> Header:
    loops = _count(np.equal, entries.sources, entries.targets)
    weights = entries.weights
    return {
        "vertices": graph.vertices,
        "edges": graph.edges,
        "directed": graph.directed,
        "weighted": weights is not None,
        "entries": len(entries.sources),
        "self_loops": loops,
        "duplicates": len(entries.sources) - loops - graph.edges,
        "zero_weights": 0 if weights is None else _count(lambda some: some == 0, weights),
        "negative_weights": 0 if weights is None else _count(lambda some: some < 0, weights),
        "infinite_weights": 0 if weights is None else _count(np.isinf, weights),
        "vertex_weighted": entries.vertex_weights is not None,
        "timestamped": entries.times is not None,
        "edge_types": 0 if entries.type_names is None else len(entries.type_names),
        "splits": {}
        if entries.splits is None
        else {name: _count(partial(np.equal, place), entries.splits) for place, name in enumerate(SPLITS)},
        "classes": 0 if entries.class_names is None else len(entries.class_names),
        "labelled": 0 if entries.labelled is None else len(np.unique(entries.labelled)),
        "terminals": [] if entries.terminals is None else entries.ids[entries.terminals].tolist(),
        "dimensions": 0 if entries.vectors is None else entries.vectors.shape[1],
        "distance": entries.distance or "",
        "max_degree": int(graph.degrees().max(initial=0)),
        "notes": entries.notes,
        "fingerprint": _fingerprint(entries.arrays(), graph.directed),
    }


def _count(holds: Callable[..., np.ndarray], *columns: np.ndarray) -> int:
    return sum(int(np.count_nonzero(holds(*piece))) for piece in pieces(*columns))


def _fingerprint(arrays: Arrays, directed: bool) -> str:
    def hashed(array: np.ndarray) -> str:
        state = sha256()
        for (piece,) in pieces(array):
            state.update(np.ascontiguousarray(piece).ravel().view(np.uint8).data)
        return state.hexdigest()

    return digest(directed, dict(zip(arrays, in_threads(hashed, arrays.values()), strict=True)))


def _contents(graph: Graph) -> tuple[Header, Arrays]:
    weights = {} if graph.weights is None else {"weights": graph.weights}
    return {"directed": graph.directed}, {"offsets": graph.offsets, "targets": graph.targets, **weights}


def _save(folders: dict[Path, tuple[Header, Arrays]]) -> None:
    """One file takes one thread, so all are written side by side, the largest first."""
    files = {folder / f"{name}.npy": array for folder, (_, arrays) in folders.items() for name, array in arrays.items()}
    paths, scratch = sorted(files, key=lambda path: -files[path].nbytes), scratch_folder()

    def write(path: Path) -> int:
        save(path, files[path], scratch)
        return checksum(path)

    for folder in folders:
        folder.mkdir(parents=True)
    checksums = dict(zip(paths, in_threads(write, paths), strict=True))
    for folder, (header, arrays) in folders.items():
        header = {"format": FORMAT, **header, "arrays": {name: checksums[folder / f"{name}.npy"] for name in arrays}}
        write_json(folder / "header.json", header | {"digest": digest(header)})


def _checksums(folder: Path, names: list[str]) -> dict[str, int]:
    return dict(zip(names, in_threads(checksum, [folder / f"{name}.npy" for name in names]), strict=True))


def _load(folder: Path) -> tuple[Header, dict[str, Any]]:
    try:
        header = read_json(folder / "header.json")
        if header["format"] <= FORMAT:
            if header.pop("digest") != digest(header):
                raise ValueError("its header was altered")
            mapped = {name: np.load(folder / f"{name}.npy", mmap_mode="r") for name in header["arrays"]}
            return header, {name: np.asarray(array) for name, array in mapped.items()}
    except (OSError, ValueError, EOFError, KeyError, TypeError, SyntaxError, TokenError) as error:
        raise DamagedStore(f"{folder} is not a whole store: {error}") from error
    raise InputError(f"{folder} was written by a newer edgemark (format {header['format']}); upgrade to open it")


def _is_intact(folder: Path) -> bool:
    with suppress(DamagedStore):
        written = _load(folder)[0]["arrays"]
        return bool(written == _checksums(folder, list(written)))
    return False


def _remove_drafts(folder: Path) -> None:
    """What `atomically` had written of it when its process was killed."""
    for draft in folder.parent.glob(f".{'[0-9a-f]' * 8}.{folder.name}"):
        remove(draft)
