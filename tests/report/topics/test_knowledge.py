from pathlib import Path

import pytest
from edgemark.harness.runner.measure import measure
from report.studies import published, study_of
from support import write

SMALL = "kg:entities=300,relations=4,triples=6000"


@pytest.mark.slow
def test_the_report_shows_swaps_costs_and_both_schemes():
    write(
        "s.yaml",
        "repeats: 1 / price: 2 / experiments:"
        f" / - {{workloads: kge, datasets: '{SMALL}', systems: outofcore,"
        " set: {dim: 16, partitions: 8, buffer: 4, memory: 64, ordering: [beta, rows]}}"
        f" / - {{workloads: kge, datasets: '{SMALL}', systems: [sync-swap, sync-lookup],"
        " set: {dim: 16, partitions: 8, buffer: 4, workers: 1}}"
        " / claims: [{source: Us, statement: Fewer swaps, test: {measure: against-orderings, workloads: kge}}]"
        f" / targets: [{{measure: over-budget, workloads: kge, datasets: '{SMALL}', must: 1, goal: 1}}]",
    )
    published(study_of(lambda spec, store: measure(spec, store, "now")))
    saved = {file.stem: file.read_text().splitlines() for file in Path("results/s").rglob("*.csv")}
    assert {"beta,4,9", "bound,4,8"} < set(saved["kge-swaps-8"])
    assert "same direction" in next(line for line in saved["claims"] if "Fewer swaps" in line)
    assert next(line for line in saved["kge-pipeline"] if "sync-lookup" in line).endswith(",0")
    seconds, _, dollars, _ = map(float, saved["kge-costs"][1].split(",")[-4:])
    assert dollars == pytest.approx(seconds * 2 / 3600)
