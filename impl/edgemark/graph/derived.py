"""Files that are made once from a graph and kept, also where the data folder is shared and read-only."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile

from edgemark.common.digests import digest
from edgemark.common.disk import says_full, writing_in
from edgemark.common.files import atomically, read_json, remove, write_json
from edgemark.common.locks import lock

# In the working folder, which on a cluster every node sees.
OVERFLOW = Path(".edgemark")


def stand_in(path: Path) -> Path:
    return OVERFLOW.absolute() / digest(path.parent.resolve()) / path.name


def writable(path: Path) -> Path:
    """`path` if something can be made there, and otherwise its stand-in."""
    try:
        TemporaryFile(dir=next(filter(Path.exists, path.absolute().parents))).close()
    except OSError as error:
        return path if says_full(error) else stand_in(path)
    return path


def checksum(path: Path) -> int:
    found = 0
    with path.open("rb") as file:
        while piece := file.read(2**18):
            found = zlib.crc32(piece, found)
    return found


def derived(path: Path, write: Callable[[Path], None]) -> Path:
    """Where the file or folder is that `write` makes. It is made again unless it is as it was written."""
    if _is_whole(path):
        return path
    path = writable(path)
    with writing_in(path.parent), lock(path.with_name(f".{path.name}.lock")):
        if not _is_whole(path):
            remove(path)
            with atomically(path) as draft:
                write(draft)
            write_json(_receipt(path), _checksums(path))
    return path


def _receipt(path: Path) -> Path:
    return path.with_name(f".{path.name}.checksums")


def _checksums(path: Path) -> dict[str, int]:
    return {str(file.relative_to(path)): checksum(file) for file in (path.iterdir() if path.is_dir() else [path])}


def _is_whole(path: Path) -> bool:
    with suppress(OSError, ValueError):
        return bool(read_json(_receipt(path)) == _checksums(path))
    return False
