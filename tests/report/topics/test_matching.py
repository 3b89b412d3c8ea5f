from pathlib import Path

from edgemark.common.files import BUNDLED
from edgemark.harness.suites.suite import load_suite
from report.studies import made_up_study, published, rows

SUITE = """
datasets: {solved: grid:side=3, bounded: grid:side=4}
experiments:
  - {workloads: matching, datasets: solved, systems: [suitor, greedy, rustworkx]}
  - workloads: matching
    datasets: bounded
    systems: [ld, ld2d]
    ranks: [4, 9]
    threads: 1
    set: {exchange: dense}
  - {workloads: partition, datasets: solved, set: {matcher: [ld, heavy-edge]}}
targets:
  - {measure: share-of-optimum, workloads: matching, datasets: [solved, bounded], must: 0.85, goal: 0.99}
"""


def made_up(spec):
    """A record whose every figure is known. One run of ld2d finds another matching."""
    name, ranks = spec.system.name, spec.ranks
    metrics = {"edges": 9, "weight": 72, "pairs": 4, "over_greedy": 1, "upper_bound": 90, "arc_imbalance": 1.5}
    metrics |= {"weight": 80, "optimal": 1} if name == "rustworkx" else {}
    if spec.workload.name == "partition":
        levels = {"levels": len(spec.options["matcher"])} if spec.options else {}
        metrics = {"edges": 9, "cut": 45 if spec.options else 50, "imbalance": 0.02} | levels
    return {
        "seconds": {"load": 0, "prepare": 1.0, "run": [1.0, 1.1]},
        "metrics": metrics,
        "counters": {"rounds": 3, "bytes_sent": (ranks - 1) * (100 if name == "ld2d" else 400)},
        "details": {"digest": "odd" if (name, ranks) == ("ld2d", 9) else "usual"},
    }


def test_the_page_gives_shares_agreement_bytes_and_cuts():
    def columns(name, *wanted, folder="tables"):
        return [tuple(row[column] for column in wanted) for row in rows(f"{folder}/{name}")]

    Path("s.yaml").write_text(SUITE)
    published(made_up_study(lambda spec, record: record.update(made_up(spec))))

    assert [share for (share,) in columns("matching-accuracy", "Share [ratio]")] == ["1.0", "0.9", "0.9", "0.8", "0.8"]
    assert columns("targets", "Verdict", "Basis") == [
        ("met", "of the optimum, by rustworkx"),
        ("missed", "of an upper bound"),
    ]
    assert columns("matching-agreement", "Runs", "Matchings") == [("2", "identical"), ("4", "2 different")]
    assert columns("matching-exchanges", "Of dense [ratio]") == [("1.0",), ("0.25",)] * 2
    assert columns("partition-cuts", "Over METIS [ratio]", "Levels") == [("0.9", "2"), ("0.9", "10"), ("1.0", "")]
    depths = columns("partition-levels-by-matcher", "matcher", "levels", folder="figures")
    assert depths == [("heavy-edge", "10"), ("ld", "2")]


def test_the_paper_part_reaches_past_64_ranks():
    suite = load_suite(str(BUNDLED / "workflow/suites/parts/paper-matching.yaml"))
    assert {64, 144} <= {spec.ranks for spec in suite.specs if spec.system.name == "ld2d"}
