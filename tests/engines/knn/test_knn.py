import numpy as np
import pytest
from edgemark.common.errors import InputError
from edgemark.engines.knn import NeighbourSearch, groups
from edgemark.engines.knn.points import Points
from edgemark.engines.knn.trees import leaves
from edgemark.graph.generators.learnable import blobs
from sklearn.neighbors import NearestNeighbors
from support import on_ranks

RANKS = pytest.mark.parametrize("ranks", [1, 2, 3, 4])


def hard_sets():
    rng = np.random.default_rng(5)
    return {
        "clustered": blobs(6000, 32, 8, 12, seed=1).vectors,
        "no structure": rng.normal(size=(3000, 48)),
        "far from the origin": rng.random((3000, 4)) + 3000 * rng.integers(0, 3, (3000, 1)),
        "duplicates": rng.integers(0, 3, (3000, 4)).astype(np.uint8),
        "all equal": np.ones((1500, 3)),
        "a line": np.arange(2000.0)[:, np.newaxis],
    }


def search(comm, vectors, k, recall, threads=1):
    found = NeighbourSearch(vectors, comm=comm, threads=threads).run(k, recall)
    return np.vstack(comm.allgather(found.neighbours)), np.vstack(comm.allgather(found.distances()))


def reach_the_recall(comm):
    groups._FETCHED = 8000
    # One rank searches every set, and each larger count of ranks a third of them.
    for name, vectors in list(hard_sets().items())[slice(comm.size - 2, None, 3) if comm.size > 1 else slice(None)]:
        neighbours, distances = search(comm, vectors, 7, 0.95)
        if comm.rank == 0:
            exact = vectors.astype(np.float32).astype(np.float64)
            kth = NearestNeighbors(n_neighbors=7, algorithm="kd_tree").fit(exact).kneighbors()[0][:, -1:]
            np.testing.assert_allclose(
                distances, np.linalg.norm(exact[neighbours] - exact[:, np.newaxis], axis=2), rtol=1e-5
            )
            assert (np.diff(distances) >= 0).all(), name
            assert np.diff(np.sort(np.column_stack([neighbours, np.arange(len(exact))]))).all(), name
            assert np.mean(distances <= kth * (1 + 1e-5)) >= 0.95, name


@RANKS
def test_the_recall_asked_for_is_reached_on_any_data(ranks):
    on_ranks(ranks, reach_the_recall)


def tiny_sets(comm):
    for count in 2, 3, 9:
        neighbours, _ = search(comm, 3.0 ** np.arange(count)[:, np.newaxis], count - 1, 0.5)
        nearest_first = [[*range(point - 1, -1, -1), *range(point + 1, count)] for point in range(count)]
        assert neighbours.tolist() == nearest_first


@RANKS
def test_fewer_points_than_ranks_or_than_a_leaf_are_solved_exactly(ranks):
    on_ranks(ranks, tiny_sets)


def balanced_leaves(comm):
    for name, vectors in hard_sets().items():
        sizes = np.bincount(np.concatenate(comm.allgather(leaves(Points(vectors, comm, 1), 100, seed=1, tree=0))))
        assert 43 <= sizes.min() <= sizes.max() <= 100, name


@RANKS
def test_leaves_are_balanced_even_among_equal_points(ranks):
    on_ranks(ranks, balanced_leaves)


def test_the_answer_does_not_depend_on_the_threads():
    vectors = hard_sets()["clustered"]
    one, four = (NeighbourSearch(vectors, threads=threads).run(10, 0.9).neighbours for threads in (1, 4))
    assert np.array_equal(one, four)


def other_distances(comm):
    rng = np.random.default_rng(2)
    vectors = rng.normal(size=(2500, 6)) * rng.lognormal(size=(2500, 1))
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    for distance, every in ("cosine", 1 - unit @ unit.T), ("inner-product", -vectors @ vectors.T):
        found = NeighbourSearch(vectors, comm=comm, threads=2, distance=distance).run(5, 0.95)
        neighbours, distances = (np.vstack(comm.allgather(part)) for part in (found.neighbours, found.distances()))
        np.fill_diagonal(every, np.inf)
        listed = np.take_along_axis(every, neighbours, 1)
        np.testing.assert_allclose(distances, listed, rtol=1e-4, atol=1e-5)
        assert np.mean(listed <= np.partition(every, 4)[:, 4:5]) >= (0.95 if distance == "cosine" else 0.999)
    offset = 1.7e9 + np.array([[0], [10], [1], [11], [3], [14.0]])
    assert search(comm, offset, 1, 0.95)[0].ravel().tolist() == [2, 3, 0, 1, 2, 3]


@RANKS
def test_cosines_inner_products_and_values_far_from_zero(ranks):
    on_ranks(ranks, other_distances)


@pytest.mark.parametrize("distance", ["euclidean", "inner-product"])
@pytest.mark.parametrize("value", [np.nan, np.inf])
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_vectors_that_are_not_finite_are_refused(distance, value):
    vectors = np.random.default_rng(1).normal(size=(600, 4))
    vectors[7, 2] = value
    with pytest.raises(InputError, match="must be numbers"):
        NeighbourSearch(vectors, distance=distance).run(5, 0.9)
