"""The suites that follow GAP's and Graphalytics' rules."""

import shutil
from pathlib import Path

import pytest
from edgemark.common.errors import InputError
from edgemark.data.download import Network
from edgemark.harness.runner.measure import graph_and_queries, measure
from edgemark.harness.suites.suite import load_suite
from support import prepared


def test_a_suite_takes_another_size():
    small, large = load_suite("gap:scale=6"), load_suite("gap:scale=20")
    assert (small.name, len(small.specs)) == ("gap-6", len(large.specs))
    assert {dataset.expected().vertices for dataset in small.datasets.values()} == {64}
    assert {dataset.expected().vertices for dataset in large.datasets.values()} == {2**20}
    trials = {spec.workload.name: (spec.repeats, spec.params.get("sources")) for spec in small.specs}
    assert [trials[name] for name in ("bfs", "betweenness", "triangles")] == [(1, 64), (16, 4), (3, None)]


@pytest.mark.parametrize(
    ("reference", "cause"), [("gap:scale=big", "whole number"), ("gap:size=3", "scale"), ("smoke:scale=3", "one size")]
)
def test_a_bad_size_names_its_cause(reference, cause):
    with pytest.raises(InputError, match=cause):
        load_suite(reference)


@pytest.mark.slow
def test_a_graphalytics_dataset_gives_the_parameters_and_the_right_answers(public_data):
    shutil.copytree(public_data / "graphalytics", "given", copy_function=shutil.copyfile)
    suite = load_suite("graphalytics:dataset=given/example-directed.e")
    specs = {spec.workload.name: spec for spec in suite.specs if spec.system.name == "pregel"}
    assert (specs["sssp"].params["source"], specs["pagerank"].params["iterations"]) == ("1", 2)
    store = specs["bfs"].dataset.store(Network(offline=True))
    for name, spec in specs.items():
        # The programs share most of their code, which each launch would compile anew.
        graph, (query,) = graph_and_queries(spec, store, spec.completed(store.summary))
        prepared("pregel", name, graph).run(query)
        assert measure(spec, store, "now")["metrics"]["published_output"] == 1, spec
    output = Path("given/example-directed-BFS")
    output.write_text(output.read_text().replace("3 1", "3 2"))
    record = measure(specs["bfs"], store, "now")
    assert (record["status"], record["message"]) == ("invalid", "vertex 3 has 1, and 2 in the reference output")
