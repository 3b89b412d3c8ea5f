"""Having a run's answers validated: in this process, or if they are large and came from ranks, by new ranks."""

import json
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import mkdtemp
from typing import Literal

import numpy as np

from edgemark.common.files import read_json
from edgemark.common.progress import Progress
from edgemark.graph.csr import Graph
from edgemark.graph.pieces import is_large
from edgemark.harness.runner import validator
from edgemark.harness.runner.answers import are_equal, assembled, joined, mapped
from edgemark.harness.runner.handover import hand_over
from edgemark.harness.runner.launch import RunEnded, supervise
from edgemark.harness.sites.site import Placement
from edgemark.harness.suites.spec import Limits, RunSpec
from edgemark.workloads.base import Query, WrongAnswer
from edgemark.workloads.builtin import WORKLOADS
from edgemark.workloads.share import SplitWorkload

# In arcs and values of an answer. Fewer are checked sooner than ranks start, and one process keeps its reference.
BY_RANKS_FROM = 2**26
# A run's limits are its system's, and not its validator's.
_UNLIMITED = Limits(seconds=2**31, bytes=2**62)


@dataclass(frozen=True)
class Judged:
    """A query's answer in the last repeat."""

    answer: np.ndarray
    metrics: dict[str, float]
    # Rows may be larger than memory, and have one form already.
    canonical: Callable[[], np.ndarray]


def judge(spec: RunSpec, graph: Graph, queries: list[Query], run: Path, shown: Progress) -> list[Judged]:
    """Raises WrongAnswer unless each query's answers pass, in the first run and in the first and last repeats."""
    # The system could write to the run's folder, and has ended before this one has a name.
    folder, workload = Path(mkdtemp(dir=run)), spec.workload
    files = [_distinct_answers(spec, graph, query, number, run, folder) for number, query in enumerate(queries)]
    placement = _validators(spec)
    if placement.ranks > 1 and graph.arcs + mapped(files[0][-1]).size >= BY_RANKS_FROM:
        return _by_ranks(spec, placement, graph, queries, files, folder, shown)
    judged = []
    for query, own in zip(queries, files, strict=True):
        # A plug-in's validator may write to an answer. Linux refuses such a mapping if it is larger than memory.
        mode: Literal["r", "c"] = "r" if spec.workers > 1 and is_large(len(mapped(own[-1]))) else "c"
        *_, last = answers = [np.asarray(np.load(file, mmap_mode=mode)) for file in own]
        workload.validate(graph, query, answers)
        canonical = partial(workload.canonical, graph, last) if last.ndim == 1 else last.view
        judged.append(Judged(last, workload.metrics(graph, query, last), canonical))
    return judged


def _distinct_answers(spec: RunSpec, graph: Graph, query: Query, number: int, run: Path, folder: Path) -> list[Path]:
    """The last repeat's comes last."""

    def file(repeat: int) -> Path:
        parts = [run / f"answer-{number}-{repeat}-{rank}.npy" for rank in range(spec.workers)]
        return assembled(parts, spec.workload.answer_shape(graph, query), folder / f"answer-{number}-{repeat}.npy")

    *earlier, last = map(file, sorted({0 if (run / f"answer-{number}-0-0.npy").exists() else 1, 1, spec.repeats}))
    return [*(other for other in earlier if not are_equal(other, last)), last]


def _validators(spec: RunSpec) -> Placement:
    """The run's ranks, but no more than its nodes have cores. A plug-in's workload has one, even if it extends ours."""
    if not isinstance(spec.workload, SplitWorkload) or spec.workload is not WORKLOADS.get(spec.workload.name):
        return Placement(1, 1, 1)
    nodes = spec.placement().nodes
    ranks = min(spec.ranks, nodes * spec.site.cores)
    return Placement(ranks, 1, math.ceil(ranks / nodes))


def _by_ranks(
    spec: RunSpec,
    placement: Placement,
    graph: Graph,
    queries: list[Query],
    files: list[list[Path]],
    folder: Path,
    shown: Progress,
) -> list[Judged]:
    job: dict[str, object] = {"workload": spec.workload.name, "queries": queries, "answers": files}
    job |= {"workers": placement.ranks, "seconds": _UNLIMITED.seconds}
    (folder / "job.json").write_text(json.dumps(job, default=str))
    (folder / "phase").write_text("validating")
    hand_over(graph, folder / "graph")
    python = spec.site.python(placement)
    try:
        supervise(python, [validator.__name__, str(folder)], spec.site, placement, _UNLIMITED, folder, shown)
    except RunEnded as ended:
        raise RunEnded("failed", f"{ended} (in the validator, after the system had answered)") from ended
    figures = read_json(folder / "figures.json")
    if figures["fault"]:
        raise WrongAnswer(figures["fault"])
    judged = []
    for number, (own, metrics) in enumerate(zip(files, figures["metrics"], strict=True)):
        last, parts = mapped(own[-1]), [validator.canonical_file(folder, number, r) for r in range(placement.ranks)]
        canonical = joined(parts, folder / f"canonical-{number}.npy") if last.ndim == 1 else own[-1]
        judged.append(Judged(last, metrics, partial(mapped, canonical)))
    return judged
