import pytest
from edgemark.analysis.scaling import bandwidths
from report.studies import made_up_study, problems
from support import write


@pytest.mark.parametrize(
    ("cache_bytes", "bandwidth", "expected"), [(100, 10_080, ["pagerank"]), (176, 10_080, []), (100, None, [])]
)
def test_a_share_needs_a_least_traffic_a_bandwidth_and_a_graph_off_the_cache(cache_bytes, bandwidth, expected):
    write("s.yaml", "experiments: [{workloads: [pagerank, bfs], datasets: grid:side=3, systems: pregel}]")

    def fill(spec, record):
        record["seconds"] |= {"prepare": 0.0, "run": [2.0]}
        record["dataset"]["bytes"] = 176
        record["provenance"] |= {"cache_bytes": cache_bytes, "bandwidth": bandwidth}

    assert [p.workload.name for p in problems(made_up_study(fill)) if list(bandwidths(p))] == expected
