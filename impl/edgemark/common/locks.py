"""Locks that exclude other threads, processes and hosts, and that no crash leaves held."""

import fcntl
import os
import struct
import sys
import time
import weakref
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from threading import Event, Thread

import psutil

# A lease is renewed ten times as often. This also allows for hosts whose clocks differ a little.
LEASE_SECONDS = 60.0


def lock(path: Path, wait: bool = True) -> ExitStack:
    """Hold an exclusive lock until what is returned is closed or the process ends, however it ends.

    Without `wait`, raises BlockingIOError when another holds it.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    with ExitStack() as held:
        if _locks_reach_all_hosts(path.parent.resolve()):
            _lock_file(held.enter_context(path.open("a")).fileno(), wait)
        else:
            _lease(path.with_name(f"{path.name}.lease"), wait, held)
        return held.pop_all()


def _lock_file(descriptor: int, wait: bool) -> None:
    """GPFS keeps `flock` to one node, but not `fcntl`'s locks. Linux has a kind that belongs to the open file too."""
    if sys.platform == "linux":
        whole_file = struct.pack("hhqqi0q", fcntl.F_WRLCK, os.SEEK_SET, 0, 0, 0)
        fcntl.fcntl(descriptor, fcntl.F_OFD_SETLKW if wait else fcntl.F_OFD_SETLK, whole_file)
    else:
        fcntl.flock(descriptor, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)


@cache
def _locks_reach_all_hosts(folder: Path) -> bool:
    """Lustre needs an option for it, and NFS has options against it."""
    above = [mount for mount in psutil.disk_partitions(all=True) if folder.is_relative_to(mount.mountpoint)]
    if not (mount := max(reversed(above), key=lambda mount: len(mount.mountpoint), default=None)):
        return True
    options = set(mount.opts.split(","))
    return "flock" in options if mount.fstype == "lustre" else not options & {"local_lock=all", "local_lock=posix"}


def _lease(folder: Path, wait: bool, held: ExitStack) -> None:
    """Only one can make a folder, on any file system. Its maker keeps touching it, so an old one is a dead one's."""
    while not _made(folder):
        with suppress(FileNotFoundError):
            if time.time() - folder.stat().st_mtime > LEASE_SECONDS:
                folder.rmdir()
            elif wait:
                time.sleep(LEASE_SECONDS / 100)
            else:
                raise BlockingIOError(f"{folder} is held")
    released = Event()

    def renew() -> None:
        with suppress(FileNotFoundError):
            while not released.wait(LEASE_SECONDS / 10):
                os.utime(folder)

    def release() -> None:
        released.set()
        with suppress(FileNotFoundError):
            folder.rmdir()

    Thread(target=renew, daemon=True).start()
    # It is called once: on closing, or else as the process exits.
    held.callback(weakref.finalize(released, release))


def _made(folder: Path) -> bool:
    with suppress(FileExistsError):
        folder.mkdir()
        return True
    return False
