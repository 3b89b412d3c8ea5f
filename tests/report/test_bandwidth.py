import csv

import pytest
from edgemark.harness.dag.study import Study
from edgemark.harness.results import Run, problems_of
from edgemark.harness.runner.measure import blank_record
from edgemark.report.bandwidth import bandwidth_table
from support import write


def shares(cache_bytes, bandwidth):
    write("s.yaml", "experiments: [{workloads: [pagerank, bfs], datasets: grid:side=3, systems: [pregel, scipy]}]")
    study = Study({"suite": "s.yaml"})
    store, runs = study.suite.specs[0].dataset.store(study.network), []
    for spec in study.suite.specs:
        record = blank_record(spec, store, "20260101T000000.0000", "ok")
        record["seconds"] |= {"prepare": 0.0, "run": [2.0 if spec.ours else 4.0]}
        record["dataset"]["bytes"] = 176
        record["provenance"] |= {"cache_bytes": cache_bytes, "bandwidth": bandwidth}
        runs.append(Run(spec, record))
    table = bandwidth_table(problems_of(runs), study.stores)
    return {row["System"]: float(row["Used [share]"]) for row in csv.DictReader(table.csv().splitlines())}


def test_the_share_is_the_least_traffic_over_what_memory_could_give_in_that_time():
    # Thirty iterations over 24 arcs and 9 vertices move 30 * (96 + 72) = 5,040 bytes.
    assert shares(100, 10_080) == pytest.approx({"pregel": 0.25, "scipy": 0.125})


@pytest.mark.parametrize(("cache_bytes", "bandwidth"), [(176, 10_080), (100, None)])
def test_there_is_no_share_in_the_cache_or_without_a_bandwidth(cache_bytes, bandwidth):
    assert shares(cache_bytes, bandwidth) == {}
