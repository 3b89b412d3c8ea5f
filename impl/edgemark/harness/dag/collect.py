"""Writing a study's result set: all that its report is drawn from."""

from edgemark.harness.costs.counting import with_costs
from edgemark.harness.dag.results import result_set
from edgemark.harness.dag.study import Study


def collect(study: Study) -> None:
    """Write records.jsonl and study.json into the study's folder."""
    results = result_set(study.suite, study.runs(), study.stores, study.absent())
    with_costs(results, study.suite, study.stores).write(study.folder)
