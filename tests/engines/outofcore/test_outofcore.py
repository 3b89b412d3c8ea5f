import errno
import os
import signal
import subprocess
import sys
import threading
from collections import Counter
from itertools import count, product
from pathlib import Path

import numpy as np
import pytest
from edgemark.common.errors import InputError
from edgemark.common.files import read_json, write_json
from edgemark.common.locks import lock
from edgemark.engines.outofcore import Training, buckets, disk, stages, train
from edgemark.engines.outofcore.losses import LOSSES, penalise
from edgemark.engines.outofcore.models import MODELS, differentiate
from edgemark.engines.outofcore.orderings import ORDERINGS, fewest_swaps, plan
from edgemark.engines.outofcore.pipeline import Exhausted, Pipeline, Stage
from edgemark.engines.outofcore.rows import descend
from edgemark.engines.outofcore.settings import Layout, lay_out
from edgemark.graph.generators.learnable import knowledge_graph
from edgemark.workloads.ranking import Ranker
from scipy.special import logsumexp

ENTITIES, RELATIONS = 301, 4
_KG = knowledge_graph(ENTITIES, RELATIONS, 6000, 10, seed=1)
TRIPLES = np.column_stack([_KG.sources, _KG.types, _KG.targets])
TRAIN, TEST = TRIPLES[_KG.splits == 0], TRIPLES[_KG.splits > 0]
SWAPPED = {"partitions": 6, "buffer": 3}


def trained(threads=1, **settings):
    small = {"dim": 16, "epochs": 3, "negatives": 20, "batch": 100, "chunk": 20}
    return train(TRAIN, ENTITIES, RELATIONS, Training(**small | settings), threads=threads)


def mrr(vectors):
    return (1 / Ranker("complex", vectors, ENTITIES).ranks(TEST, np.arange(ENTITIES), TRIPLES)).mean()


