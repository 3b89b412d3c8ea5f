"""Datasets that are downloaded, and held to their published counts and to what was first seen."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from edgemark.common.digests import digest
from edgemark.common.errors import InputError
from edgemark.common.files import read_json, slug, write_json
from edgemark.data.catalogue import CatalogueEntry
from edgemark.data.dataset import Dataset, data_folder
from edgemark.data.download import Network, Unreachable, cached_file, fetch, upstream_name
from edgemark.graph.derived import stand_in, writable
from edgemark.graph.entries import Entries, TooLarge, check_size
from edgemark.graph.formats import read_graph
from edgemark.graph.formats.labels import add_labels
from edgemark.graph.formats.reading import Ambiguous
from edgemark.graph.formats.vectors import read_vectors
from edgemark.graph.size import Size
from edgemark.graph.store import Store

# Of a compressed edge list, roughly.
_DOWNLOAD_BYTES_PER_ENTRY = 4


@dataclass(frozen=True)
class Published(Dataset):
    entry: CatalogueEntry

    public = True

    @property
    def credit(self) -> str:
        return f"{self.entry.about}. {self.entry.credit}"

    def identity(self) -> tuple[Any, ...]:
        entry = self.entry
        return upstream_name(entry.url), entry.urls, entry.first_bytes, entry.directed, entry.columns

    def download(self, network: Network) -> None:
        self._fetched(network)

    def can_read_again(self, network: Network) -> bool:
        with suppress(Unreachable):
            return bool(self._fetched(replace(network, offline=True)))
        return False

    def _fetched(self, network: Network) -> list[Path]:
        if self.entry.unpacked and network.mirror:
            with suppress(Unreachable):
                return [fetch(self.entry.unpacked, data_folder() / "downloads", network)]
        return [fetch(url, data_folder() / "downloads", network, self.entry.first_bytes) for url in self.entry.urls]

    def estimate(self) -> Size:
        entry, counts = self.entry, self.entry.counts
        fetched = cached_file(entry.url, data_folder() / "downloads", entry.first_bytes).exists()
        if not counts:
            return Size(dimensions=None, download_bytes=0 if fetched else None)
        halves = 1 if entry.directed else 2
        listed = counts.get("entries") or counts.get("edges") or counts.get("nonzeros", 0) // halves
        vertices, dimensions = counts.get("vertices", 0), counts.get("dimensions", 0)
        download = entry.first_bytes or listed * _DOWNLOAD_BYTES_PER_ENTRY + vertices * dimensions
        return Size(vertices, listed, entry.directed, None, dimensions, 0 if fetched else download)

    def read(self, network: Network) -> Entries:
        entry, counts, size = self.entry, self.entry.counts, self.estimate()
        check_size(size.vertices or 0, size.entries or 0, "it is too large", in_pieces=True)
        paths = self._fetched(network)
        try:
            if entry.first_bytes:
                entries = Entries.of_vectors(read_vectors(paths[0], counts["vertices"]))
            else:
                entries = read_graph(paths[0], self.columns or entry.columns, **{"ids": entry.ids, **dict(self.hints)})
            if entry.labels:
                add_labels(entries, paths[-1])
        except (TooLarge, Ambiguous):
            raise
        except InputError as error:
            raise self._refusal(str(error)) from error
        entries.directed = entry.directed if entries.directed is None or entry.directed is False else entries.directed
        return entries

    def check(self, store: Store) -> None:
        if not self.as_given:
            return
        summary = store.summary
        # As SuiteSparse counts: both triangles, and the diagonal once.
        mirrored = 0 if summary["directed"] else summary["entries"] - summary["self_loops"]
        summary["nonzeros"] = summary["entries"] + mirrored
        for name, expected in self.entry.counts.items():
            if summary[name] != expected:
                raise self._refusal(f"the file has {summary[name]:,} {name}, but the catalogue expects {expected:,}")
        pin = data_folder() / "pins" / f"{slug(upstream_name(self.entry.url))}-{digest(self.identity())}.json"
        seen = {name: summary[name] for name in ("vertices", "entries", "fingerprint")}
        pin = stand_in(pin) if stand_in(pin).exists() else pin
        # What an old reader made of the same file is no guide.
        if not pin.exists() or any(old.from_old_reader for old in self._stores()):
            write_json(writable(pin), seen)
        elif _read_pin(pin).keys() != seen.keys():
            raise InputError(f"the fingerprint of its first download is damaged; delete {pin} to accept this copy")
        elif _read_pin(pin) != seen:
            raise self._refusal(f"it has changed since its first download, to {seen}; delete {pin} to accept that")

    def _refusal(self, cause: str) -> InputError:
        """A bad copy must not stand in the way of the next try. With `columns`, the fault may be the user's."""
        cached = [cached_file(url, data_folder() / "downloads", self.entry.first_bytes) for url in self.entry.urls]
        copies = list(filter(Path.exists, cached)) if self.columns is None and not self.hints else []
        copies = [copy for copy in copies if writable(copy) == copy]
        for copy in copies:
            copy.unlink()
        return InputError(f"{cause} (the download was removed, and the next try fetches it again)" if copies else cause)

    def _build(self, network: Network) -> Store:
        try:
            return super()._build(network)
        except InputError as error:
            raise Unreachable(f"{self.name}: {error}") from error


def _read_pin(path: Path) -> dict[str, object]:
    try:
        return dict(read_json(path))
    except (ValueError, TypeError):
        return {}
