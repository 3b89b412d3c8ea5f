from pathlib import Path

import numpy as np
import pytest
from edgemark.analysis.results import problems_of
from edgemark.analysis.targets import judge_targets
from edgemark.engines.force.engine import ForceEmbedding
from edgemark.engines.matching import locally_dominant, whole
from edgemark.engines.matching.exchanges import Blocks
from edgemark.graph.generators.graphs import grid, rmat
from edgemark.graph.views import View, simple_graph
from edgemark.harness.costs import embedding, matching, pagerank
from edgemark.harness.runner.measure import measure
from edgemark.harness.sites import link
from edgemark.harness.suites.suite import load_suite
from edgemark.parallel.partition import VERTEX_COST
from edgemark.parallel.pool import ThreadPool
from edgemark.parallel.threads import usable_cores
from edgemark.report.render.looks import Looks
from edgemark.report.sections import projection
from report.studies import results, study_of
from support import examples, graph_of, on_ranks, random_graph, solver, write


class Counting(Blocks):
    work = 0

    def pointers(self, news, of_rows):
        self.work += (np.diff(self.block.offsets)[news["vertex"] - self.block.first_row] + VERTEX_COST).sum()
        return super().pointers(news, of_rows)


def compare_with_the_engines(comm):
    def check(model, graph, settings, work):
        (cost,) = model.costs(graph, settings, [comm.size])
        counted = [work(cost), comm.counters["bytes_sent"], comm.counters["messages"]]
        assert [amounts[comm.rank] for amounts in (cost.work, cost.sent, cost.messages)] == counted, settings

    undirected = [simple_graph(entries, View(weights="random")) for entries in (rmat(8), grid(9))]
    undirected += [random_graph(0, False, weighted=True), graph_of([(0, 1)], 2, False, [1])]
    for graph in undirected:
        exchange = Counting(whole(graph), comm)
        comm.counters.clear()
        locally_dominant(exchange, ThreadPool(1))
        check(matching, graph, {}, lambda _, exchange=exchange: exchange.work)

    for graph in *undirected, simple_graph(rmat(7, directed=True), View()):
        solve, query = solver("pregel", "pagerank", graph, comm), {"iterations": 3, "damping": 0.85}
        comm.counters.clear()
        solve(query)
        check(pagerank, graph, query, lambda cost: comm.counters["work"] + 4 * VERTEX_COST * cost.rows[comm.rank])
    for graph in undirected[-1], simple_graph(rmat(6, directed=True), View()):
        for strategy, budget, batch in ("pull", 1, 7), ("push", 1, 7), ("adaptive", 0.9, 5), ("adaptive", 3, 0):
            engine = ForceEmbedding(graph, comm, form="paper", epochs=2, strategy=strategy, budget=budget, batch=batch)
            comm.counters.clear()
            engine.run(8, seed=3)
            pairs = 2 * (len(engine.block.targets) + 5 * engine.block.rows)
            check(embedding, graph, engine.options | {"dim": 8, "seed": 3}, lambda _, pairs=pairs: pairs)


@pytest.mark.parametrize("ranks", [2, 3, 4])
@pytest.mark.slow
def test_each_ranks_counted_work_bytes_and_messages_are_the_engines(ranks):
    on_ranks(ranks, compare_with_the_engines)


def test_a_stated_network_gives_the_models_times_and_the_counts_are_kept(monkeypatch):
    runs = "{workloads: pagerank, datasets: 'grid:side=40', systems: pregel, ranks: [1, 2], threads: 1, repeats: 1}"
    target = "{measure: peak-gibibytes, workloads: pagerank, datasets: 'grid:side=40', must: 16, goal: 0.01}"
    target += ", {measure: projection-error, workloads: pagerank, datasets: 'grid:side=40', must: 0.1, goal: 0.02}"
    write("s.yaml", f"network: {{latency: 0.001, bandwidth: 1000}} / experiments: [{runs}] / targets: [{target}]")
    study = study_of(lambda spec, store: measure(spec, store, "now"))
    found = results(study)
    figure, table = projection.exhibits(problems_of(found), Looks(found.study))
    ranks, _, computing, communicating, measured, *errors = zip(*figure.rows, strict=True)
    # Each half sends the other 40 shares of 4 bytes in 30 steps, and a status of 32 bytes in 31.
    sent = 30 * 160 + 31 * 32
    assert ranks == tuple(2**power for power in range(11))
    assert communicating[1] == pytest.approx(sent / 1000 + 62 * 0.001)
    assert computing[1] == pytest.approx(measured[0] / 2, rel=0.01)
    assert [field.value for field in table.rows[1][4:]] == [2 * sent, 2 * sent, 0, 2400, 2400, 0]
    assert [of_counter[:3] for of_counter in errors] == [(None, 0, None)] * 2
    assert "stated in the suite" in figure.caption
    assert b"stroke-dasharray" in figure.files()["svg"]
    assert [case.verdict for case in judge_targets(found.study.targets, problems_of(found))] == ["met", "goal met"]
    monkeypatch.delattr(pagerank, "costs")
    assert results(study).study.costs == found.study.costs
    for record in found.records:
        record["counters"]["bytes_sent"] *= 1.25
    caption = projection.exhibits(problems_of(found), Looks(found.study))[0].caption
    assert "on 2 ranks, the error is -20.0% in bytes and +0.0% in messages. The suite has no run on 16" in caption
    assert list(judge_targets(found.study.targets, problems_of(found)))[1].verdict == "missed"


@pytest.mark.skipif(usable_cores() < 2, reason="two ranks on one core measure no link")
def test_the_link_is_measured_once(monkeypatch):
    measured = link.measured_link(Path("kept"))
    assert set(measured) == {"latency", "bandwidth"}
    monkeypatch.delattr(link, "launcher")
    assert link.measured_link(Path("kept")) == measured


def test_the_manuals_suite_states_a_network():
    Path("s.yaml").write_text(examples("docs/scale.md", "yaml")[0])
    assert load_suite("s.yaml").network == {"latency": 2e-6, "bandwidth": 25e9}
