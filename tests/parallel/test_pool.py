import time
from functools import partial
from threading import Event

import numpy as np
import pytest
from edgemark.parallel.jit.kernels import kernel
from edgemark.parallel.pool import ThreadPool, claim, finish, next_job, post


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


def test_a_worker_that_waits_for_a_job_is_counted_as_spinning():
    pool, visits, before = ThreadPool(2), np.zeros((1, 1), np.int64), ThreadPool.seconds_spun
    count_visits(pool.jobs, visits, 1, 0)
    start = time.monotonic()
    with pool.running(partial(count_visits, pool.jobs, visits, 1)):
        time.sleep(0.2)
    assert 0 < ThreadPool.seconds_spun - before < time.monotonic() - start


@pytest.mark.parametrize("threads", [None, 1, 2])
@pytest.mark.parametrize("items", [0, 3, 1000])
def test_a_loop_hands_out_every_item_once_even_to_fewer_threads_than_the_pool_has(items, threads):
    pool = ThreadPool(3)
    for _ in range(2):
        visits = np.zeros((3, items), np.int64)
        assert sum(pool.loop(partial(mark, visits), items, 7, threads)) == items
        assert (visits.sum(axis=0) == 1).all() and not visits[threads or 3 :].any()
