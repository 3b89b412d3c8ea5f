"""Folders and archives: SuiteSparse's, KONECT's, Graphalytics's, OGB's, and knowledge graphs with their splits.

Members are read as streams, and never written under their own names, so no archive can write anywhere.
"""

import tarfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePath
from typing import Any

from edgemark.common.errors import InputError
from edgemark.graph.entries import Entries
from edgemark.graph.formats.fields import shortened
from edgemark.graph.formats.graphalytics import read_graphalytics
from edgemark.graph.formats.known import is_graph_suffix
from edgemark.graph.formats.ogb import read_ogb
from edgemark.graph.formats.reading import Reading
from edgemark.graph.formats.text import Source, decoding, open_bytes, reading
from edgemark.graph.formats.triples import read_splits, splits_among

ARCHIVES = (".tar", ".tgz", ".zip")


def read_bundle(path: Path, given: Reading, read_member: Callable[[Source, Reading], Entries]) -> Entries:
    """`read_member` reads one file, whatever its format."""
    with reading(path), _members(path) as members:
        others = []
        for member in members:
            name = member.plain
            # Other matrices beside NAME/NAME.mtx are not the graph.
            suitesparse = member.suffix == ".mtx" and name.stem in (name.parent.name, path.name.split(".")[0])
            if suitesparse or name.name.startswith("out."):
                return read_member(member, given)
            others.append(member)
        if splits := splits_among(others):
            return read_splits(splits, given)
        by_name = {member.plain: member for member in others}
        if len(sets := [name for name in by_name if name.suffix == ".e" and name.with_suffix(".v") in by_name]) == 1:
            vertices, properties = (by_name.get(sets[0].with_suffix(suffix)) for suffix in (".v", ".properties"))
            assert vertices
            return read_graphalytics(vertices, by_name[sets[0]], properties)
        if len(counts := [name for name in by_name if name.name == "num-node-list.csv"]) == 1:
            return read_ogb({name.name: by_name[name] for name in by_name if name.parent == counts[0].parent}, path)
        files = [member for member in others if not member.plain.name.lower().startswith(("readme", "licen"))]
        graphs = files if len(files) == 1 else [member for member in files if is_graph_suffix(member.suffix)]
        if len(graphs) == 1:
            entries = read_member(graphs[0], given)
            if len(files) > 1:
                entries.notes.append(f"of its {len(files)} files, only {graphs[0].file} was read")
            return entries
    found = shortened(", ".join(str(member.file) for member in others)) or "nothing"
    expected = "one graph file, NAME/NAME.mtx, one Graphalytics or OGB set, or train, valid and test"
    raise InputError(f"{path}: expected {expected}; found {found}")


def folder_files(folder: Path) -> list[Path]:
    """Its own, and those of `raw`, where OGB keeps a graph."""
    found = [*folder.iterdir(), *folder.glob("raw/*")]
    return sorted(file for file in found if file.is_file() and not file.name.startswith("."))


@contextmanager
def _members(path: Path) -> Iterator[Iterator[Source]]:
    def visible(members: Iterator[tuple[str, Callable[[], Any]]]) -> Iterator[Source]:
        sources = (Source(f"{path}: {name}", PurePath(name), opener) for name, opener in members)
        return (source for source in sources if not source.file.name.startswith("."))

    if path.is_dir():
        yield visible((str(file.relative_to(path)), partial(file.open, "rb")) for file in folder_files(path))
    elif path.suffix.lower() == ".zip":
        decoded = partial(decoding, path, "a zip archive")
        with decoded():
            zipped = zipfile.ZipFile(path)
        with zipped:
            files = (item for item in zipped.infolist() if item.filename and not item.is_dir())
            yield visible((item.filename, partial(decoded()(zipped.open), item)) for item in files)
    else:
        # tarfile knows the other compressions by itself.
        stream = open_bytes(path) if path.suffix.lower() == ".zst" else path.open("rb")
        with stream as file, tarfile.open(fileobj=file) as tar:
            yield visible((item.name, partial(tar.extractfile, item)) for item in tar if item.isfile())
            # A compressor's checksum comes at the end, and is checked only by reading that far.
            while tar.fileobj.read(2**20):
                pass
