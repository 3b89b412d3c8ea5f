"""Generating a dataset's store with all ranks of a job: `mpiexec -n N python -m edgemark.data.generate SPEC`.

The ranks must see the same data folder. Each draws a share of an RMAT graph's entries into a file; the first rank then
joins and sorts them. It does any other dataset alone. The store is the same for any number of ranks.
"""

import sys
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from edgemark.common.errors import InputError, clear_errors
from edgemark.common.progress import progress, say
from edgemark.data.dataset import Dataset
from edgemark.data.datasets import Generated, resolve
from edgemark.data.download import Network
from edgemark.graph.generators.kronecker import assembled, drawn, shuffle
from edgemark.graph.pieces import pieces, scratch_folder
from edgemark.parallel.mpi.comm import Comm
from edgemark.parallel.mpi.segments import abort, start_mpi


class Refused(InputError):
    """Raised on all ranks alike, so that they can end in order. MPI's abort may lose what a rank has printed."""


def is_shared_out(dataset: Dataset) -> bool:
    """Whether more ranks build it sooner."""
    return isinstance(dataset, Generated) and dataset.generator == "rmat"


def generate(dataset: Dataset, comm: Comm) -> None:
    """Collective. The store is there when rank 0 returns, which may be long after the others."""
    if not (isinstance(dataset, Generated) and is_shared_out(dataset)):
        if comm.rank == 0:
            dataset.store(Network.configured())
        return
    scale, factor, seed = (dataset.settings[key] for key in ("scale", "edge_factor", "seed"))
    with ExitStack() as stack:
        folder, refusal = None, ""
        if comm.rank == 0:
            try:
                stack.enter_context(dataset.building())
                if not dataset.stored() and (folder := scratch_folder()):
                    # Made once and mapped, since sorting it takes 16 bytes a vertex and a node may have many ranks.
                    np.save(folder / "shuffle.npy", shuffle(scale, factor, seed))
                stack.enter_context(progress(f"Generating {dataset.name} on {comm.size} ranks"))
            except InputError as error:
                refusal = str(error)
        folder, refusal = comm.allgather((folder, refusal))[0]
        if refusal:
            raise Refused(refusal)
        if not folder:
            return
        shuffled = np.asarray(np.load(folder / "shuffle.npy", mmap_mode="r"))
        first, last = ((factor << scale) * rank // comm.size for rank in (comm.rank, comm.rank + 1))
        # A file each, since network file systems need not keep apart two hosts' writes to one page.
        with (folder / f"share-{comm.rank}").open("wb") as file:
            for block in drawn(shuffled, seed, range(first, last)):
                file.write(np.column_stack(block).data)
        comm.barrier()
        if comm.rank == 0:
            blocks = _taken([folder / f"share-{rank}" for rank in range(comm.size)], shuffled.dtype)
            entries = assembled(blocks, scale, dataset.settings["directed"], dataset.settings["isolated"])
            dataset.store_entries(entries, dataset.origin())


def _taken(files: list[Path], kind: np.dtype) -> Iterator[list[np.ndarray]]:
    for file in files:
        pairs = np.memmap(file, kind, "r") if file.stat().st_size else np.empty(0, kind)
        for piece in pieces(pairs[0::2], pairs[1::2]):
            yield [np.array(ends) for ends in piece]
        file.unlink()


def main(arguments: list[str]) -> int:
    comm = start_mpi()
    try:
        with clear_errors():
            for text in arguments:
                try:
                    generate(resolve(text), comm)
                except Refused as refusal:
                    if comm.rank == 0:
                        say(f"error: {refusal}")
                    return 2
    except BaseException as error:
        if not isinstance(error, SystemExit):
            sys.excepthook(*sys.exc_info())
        # The other ranks may be waiting for this one.
        abort(comm, 2)
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
