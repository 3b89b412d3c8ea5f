"""Training: the table is laid out, the edges are bucketed, and each epoch is one pass of the pipeline."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any
from weakref import finalize

import numpy as np
import scipy.linalg.cython_blas  # noqa: F401 (the BLAS that kernels call, loaded so that its threads can be limited)
from threadpoolctl import threadpool_limits

from edgemark.common.digests import digest
from edgemark.common.errors import InputError
from edgemark.common.progress import progress
from edgemark.engines.outofcore.buckets import Buckets
from edgemark.engines.outofcore.disk import Disk, aligned
from edgemark.engines.outofcore.models import neutral_relation
from edgemark.engines.outofcore.orderings import fewest_swaps, plan
from edgemark.engines.outofcore.pipeline import Pipeline
from edgemark.engines.outofcore.settings import Layout, Training, lay_out
from edgemark.engines.outofcore.stages import Device, Host
from edgemark.graph.csr import MOST_VERTICES
from edgemark.parallel.placement import placed
from edgemark.parallel.threads import in_threads, spans

# The standard deviation of the entities' initial values.
_SPREAD = 1e-3
# Settings that may change between a checkpoint and the run that resumes from it.
_FREE = ("epochs", "staleness", "workers", "partitions", "buffer", "memory", "ordering", "prefetch", "checkpoint")


@dataclass(frozen=True)
class Trained:
    """`vectors()` has a row for each entity, then each relation's for asking for tails, then those for heads."""

    vectors: Callable[[], np.ndarray]
    # Exact totals, and measurements, of the epochs that this call trained.
    counters: dict[str, int]
    metrics: dict[str, float]
    # What all epochs took, with those that came from a checkpoint.
    seconds: float


def train(
    triples: np.ndarray,
    entities: int,
    relations: int,
    training: Training,
    *,
    comm: Any = None,
    threads: int = 1,
    device: str = "cpu",
) -> Trained:
    """`triples` has rows of head, relation and tail. It may be mapped from a file of any size."""
    if triples.ndim != 2 or triples.shape[1] != 3 or triples.dtype.kind not in "iu":
        raise InputError("triples must be rows of three whole numbers")
    if entities > MOST_VERTICES:
        raise InputError(f"{entities:,} entities are more than the limit of {MOST_VERTICES:,}")
    _, threads, on_gpu = placed("out-of-core training", comm, threads, device, on_ranks=False)
    kind = device_kind(on_gpu, training.table)
    training = kind.fitted(training, entities, len(triples))
    layout = lay_out(training, entities, relations)
    with closing(Buckets(triples, layout, relations)) as buckets, ExitStack() as on_failure:
        disk = Disk(layout, _folder(training, layout, relations, buckets))
        on_failure.callback(disk.close)
        if disk.epoch > training.epochs:
            raise InputError(f"{disk.folder} has been trained for {disk.epoch} epochs, more than {training.epochs}")
        buffer, table = kind.buffer_kind(layout, disk), aligned(2 * relations * layout.width)
        relation_rows = table[: 2 * relations * layout.width].reshape(-1, layout.width)[:, : layout.dim]
        if disk.epoch < 0:
            relation_rows[:] = neutral_relation(training.model, layout.dim)
            buffer.create(partial(_initialise, layout, training.seed, threads))
            disk.commit(table, 0)
        else:
            disk.read(layout.partitions, table)
        host, computer = Host(training, buffer, buckets, relations), kind(training, entities, table)
        with threadpool_limits(1, user_api="blas"):
            counters, metrics = _run_epochs(training, host, computer, len(triples), threads)
        if layout.partitions == 1 and not disk.folder:
            rows = buffer.contents(0)[: entities * layout.width].reshape(-1, layout.width)[:, : layout.dim]
            return Trained(partial(np.concatenate, [rows, relation_rows]), counters, metrics, disk.seconds)
        if disk.folder:
            # Another run may take the folder over as soon as this one lets go of it.
            exported = disk.export(relation_rows)
            return Trained(lambda: exported, counters, metrics, disk.seconds)
        trained = Trained(partial(disk.export, relation_rows), counters, metrics, disk.seconds)
        finalize(trained.vectors, on_failure.pop_all().close)
        return trained


