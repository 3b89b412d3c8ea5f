import shutil

import pytest
from edgemark.data.datasets import resolve
from edgemark.data.download import Network
from edgemark.workloads.base import WrongAnswer
from edgemark.workloads.builtin import WORKLOADS
from support import expected, write


def problem_of(name, edges):
    shutil.rmtree("datasets", ignore_errors=True)
    store = resolve(str(write("g.txt", edges))).store(Network(offline=True))
    graph = WORKLOADS[name].graph_for(store, {})
    assert WORKLOADS[name].graph_for(store, {}) is graph
    return graph


@pytest.mark.parametrize("name", ["pagerank", "cdlp", "lcc"])
def test_a_reference_is_shared_only_by_runs_of_one_problem(name):
    workload, query = WORKLOADS[name], {"iterations": 1, "damping": 0.85}
    graph = problem_of(name, "0 1 / 1 2 / 2 0 / 2 3")
    right = expected(name, graph, iterations=1)
    workload.validate(graph, query, [right])
    with pytest.raises(WrongAnswer):
        workload.validate(graph, query, [right + 1])
    if name != "lcc":
        with pytest.raises(WrongAnswer):
            workload.validate(graph, query | {"iterations": 2}, [right])
    with pytest.raises(WrongAnswer):
        workload.validate(problem_of(name, "0 3 / 1 3 / 2 3"), query, [right])
