"""A dataset and its store, which is built once, and again when its input changes."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from edgemark.common.digests import digest
from edgemark.common.disk import writing_in
from edgemark.common.errors import InputError
from edgemark.common.files import remove, slug
from edgemark.common.locks import lock
from edgemark.common.progress import progress
from edgemark.data.download import Network
from edgemark.graph.derived import stand_in, writable
from edgemark.graph.entries import Entries
from edgemark.graph.formats.labels import add_labels
from edgemark.graph.pieces import spilling
from edgemark.graph.size import Size
from edgemark.graph.store import DamagedStore, Store


def data_folder() -> Path:
    return Path(os.environ.get("EDGEMARK_DATA") or "datasets").expanduser()


@dataclass(frozen=True)
class Dataset:
    """All but `name` are the user's word on how to read it."""

    name: str
    directed: bool | None
    columns: Sequence[str] | None
    labels: Path | None
    # Those of `header`, `format` and `ids` that were given, as pairs.
    hints: tuple[tuple[str, Any], ...] = field(default=(), kw_only=True)

    @property
    def public(self) -> bool:
        """Whether it needs a download, so that its absence is not the user's fault."""
        return False

    @property
    def as_given(self) -> bool:
        return self.directed is None and self.columns is None and self.labels is None and not self.hints

    def download(self, network: Network) -> None:
        """Fetch what `read` will need."""

    @property
    def credit(self) -> str:
        raise NotImplementedError

    def identity(self) -> tuple[Any, ...]:
        """What tells this dataset from others, starting with a name, path or URL."""
        raise NotImplementedError

    def files(self) -> list[Path]:
        """The user's own files that it is read from."""
        return [self.labels] if self.labels else []

    def origin(self) -> str:
        """Changes when the input does."""
        facts = [file.stat() for file in self.files()]
        return digest([(fact.st_size, fact.st_mtime_ns, fact.st_ctime_ns) for fact in facts])

    def read(self, network: Network) -> Entries:
        raise NotImplementedError

    def expected(self) -> Size:
        """Its size, without downloading, generating or reading it."""
        if store := self.stored():
            return Size(*map(store.summary.get, ("vertices", "entries", "directed", "weighted", "dimensions")))
        size = self.estimate()
        return size if self.directed is None else replace(size, directed=self.directed)

    def estimate(self) -> Size:
        raise NotImplementedError

    def check(self, store: Store) -> None:
        """Raise unless a newly built store is what was expected."""

    @property
    def folder(self) -> Path:
        """It does not depend on `name`, which a suite may change."""
        identity, labels = self.identity(), self.labels and self.labels.resolve()
        key = digest(identity, self.directed, self.columns, labels, *self.hints)
        return data_folder() / "stores" / f"{slug(Path(identity[0]).name)}-{key}"

    def can_read_again(self, network: Network) -> bool:
        """Whether it comes from files, and they are at hand without a download."""
        return bool(self.files())

    def stored(self, network: Network | None = None) -> Store | None:
        """The store, if it is there, whole and current. An old reader's serves only where its source is gone."""
        for store in self._stores():
            if not (store.from_old_reader and self.can_read_again(network or Network.configured())):
                return store
        return None

    def _stores(self) -> Iterator[Store]:
        for folder in stand_in(self.folder), self.folder:
            with suppress(DamagedStore):
                if (store := Store.open(folder)).header["origin"] == self.origin():
                    yield store

    def store(self, network: Network) -> Store:
        """Checked against its checksums, and built if it is missing, out of date or damaged."""
        if store := self._intact(network):
            return store
        with self.building():
            return self._intact(network) or self._build(network)

    def rebuild(self, network: Network) -> Store:
        """The old store stays until the new one is whole."""
        with self.building():
            return self._build(network)

    def _intact(self, network: Network) -> Store | None:
        store = self.stored(network)
        return store if store and store.is_intact() else None

    @contextmanager
    def building(self) -> Iterator[None]:
        """One process at a time, with a scratch folder beside the store. What a killed one left there goes."""
        home = writable(self.folder)
        hidden = home.with_name(f".{home.name}")
        with (
            writing_in(data_folder() if home == self.folder else home.parent),
            lock(Path(f"{hidden}.lock")),
            spilling(Path(f"{hidden}.scratch")),
        ):
            yield

    def _build(self, network: Network) -> Store:
        origin = self.origin()
        return self.store_entries(self.read(network), origin)

    def store_entries(self, entries: Entries, origin: str) -> Store:
        """While `building`."""
        if self.directed and entries.directed is False:
            raise InputError(f"{self.name} says that it is undirected, so it cannot be read as directed")
        if self.directed is not None:
            entries.directed = self.directed
        if self.labels:
            add_labels(entries, self.labels)
        with progress(f"Storing {self.name}"):
            if (home := writable(self.folder)) == self.folder:
                remove(stand_in(home))
            return Store.create(home, entries, origin, self.check)
