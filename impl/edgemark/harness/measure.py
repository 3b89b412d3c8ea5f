"""From a cell to its record: pose the problem, launch the system, validate what it answered."""

import re
import socket
import tempfile
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from statistics import fmean
from uuid import uuid4

import numpy as np

from edgemark.common.errors import InputError
from edgemark.common.files import atomically, read_json, write_json
from edgemark.common.progress import progress
from edgemark.graph.csr import Graph
from edgemark.graph.store import Store, open_view
from edgemark.harness.cell import Cell
from edgemark.harness.launch import RunEnded, check_memory, launch
from edgemark.harness.machine import load_average, machine
from edgemark.harness.record import FORMAT, Record
from edgemark.parallel.threads import spans
from edgemark.systems.base import installed_version
from edgemark.workloads.base import Query, Workload, WrongAnswer

_LONGEST_MESSAGE = 600


def new_stamp() -> str:
    """A name that sorts by time."""
    return f"{datetime.now(UTC):%Y%m%dT%H%M%S}.{uuid4().hex[:4]}"


def blank_record(cell: Cell, store: Store | None, sitting: str, status: str, message: str = "") -> Record:
    params = cell.workload.complete(cell.params, store.summary) if store else cell.params
    fingerprint = store.fingerprint(cell.workload.view(params)) if store else None
    return {
        "format": FORMAT,
        "workload": cell.workload.name,
        "system": cell.system.name,
        "dataset": {"name": cell.dataset.name, "fingerprint": fingerprint},
        "nodes": 1,
        "ranks": cell.ranks,
        "threads": cell.threads,
        "device": cell.device,
        "sitting": sitting,
        "round": cell.round,
        "params": dict(params),
        "options": cell.options,
        "limits": asdict(cell.limits),
        "status": status,
        "message": anonymous(message),
        "seconds": {"load": None, "prepare": None, "warmup": None, "run": []},
        "queries": 0,
        "loops": 0,
        "peak_bytes": 0,
        "idle_bytes": 0,
        "counters": {},
        "metrics": {},
        "provenance": machine()
        | {
            "edgemark": installed_version("edgemark"),
            "code": cell.system.code_digest(),
            "libraries": cell.system.versions(),
            "device": cell.device,
            "load": load_average(),
            "binding": None,
            "mpi": None,
            "oversubscribed": cell.ranks * cell.threads > machine()["cores"],
        },
    }


def measure(cell: Cell, store: Store, sitting: str, output: Path | None = None) -> Record:
    """Raises InputError if the problem cannot be posed. Whatever the system does becomes the status."""
    if obstacle := cell.obstacle():
        return blank_record(cell, store, sitting, "unavailable", obstacle)
    if not store.summary["vertices"]:
        raise InputError(f"{cell.dataset.name} is empty: it has no vertices")
    workload, record = cell.workload, blank_record(cell, store, sitting, "ok")
    if workload.takes_vectors and not store.summary["dimensions"]:
        raise InputError(f"{workload.name} needs a set of vectors, and {cell.dataset.name} is a graph")
    if store.summary["dimensions"] and not workload.takes_vectors:
        raise InputError(f"{cell.dataset.name} is a set of vectors; its graph is knn:vectors={cell.dataset.name},k=10")
    view = store.view(workload.view(record["params"]))
    graph = open_view(view)
    queries = [query | workload.inputs(store) for query in workload.queries(graph, record["params"])]
    for key in workload.vertex_keys:
        ids = [graph.ids[query[key]].item() for query in queries]
        record["params"][key] = ids[0] if len(ids) == 1 else ids

    with tempfile.TemporaryDirectory(prefix="edgemark-") as scratch, progress(str(cell)) as shown:
        folder = Path(scratch)
        job: dict[str, object] = {
            "workload": workload.name,
            "queries": queries,
            "rehearsal": workload.rehearsal(queries[0], folder),
            "view": str(view.resolve()),
        }
        job |= {"system": cell.system.name, "options": cell.options, "plugins": list(map(str, cell.plugins))}
        job |= {"ranks": cell.ranks, "threads": cell.threads, "repeats": cell.repeats, "seconds": cell.limits.seconds}
        write_json(folder / "job.json", job)
        try:
            launch(cell, folder, shown)
            figures = read_json(folder / "figures.json")
            check_memory(figures["peak_bytes"], cell.limits)
            shown.detail = "validating"
            answers = [_validated(cell, graph, query, folder, number) for number, query in enumerate(queries)]
        except RunEnded as ended:
            return record | {"status": ended.status, "message": anonymous(str(ended))}

    provenance = record["provenance"]
    provenance |= {"binding": figures.pop("binding"), "mpi": figures.pop("mpi")}
    provenance["oversubscribed"] |= _squeezed(provenance["binding"], cell.threads)
    facts = [workload.metrics(graph, query, answer) for query, answer in zip(queries, answers, strict=True)]
    record["metrics"] = facts[0] if len(facts) == 1 else {name: fmean(f[name] for f in facts) for name in facts[0]}
    if output:
        _write_answers(output, workload, graph, answers)
    return record | figures


def _validated(cell: Cell, graph: Graph, query: Query, folder: Path, number: int) -> np.ndarray:
    """The last repeat's answer, once it and the first's have passed."""
    try:
        shape = cell.workload.answer_shape(graph, query)
        first, last = (_assembled(cell, shape, folder, f"{number}-{repeat}") for repeat in (1, cell.repeats))
        cell.workload.validate(graph, query, [last] if np.array_equal(first, last) else [first, last])
    except WrongAnswer as wrong:
        raise RunEnded("invalid", str(wrong)) from wrong
    return last


def _assembled(cell: Cell, shape: tuple[int, ...], folder: Path, which: str) -> np.ndarray:
    try:
        answer = np.concatenate([np.load(folder / f"answer-{which}-{rank}.npy") for rank in range(cell.ranks)])
    except ValueError as error:
        raise WrongAnswer("the answer is not an array of numbers") from error
    if answer.shape != shape or answer.dtype.kind not in "iuf":
        raise WrongAnswer(f"expected numbers of shape {shape}, and got {answer.dtype} of shape {answer.shape}")
    return answer


def _squeezed(binding: list[list[int] | None], threads: int) -> bool:
    """Whether a launcher left the ranks fewer cores than they have threads."""
    bound = [set(cores) for cores in binding if cores]
    return bool(bound) and (min(map(len, bound)) < threads or len(set.union(*bound)) < threads * len(bound))


def _write_answers(path: Path, workload: Workload, graph: Graph, answers: list[np.ndarray]) -> None:
    columns = [
        graph.ids,
        *(c for answer in answers for c in workload.canonical(graph, answer).reshape(len(answer), -1).T),
    ]
    with atomically(path) as draft, draft.open("w", encoding="utf-8") as file:
        for rows in spans(graph.vertices, 2**16):
            texts = [map(_as_text, column[rows].tolist()) for column in columns]
            file.writelines(" ".join(line) + "\n" for line in zip(*texts, strict=True))


def _as_text(value: object) -> str:
    """Reals are written as Graphalytics writes them."""
    if isinstance(value, float):
        return "Infinity" if value == np.inf else f"{value:.15e}"
    return str(value)


def anonymous(message: str) -> str:
    """Records are shared, so a message keeps only the last part of a path, and no host name."""
    message = re.sub(r"(?<![\w:/.])/(?:[^\s/'\"]+/)+", "", message)
    host = socket.gethostname()
    return (re.sub(rf"\b{re.escape(host)}\b", "HOST", message) if host else message)[:_LONGEST_MESSAGE]
