import os
import time
from functools import partial
from threading import Barrier, Event, get_ident

import numpy as np
import pytest
from edgemark.parallel import threads as workers
from edgemark.parallel.jit.kernels import kernel
from edgemark.parallel.pool import ThreadPool, claim, finish, next_job, post
from edgemark.parallel.threads import allowed_cores, in_threads
from support import wait_until


@kernel
def count_visits(jobs, visits, piece, thread):
    """Job j adds to row j what the row before it holds, so a job that began too early shows."""
    job = 0
    while True:
        job = next_job(jobs, thread) if thread else job + 1
        if job < 0 or job == len(visits):
            return
        if thread == 0:
            post(jobs, job, visits.shape[1], piece, True)
        while True:
            start, stop = claim(jobs, thread)
            if start == stop:
                break
            for item in range(start, stop):
                visits[job, item] += visits[job - 1, -1 - item] + 1
        finish(jobs, thread)


@kernel
def mark(visits, jobs, thread):
    start, stop = claim(jobs, thread)
    while start < stop:
        visits[thread, start:stop] += 1
        start, stop = claim(jobs, thread)
    return visits[thread].sum()


@pytest.mark.parametrize("piece", [1, 64])
@pytest.mark.parametrize("threads", [2, 5])
@pytest.mark.parametrize("late", [False, True])
def test_every_item_of_every_job_is_done_once_even_if_the_helpers_never_get_a_core(threads, piece, late):
    pool, visits, through = ThreadPool(threads), np.zeros((20_000, 64), np.int64), Event()

    def helper(thread):
        assert not late or through.wait(120)
        count_visits(pool.jobs, visits, piece, thread)

    with pool.running(helper):
        count_visits(pool.jobs, visits, piece, 0)
        through.set()
    assert (visits == np.arange(len(visits))[:, None]).all()


def test_a_leader_returns_without_its_late_workers_which_then_join_no_later_call():
    pool, through = ThreadPool(3), Event()
    first, second = np.zeros((2, 5000, 64), np.int64)

    def late(jobs, thread):
        assert not thread or through.wait(120)
        count_visits(jobs, first, 8, thread)

    def prompt(jobs, thread):
        through.set()
        count_visits(jobs, second, 8, thread)

    pool.lead(late)
    assert not through.is_set() and first[-1].all()
    pool.lead(prompt)
    assert (np.array([first, second]) == np.arange(5000)[:, None]).all()


def test_a_fault_that_dismisses_the_workers_reaches_their_leader():
    def work(jobs, thread):
        if thread:
            raise ZeroDivisionError
        wait_until(lambda: jobs[0] < 0)

    with pytest.raises(ZeroDivisionError):
        ThreadPool(2).lead(work)


def test_a_worker_that_waits_for_a_job_is_counted_as_spinning():
    pool, visits, before = ThreadPool(2), np.zeros((1, 1), np.int64), ThreadPool.seconds_spun
    count_visits(pool.jobs, visits, 1, 0)

    def has_spun():
        """Unless the worker got no core in that time."""
        with pool.running(partial(count_visits, pool.jobs, visits, 1)):
            time.sleep(0.1)
        return ThreadPool.seconds_spun > before

    start = time.monotonic()
    wait_until(has_spun, seconds=30)
    assert ThreadPool.seconds_spun - before < time.monotonic() - start


@pytest.mark.parametrize("threads", [None, 1, 2])
@pytest.mark.parametrize("items", [0, 3, 1000])
def test_a_loop_hands_out_every_item_once_even_to_fewer_threads_than_the_pool_has(items, threads):
    pool = ThreadPool(3)
    for _ in range(2):
        visits = np.zeros((3, items), np.int64)
        assert sum(pool.loop(partial(mark, visits), items, 7, threads)) == items
        assert (visits.sum(axis=0) == 1).all() and not visits[threads or 3 :].any()


def seen_by_threads(count, see):
    """What each thread of a pool sees, and each of `in_threads`."""
    together = Barrier(count, timeout=60)

    def look(_):
        together.wait()
        return see()

    return ThreadPool(count).each(look, count), list(in_threads(look, range(count), count))


def test_a_pool_and_a_map_run_on_the_same_workers_and_may_be_nested():
    pooled, mapped = seen_by_threads(3, get_ident)
    assert pooled[0] == get_ident() and set(pooled[1:]) < set(mapped)
    nested = in_threads(lambda row: ThreadPool(2).each(lambda _: sum(in_threads(abs, [row, 1], 2)), 2), range(9), 2)
    assert list(nested) == [[row + 1] * 2 for row in range(9)]


def test_a_workers_fault_reaches_the_caller():
    for run in partial(ThreadPool(2).each, threads=2), lambda work: list(in_threads(work, range(99), 2)):
        with pytest.raises(ZeroDivisionError):
            run(lambda number: 1 / (number - 1))


@pytest.mark.skipif(len(allowed_cores() or ()) < 2, reason="it needs two cores to pin to")
def test_threads_are_pinned_only_to_cores_that_are_their_own_and_enough(monkeypatch):
    cores, affinity = allowed_cores(), lambda: sorted(os.sched_getaffinity(0))
    monkeypatch.setattr(workers, "_own_cores", cores[:2])
    assert [sorted(seen) for seen in seen_by_threads(2, affinity)] == [[cores[:1], cores[1:2]]] * 2
    pooled, mapped = seen_by_threads(3, affinity)
    assert affinity() == pooled[0] == cores and mapped == [cores[:2]] * 3
    monkeypatch.undo()
    os.sched_setaffinity(0, cores[-1:])
    try:
        assert seen_by_threads(2, affinity) == ([cores[-1:]] * 2,) * 2
    finally:
        os.sched_setaffinity(0, cores)