def plain_loss(model, loss, rows, relations, kinds, chunk, negatives, against_self):
    """From the definitions, edge by edge, in double precision."""

    def score(x, r, y):
        if model == "complex":
            x, r, y = (v[..., :3] + 1j * v[..., 3:] for v in (x, r, y))
            return (x * r * y.conj()).real.sum(-1)
        return -np.linalg.norm(x + r - y, axis=-1) if model == "transe" else (x * r * y).sum(-1)

    edges, total = len(kinds) // 2, 0
    for edge, side in product(range(edges), range(2)):
        own, other = side * edges + edge, (1 - side) * edges + edge
        wrong = rows[2 * edges + (edge // chunk * 2 + side) * negatives :][:negatives]
        wrong = np.vstack([wrong, rows[own]]) if against_self else wrong
        true, others = (score(rows[own], relations[kinds[own]], end) for end in (rows[other], wrong))
        leads = others - true + 0.7
        leads[-1] -= 0.6 * 0.7 * (against_self and loss == "softmax")
        total += logsumexp([0, *leads]) if loss == "softmax" else np.maximum(leads, 0).sum()
    return total + 0.2 / 3 * (abs(relations[kinds]) ** 3).sum()


def finite_differences(function, values):
    slopes = np.empty_like(values)
    for place in np.ndindex(values.shape):
        step = np.zeros_like(values)
        step[place] = 1e-6
        slopes[place] = (function(values + step) - function(values - step)) / 2e-6
    return slopes


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize(("model", "against_self"), [*product(MODELS, [False]), ("distmult", True), ("complex", True)])
def test_gradients_match_finite_differences(model, loss, against_self):
    rng, chunk, negatives = np.random.default_rng(3), 2, 3
    rows, kinds = rng.normal(size=(2 * 3 + 2 * 2 * negatives, 6)).astype(np.float32), rng.integers(0, 3, 2 * 3)
    relations = np.ones((3, 6), np.float32) if model == "dot" else rng.normal(size=(3, 6)).astype(np.float32)
    gradients, relation_gradients = np.full_like(rows, np.nan), np.zeros_like(relations)
    how = MODELS.index(model), LOSSES.index(loss), np.float32(0.7), chunk, negatives, against_self
    total = differentiate(*how, rows, relations, kinds, gradients, relation_gradients)
    total += penalise(np.float32(0.2), relations, kinds, relation_gradients)

    def at(rows=rows.astype(float), relations=relations.astype(float)):  # noqa: B008
        return plain_loss(model, loss, rows, relations, kinds, chunk, negatives, against_self)

    assert total == pytest.approx(at(), rel=1e-5)
    np.testing.assert_allclose(gradients, finite_differences(at, rows.astype(float)), atol=1e-4)
    by_relations = finite_differences(lambda moved: at(relations=moved), relations.astype(float))
    np.testing.assert_allclose(relation_gradients, by_relations, atol=1e-4)


def test_the_optimisers_take_their_textbook_steps():
    gradient, place = np.array([[3, -4]], np.float32), np.array([3])
    table = np.array([9, 9, 9, 1, 1, 3.5], np.float32)
    descend(table, place, gradient, np.float32(0.5), True)
    np.testing.assert_allclose(table, [9, 9, 9, 1 - 0.5 * 3 / 4, 1 + 0.5 * 4 / 4, 16])
    descend(table, place, gradient, np.float32(0.5), False)
    np.testing.assert_allclose(table, [9, 9, 9, 0.625 - 1.5, 1.5 + 2, 16])


def sizes(below):
    return [(p, c) for p in range(2, below) for c in range(2, p + 1)]


@pytest.mark.parametrize("ordering", ORDERINGS)
def test_an_ordering_visits_each_bucket_once_while_its_partitions_are_resident(ordering):
    for p, c in [(1, 1), *sizes(18)]:
        steps = plan(ordering, p, c, np.random.default_rng(p))
        assert sorted(bucket for step in steps for bucket in step.buckets) == list(product(range(p), repeat=2))
        for before, step in zip([None, *steps], steps, strict=False):
            assert len(set(step.resident)) == c
            assert all(set(bucket) <= set(step.resident) for bucket in step.buckets)
            assert before is None or len(set(step.resident) - set(before.resident)) == 1
        assert len(steps) - 1 >= fewest_swaps(p, c)


def test_beta_makes_the_swaps_of_its_formula():
    for p, c in sizes(34):
        x = (p - c) // (c - 1)
        swaps = len(plan("beta", p, c, np.random.default_rng(0))) - 1
        assert swaps == (p - c) + (x + 1) * ((p - c) - x * (c - 1) / 2)
    assert [fewest_swaps(*size) for size in [(4, 2), (6, 3), (8, 4), (16, 4), (32, 8)]] == [5, 6, 8, 38, 67]


def test_the_hilbert_order_changes_one_end_at_a_time():
    order = [bucket for step in plan("hilbert", 8, 8, np.random.default_rng(0)) for bucket in step.buckets]
    assert all((a[0] == b[0]) != (a[1] == b[1]) for a, b in zip(order, order[1:], strict=False))  # noqa: RUF007
    assert len({end for bucket in order[:16] for end in bucket}) == 4


def test_buckets_give_each_of_their_edges_once(monkeypatch):
    monkeypatch.setattr(buckets, "WINDOW", 256)
    monkeypatch.setattr(buckets, "_RUN", 32)
    np.save("triples.npy", TRAIN)
    stored = buckets.Buckets(np.load("triples.npy", mmap_mode="r"), Layout(ENTITIES, 2, 3), RELATIONS)
    windows = list(stored.windows([(0, 2), (1, 1)], np.random.default_rng(0)))
    wanted = [edge for edge in TRAIN.tolist() if (edge[0] % 3, edge[2] % 3) in [(0, 2), (1, 1)]]
    assert sorted(np.concatenate(windows).tolist()) == sorted(wanted)
    assert max(map(len, windows)) <= 256 < len(wanted)


def numbered(limit):
    numbers = count()

    def load(batch):
        batch[:] = [next(numbers)]
        if batch[0] >= limit:
            raise Exhausted

    return Stage("load", load)


def test_all_five_stages_can_be_at_work_together():
    done = []

    def meet(place):
        return Stage("", lambda batch: batch[0] == 4 - place and together.wait(), urgent=place == 2)

    load, first = numbered(9), threading.Event()
    together = threading.Barrier(5, action=first.set, timeout=60)
    line = [Stage("load", lambda batch: (load.work(batch), meet(0).work(batch))), meet(1), meet(2), meet(3)]
    line.append(Stage("update", lambda batch: (meet(4).work(batch), done.append(batch[0]))))
    Pipeline(line, [[] for _ in range(5)], together.abort).run(5)
    assert first.is_set()
    assert done == list(range(9))


def test_updates_keep_their_order_and_a_slow_batch_holds_the_rest_back():
    overtaken, entered, done = threading.Event(), [], []

    def compute(batch):
        entered.append(batch[0])
        if batch[0] == 0:
            assert overtaken.wait(60)
            assert sorted(entered) == [0, 1, 2]
        elif batch[0] == 2:
            overtaken.set()

    line = [numbered(20), Stage("compute", compute, 2), Stage("update", lambda batch: done.append(batch[0]))]
    Pipeline(line, [[], [], []], overtaken.set).run(3)
    assert done == list(range(20))


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize(
    ("owner", "name"),
    [(stages.Host, name) for name in ("load", "update")]
    + [(stages.Device, name) for name in ("transfer", "compute", "transfer_back")]
    + [(disk.Disk, name) for name in ("read", "write")],
)
def test_an_error_in_any_stage_ends_the_run_and_all_its_threads(monkeypatch, owner, name, threads):
    calls, work, before = count(), getattr(owner, name), set(threading.enumerate())
    monkeypatch.setattr(owner, name, lambda *arguments: 1 / 0 if next(calls) == 9 else work(*arguments))
    with pytest.raises(ZeroDivisionError):
        trained(threads, **SWAPPED)
    assert set(threading.enumerate()) <= before


@pytest.mark.parametrize(
    "settings",
    [
        {"model": "complex", "by_degree": 0.5},
        {"model": "distmult", "loss": "margin"},
        {"model": "transe", "penalty": 0},
        {"model": "dot", "optimizer": "sgd", "rate": 0.1},
    ],
)
def test_the_models_learn_which_entities_belong_together(settings):
    heads, steps = np.random.default_rng(0).integers(0, 300, (2, 3000))
    triples = np.column_stack([heads, 0 * heads, (heads + 30 * steps) % 300])
    vectors = train(triples[200:], 300, 1, Training(dim=16, negatives=20, batch=100, chunk=20, **settings)).vectors()
    # Chance gives 0.02, and knowing the groups about 0.5.
    assert (1 / Ranker(settings["model"], vectors, 300).ranks(triples[:200], np.arange(300), triples)).mean() > 0.3


def test_the_paper_s_form_keeps_its_folder_of_checkpoints():
    train(np.array([[0, 0, 1]]), 2, 1, Training(form="paper", negatives=100, epochs=1, checkpoint="saved"))
    assert [folder.name for folder in Path("saved").iterdir()] == ["complex-03323ea66ccd"]


@pytest.mark.parametrize("ordering", ORDERINGS)
def test_a_table_on_disk_learns_as_one_in_memory_does(ordering):
    swapped = trained(3, epochs=15, ordering=ordering, staleness=2, **SWAPPED)
    assert mrr(swapped.vectors()) > 0.85 * mrr(trained(epochs=15).vectors()) > 0.25
    assert swapped.metrics["largest_staleness"] <= 2
    moved = (swapped.counters["swaps"] + 15 * 3) * 4 * Layout(ENTITIES, 16, 6).stride
    assert swapped.counters["bytes_read"] == swapped.counters["bytes_written"] == moved
    assert swapped.counters["swaps"] >= swapped.counters["swaps_bound"] == 15 * 6
    assert ordering != "beta" or swapped.counters["swaps"] == 15 * 7


def test_without_staleness_neither_threads_nor_prefetching_change_the_answer():
    runs = [trained(n, staleness=0, prefetch=ahead, **SWAPPED) for n, ahead in [(1, False), (1, True), (4, True)]]
    assert all(run.metrics["largest_staleness"] == 0 for run in runs)
    assert all(np.array_equal(run.vectors(), runs[0].vectors()) for run in runs)


@pytest.mark.parametrize(("ordering", "buffer"), [("beta", 2), ("beta", 4), ("random", 2), ("hilbert", 3)])
def test_no_update_is_lost_or_misplaced_by_a_swap(monkeypatch, ordering, buffer):
    """With a gradient of 1 for each end of an edge, an entity falls by its degree."""

    def compute(device, batch):
        ends = len(batch.relations.numbers)
        batch.gradients[:ends], batch.gradients[ends:] = 1, 0

    monkeypatch.setattr(stages.Device, "compute", compute)
    vectors = trained(4, optimizer="sgd", rate=1, partitions=7, buffer=buffer, ordering=ordering, staleness=6).vectors()
    degrees = Counter(TRAIN[:, ::2].ravel().tolist())
    assert np.round(vectors[:ENTITIES, 0]).tolist() == [-3 * degrees[entity] for entity in range(ENTITIES)]


def test_negatives_are_resident_and_uniform_or_by_degree():
    window, starts, places = (
        np.array([[0, 0, 2]] * 3 + [[3, 0, 2]], np.int32),
        np.array([0, -1, 50]),
        np.empty(9000, int),
    )
    stages._draw_negatives(window, starts, 7, 10, 0.0, 1, places)
    shares = {place: times / 9000 for place, times in Counter(places.tolist()).items()}
    assert shares == pytest.approx({0: 1 / 6, 10: 1 / 6, 20: 1 / 6, 50: 1 / 4, 60: 1 / 4}, abs=0.02)
    stages._draw_negatives(window, starts, 7, 10, 1.0, 1, places)
    shares = {place: times / 9000 for place, times in Counter(places.tolist()).items()}
    assert shares == pytest.approx({0: 3 / 8, 10: 1 / 8, 50: 1 / 2}, abs=0.02)


def resumed_equals_unbroken(**settings):
    resumed = trained(checkpoint="saved", **settings)
    # Kernels from the disk cache may round otherwise than those just compiled.
    np.testing.assert_allclose(resumed.vectors(), trained(**settings).vectors(), atol=1e-4)
    return resumed.metrics["resumed_epochs"]


@pytest.mark.parametrize("layout", [{}, SWAPPED])
def test_training_goes_on_from_a_checkpoint_of_the_same_problem_only(layout):
    trained(epochs=2, checkpoint="saved", **layout)
    assert resumed_equals_unbroken(**layout) == 2
    assert resumed_equals_unbroken(**layout) == 3
    assert resumed_equals_unbroken(seed=2, **layout) == 0
    with pytest.raises(InputError, match="for 3 epochs, more than 1"):
        trained(epochs=1, checkpoint="saved", **layout)


def killed_at_write(last):
    writes, write = count(1), disk.Disk.write

    def dying(*arguments):
        write(*arguments)
        if next(writes) == last:
            os.kill(os.getpid(), signal.SIGKILL)

    disk.Disk.write = dying
    trained(checkpoint="saved", **SWAPPED)


def test_training_resumes_after_kill_9():
    # The first table takes 7 writes and an epoch 11, so this is in the middle of the third.
    program = f"import runpy; runpy.run_path({__file__!r})['killed_at_write'](7 + 2 * 11 + 5)"
    assert subprocess.run([sys.executable, "-c", program], timeout=300).returncode == -signal.SIGKILL
    assert resumed_equals_unbroken(**SWAPPED) == 2


@pytest.mark.parametrize(("last", "whole"), [(3, 0), (9, 0), (18, 0), (19, 1), (29, 1), (35, 2)])
def test_training_resumes_after_the_disk_was_full(monkeypatch, last, whole):
    writes, write = count(1), disk.write_from

    def filling(file, array, offset):
        if next(writes) < last:
            return write(file, array, offset)
        write(file, disk.aligned(1), offset)
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch, pytest.raises(OSError, match=r"No space.*in saved"):
        patch.setattr(disk, "write_from", filling)
        trained(checkpoint="saved", **SWAPPED)
    assert resumed_equals_unbroken(**SWAPPED) == whole


def test_a_checkpoint_that_cannot_be_used_is_refused():
    trained(epochs=1, checkpoint="saved")
    manifest = next(Path("saved").glob("*/checkpoint.json"))
    with lock(manifest.with_name("lock")), pytest.raises(InputError, match="another run"):
        trained(checkpoint="saved")
    os.truncate(manifest.with_name("table-1"), 4096)
    with pytest.raises(InputError, match="cut short"):
        trained(checkpoint="saved")
    write_json(manifest, read_json(manifest) | {"format": 99})
    with pytest.raises(InputError, match="newer edgemark"):
        trained(checkpoint="saved")
    manifest.write_text("{")
    with pytest.raises(InputError, match="damaged"):
        trained(checkpoint="saved")


def test_a_budget_decides_the_layout():
    for memory, partitions, buffer in product([400, 1024, 4000], [None, 64], [None, 2]):
        layout = lay_out(Training(dim=400, memory=memory, partitions=partitions, buffer=buffer), 2_700_000, 100)
        used = 4 * layout.stride * (layout.capacity + layout.spare) / 2**20
        assert (0 if buffer else 0.5 * memory) < used < memory
        assert (layout.partitions, layout.capacity) == (partitions or layout.partitions, buffer or layout.capacity)
    assert lay_out(Training(dim=400, memory=5000), 2_700_000, 100).partitions == 1


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"dim": 7}, "must be even"),
        ({"model": "rescal"}, "unknown model"),
        ({"batch": 0}, "batch must be at least 1"),
        ({"by_degree": 2}, "at most 1"),
        ({"buffer": 3}, "needs partitions"),
        ({"partitions": 4, "buffer": 1}, "at least 2"),
        ({"memory": 2}, "too little"),
        ({"dim": 8.0}, "dim must be a whole number"),
        ({"epochs": np.int64(0)}, "epochs must be at least 1"),
        ({"optimizer": "sgd", "rate": 50}, "diverged"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(InputError, match=message):
        trained(**settings)


def test_more_entities_than_32_bits_number_are_refused():
    with pytest.raises(InputError, match="limit"):
        train(TRAIN, 2**31, RELATIONS, Training())


def test_an_unknown_device_is_named():
    with pytest.raises(InputError, match="device"):
        train(TRAIN, ENTITIES, RELATIONS, Training(), device="gpu")


@pytest.mark.parametrize("triples", [[[0, 0, 5]], [[0, 2, 1]], [[-1, 0, 1]], [[0, 1]], [[0.5, 0, 1]]])
def test_bad_triples_are_refused(triples):
    with pytest.raises(InputError, match="triple"):
        train(np.array(triples), 5, 2, Training())
