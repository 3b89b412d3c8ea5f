"""Embedding and SpMM against the CPU's: in the simulator, as PTX, and on a GPU if there is one."""

from unittest.mock import patch

import numpy as np
import pytest
from edgemark.engines.force import ForceEmbedding, Product, propagation
from gpus import LARGE, compile_to_ptx, engine_modules, joined, needs_gpu, on_gpu, simulate, skewed, uses_float64

# Similarity, dimension at sizes 1 and LARGE, and options. At these rates vectors move far, and rounding stays small.
TRAININGS = [
    ("sigmoid", (5, 100), {"rate": 0.5, "walk": 2, "strategy": "pull"}),
    ("t", (2, 2), {"rate": 1e-3, "walk": 0, "strategy": "push", "overlap": True, "fused": False}),
]


def check_force(comm, size):
    weighted = skewed(0, size, True, [0, 0.5, 3])
    for similarity, dims, options in TRAININGS:
        options = options | {"similarity": similarity, "epochs": 2, "negatives": 2, "batch": 12 * size // comm.size}
        options["form"] = "paper"
        # Walks meet dead ends where arcs have a direction, and a hub has more pairs where they have none.
        graph, found, counted = weighted if options["walk"] else skewed(0, size, False, [0, 0.5, 3]), [], []
        for device in "cpu", "cuda":
            comm.counters.clear()
            found.append(joined(comm, ForceEmbedding(graph, comm=comm, device=device, **options).run(dims[size > 1])))
            counted.append([comm.counters[name] for name in ("bytes_sent", "messages", "rounds", "cache_bytes")])
        np.testing.assert_allclose(found[1], found[0], atol=2e-3 * np.abs(found[0]).max())
        assert counted[0] == counted[1]
    # The simulator is slow, so there propagation is short and narrow.
    less = {"_ROUNDS": 1, "_NARROWEST": 4, "_ROOM_FOR_DEGREE": 3, "_MOST_HOPS": 1} if size == 1 else {"_ROUNDS": 2}
    with patch.multiple(propagation, **less):
        right, found = (joined(comm, ForceEmbedding(weighted, comm=comm, device=on).run(3)) for on in ("cpu", "cuda"))
    np.testing.assert_allclose(found, right, atol=5e-3)
    for graph, dim in (weighted, 3), (skewed(1, size), 18 if size == 1 else 200):
        dense = np.random.default_rng(0).random((graph.vertices, dim), np.float32)
        np.testing.assert_allclose(
            joined(comm, Product(graph, dense, comm=comm, device="cuda").run()), graph.matrix() @ dense, 1e-4
        )


def make_closures():
    from edgemark.engines.force.cuda.forces import force_kernel

    for similarity, dims, _ in TRAININGS:
        force_kernel(dims[0], similarity == "t")


@pytest.mark.slow
def test_the_kernels_in_the_simulator_and_as_ptx():
    single = engine_modules("force", "forces", "product", "propagation")
    # The engine draws its starts and walks in double precision, to get the CPU's.
    modules = single + engine_modules("force", "engine")
    for name, (code,) in compile_to_ptx(simulate(check_force, 1), modules, make_closures).items():
        assert not (name.startswith(tuple(single)) and uses_float64(code)), name
        assert ".local" not in code, f"{name} keeps an array outside its registers"


@needs_gpu
def test_on_a_gpu():
    on_gpu(check_force, LARGE)
