"""Files whose place the user names. A plain rename would put one in place of a link, a pipe or a device."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from edgemark.common.errors import InputError
from edgemark.common.files import atomically, sync


def require_ordinary(path: Path) -> None:
    if path.exists() and not path.is_file():
        raise InputError(f"'{path}' is no ordinary file, so it cannot be the output")


@contextmanager
def output_file(path: Path) -> Iterator[Path]:
    """Like `atomically`, but through any link. The draft has the user's name, whose suffix may choose a format."""
    require_ordinary(path)
    with atomically(Path(os.path.realpath(path))) as draft, TemporaryDirectory(prefix=".", dir=draft.parent) as folder:
        yield Path(folder, path.name)
        sync(Path(folder, path.name).replace(draft))
