"""The pipeline's middle stages against the CPU's: in the simulator, as PTX, and on a GPU if there is one."""

from dataclasses import replace

import numpy as np
import pytest
from edgemark.outofcore import Training, train
from gpus import LARGE, compile_to_ptx, engine_modules, needs_gpu, on_gpu, simulate, uses_float64


def check_outofcore(_, size):
    rng, entities = np.random.default_rng(0), 9 * size
    triples = rng.integers(0, [entities, 2, entities], (7 * size, 3))
    usual = Training(dim=6 if size == 1 else 70, epochs=1, negatives=5 if size == 1 else 40, batch=5 * size, chunk=3)
    # AdaGrad's first step is as long for a gradient that is all rounding error, so it gets the smooth loss.
    for settings in (
        {"model": "complex", "epochs": 2, "checkpoint": "saved"},
        {"model": "transe", "loss": "margin", "optimizer": "sgd", "rate": 1e-4},
        {"model": "distmult", "loss": "margin", "optimizer": "sgd", "partitions": 3, "buffer": 2},
        {"model": "dot", "by_degree": 0.5},
        {"model": "complex", "table": "host"},
    ):
        training = replace(usual, staleness=0, **settings)
        ours = train(triples, entities, 2, training, threads=3, device="cuda")
        right, still = (
            train(triples, entities, 2, replace(training, checkpoint=None, rate=r)) for r in (training.rate, 0)
        )
        moved = np.abs(right.vectors() - still.vectors())
        np.testing.assert_allclose(ours.vectors(), right.vectors(), atol=5e-3 * moved.max(), err_msg=training.model)
        assert ours.metrics["training_loss"] == pytest.approx(right.metrics["training_loss"], 1e-3)
    # Batches in flight at once touch the same rows, so only the loss of frozen vectors is known.
    frozen = replace(usual, batch=2 * size, rate=0, model="transe", table="host")
    ours, right = (train(triples, entities, 2, frozen, threads=5, device=on).metrics for on in ("cuda", "cpu"))
    assert ours["training_loss"] == pytest.approx(right["training_loss"], 1e-4)


def check_counted(comm, batches):
    triples, counted = np.random.default_rng(0).integers(0, [9, 2, 9], (batches, 3)), []
    for table in "device", "host":
        comm.counters.clear()
        training = Training(dim=2, epochs=1, negatives=1, batch=1, table=table)
        assert train(triples, 9, 2, training, device="cuda").counters["batches"] == batches
        counted.append(comm.counters.copy())
    assert [row["synchronisations"] for row in counted] == [4, 2 + batches]
    assert counted[0]["kernel_launches"] == 8 * batches
    assert counted[0]["bytes_to_device"] - 12 * batches < 3 * 4096 and counted[0]["bytes_to_host"] < 3 * 4096


@pytest.mark.parametrize("batches", [2, 7])
def test_an_epoch_of_any_length_is_queued_without_waiting(batches):
    simulate(check_counted, batches)


@pytest.mark.slow
def test_the_kernels_in_the_simulator_and_as_ptx():
    for name, (code,) in compile_to_ptx(
        simulate(check_outofcore, 1), engine_modules("outofcore", "models", "resident")
    ).items():
        assert not uses_float64(code) or name.endswith("_look_up"), name
        assert ".local" not in code, f"{name} keeps an array outside its registers"


@needs_gpu
def test_on_a_gpu():
    on_gpu(check_outofcore, LARGE)
    on_gpu(check_counted, 1000)
