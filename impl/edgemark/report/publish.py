"""The last step of the DAG."""

from pathlib import Path

from edgemark.analysis.results import alarms, problems_of, results_of
from edgemark.common.progress import say
from edgemark.records.result_set import ResultSet
from edgemark.report.page import write_report


def publish(folder: Path, page: Path) -> bool:
    """Draw `page` from the result set in `folder`, where its figures go too. Return whether our side has no fault."""
    write_report(result_set := ResultSet.read(folder), folder, page)
    results = results_of(problems_of(result_set))
    for result in results:
        own = result.facts.built_in and result.facts.kind == "engine"
        blame = "OUR OWN ENGINE IS AT FAULT" if own else "a system on the report's side is at fault"
        for alarm in alarms([result]):
            say(f"{blame}: {alarm}")
    return not alarms(results)
