"""Vertex programs against NetworkX and dense matrices: in the simulator, as PTX, and on a GPU if there is one."""

import numpy as np
import pytest
from edgemark import api
from edgemark.engines.pregel import Pregel
from edgemark.engines.pregel.programs import graphalytics as programs
from edgemark.pregel import Combiner, Program, ProgramError, broadcast, compiled, halt, vote_to_halt
from gpus import LARGE, compile_to_ptx, engine_modules, joined, needs_gpu, on_gpu, simulate, skewed, solved
from scipy.sparse import csr_array
from support import assert_same_answer, expected, graph_of, prepared, query_for


@compiled
def _halved(number):
    return number // 2


def _spread_greatest(vertex, heard, step):
    """Nothing here is monotone or dense, and only the master ends it."""
    vertex.value = vertex.id + 1 if step.number == 0 else max(vertex.value, _halved(heard))
    vertex.top, vertex.low = vertex.value, vertex.value
    broadcast(vertex, vertex.value * step.gain)


def _stop(step):
    step.calls += 1
    if step.number == 3:
        halt(step)


def _count_senders(vertex, count, step):
    vertex.value += count
    if step.number == 0:
        broadcast(vertex, 1)
    vote_to_halt(vertex)


GREATEST = Program(
    _spread_greatest,
    value=np.int64,
    message=np.int32,
    combined=np.int64,
    combiner=Combiner.MAX,
    parameters={"gain": np.int32},
    variables={"calls": np.int64},
    aggregators={"top": Combiner.MAX, "low": Combiner.MIN},
    master=_stop,
    log=True,
    both_ways=True,
    broadcast_only=True,
)
COUNT = Program(_count_senders, np.float32, np.float32, Combiner.SUM, broadcast_only=True)
BUNDLED = programs.PAGERANK, programs.PAGERANK_TO_TOLERANCE, programs.BFS, programs.SSSP, programs.WCC


def check_pregel(comm, size):
    from edgemark.engines.pregel.cuda import engine

    directed, undirected = (skewed(comm.size, size, way, [0, 0.1, 0.7, 25]) for way in (True, False))
    cases = [(directed, "pagerank"), (directed, "sssp"), (undirected, "wcc"), (graph_of([], 2, False), "bfs")]
    if comm.size == 1 or size > 1:
        cases += [(directed, "bfs"), (undirected, "bfs"), (undirected, "sssp"), (undirected, "pagerank")]
    for graph, workload in cases:
        values = solved(comm, "pregel", workload, graph, **query_for(workload, source=1))
        assert_same_answer(workload, values, expected(workload, graph, source=1))

    settled = Pregel(programs.PAGERANK_TO_TOLERANCE, directed, comm=comm, device="cuda").run(
        iterations=99, damping=0.5, tolerance=1e-2
    )
    assert 1 < settled.step["number"] < 12
    right = expected("pagerank", directed, iterations=settled.step["number"] - 1, damping=0.5)
    assert_same_answer("pagerank", joined(comm, settled.values()), right)

    arcs = csr_array((np.ones(directed.arcs), directed.targets, directed.offsets), (directed.vertices,) * 2).toarray()
    for start in [1], None:
        counts = joined(comm, Pregel(COUNT, directed, comm=comm, device="cuda").run(start).values())
        assert counts.tolist() == arcs[start or slice(None)].sum(axis=0).tolist()

    result, right = Pregel(GREATEST, directed, comm=comm, device="cuda").run(gain=3), [np.arange(directed.vertices) + 1]
    for _ in range(2):
        right.append(np.maximum(right[-1], ((arcs + arcs.T > 0) * right[-1] * 3).max(axis=1) // 2))
    assert joined(comm, result.values()).tolist() == right[-1].tolist()
    assert (result.log, result.step["calls"]) == ([[values.max(), values.min()] for values in right], 3)
    engine._TURNS, whole = 2, engine._TURNS
    assert Pregel(GREATEST, directed, comm=comm, device="cuda").run(gain=3).log == result.log
    assert_same_answer("sssp", solved(comm, "pregel", "sssp", directed, source=1), expected("sssp", directed, source=1))
    engine._TURNS = whole
    with pytest.raises(ProgramError, match="only broadcast"):
        Pregel(programs.CDLP, directed, comm=comm, device="cuda")


def check_counted(comm, side):
    path = graph_of([(vertex, vertex + 1) for vertex in range(1000)], 1001, False)
    for graph, levels in (path, 1000), (api.load(f"grid:side={side}"), 2 * side - 2):
        system = prepared("pregel", "bfs", graph, comm, device="cuda")
        comm.counters.clear()
        depths, counted = system.run({"source": 0})(), comm.counters
        assert depths.max() == levels and depths.min() == 0
        assert counted["synchronisations"] == 3 and counted["kernel_launches"] == 1
        assert graph.arcs <= counted["work"] <= 1.1 * graph.arcs
        assert depths.nbytes <= counted["bytes_to_host"] < depths.nbytes + 200 and counted["bytes_to_device"] < 2**15


@pytest.mark.slow
def test_a_long_search_stays_on_the_gpu_and_reads_each_arc_once():
    simulate(check_counted, 36)


def make_closures():
    from edgemark.engines.pregel.cuda.kernel import superstep_kernel

    for program in *BUNDLED, GREATEST, COUNT:
        superstep_kernel(program)


@pytest.mark.slow
def test_the_kernels_in_the_simulator_and_as_ptx():
    ptx = compile_to_ptx(simulate(check_pregel, 1), engine_modules("pregel", "kernel", "layout"), make_closures)
    for name, (code,) in ptx.items():
        assert ".local" not in code, f"{name} keeps an array outside its registers"


@needs_gpu
def test_on_a_gpu():
    on_gpu(check_pregel, LARGE)
    on_gpu(check_counted, 1000)
