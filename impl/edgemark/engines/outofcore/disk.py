"""The table on disk, read and written past the page cache, and its checkpoints.

A checkpoint folder has two tables. An epoch reads the last whole one and writes the other; replacing the manifest
then makes that the whole one. Nothing that the manifest names is ever written to.
"""

import fcntl
import os
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import numpy as np

from edgemark.common.errors import InputError
from edgemark.common.files import read_json, sync, write_json
from edgemark.common.locks import lock
from edgemark.common.scratch import nameless_file, temporary_disk
from edgemark.engines.outofcore.settings import BLOCK, Layout, whole_blocks

FORMAT = 1


def aligned(values: int) -> np.ndarray:
    """Zeros in whole blocks, at an address that direct transfers accept."""
    memory = np.zeros(whole_blocks(values) + BLOCK, np.float32)
    return memory[-memory.ctypes.data // 4 % BLOCK :][: whole_blocks(values)]


def read_into(file: IO[bytes], array: np.ndarray, offset: int) -> None:
    rest = array.reshape(-1).view(np.uint8)
    while len(rest):
        done = os.preadv(file.fileno(), [rest.data], offset)
        if not done:
            raise InputError(f"{file.name} is cut short; delete its folder to train afresh")
        rest, offset = rest[done:], offset + done


def write_from(file: IO[bytes], array: np.ndarray, offset: int) -> None:
    rest = array.reshape(-1).view(np.uint8)
    while len(rest):
        done = os.pwrite(file.fileno(), rest.data, offset)
        rest, offset = rest[done:], offset + done


class Disk:
    """Piece p is partition p, and the piece after the last is the relations.

    Without a folder there is one nameless file, which goes with the process however that ends.
    """

    def __init__(self, layout: Layout, folder: Path | None) -> None:
        self.layout, self.folder = layout, folder
        self.bytes_read = self.bytes_written = 0
        # The whole epochs on disk, and what they took. Epoch 0 is the initial table.
        self.epoch, self.seconds = -1, 0.0
        self.files: list[IO[bytes]] = self._open(folder) if folder else [nameless_file()]
        self.newest = [self._file(self.epoch)] * (layout.partitions + 1)
        self.direct = all([_bypass_cache(file, True) for file in self.files])  # noqa: C419 (each must be tried)

    def read(self, piece: int, values: np.ndarray) -> None:
        read_into(self.newest[piece], values, 4 * piece * self.layout.stride)
        self.bytes_read += values.nbytes

    def write(self, piece: int, values: np.ndarray) -> None:
        file = self.newest[piece] = self._file(self.epoch + 1)
        try:
            write_from(file, values, 4 * piece * self.layout.stride)
        except OSError as error:
            where = self.folder or f"{temporary_disk()} (TMPDIR chooses another folder)"
            raise OSError(error.errno, f"{error.strerror}, while writing the table in {where}") from error
        self.bytes_written += values.nbytes

    def commit(self, relations: np.ndarray, seconds: float) -> None:
        """End an epoch, in which every partition was written."""
        if self.folder:
            self.write(self.layout.partitions, relations)
            os.fsync(self._file(self.epoch + 1).fileno())
            manifest = {"format": FORMAT, "epoch": self.epoch + 1, "seconds": self.seconds + seconds}
            write_json(self.folder / "checkpoint.json", manifest)
            sync(self.folder)
        self.epoch, self.seconds = self.epoch + 1, self.seconds + seconds

    def export(self, relations: np.ndarray) -> np.ndarray:
        """The entities' vectors in order and then the relations', mapped from a nameless file."""
        layout, source = self.layout, self._file(self.epoch)
        _bypass_cache(source, False)
        most = max(2**22 // (layout.partitions * layout.width), 1)
        with tempfile.TemporaryFile(dir=self.folder or temporary_disk()) as file:
            for first in range(0, layout.rows(0), most):
                pieces = np.empty((layout.partitions, min(most, layout.rows(0) - first), layout.width), np.float32)
                for partition, piece in enumerate(pieces):
                    read_into(source, piece, 4 * (partition * layout.stride + first * layout.width))
                in_order = pieces[:, :, : layout.dim].transpose(1, 0, 2).reshape(-1, layout.dim)
                file.write(np.ascontiguousarray(in_order[: layout.entities - first * layout.partitions]).data)
            file.write(np.ascontiguousarray(relations).data)
            file.flush()
            return np.memmap(file, np.float32, "r", shape=(layout.entities + len(relations), layout.dim))

    def close(self) -> None:
        for file in self.files:
            file.close()
        if self.folder:
            self.lock.close()

    def _file(self, epoch: int) -> IO[bytes]:
        return self.files[epoch % len(self.files)]

    def _open(self, folder: Path) -> list[IO[bytes]]:
        try:
            self.lock = lock(folder / "lock", wait=False)
        except BlockingIOError:
            raise InputError(f"another run is training in {folder}") from None
        path = folder / "checkpoint.json"
        if path.exists():
            self.epoch, self.seconds = _read_manifest(path)
        tables = [folder / f"table-{number}" for number in range(2)]
        for table in tables:
            table.touch()
        return [table.open("r+b", buffering=0) for table in tables]


def _read_manifest(path: Path) -> tuple[int, float]:
    try:
        manifest: dict[str, Any] = read_json(path)
        if manifest["format"] <= FORMAT:
            return int(manifest["epoch"]), float(manifest["seconds"])
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged; delete its folder to train afresh") from error
    raise InputError(f"{path} was written by a newer edgemark (format {manifest['format']}); upgrade to resume")


def _bypass_cache(file: IO[bytes], bypass: bool) -> bool:
    """Whether the platform and the file system allowed it."""
    with suppress(OSError, AttributeError):
        if hasattr(fcntl, "F_NOCACHE"):
            fcntl.fcntl(file, fcntl.F_NOCACHE, bypass)
        else:
            flags = fcntl.fcntl(file, fcntl.F_GETFL)
            fcntl.fcntl(file, fcntl.F_SETFL, flags | os.O_DIRECT if bypass else flags & ~os.O_DIRECT)
        return True
    return False
