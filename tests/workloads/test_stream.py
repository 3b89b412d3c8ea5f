"""The `stream` workload: its graph and batches, what its validator refuses, and every system on every pattern."""

import json
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from edgemark.common.errors import InputError
from edgemark.common.parameters import settle
from edgemark.data.datasets import resolve
from edgemark.data.download import Network
from edgemark.parallel.mpi.comm import Comm
from edgemark.systems.base import Declined
from edgemark.systems.registry import SYSTEMS
from edgemark.workloads.base import WrongAnswer
from edgemark.workloads.builtin import WORKLOADS
from support import edgemark, solver, write

STREAM = WORKLOADS["stream"]
PATTERNS = ("insert", "delete", "mixed", "window")
TINY = "source,target,weight,time,type / 1,2,5,10,a / 2,3,1,11,a / 3,3,9,12,a / 1,2,2,13,a / 1,3,9,14,b / 3,4,1,15,b"


def problem_of(dataset, directed=None, **given):
    store = resolve(str(dataset), directed).store(Network(offline=True))
    params = STREAM.complete(settle(STREAM.parameters, given, "stream"), store.summary)
    graph = STREAM.graph_for(store, params)
    return graph, STREAM.queries(graph, params)[0], params


def replayed(system, graph, query, params, **options):
    return solver(system, "stream", graph, Comm(), 2, options, params)(query)


def batches(graph):
    ends = graph.ids[np.column_stack([graph.extras["sources"], graph.extras["targets"]])]
    pieces = np.split(ends @ [10, 1], graph.extras["bounds"][1:-1])
    return [(-piece if gone else piece).tolist() for piece, gone in zip(pieces, graph.extras["deleting"], strict=True)]


def test_the_patterns_make_these_batches():
    def made(**given):
        return batches(problem_of(write("tiny.csv", TINY), batch=2, **given)[0])

    assert made() == [[], [12, 23], [12, 13], [34]]
    assert made(batches=1) == [[12, 23, 12], [13, 34]]
    assert made(pattern="delete", batches=1) == [[12, 23, 12, 13, 34], [-13, -34]]
    assert made(pattern="window", window=2) == [[], [12, 23], [], [12, 13], [-23], [34], [-12]]
    assert made(pattern="window", window=1, batches=1) == [[12], [13, 34], [-12, -13]]
    mixed = made(pattern="mixed")
    assert mixed[1::2] == made()[1:]
    assert [len(batch) for batch in mixed[2::2]] == [2, 2, 1]
    assert set(mixed[2]) <= {-12, -23}


def test_the_validator_refuses_each_fault():
    graph, query, _ = problem_of(write("tiny.csv", TINY), batch=3, query="sssp", merge="sum", types="a", since=11)
    edges = [[0, 1, 0, 7, 10, 13], [1, 2, 0, 1, 11, 11], [0, 2, 1, 9, 14, 14], [2, 3, 1, 1, 15, 15]]
    replies = [[-1 - turn, distance, 0, 0, 0, 0] for turn in range(2) for distance in (0, 7, 8, np.inf)]
    right = np.array(edges + replies)
    STREAM.validate(graph, query, [right])
    faults = {"lacks": right[1:], "twice": right[[0, *range(12)]], "queries in turn": right[:-1]}
    faults["should not have"] = np.vstack([[3, 0, 0, 1, 1, 1], right])
    for message, spec, value in (
        ("not vertices", (0, 1), 4),
        ("not vertices", (0, 1), 1.5),
        ("lacks the edge from 1 to 2", (0, 2), 1),
        ("sum of its weights", (0, 3), 2),
        ("min of its times", (0, 4), 13),
        ("max of its times", (0, 5), 10),
        ("after batch 1", (5, 1), 5),
        ("after batch 2", (11, 1), 9),
    ):
        wrong = right.copy()
        wrong[spec] = value
        with pytest.raises(WrongAnswer, match=message):
            STREAM.validate(graph, query, [right, wrong])
    for message, wrong in faults.items():
        with pytest.raises(WrongAnswer, match=message):
            STREAM.validate(graph, query, [wrong])


@pytest.mark.parametrize("system", ["dynamic", "scipy", "graphblas", "networkit", "rustworkx"])
def test_every_system_replays_every_pattern(system):
    settings = {"dynamic": [{"incremental": False}, {"resident": 40}], "graphblas": [{"deferred": True}]}
    cases = product(
        ("stream:scale=6,edge_factor=4", "rmat:scale=6,edge_factor=4"), PATTERNS, ("bfs", "sssp", "pagerank")
    )
    for number, (dataset, pattern, asked) in enumerate(cases):
        problem = problem_of(
            dataset, batch=30, pattern=pattern, query=asked, **{"batches": 5} if number % 5 == 0 else {}
        )
        for options in {}, *settings.get(system, []):
            STREAM.validate(*problem[:2], [replayed(system, *problem, **options)])


