from itertools import product

import pytest
from edgemark.common.parameters import settle
from edgemark.parallel.comm import Comm
from edgemark.systems import SYSTEMS
from support import assert_same_answer, expected, query_for, random_graph

FOUR = ("pagerank", "bfs", "sssp", "wcc")
PAIRS = [(name, w) for name, system in SYSTEMS.items() if not system.ours for w in system.workloads if w in FOUR]


@pytest.mark.parametrize(("name", "workload"), PAIRS)
def test_every_setting_solves_the_same_problem(name, workload):
    options = SYSTEMS[name].options.get(workload, {})
    choices = {key: option.choices or [option.default] for key, option in options.items()}
    for values, seed in product(product(*choices.values()), range(30)):
        graph = random_graph(seed, directed=seed % 2 and workload != "wcc", weighted=workload == "sssp")
        system = SYSTEMS[name](workload, settle(options, dict(zip(choices, values, strict=True)), name), Comm(), 2)
        system.prepare(graph)
        for source in 0, graph.vertices // 2:
            answer = system.run(query_for(workload, source))()
            assert_same_answer(workload, answer, expected(workload, graph, source))
        if workload == "pagerank":
            for iterations, damping in (0, 0.85), (1, 0), (3, 0.5):
                answer = system.run({"iterations": iterations, "damping": damping})()
                assert_same_answer(workload, answer, expected(workload, graph, 0, iterations, damping))
