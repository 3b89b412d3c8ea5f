"""The matchers and coarsening against their definitions: in the simulator, as PTX, and on a GPU if there is one."""

import numpy as np
import pytest
from edgemark.common.errors import InputError
from edgemark.engines.matching.multilevel import first_level
from gpus import LARGE, compile_to_ptx, engine_modules, needs_gpu, on_gpu, simulate, skewed, solved, uses_float64
from scipy.sparse import csr_array
from support import graph_of

# The last ones differ only in the low half of their bits, which an offer does not hold.
WEIGHTS = [[1], [1, 2, 3], [-1, -0.0, 0, 5e-324, 1.5, 1e300], [1 + step * 2.0**-40 for step in range(9)]]


def greedy(graph, seed=1):
    """In Python's own integers, from the definition of the order."""

    def hashed(one, other):
        bits = (seed + ((one << 32 | other) + 1) * 0x9E3779B97F4A7C15) % 2**64
        bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
        return bits ^ bits >> 31

    mates, edges = [-1] * graph.vertices, zip(*(column.tolist() for column in graph.edge_list()), strict=True)
    for weight, _, one, other in sorted(((w, hashed(u, v), u, v) for u, v, w in edges), reverse=True):
        if weight > 0 and mates[one] == mates[other] == -1:
            mates[one], mates[other] = other, one
    return mates


def hub_that_keeps_losing(leaves):
    """Vertex 0 likes its leaves in a shuffled order, with ties. All but its three least liked have a better suitor."""
    liked = 1 + np.random.default_rng(1).permutation(leaves)
    edges = [(0, leaf) for leaf in liked] + [(leaf, 1 + leaves + turn) for turn, leaf in enumerate(liked[:-3])]
    return graph_of(edges, 2 * leaves, False, [*(1 + np.arange(leaves)[::-1] // 3), *[leaves] * (leaves - 3)])


def check_matching(comm, size):
    graphs = [skewed(seed, size, weights=weights) for seed, weights in enumerate(WEIGHTS)]
    graphs += [hub_that_keeps_losing(10 * size), graph_of([], 2, False, [])]
    for graph in graphs if comm.size == 1 or size > 1 else [graphs[comm.size - 1], graphs[-1]]:
        right, rounds = greedy(graph), set()
        if comm.size == 1:
            assert solved(comm, "suitor", "matching", graph).tolist() == right
        ways = [("ld", {"exchange": "sparse"}), ("ld", {"exchange": "dense"}), ("ld2d", {})]
        for name, options in ways if comm.size > 1 or size > 1 else ways[:1]:
            comm.counters.clear()
            assert solved(comm, name, "matching", graph, options).tolist() == right, (name, options)
            rounds.add(comm.counters["rounds"])
        assert len(rounds) == 1


def check_coarsening(comm, size):
    from edgemark.engines.matching.cuda.coarsening import Coarsener

    star = graph_of([(0, leaf) for leaf in range(1, 12 * size)], 14 * size, False)
    for graph, matcher in (skewed(1, size, weights=[0, 1, 2, 7]), "suitor"), (star, "ld"):
        matrix, sizes, count = graph.matrix(), np.ones(graph.vertices), 0
        for step, share in Coarsener(first_level(graph, comm, 1).level, matcher).steps(5, 1):
            merged, level = step.merged, share.level
            members = csr_array((np.ones(len(merged)), (np.arange(len(merged)), merged)))
            matrix, sizes, count = members.T @ matrix @ members, sizes @ members, count + 1
            right = matrix.toarray() * (1 - np.eye(len(sizes)))
            assert np.array_equal(csr_array(level[2::-1], right.shape).toarray(), right)
            assert level.sizes.tolist() == sizes.tolist() and set(np.bincount(merged)) <= {1, 2}
            assert sizes.max() <= 3 * graph.vertices / 5
        assert count > 1 and len(sizes) <= 7
    with pytest.raises(InputError, match="suitor or ld"):
        Coarsener(first_level(star, comm, 1).level, "twothirds")
    # The best cut of a ring has two edges.
    vertices = 110 * size
    ring = graph_of([(vertex, (vertex + 1) % vertices) for vertex in range(vertices)], vertices, False)
    parts = solved(comm, "multilevel", "partition", ring, parts=2, imbalance=0.1, seed=1)
    assert np.bincount(parts).max() <= 0.55 * vertices and np.count_nonzero(parts != np.roll(parts, 1)) <= 4


def check_all_matchers(comm, size):
    check_matching(comm, size)
    check_coarsening(comm, size)


@pytest.mark.slow
def test_the_kernels_in_the_simulator_and_as_ptx():
    used = simulate(check_all_matchers, 1) | simulate(check_matching, 1, ranks=4)
    ptx = compile_to_ptx(used, engine_modules("matching", "choice", "suitor", "dominant", "exchanges", "coarsening"))
    assert {len(versions) for versions in ptx.values()} == {1}
    assert [name for name, (code,) in ptx.items() if uses_float64(code)] == engine_modules(
        "matching", "coarsening._rate"
    )


@needs_gpu
def test_on_a_gpu():
    on_gpu(check_all_matchers, LARGE)
