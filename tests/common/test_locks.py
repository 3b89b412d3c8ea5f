import fcntl
import os
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from edgemark.common.locks import lock


def mount(monkeypatch, kind, options):
    mounts = [("/", "ext4", "rw"), (os.path.realpath("."), kind, options), ("/elsewhere", "lustre", "rw")]
    found = [SimpleNamespace(mountpoint=point, fstype=kind, opts=options) for point, kind, options in mounts]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: found)


@pytest.mark.parametrize(
    ("kind", "options", "leased"),
    [
        ("gpfs", "rw,relatime", False),
        ("lustre", "rw,flock,lazystatfs", False),
        ("nfs4", "rw,local_lock=none", False),
        ("lustre", "rw,localflock", True),
        ("lustre", "rw,lazystatfs", True),
        ("nfs", "rw,nolock,local_lock=all", True),
    ],
)
def test_a_lock_excludes_others_until_it_is_closed(monkeypatch, kind, options, leased):
    mount(monkeypatch, kind, options)
    with lock(Path("lock")):
        assert Path("lock.lease").exists() == leased
        with pytest.raises(BlockingIOError):
            lock(Path("lock"), wait=False)
    lock(Path("lock"), wait=False).close()


def test_a_lock_is_of_the_kind_that_gpfs_takes_to_other_nodes():
    with lock(Path("lock")), Path("lock").open("a") as file, pytest.raises(BlockingIOError):
        fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


def test_a_lease_that_nobody_renews_is_taken_over(monkeypatch):
    mount(monkeypatch, "lustre", "rw")
    Path("lock.lease").mkdir()
    os.utime("lock.lease", (0, 0))
    lock(Path("lock"), wait=False).close()
    assert not list(Path().iterdir())
