"""Temporary files and folders that may grow large: on a disk, and cleared away even after `kill -9`."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile, gettempdir
from typing import IO

import psutil

from edgemark.common.locks import lock

_PREFIX, _LOCK = "edgemark-scratch-", ".lock"
# Far longer than it takes to lock a new folder.
_NEW_SECONDS = 2
_ON_A_DISK = Path("/var/tmp")


def temporary_disk() -> Path:
    """Many systems keep /tmp in memory, where a table would not be out of core. The user's TMPDIR is taken as it is."""
    folder, mounts = gettempdir(), psutil.disk_partitions(all=True)
    in_memory = any(mount.mountpoint == folder and mount.fstype == "tmpfs" for mount in mounts)
    return _ON_A_DISK if in_memory and "TMPDIR" not in os.environ and os.access(_ON_A_DISK, os.W_OK) else Path(folder)


def nameless_file() -> IO[bytes]:
    """Unbuffered."""
    return TemporaryFile(buffering=0, dir=temporary_disk())


@contextmanager
def temporary_folder(parent: Path) -> Iterator[Path]:
    """It is locked while in use, so one that is not, and is not new, is a dead process's. Those are removed first."""
    for left in parent.glob(f"{_PREFIX}*"):
        with suppress(OSError):
            if (facts := left.lstat()).st_uid == os.getuid() and time.time() - facts.st_mtime > _NEW_SECONDS:
                lock(left / _LOCK, wait=False).close()
                shutil.rmtree(left)
    with TemporaryDirectory(prefix=_PREFIX, dir=parent, ignore_cleanup_errors=True) as name, lock(Path(name, _LOCK)):
        yield Path(name)
