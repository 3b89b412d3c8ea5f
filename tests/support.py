"""Graphs, processes and independent answers for the tests. Every rank loads this, so slow imports wait."""

import re
import shlex
import subprocess
import sys
import time
import tracemalloc
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from pathlib import Path
from statistics import multimode

import numpy as np
import psutil
from edgemark.common.files import BUNDLED
from edgemark.common.parameters import settle
from edgemark.graph.entries import Entries
from edgemark.graph.views import View, simple_graph
from edgemark.parallel.mpi.comm import Comm
from ranks import on_ranks as on_ranks

BIN = Path(sys.executable).parent
FAULTY_SYSTEMS = Path(__file__).with_name("faulty_systems.py")


def write(name, text):
    """' / ' is a line break."""
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes((text.replace(" / ", "\n") + "\n").encode())
    return path


def graph_of(edges, vertices, directed=True, weights=None):
    sources, targets = np.array(edges, np.int32).reshape(-1, 2).T.copy()
    listed = None if weights is None else np.array(weights, float)
    entries = Entries(np.arange(vertices), sources, targets, directed, listed)
    return simple_graph(entries, View(weights=None if weights is None else "file"))


def random_graph(seed, directed, weighted=False):
    """From one vertex to a few hundred, from no edge to many, with hubs, loops and zero weights."""
    rng = np.random.default_rng(seed)
    vertices = int(rng.choice([1, 2, 3, 7, 40, 300]))
    count = int(vertices * rng.choice([0, 0.6, 1.5, 8]))
    edges = (rng.random((count, 2)) ** rng.choice([1, 3]) * vertices).astype(int)
    weights = rng.choice([0, 0.1, 0.7, 1, 25], count) if weighted else None
    return graph_of(rng.permutation(vertices)[edges], vertices, directed, weights)


def as_networkx(graph):
    import networkx as nx

    network = nx.DiGraph()
    network.add_nodes_from(range(graph.vertices))
    weights = np.ones(graph.arcs) if graph.weights is None else graph.weights
    network.add_weighted_edges_from(zip(graph.sources().tolist(), graph.targets.tolist(), weights, strict=True))
    return network


def expected(workload, graph, source=0, iterations=5, damping=0.85):
    """The answer by NetworkX, or by a dense matrix. A component is labelled by its least vertex."""
    import networkx as nx

    network, vertices = as_networkx(graph), range(graph.vertices)
    if workload == "pagerank":
        transitions = nx.google_matrix(network, damping, weight=None)
        return np.full(len(vertices), 1 / len(vertices)) @ np.linalg.matrix_power(transitions, iterations)
    around = [list(nx.all_neighbors(network, vertex)) for vertex in vertices]
    if workload == "cdlp":
        labels = list(vertices)
        for _ in range(iterations):
            labels = [min(multimode(labels[u] for u in around[v]), default=labels[v]) for v in vertices]
        return np.array(labels)
    if workload == "lcc":
        arcs, near = nx.to_numpy_array(network, weight=None), [sorted(set(others)) for others in around]
        return np.array([arcs[np.ix_(own, own)].sum() / max(len(own) * (len(own) - 1), 1) for own in near])
    if workload == "bfs":
        found = nx.single_source_shortest_path_length(network, source)
        return np.array([found.get(vertex, -1) for vertex in vertices])
    if workload == "sssp":
        found = nx.single_source_dijkstra_path_length(network, source)
        return np.array([found.get(vertex, np.inf) for vertex in vertices], float)
    found = {vertex: min(part) for part in nx.weakly_connected_components(network) for vertex in part}
    return np.array([found[vertex] for vertex in vertices])


def query_for(workload, source=0):
    queries = {"pagerank": {"iterations": 5, "damping": 0.85}, "cdlp": {"iterations": 5}, "wcc": {}, "lcc": {}}
    return queries.get(workload, {"source": source})


def assert_same_answer(workload, answer, right):
    if workload == "wcc":
        _, firsts, groups = np.unique(answer, return_index=True, return_inverse=True)
        answer = firsts[groups]
    np.testing.assert_allclose(answer, right, rtol=1e-5 if workload in ("pagerank", "lcc") else 0)


def prepared(name, workload, graph, comm=None, threads=1, options=None, params=None, device="cpu"):
    """A system that is ready to run, as the harness would make it."""
    from edgemark.systems.registry import SYSTEMS

    kind = SYSTEMS[name]
    system = kind(workload, settle(kind.options.get(workload, {}), options or {}, name), comm or Comm(), threads)
    system.params, system.device = params or {}, device
    system.prepare(graph)
    return system


def solver(name, workload, graph, comm, threads=1, options=None, params=None):
    """A function from a query to the whole answer."""
    system = prepared(name, workload, graph, comm, threads, options, params)
    return lambda query: np.concatenate(comm.allgather(system.run(query)()))


def examples(page, language):
    blocks = re.findall(r"^```(\w*)\n(.*?)^```", (BUNDLED / page).read_text(), re.DOTALL | re.MULTILINE)
    return [block for kind, block in blocks if kind == language]


def command(program, *arguments, status=0):
    done = subprocess.run([BIN / program, *map(str, arguments)], capture_output=True, text=True, timeout=600)
    return ended(done, status)


def ended(done, status):
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stdout + done.stderr
    return done


def edgemark(*arguments, status=0):
    """Like `command("edgemark", ...)`, but in this process, which is a second quicker. Not for `report`."""
    from edgemark.cli.main import app
    from edgemark.common.errors import clear_errors

    with redirect_stdout(StringIO()) as out, redirect_stderr(StringIO()) as err:
        try:
            with clear_errors():
                app(list(map(str, arguments)), prog_name="edgemark")
        except SystemExit as end:
            done = subprocess.CompletedProcess(arguments, end.code or 0, out.getvalue(), err.getvalue())
    assert done.returncode == status, done.stdout + done.stderr
    return done


def wait_until(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def has_ended(pid):
    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def run_examples(page):
    """The `edgemark run` lines of a page's first block of commands, with one repeat each."""
    for line in examples(page, "")[0].splitlines():
        assert edgemark(*shlex.split(line)[1:], "--repeats", 1).stdout.splitlines()[0].endswith(": ok")


def listed(entries):
    columns = [entries.ids[entries.sources], entries.ids[entries.targets]]
    columns += [] if entries.weights is None else [entries.weights]
    return list(zip(*(column.tolist() for column in columns), strict=True))


def peak_bytes(work):
    """What work() returns, and the most memory that Python and numpy held for it."""
    tracemalloc.start()
    try:
        return work(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
