import numpy as np
import pytest
from edgemark.parallel.partition import VERTEX_COST, balanced_bounds, offsets_of
from support import on_ranks


def route_records(comm):
    kind = np.dtype([("origin", np.uint8), ("number", np.float64)])

    def sent(origin, target):
        return np.array([(origin, target + i / 16) for i in range((3 * origin + 7 * target + 10) % 11)], kind)

    for comm.largest_count in 2**31 - 1, 40, 4:
        comm.counters.clear()
        outgoing = [sent(comm.rank, target) for target in range(comm.size)]
        incoming = [sent(origin, comm.rank) for origin in range(comm.size)]
        items, counts = comm.alltoallv(np.concatenate(outgoing), np.array(list(map(len, outgoing))))
        assert items.tolist() == np.concatenate(incoming).tolist()
        assert counts.tolist() == list(map(len, incoming))
        payload = sum(part.nbytes + 8 for target, part in enumerate(outgoing) if target != comm.rank)
        assert comm.counters["bytes_sent"] == payload


@pytest.mark.parametrize("ranks", [1, 2, 3, 4])
def test_items_arrive_in_order_and_are_counted_even_past_the_largest_count(ranks):
    on_ranks(ranks, route_records)


@pytest.mark.parametrize("parts", [1, 3, 8, 2000])
def test_parts_are_balanced_by_arcs_to_within_one_row(parts):
    degrees = np.sort(np.random.default_rng(1).zipf(1.8, 1000).clip(max=500))
    bounds = balanced_bounds(offsets_of(degrees), parts)
    work = np.diff(offsets_of(degrees + VERTEX_COST)[bounds])
    assert (bounds[0], bounds[-1]) == (0, 1000)
    assert work.min() >= 0
    assert work.max() <= work.mean() + degrees.max() + VERTEX_COST + 1
