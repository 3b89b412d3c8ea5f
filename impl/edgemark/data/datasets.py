"""What the user's DATASET means, and its store, which is built once and again when its input changes."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from edgemark.common.digests import digest
from edgemark.common.errors import InputError, unknown
from edgemark.common.files import lock, slug
from edgemark.common.parameters import Settings, assignments, settle
from edgemark.common.progress import progress
from edgemark.data.catalogue import CatalogueEntry, catalogue
from edgemark.data.download import Network, Unreachable, cached_file, fetch
from edgemark.graph.entries import Entries
from edgemark.graph.formats import files_read, read_graph
from edgemark.graph.generators import GENERATORS
from edgemark.graph.store import DamagedStore, Store


def data_folder() -> Path:
    return Path(os.environ.get("EDGEMARK_DATA") or "datasets").expanduser()


@dataclass(frozen=True)
class Dataset:
    """`directed` and `columns` are the user's word on how to read it."""

    name: str
    directed: bool | None
    columns: Sequence[str] | None

    @property
    def credit(self) -> str:
        raise NotImplementedError

    def identity(self) -> tuple[Any, ...]:
        """What tells this dataset from others, starting with a name, path or URL."""
        raise NotImplementedError

    def files(self) -> list[Path]:
        """The user's own files that it is read from."""
        return []

    def origin(self) -> str:
        """Changes when the input does."""
        facts = [file.stat() for file in self.files()]
        return digest([(fact.st_size, fact.st_mtime_ns, fact.st_ctime_ns) for fact in facts])

    def read(self, network: Network) -> Entries:
        raise NotImplementedError

    def check(self, store: Store) -> None:
        """Raise unless a newly built store is what was expected."""

    @property
    def folder(self) -> Path:
        """It does not depend on `name`, which a suite may change."""
        identity = self.identity()
        return (
            data_folder() / "stores" / f"{slug(Path(identity[0]).name)}-{digest(identity, self.directed, self.columns)}"
        )

    def stored(self) -> Store | None:
        """The store, if it is there, whole and current."""
        try:
            store = Store.open(self.folder)
        except DamagedStore:
            return None
        return store if store.header["origin"] == self.origin() else None

    def store(self, network: Network) -> Store:
        if store := self.stored():
            return store
        with lock(self.folder.with_name(f".{self.folder.name}.lock")):
            return self.stored() or self._build(network)

    def _build(self, network: Network) -> Store:
        origin, entries = self.origin(), self.read(network)
        if self.directed and entries.directed is False:
            raise InputError(f"{self.name} says that it is undirected, so it cannot be read as directed")
        if self.directed is not None:
            entries.directed = self.directed
        with progress(f"Storing {self.name}"):
            return Store.create(self.folder, entries, origin, self.check)


@dataclass(frozen=True)
class Generated(Dataset):
    generator: str
    settings: Settings

    @property
    def credit(self) -> str:
        spec = ",".join(f"{name}={value}".lower() for name, value in self.settings.items())
        return f"Generated: {GENERATORS[self.generator].summary} ({self.generator}:{spec})"

    def identity(self) -> tuple[Any, ...]:
        return self.generator, self.settings

    def read(self, network: Network) -> Entries:
        with progress(f"Generating {self.name}"):
            return GENERATORS[self.generator].make(**self.settings)


@dataclass(frozen=True)
class LocalFile(Dataset):
    path: Path

    @property
    def credit(self) -> str:
        return "A local file"

    def identity(self) -> tuple[Any, ...]:
        return (str(self.path.resolve()),)

    def files(self) -> list[Path]:
        return files_read(self.path)

    def read(self, network: Network) -> Entries:
        return read_graph(self.path, self.columns)


@dataclass(frozen=True)
class Published(Dataset):
    entry: CatalogueEntry

    @property
    def credit(self) -> str:
        return f"{self.entry.about}. {self.entry.credit}"

    def identity(self) -> tuple[Any, ...]:
        return self.entry.url, self.entry.directed, self.entry.columns

    def download(self, network: Network) -> Path:
        return fetch(self.entry.url, data_folder() / "downloads", network)

    def read(self, network: Network) -> Entries:
        entries = read_graph(self.download(network), self.columns or self.entry.columns)
        if entries.directed is None:
            entries.directed = self.entry.directed
        return entries

    def check(self, store: Store) -> None:
        counted = [name for name in ("vertices", "edges") if name == "vertices" or self.directed is None]
        for name in counted:
            found, expected = store.summary[name], getattr(self.entry, name)
            if found != expected:
                raise InputError(f"the file has {found:,} {name}, but the catalogue expects {expected:,}")

    def _build(self, network: Network) -> Store:
        try:
            return super()._build(network)
        except InputError as error:
            if self.directed is None and self.columns is None:  # Then the fault is the file's, not the user's.
                cached_file(self.entry.url, data_folder() / "downloads").unlink(missing_ok=True)
            raise Unreachable(f"{self.name}: {error}") from error


def resolve(
    text: str,
    directed: bool | None = None,
    columns: Sequence[str] | None = None,
    beside: Path = Path(),
    also_known: Iterable[str] = (),
) -> Dataset:
    """A catalogue name, a generator spec or a path. A relative path starts at `beside`, or else here."""
    if text in catalogue():
        return Published(text, directed, columns, catalogue()[text])
    for path in beside / Path(text).expanduser(), Path(text):
        if os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises for a name that is too long)
            return LocalFile(path.name, directed, columns, path)
    kind, colon, spec = text.partition(":")
    if kind in GENERATORS:
        settings = settle(GENERATORS[kind].parameters, assignments(filter(None, spec.split(","))), kind)
        if "directed" in settings and directed is not None:
            settings["directed"], directed = directed, None
        return Generated(text, directed, None, kind, settings)
    if os.path.isdir(beside / text):  # noqa: PTH112
        raise InputError(f"'{text}' is a folder; name a graph file in it")
    if colon and kind.isalpha():
        raise unknown("generator", kind, GENERATORS)
    if "/" in text or "." in text:
        raise InputError(f"there is no file '{text}'")
    raise unknown("dataset", text, [*catalogue(), *GENERATORS, *also_known])
