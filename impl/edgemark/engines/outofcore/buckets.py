"""The edges on disk, sorted by bucket. No more than a window of them is ever in memory."""

import mmap
from collections.abc import Iterator
from hashlib import sha256

import numpy as np

from edgemark.common.errors import InputError
from edgemark.common.scratch import nameless_file
from edgemark.engines.outofcore.disk import read_into, write_from
from edgemark.engines.outofcore.orderings import Bucket
from edgemark.engines.outofcore.settings import WINDOW, Layout
from edgemark.parallel.partition import offsets_of
from edgemark.parallel.threads import spans

_EDGE_BYTES = 12
# Edges that are read with one call. A window is made of such runs, from anywhere in its buckets.
_RUN = 2**10


class Buckets:
    def __init__(self, triples: np.ndarray, layout: Layout, relations: int) -> None:
        self.partitions = layout.partitions
        counts, hashed = np.zeros(self.partitions**2, np.int64), sha256()
        for block in _blocks(triples):
            if block.min() < 0 or block[:, ::2].max() >= layout.entities or block[:, 1].max() >= relations:
                raise InputError(f"a triple is outside the {layout.entities:,} entities and {relations:,} relations")
            counts += np.bincount(self._bucket_of(block), minlength=len(counts))
            hashed.update(np.ascontiguousarray(block, np.int32).data)
        self.offsets, self.digest = offsets_of(counts), hashed.hexdigest()
        self.file = nameless_file()
        ends = self.offsets[:-1].copy()
        for block in _blocks(triples):
            buckets = self._bucket_of(block)
            counts = np.bincount(buckets, minlength=len(ends))
            ordered, starts = block.take(np.argsort(buckets, kind="stable"), 0).astype(np.int32), offsets_of(counts)
            for bucket in np.flatnonzero(counts).tolist():
                write_from(self.file, ordered[starts[bucket] : starts[bucket + 1]], _EDGE_BYTES * ends[bucket])
            ends += counts

    def windows(self, buckets: list[Bucket], rng: np.random.Generator) -> Iterator[np.ndarray]:
        """Every edge of the buckets once, shuffled."""
        bounds = (self.offsets[i * self.partitions + j :][:2].tolist() for i, j in buckets)
        runs = np.array([(at, min(_RUN, end - at)) for start, end in bounds for at in range(start, end, _RUN)])
        if not len(runs):
            return
        for chosen in np.array_split(runs[rng.permutation(len(runs))], -(-len(runs) * _RUN // WINDOW)):
            window, filled = np.empty((chosen[:, 1].sum(), 3), np.int32), 0
            for at, count in chosen.tolist():
                read_into(self.file, window[filled : filled + count], _EDGE_BYTES * at)
                filled += count
            yield window.take(rng.permutation(filled), 0)

    def close(self) -> None:
        self.file.close()

    def _bucket_of(self, block: np.ndarray) -> np.ndarray:
        buckets = block[:, 0] % self.partitions * np.int32(self.partitions) + block[:, 2] % self.partitions
        # A stable sort of 16-bit keys is a radix sort.
        return np.asarray(buckets, np.uint16 if self.partitions <= 256 else np.int32)


def _blocks(triples: np.ndarray) -> Iterator[np.ndarray]:
    """The pages of a mapped file are let go after each block, or they would count as this process's memory."""
    owner = triples
    while isinstance(owner.base, np.ndarray):
        owner = owner.base
    for rows in spans(len(triples), WINDOW):
        yield triples[rows]
        if isinstance(owner, np.memmap) and owner.mode == "r" and isinstance(owner.base, mmap.mmap):
            owner.base.madvise(mmap.MADV_DONTNEED)
