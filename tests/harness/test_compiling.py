from pathlib import Path

from edgemark.harness.dag import compiling
from edgemark.harness.dag.study import Study
from support import write

SUITE = """
experiments:
  - {workloads: [pagerank, bfs], datasets: [rmat:scale=6, rmat:scale=4], systems: [pregel, scipy], ranks: [1, 3, 4]}
  - {workloads: matching, datasets: rmat:scale=6, systems: greedy}
"""
COMPILES = """
from pathlib import Path
from edgemark.systems.base import System

class Noting(System):
    name, workloads, packages = "noting", ("bfs", "wcc"), ("numba",)

    def prepare(self, graph):
        Path(f"{self.workload}-{graph.vertices}.seen").touch()

    def bfs(self, source):
        raise RuntimeError("a fault for the run to record")

    def wcc(self):
        return None
"""


def stored(text):
    Path("s.yaml").write_text(text)
    study = Study({"suite": "s.yaml"})
    return study.suite.specs, {name: dataset.store(study.network) for name, dataset in study.suite.datasets.items()}


def test_each_kind_is_compiled_once_on_the_smallest_dataset_and_systems_take_turns():
    chosen = compiling.one_of_each_kind(*stored(SUITE))
    assert [spec.system.name for spec in chosen[:2]] == ["pregel", "greedy"]
    assert sorted((spec.workload.name, spec.dataset.name[-1], spec.ranks) for spec in chosen) == [
        ("bfs", "4", 1),
        ("bfs", "4", 2),
        ("matching", "6", 1),
        ("pagerank", "4", 1),
        ("pagerank", "4", 2),
    ]


def test_only_the_rehearsal_runs_and_its_faults_stop_nothing(monkeypatch):
    monkeypatch.setattr(compiling, "usable_cores", lambda: 2)
    write("noting.py", COMPILES)
    suite = "plugins: [noting.py]\nexperiments: [{workloads: [bfs, wcc], datasets: grid:side=3, systems: noting}]"
    compiling.compile_ahead(*stored(suite))
    assert sorted(path.name for path in Path().glob("*.seen")) == ["bfs-32.seen", "wcc-32.seen"]