def device_kind(on_gpu: bool, table: str = "device") -> type[Device]:
    if not on_gpu:
        return Device
    from edgemark.engines.outofcore.cuda import resident, stages

    return stages.HostTable if table == "host" else resident.DeviceTable


def _run_epochs(
    training: Training, host: Host, device: Device, edges: int, threads: int
) -> tuple[dict[str, int], dict[str, float]]:
    buffer, disk, layout = host.buffer, host.buffer.disk, host.buffer.layout
    stages, batches = device.stages(host, threads), device.batches()
    threads = min(threads, sum(stage.width for stage in stages))
    resumed, began, stalled = disk.epoch, perf_counter(), 0.0
    disk.bytes_read = disk.bytes_written = 0
    for epoch in _shown(range(resumed + 1, training.epochs + 1), lambda: device.loss / max(2 * edges, 1)):
        # Each epoch has its own stream, so a resumed run draws what an unbroken one would.
        start, rng = perf_counter(), np.random.default_rng([training.seed, epoch])
        steps, device.loss = plan(training.ordering, layout.partitions, layout.capacity, rng), 0.0
        host.begin(steps, rng)
        with buffer.following(steps):
            before = buffer.waited
            Pipeline(stages, batches, buffer.cancel).run(threads)
            stalled += buffer.waited - before
        device.end_epoch(stages)
        disk.commit(device.relations, perf_counter() - start)
    epochs, seconds = training.epochs - resumed, perf_counter() - began
    counters = {
        "swaps": buffer.swaps,
        "swaps_bound": epochs * fewest_swaps(layout.partitions, layout.capacity),
        "bytes_read": disk.bytes_read,
        "bytes_written": disk.bytes_written,
        "batches": host.loaded,
    }
    metrics: dict[str, float] = {"partitions": layout.partitions, "buffer": layout.capacity, "resumed_epochs": resumed}
    if epochs:
        stages[0].seconds -= stalled
        metrics |= {f"busy_{stage.name}": stage.seconds / stage.width / seconds for stage in stages}
        metrics |= {"largest_staleness": host.staleness, "training_loss": device.loss / max(2 * edges, 1)}
        metrics |= {"epoch_seconds": seconds / epochs, "waiting_seconds": buffer.waited}
        metrics |= {"direct_io": int(disk.direct)} if disk.bytes_written else {}
    return counters, metrics


def _shown(epochs: range, loss: Callable[[], float]) -> Iterator[int]:
    with progress("Training", len(epochs)) as shown:
        for epoch in epochs:
            shown.detail = f"epoch {epoch} of {epochs[-1]}" + (f", loss {loss():.4g}" if shown.done else "")
            yield epoch
            shown.done += 1


def _folder(training: Training, layout: Layout, relations: int, buckets: Buckets) -> Path | None:
    """Each problem has its own folder of checkpoints, so no run can resume from another's."""
    if not training.checkpoint:
        return None
    fixed = {name: value for name, value in asdict(training).items() if name not in (*_FREE, "form", "table")}
    fixed |= {"form": training.form} if training.corrected else {}
    name = digest(fixed, layout.entities, layout.partitions, relations, buckets.digest)
    return Path(training.checkpoint, f"{training.model}-{name}")


def _initialise(layout: Layout, seed: int, threads: int, partition: int, slot: np.ndarray) -> None:
    rows = slot[: layout.rows(partition) * layout.width].reshape(-1, layout.width)

    def fill(part: slice) -> None:
        values = rows[part]
        np.random.default_rng([seed, 0, partition, part.start]).random(dtype=np.float32, out=values)
        values -= np.float32(0.5)
        values *= np.float32(_SPREAD * 12**0.5)
        values[:, -1] = 0

    list(in_threads(fill, spans(len(rows), 2**18 // layout.width + 1), threads))
