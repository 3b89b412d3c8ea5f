"""Our counterparts of a paper's published figures."""

from collections import Counter
from typing import Any

from edgemark.analysis.measures import BY_NAME
from edgemark.analysis.readings import Reading
from edgemark.analysis.results import Problem
from edgemark.analysis.statistics import Estimate
from edgemark.common.shapes import as_list


def counterparts(figure: dict[str, Any], problems: list[Problem]) -> list[tuple[str, Reading, Estimate]]:
    """The readings of each test under the figure's `ours`, with their values in its unit.

    A figure in dollars is of seconds at the suite's price. Times are of the problems that the most tests share.
    """
    found = [
        (label, reading)
        for label, test in figure["ours"].items()
        for reading in BY_NAME[test["measure"]].readings(as_list(test["workloads"]), problems, test)
    ]
    if figure["unit"] != "ratio":
        counts = Counter(reading.label for _, reading in found)
        found = [(label, reading) for label, reading in found if counts[reading.label] == max(counts.values())]
    if figure["unit"] != "$":
        return [(label, reading, reading.value) for label, reading in found]
    price = problems[0].study.price
    return [(label, reading, reading.value.scaled(price / 3600)) for label, reading in found] if price else []
