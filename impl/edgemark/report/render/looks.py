"""Each system's colour and marker, which it keeps in every figure. The markers alone tell systems apart in grey."""

from collections import Counter
from typing import Any

from edgemark.analysis.results import grouped
from edgemark.records.result_set import StudyFacts

DASHES = ("-", "--", ":", "-.")
# Orange is for the default engine of ours; the first others are Okabe and Ito's, which stay apart for colour-blind
# readers. Two that share a look do not meet in a bundled workload.
_USUAL = {
    name: look
    for look, names in {
        ("#e0620d", "o"): "pregel rptrees store suitor multilevel force",
        ("#b5402a", ">"): "dynamic outofcore ld",
        ("#1a7fc4", "s"): "graphblas metis deepwalk lemon",
        ("#009e73", "^"): "networkit pbg",
        ("#cc79a7", "D"): "igraph rustworkx spectral mtkahypar",
        ("#c79a00", "v"): "scipy twothirds",
        ("#56b4e9", "P"): "faiss pbgl petsc ortools ld2d",
        ("#8b6fd6", "X"): "pynndescent spark kaminpar cleora",
        ("#6b9b1e", "*"): "gap pyarrow prone",
        ("#8a8f98", "<"): "sklearn greedy random",
    }.items()
    for name in names.split()
}
_COLOURS = ("#9a34b8", "#a0522d", "#00a6b2", "#d1336b", "#2f56d0", "#7d7dbb", *dict(_USUAL.values()))
_MARKERS = ("s", "D", "^", "P", "X", "v", "<", ">", "*", "o", "d", "p", "x", "+", "1", "2")


class Looks(dict[str, tuple[str, str]]):
    """In the order in which the study shows its systems."""

    def __init__(self, study: StudyFacts) -> None:
        self.study, chosen = study, dict[str, tuple[str, str]]()
        by_workload = grouped(study.problems, lambda problem: problem.workload).values()
        fields = [{run.system for problem in own for run in problem.runs} for own in by_workload]
        for system in sorted(study.systems, key=lambda name: name not in _USUAL):
            met = [chosen[other] for other in chosen if any({system, other} <= field for field in fields)]
            usual = _USUAL.get(system)
            if usual and usual not in met:
                chosen[system] = usual
                continue
            colours, markers = Counter(colour for colour, _ in chosen.values()), Counter(marker for _, marker in met)
            chosen[system] = min(_COLOURS, key=colours.__getitem__), min(_MARKERS, key=markers.__getitem__)
        super().__init__({system: chosen[system] for system in study.systems})

    def __missing__(self, system: str) -> tuple[str, str]:
        return _USUAL[system]

    def of(self, system: str, variant: int = 0, **changes: Any) -> dict[str, Any]:
        """The `variant` counts its curves in one figure, which differ in their dashes and then in their fill."""
        look = {"color": self[system][0], "marker": self[system][1], "linestyle": DASHES[variant % len(DASHES)]}
        hollow = (variant + variant // len(DASHES)) % 2
        return look | ({"markerfacecolor": "none"} if hollow else {}) | changes
