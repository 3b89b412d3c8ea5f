"""What users stored or wrote with release 0.1 still works. That release made the files here: never make them again."""

import csv
import json
import runpy
import shutil
from dataclasses import replace
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from edgemark import api
from edgemark.bundle.archive import open_bundle
from edgemark.common.files import BUNDLED
from edgemark.data.download import Network
from edgemark.dynamic import DynamicGraph
from edgemark.graph.store import Store, open_view
from edgemark.graph.views import View
from edgemark.harness.runner.measure import measure
from edgemark.harness.suites.suite import load_suite
from edgemark.outofcore import Training, train
from edgemark.pregel import Combiner, Program, broadcast, run, vote_to_halt
from edgemark.records.record import read_record, read_records
from support import edgemark, examples, listed, write

HERE = Path(__file__).parent


def copied(folder):
    return Path(shutil.copytree(HERE / folder, folder))


def holds(found, stored):
    """Keys may have been added, at any depth."""
    if isinstance(stored, dict):
        return all(holds(found[key], value) for key, value in stored.items())
    return found == stored


def test_a_record_opens_whole():
    stored = json.loads((HERE / "record.json").read_text())
    del stored["checksum"]
    assert holds(read_record(HERE / "record.json"), stored)


def test_records_are_compared_and_redrawn_with_the_rival_of_each_measure():
    """In them NetworKit is the fastest rival to run, and SciPy with `prepare` counted."""
    write("old/records.jsonl", (HERE / "records.jsonl").read_text())
    edgemark("compare", "old", "old")
    experiment = "{workloads: wcc, datasets: power, systems: [pregel, scipy]}"
    edgemark("redraw", write("s.yaml", f"datasets: {{power: grid:side=3}} / experiments: [{experiment}]"), "old")
    with Path("old/speedups.csv").open() as file:
        found = {row["measure"]: (row["rival"], round(float(row["ratio"]), 2)) for row in csv.DictReader(file)}
    assert found == {"run": ("networkit", 0.33), "first": ("scipy", 0.12)}


def test_a_store_opens_with_its_views_and_takes_a_new_one():
    store = Store.open(copied("store"))
    arcs = [("ash", "birch", 0.5), ("birch", "cedar", 2), ("cedar", "ash", 4), ("cedar", "elm", 8)]
    assert listed(store.entries()) == arcs
    assert list(api.to_pandas(open_view(store.view(View(weights="file")))).itertuples(index=False)) == arcs
    assert open_view(store.view(View(ignore_direction=True))).arcs == 8


def test_a_dynamic_graph_loads_with_all_its_columns():
    graph = DynamicGraph.load(HERE / "dynamic.zip")
    assert graph.vertex_ids().tolist() == [0, 1, 2, 4]
    graph.insert([0], [1], weights=[4], times=[20], types=[0])
    edges = graph.edge_list()
    columns = edges.sources, edges.targets, edges.types, edges.weights, edges.first_times, edges.last_times
    expected = [(0, 1, 0, 3 + 4, 10, 20), (0, 2, 0, 9, 13, 13), (0, 2, 1, 4, 14, 14), (1, 2, 0, 1, 11, 11)]
    assert sorted(zip(*columns, strict=True)) == expected


def pass_on(vertex, received, step):
    """The run that left the checkpoint began at 100 + id, so one that began again would give zeros."""
    vertex.value = 0 if step.number == 0 else vertex.value + received
    if step.number < 5:
        broadcast(vertex, vertex.value)
    else:
        vote_to_halt(vertex)


def test_a_vertex_program_resumes_from_its_checkpoint():
    program = Program(pass_on, np.int64, np.int64, Combiner.SUM)
    outcome = run(program, api.load("grid:side=3"), checkpoint=copied("pregel"), threads=1)
    superstep = np.eye(9) + nx.to_numpy_array(nx.grid_2d_graph(3, 3))
    assert outcome.values.tolist() == (np.linalg.matrix_power(superstep, 5) @ (100 + np.arange(9))).tolist()


def test_training_resumes_from_its_checkpoint():
    heads = np.arange(12)
    training = Training(dim=4, epochs=2, negatives=3, form="paper", checkpoint=copied("outofcore"))
    trained = train(np.column_stack([heads, heads % 2, (heads + 1) % 12]), 12, 2, training)
    assert trained.metrics["resumed_epochs"] == 2
    np.testing.assert_array_equal(trained.vectors(), np.load(HERE / "outofcore-vectors.npy"))


def test_a_bundle_opens_and_its_study_gives_the_same_answers():
    """Its manifest, program, plug-in and graph are those of that release's `examples/study`."""
    index = open_bundle(HERE / "bundle.zip", Path("bundle"))
    specs, records = load_suite(f"bundle/{index['suite']}").specs, read_records(Path("bundle/results/records.jsonl"))
    assert [record["system"] for record in records] == ["my-bfs", "scipy", "my-numpy"]
    for spec, record in zip(specs, records, strict=True):
        again = measure(replace(spec, repeats=1), spec.dataset.store(Network(offline=True)), "again")
        assert (again["status"], again["answer"]["hash"]) == ("ok", record["answer"]["hash"])
        assert again["dataset"]["fingerprint"] == record["dataset"]["fingerprint"]


SHOWN = [code for page in BUNDLED.glob("docs/*.md") for code in examples(page, "python")]


@pytest.mark.parametrize(
    "code", [code for code in examples(HERE / "manual.md", "python") if code not in SHOWN], ids=len
)
def test_an_example_that_the_manual_no_longer_shows_still_runs(code):
    """Those that it shows have tests of their own."""
    Path("example.py").write_text(code)
    runpy.run_path("example.py")
