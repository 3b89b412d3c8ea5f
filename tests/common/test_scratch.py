import os
import tempfile
from pathlib import Path
from types import SimpleNamespace

from edgemark.common import scratch
from support import write


def test_a_dead_processs_folder_is_removed_and_no_other():
    with scratch.temporary_folder(Path()) as in_use:
        dead, other = write(f"{in_use.name}-dead/table", "").parent, write("edgemark-mine/table", "").parent
        for folder in in_use, dead, other:
            os.utime(folder, (0, 0))
        new = write(f"{in_use.name}-new/table", "").parent
        os.utime(new, (2**32, 2**32))
        with scratch.temporary_folder(Path()):
            assert [folder.exists() for folder in (in_use, dead, other, new)] == [True, False, True, True]
    assert not in_use.exists()


def test_a_temporary_folder_in_memory_is_used_only_if_the_user_chose_it(monkeypatch):
    usual, mount = Path(tempfile.gettempdir()), SimpleNamespace(mountpoint=tempfile.gettempdir(), fstype="ext4")
    monkeypatch.setattr(scratch.psutil, "disk_partitions", lambda all: [mount])
    monkeypatch.setattr(scratch, "_ON_A_DISK", Path.cwd())
    monkeypatch.delenv("TMPDIR", raising=False)
    assert scratch.temporary_disk() == usual
    mount.fstype = "tmpfs"
    assert scratch.temporary_disk() == Path.cwd()
    monkeypatch.setenv("TMPDIR", str(usual))
    assert scratch.temporary_disk() == usual