@pytest.mark.parametrize("merge", ["sum", "min", "max", "first"])
def test_a_system_merges_by_the_rule_or_declines(merge):
    problem = problem_of("rmat:scale=4", batch=50, pattern="mixed", weights="random", merge=merge)
    for system in "dynamic", "graphblas":
        STREAM.validate(*problem[:2], [replayed(system, *problem)])
    with pytest.raises(Declined, match="last weight"):
        replayed("scipy", *problem)
    with pytest.raises(WrongAnswer, match=f"the {merge} of its weights"):
        STREAM.validate(*problem[:2], [replayed("scipy", *problem[:2], {"merge": "last"})])


def test_queries_are_filtered_by_time_and_type():
    rows = np.random.default_rng(0).integers(0, [25, 25, 9, 100, 3], (400, 5))
    file = write("typed.csv", "source,target,weight,time,type / " + " / ".join(",".join(map(str, r)) for r in rows))
    for directed, asked in product((True, False), ("bfs", "sssp", "pagerank")):
        given = {"batch": 40, "pattern": "window", "query": asked}
        problem = problem_of(file, directed, **given, since=30, until=60, types="0,2")
        STREAM.validate(*problem[:2], [replayed("dynamic", *problem)])
        for lax in {"times": True, "types": "0,2"}, {"since": 30, "until": 60, "types": "all"}:
            with pytest.raises(WrongAnswer, match="after batch"):
                STREAM.validate(*problem[:2], [replayed("dynamic", *problem_of(file, directed, **given, **lax))])
        with pytest.raises(Declined, match="keep no t"):
            replayed("graphblas", *problem)


@pytest.mark.parametrize(
    ("text", "given", "message"),
    [
        ("1 1", {}, "no edge"),
        ("1 2", {"since": 3}, "no times"),
        ("1 2", {"types": "all"}, "no types"),
        ("1 2", {"weights": "file"}, "needs a graph with weights"),
        ("1 2", {"window": 3}, "pattern=window"),
        ("1 2", {"source": 7}, "not a vertex"),
        ("1 2 -1", {"query": "sssp"}, "negative"),
        (TINY, {"types": "c"}, "unknown edge type"),
        (TINY, {"since": 2, "until": 1}, "after until"),
    ],
)
def test_a_problem_that_cannot_be_posed_says_why(text, given, message):
    with pytest.raises(InputError, match=message):
        problem_of(write("edges.txt", text), **given)


def test_every_run_starts_afresh_and_none_counts_that(monkeypatch):
    """A first run that was much shorter than the others would make the harness loop them."""
    (graph, query, params), starts = problem_of("rmat:scale=5", batch=9, batches=2, merge="sum", queries=0), []
    system = SYSTEMS["dynamic"]("stream", {"incremental": True}, Comm(), 1)
    system.params = params
    system.prepare(graph)
    replay = system.stream.__self__
    monkeypatch.setattr(replay, "begin", lambda start, begin=replay.begin: starts.append(begin(start)))
    STREAM.validate(graph, query, [system.run(query)(), system.run(query)()])
    assert (len(starts), system.own_seconds) == (2, system.reported["update_seconds"])


def test_counts_add_up_over_looped_runs():
    (graph, query, params), comm = problem_of("stream:scale=7", batch=100, batches=2, queries=0), Comm()
    solve = solver("dynamic", "stream", graph, comm, 1, {"resident": 50}, params)
    comm.counters.clear()
    solve(query)
    once = comm.counters["exchanges"]
    comm.counters.clear()
    solve(query), solve(query)
    assert comm.counters["exchanges"] == 2 * once > 0


def test_the_command_replays_a_file_on_three_ranks():
    settings = "--set", "batch=2", "--set", "merge=sum", "--set", "times=true", "--repeats", 1
    done = edgemark("run", "stream", write("tiny.csv", TINY), *settings, "--ranks", 3, "--json", "--output", "o")
    metrics = json.loads(done.stdout)["metrics"]
    assert (metrics["updates"], metrics["batches"], metrics["final_edges"]) == (5, 3, 4)
    assert {"updates_per_second", "p50_batch_seconds", "p99_batch_seconds", "bytes_per_edge"} <= metrics.keys()
    assert np.loadtxt(Path("o")).tolist() == [
        [1, 2, 7, 10, 13],
        [1, 3, 9, 14, 14],
        [2, 3, 1, 11, 11],
        [3, 4, 1, 15, 15],
    ]
