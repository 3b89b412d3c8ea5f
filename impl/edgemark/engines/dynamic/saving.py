"""The saved form: a zip file of `header.json`, `living.npy`, and the edges in pieces `ends-N.npy` and `values-N.npy`.

It says nothing of blocks, tiers, ranks or devices, so any graph can load it.
"""

import json
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, TypeVar
from zipfile import BadZipFile, ZipFile

import numpy as np

from edgemark.common.errors import InputError
from edgemark.common.outputs import output_file
from edgemark.engines.dynamic.batch import Batch
from edgemark.engines.dynamic.structure import Structure
from edgemark.parallel.mpi.comm import Comm

T = TypeVar("T")
FORMAT = 1


def on_all(comm: Comm, work: Callable[[], T]) -> T:
    """Collective. If the work meets bad input on any rank, all raise, so that none is left waiting."""
    if comm.size == 1:
        return work()
    try:
        result = work()
    except (InputError, OSError) as error:
        comm.allgather(error)
        raise
    faults: list[Exception | None] = comm.allgather(None)
    if fault := next(filter(None, faults), None):
        raise fault
    return result


def edge_pieces(graph: Structure, gather: bool = True) -> Iterator[Batch]:
    """Collective. On the host, the edges of all ranks or else of this one, in pieces. An undirected one comes once."""
    for arcs in graph.pieces():
        if not graph.directed:
            arcs = arcs.chosen(graph.xp, arcs.ends[:, 0] < arcs.ends[:, 1])
        own = Batch(*map(graph.backend.get, arcs))
        parts = graph.backend.comm.allgather(own) if gather else [own]
        yield Batch.joined(np, parts) if len(parts) > 1 else own


def save(graph: Structure, settings: dict[str, Any], path: Path) -> None:
    """Collective. Rank 0 writes."""
    comm, opened = graph.backend.comm, list[Any]()

    def by_first(work: Callable[..., object], *arguments: Any) -> None:
        on_all(comm, lambda: work(*arguments) if comm.rank == 0 else None)

    def begin() -> None:
        opened.append(stack.enter_context(ZipFile(stack.enter_context(output_file(path)), "w")))

    def write(name: str, array: np.ndarray) -> None:
        with opened[0].open(f"{name}.npy", "w", force_zip64=True) as file:
            np.lib.format.write_array(file, array)

    with ExitStack() as stack:
        by_first(begin)
        by_first(write, "living", graph.backend.get(graph.slots.in_order(graph.living, whole=True)[: graph.ids]))
        pieces = 0
        for pieces, edges in enumerate(edge_pieces(graph), 1):
            by_first(write, f"ends-{pieces}", edges.ends)
            by_first(write, f"values-{pieces}", edges.values)
        header = {"format": FORMAT, "settings": settings, "pieces": pieces}
        by_first(lambda: opened[0].writestr("header.json", json.dumps(header)))
        by_first(stack.close)


class Saved:
    def __init__(self, path: Path) -> None:
        self.path = path
        with self._opened() as archive:
            header = json.loads(archive.read("header.json"))
            if header["format"] > FORMAT:
                raise InputError(f"{path} was written by a newer edgemark (format {header['format']}); upgrade")
            names = "directed", "weights", "times", "types", "merge"
            self.settings, self.pieces = {name: header["settings"][name] for name in names}, int(header["pieces"])
            self.living = np.lib.format.read_array(archive.open("living.npy")).astype(bool).ravel()

    def columns(self, piece: int, part: int, parts: int) -> tuple[tuple[Any, Any, Any], tuple[Any, ...]]:
        """One of `parts` shares of a piece, as `checked` takes it."""
        with self._opened() as archive:
            tables = (np.lib.format.read_array(archive.open(f"{name}-{piece}.npy")) for name in ("ends", "values"))
            ends, values = (np.array_split(table, parts)[part].T for table in tables)
            on = self.settings
            times = (values[-2], values[-1]) if on["times"] else (None, None)
            return (ends[0], ends[1], ends[2] if on["types"] else None), (values[0] if on["weights"] else None, *times)

    @contextmanager
    def _opened(self) -> Iterator[ZipFile]:
        try:
            with ZipFile(self.path) as archive:
                yield archive
        except InputError:
            raise
        except (OSError, BadZipFile, zlib.error, EOFError, ValueError, LookupError, TypeError) as error:
            raise InputError(f"{self.path} is not a whole saved graph: {error}") from error
