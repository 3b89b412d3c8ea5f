import pytest
from edgemark.analysis.scaling import serial_limit, weak_curves
from report.studies import made_up_study, problems, published, rows, skip_drawing
from support import write


def fill(spec, record):
    record["seconds"] |= {"prepare": 1.0, "first": 2.0, "run": [1 / spec.threads**0.5]}
    record["metrics"], record["serial"] = {"edges": 10}, {"run": 0.2, "first": 0.5} if spec.threads > 1 else {}
    record["provenance"] |= {"oversubscribed": False, "contention": 3.0 * (spec.threads == 8)}


def test_a_speed_up_stands_beside_the_limit_of_its_serial_share(monkeypatch):
    skip_drawing(monkeypatch)
    experiment = "{workloads: wcc, datasets: grid:side=3, systems: pregel, threads: [1, 4, 8], rounds: 1}"
    write("s.yaml", f"experiments: [{experiment}]")
    study = made_up_study(fill)
    limits = [serial_limit(result, "run") for result in problems(study)[0].results]
    assert limits == [None, pytest.approx((0.2, 2.5)), None], "one core has none, and a disturbed run's is not its own"
    assert "20.0% serial" in published(study)
    assert float(rows("tables/scaling")[0]["Limit of first [ratio]"]) == pytest.approx(1.6)


def test_data_that_grows_with_the_threads_makes_a_weak_curve():
    weak = "{workloads: wcc, datasets: rmat:scale=3, systems: pregel, threads: [1, 2, 4], rounds: 1, weak: true}"
    strong = "{workloads: wcc, datasets: rmat:scale=5, systems: pregel, threads: [1, 4], rounds: 1}"
    write("s.yaml", f"experiments: [{weak}, {strong}]")
    (curve,) = weak_curves(problems(made_up_study(fill)))
    assert [(result.threads, result.problem.dataset.vertices) for result in curve] == [(1, 8), (2, 16), (4, 32)]
