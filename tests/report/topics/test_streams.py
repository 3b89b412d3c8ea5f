import shutil
from pathlib import Path

import pytest
from edgemark.analysis.claims import judge_claim
from edgemark.report.sections import papers
from report.studies import made_up_study, problems, published, rows

SUITE = """
rounds: 2
claims: published
datasets: {g: grid:side=3}
experiments:
  - {workloads: stream, datasets: g, systems: [dynamic, scipy], set: {batch: [1000, 100000, 10000000], queries: 0}}
  - {workloads: stream, datasets: g, systems: dynamic, set: {batch: 1000, queries: 0, resident: [8, 2]}}
"""


def made_up(spec):
    """Rebuilding draws level at batches of a million, and halving the cap doubles the time."""
    rate = spec.params["batch"] if spec.system.name == "scipy" else 1e6 * spec.options.get("resident", 16) / 16
    return {
        "dataset": {"name": "g", "fingerprint": "0", "bytes": 2**40},
        "seconds": {"load": 0, "prepare": 1.0, "run": [1 / rate] * 2, "wall": [9, 9]},
        "private_bytes": spec.options.get("resident", 16),
        "metrics": {"edges": 12, "updates_per_second": rate, "p99_batch_seconds": 0.5},
    }


def test_the_page_gives_the_crossing_the_slowdown_and_the_claims():
    Path("s.yaml").write_text(SUITE)
    page = published(made_up_study(lambda spec, record: record.update(made_up(spec))))

    assert [float(row["Crossing [updates]"]) for row in rows("tables/stream-crossings")] == [pytest.approx(1e6)]
    capped = [(row["resident"], float(row["run_s"]) * 1e6) for row in rows("figures/stream-sweep-resident")]
    assert capped == [("2", pytest.approx(8)), ("8", pytest.approx(2)), ("", pytest.approx(1))]
    assert [float(row["Time [ratio]"]) for row in rows("tables/stream-options")] == pytest.approx([2, 8])
    assert len(rows("figures/stream-sweep-batch-updates-per-second")) == len(rows("tables/stream-latencies")) == 6
    claims = {row["Claim"]: row for row in rows("tables/claims") if row["Verdict"] == "same direction"}
    assert claims.keys() == {"Inserting a batch is faster than rebuilding a CSR.", "Insertion works out of core."}
    assert float(claims["Inserting a batch is faster than rebuilding a CSR."]["Ours"]) == pytest.approx(10)
    assert [row["Claim"] for row in rows("tables/claims-arrayfire")] == list(claims)
    view = page.partition('<section id="paper-arrayfire">')[2].partition("</section>")[0]
    assert "4 claims" in view and "<code>edgemark report claims</code>" in view and "<svg" in view
    assert page.count('<section id="paper-') == 5


def test_working_out_of_core_is_a_claim_that_can_fail():
    def verdict(spoil):
        def fill(spec, record):
            record.update(made_up(spec) | (spoil if spec.options.get("resident") == 2 else {}))

        found = problems(made_up_study(fill))
        shutil.rmtree("results")
        (claim,) = (claim for claim in papers.published()[1] if claim["statement"] == "Insertion works out of core.")
        return judge_claim(claim, found).verdict

    Path("s.yaml").write_text(SUITE)
    assert verdict({"private_bytes": 16}) == verdict({"status": "invalid"}) == "not reproduced"
