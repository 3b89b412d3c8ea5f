from inspect import ismodule

import numpy as np
from edgemark.graph.csr import Graph
from edgemark.workloads.builtin import WORKLOADS
from ranks import call
from support import prepared

POINTS, QUERY = 90, {"k": 4, "recall": 0.95, "seed": 1}
VECTORS = np.random.default_rng(0).normal(size=(POINTS, 3)).astype(np.float32)
GRAPH = Graph(np.zeros(POINTS + 1, np.int64), np.empty(0, np.int32), None, True, np.arange(POINTS), VECTORS)


def neighbours():
    import pynndescent

    # Its casts of bits are all that cannot run uncompiled.
    for module in filter(ismodule, vars(pynndescent).values()):
        module.int32_bits_as_float32 = lambda value: np.int32(value).view(np.float32)
        module.float32_bits_as_int32 = lambda value: np.float32(value).view(np.int32)
    return prepared("pynndescent", "knn", GRAPH).run(QUERY)()


def test_it_finds_the_nearest_other_points():
    """The library runs as plain Python, since compiling it takes a minute."""
    (answer,), _ = call(1, {"NUMBA_DISABLE_JIT": "1"}, neighbours, fresh=True)
    assert answer.shape == (POINTS, QUERY["k"])
    WORKLOADS["knn"].validate(GRAPH, QUERY, [answer])
    assert WORKLOADS["knn"].metrics(GRAPH, QUERY, answer)["recall"] >= 0.95
