"""A suite's targets beside what was measured."""

from edgemark.harness.results import FEWEST_FOR_A_TARGET, Problem
from edgemark.harness.suites.document import as_list
from edgemark.harness.suites.suite import Suite
from edgemark.report import units
from edgemark.report.comparison import estimated
from edgemark.report.families import MEASURES
from edgemark.report.measures import Asked, Reading, Stores, measure_of, other_measure
from edgemark.report.tables import Field, Table


def targets_table(suite: Suite, problems: list[Problem], stores: Stores) -> Table:
    table = Table(
        "targets",
        "Targets",
        "Unless its basis says otherwise, a ratio is the other's median time over ours, with its interval below it. "
        f"A verdict judges the median. On times it needs one sitting, and {FEWEST_FOR_A_TARGET} launches of each side.",
        [
            "Measure",
            "Workload",
            "Dataset",
            "Measured []",
            "Must []",
            "Goal []",
            "Verdict",
            "Other measure [ratio]",
            "Basis",
        ],
        grouped=True,
    )
    for target in suite.targets:
        measure = MEASURES[target["measure"]]
        sign = -1 if target.get("at_most", not measure.higher_is_better) else 1
        rivals = ", ".join(as_list(target.get("rival", [])))
        title = target.get("title", f"Against {rivals}" if rivals else measure.title)
        bars = [
            Field(f"{'≥' if sign > 0 else '≤'} {units.plain(measure.write(target[bar]))}", target[bar])
            for bar in ("must", "goal")
        ]
        workloads = as_list(target["workloads"])
        for group in [workloads] if target.get("mean") == "overall" else [[workload] for workload in workloads]:
            readings = [r for workload in group for r in measure.readings(workload, problems, stores, target)]
            timed = f", {measure_of(target)}" if any(reading.other for reading in readings) else ""
            what = title + timed, ", ".join(suite.workloads[workload].title for workload in group)
            read = {result.spec.dataset.name for reading in readings for result in reading.results}
            unread = [] if measure.spans and readings else [n for n in as_list(target["datasets"]) if n not in read]
            for reading in [Reading.mean(readings)] if readings and target.get("mean") else readings:
                shown, verdict = estimated(reading.value, measure.write), _verdict(reading, sign, target)
                table.add(*what, reading.label, shown, *bars, verdict, other_measure(reading), reading.basis)
            for dataset in unread:
                table.add(*what, dataset, "", *bars, Field("not measured", tone="muted"), "", "")
    return table


def _verdict(reading: Reading, sign: int, target: Asked) -> Field:
    if reading.of_times and (not reading.one_sitting or reading.launches < FEWEST_FOR_A_TARGET):
        return Field("inconclusive", tone="muted")
    if sign * reading.value.median < sign * target["must"]:
        return Field("missed", tone="bad")
    return Field("goal met" if sign * reading.value.median >= sign * target["goal"] else "met", tone="good")
