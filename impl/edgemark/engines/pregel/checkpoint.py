"""A run's state between two supersteps, on disk. It names vertices, never slots, so any ranks can resume it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from edgemark.common.errors import InputError
from edgemark.common.files import atomically, read_json, remove, sync, write_json
from edgemark.parallel.mpi.comm import Comm

FORMAT = 1


class Snapshot(NamedTuple):
    """Of a range of vertices."""

    values: np.ndarray
    awake: np.ndarray
    edges: np.ndarray
    # The messages that have not left: a target, or the complement of a vertex that broadcast; and the message.
    to: np.ndarray
    messages: np.ndarray
    # Where messages are arrays, `messages` holds their lengths, and this their items.
    items: np.ndarray


@dataclass(frozen=True)
class Checkpoints:
    """Those of one problem. `latest.json` names the last for which every rank's file is whole."""

    folder: Path
    comm: Comm
    # This rank's vertices, and its edge values, among those of all ranks.
    vertices: range
    edges: range

    def save(self, number: int, snapshot: Snapshot, header: dict[str, Any]) -> None:
        """Collective."""
        name = f"superstep-{number}-rank-{self.comm.rank}.npz"
        with atomically(self.folder / name) as draft:
            np.savez(draft, **snapshot._asdict())
            sync(draft)
        parts: list[dict[str, Any]] = self.comm.allgather(
            {"file": name, "first_vertex": self.vertices.start, "first_edge": self.edges.start}
        )
        if self.comm.rank == 0:
            write_json(self.folder / "latest.json", {"format": FORMAT, "number": number, "parts": parts, **header})
            for file in set(self.folder.glob("*.npz")) - {self.folder / part["file"] for part in parts}:
                remove(file)
        self.comm.barrier()

    def load(self) -> tuple[dict[str, Any], Snapshot] | None:
        latest = self.folder / "latest.json"
        if not latest.exists():
            return None
        try:
            header = read_json(latest)
            newer = header["format"] > FORMAT
            shares = [] if newer else [self._share_of(part) for part in header["parts"]]
        except Exception as error:
            raise InputError(
                f"the checkpoint in {self.folder} is damaged ({error}); remove it to start again"
            ) from error
        if newer:
            raise InputError(f"the checkpoint in {self.folder} was written by a newer edgemark; upgrade to resume it")
        return header, Snapshot(*map(np.concatenate, zip(*shares, strict=True)))

    def clear(self) -> None:
        """Collective. A finished run must not be resumed."""
        self.comm.barrier()
        if self.comm.rank == 0:
            remove(self.folder / "latest.json")
            remove(self.folder)
        self.comm.barrier()

    def _share_of(self, part: dict[str, Any]) -> Snapshot:
        def own(whole: range, first: int) -> slice:
            return slice(max(whole.start - first, 0), max(whole.stop - first, 0))

        with np.load(self.folder / part["file"]) as file:
            values, awake, edges, to, messages, items = (file[name] for name in Snapshot._fields)
        rows, vertex = own(self.vertices, part["first_vertex"]), np.where(to < 0, ~to, to)
        kept = (vertex >= self.vertices.start) & (vertex < self.vertices.stop)
        items = items[np.repeat(kept, messages)] if len(items) else items
        edges = edges[own(self.edges, part["first_edge"])]
        return Snapshot(values[rows], awake[rows], edges, to[kept], messages[kept], items)
