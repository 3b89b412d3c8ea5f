import networkx as nx
import numpy as np
import pytest
from edgemark.common.errors import InputError
from edgemark.graph import generators
from edgemark.graph.generators import grid, rmat
from edgemark.graph.views import View, simple_graph
from edgemark.parallel.threads import spans
from support import as_networkx


def test_rmat_draws_quadrants_with_graph500s_chances():
    entries = rmat(1, edge_factor=200_000)
    shares = np.bincount(2 * entries.sources + entries.targets) / 400_000
    np.testing.assert_allclose(np.sort(shares), [0.05, 0.19, 0.19, 0.57], atol=0.004)


def test_rmat_is_skewed_and_its_ids_are_shuffled():
    degrees = np.bincount(rmat(12).sources, minlength=4096)
    assert degrees.sum() == 16 * 4096
    assert degrees.max() == pytest.approx(0.76**12 * 16 * 4096, rel=0.1)
    assert degrees[:2048].sum() == pytest.approx(degrees.sum() / 2, rel=0.25)


def test_rmat_does_not_depend_on_how_it_is_cut_into_pieces(monkeypatch):
    whole = rmat(8)
    monkeypatch.setattr(generators, "spans", lambda count, size: spans(count, 37))
    assert np.array_equal(rmat(8).targets, whole.targets)


@pytest.mark.parametrize(("side", "rows"), [(1, 1), (5, 1), (4, 4), (3, 6)])
def test_a_grid_is_networkxs(side, rows):
    lattice = nx.convert_node_labels_to_integers(nx.grid_2d_graph(rows, side)).to_directed()
    assert set(as_networkx(simple_graph(grid(side, rows), View())).edges) == set(lattice.edges)


@pytest.mark.parametrize("make", [lambda: rmat(40), lambda: rmat(20, 10**9), lambda: grid(10**6)])
def test_absurd_sizes_are_refused(make):
    with pytest.raises(InputError, match=r"limit|memory"):
        make()
