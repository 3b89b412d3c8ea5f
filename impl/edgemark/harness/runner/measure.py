"""From a spec to its record: build the problem, launch the system, validate what it answered."""

import json
import os
import re
import socket
from copy import deepcopy
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from statistics import fmean
from time import perf_counter
from typing import Any, cast
from uuid import uuid4

from edgemark.common.errors import InputError
from edgemark.common.files import read_json
from edgemark.common.outputs import output_file
from edgemark.common.parameters import Settings
from edgemark.common.progress import progress
from edgemark.graph.csr import Graph
from edgemark.graph.pieces import is_large, release_heap
from edgemark.graph.store import Store
from edgemark.harness.runner.answers import answer_digest
from edgemark.harness.runner.handover import hand_over
from edgemark.harness.runner.judging import judge
from edgemark.harness.runner.launch import RunEnded, check_memory, launch
from edgemark.harness.runner.published import agrees_with_published
from edgemark.harness.sites.machine import Contention, machine
from edgemark.harness.sites.site import here
from edgemark.harness.suites.spec import RunSpec
from edgemark.parallel.cuda.devices import gpu_facts
from edgemark.records.record import FORMAT, Record, was_disturbed
from edgemark.systems.base import Declined, installed_version
from edgemark.systems.external.program import Program
from edgemark.systems.registry import SYSTEMS
from edgemark.workloads.base import Query, WrongAnswer

_LONGEST_MESSAGE = 600


def new_stamp() -> str:
    """A name that sorts by time."""
    return f"{datetime.now(UTC):%Y%m%dT%H%M%S}.{uuid4().hex[:4]}"


def blank_record(spec: RunSpec, store: Store | None, sitting: str, status: str, message: str = "") -> Record:
    params = spec.completed(store.summary) if store else spec.params
    fingerprint = store.fingerprint(spec.workload.view(params)) if store else None
    placement = spec.placement()
    return {
        "format": FORMAT,
        "workload": spec.workload.name,
        "system": spec.system.name,
        "dataset": {"name": spec.dataset.name, "fingerprint": fingerprint},
        "nodes": placement.nodes,
        "ranks": spec.ranks,
        "threads": spec.threads,
        "device": spec.device,
        "sitting": sitting,
        "round": spec.round,
        "params": dict(params),
        "options": {key: anonymous(value) if isinstance(value, str) else value for key, value in spec.options.items()},
        "limits": asdict(spec.limits),
        "status": status,
        "message": anonymous(message),
        "seconds": {"load": None, "prepare": None, "warmup": None, "first": None, "run": []},
        "remembers": False,
        "vouched": "",
        "output": "",
        "queries": 0,
        "loops": 0,
        "peak_bytes": 0,
        "idle_bytes": 0,
        "private_bytes": 0,
        "counters": {},
        "metrics": {},
        "shares": {},
        "serial": {},
        "answer": {},
        "details": {},
        "provenance": machine()
        | {
            "edgemark": installed_version("edgemark"),
            "code": spec.system.code_digest(),
            "libraries": {name: version and anonymous(version) for name, version in spec.system.versions().items()},
            "build": spec.system.making(),
            "device": spec.device,
            "card": gpu_facts() if spec.device == "cuda" else None,
            "load": round(os.getloadavg()[0], 2),
            "contention": 0,
            "disturbed": False,
            **dict.fromkeys(("bandwidth", "binding", "mpi")),
            "oversubscribed": placement.ranks_per_node * spec.threads > spec.site.cores,
        },
    }


def measure(spec: RunSpec, store: Store, sitting: str, output: Path | None = None) -> Record:
    """Raises InputError if the problem has no answer. Whatever the system does becomes the status."""
    start = perf_counter()
    if reason := spec.skip_reason():
        return blank_record(spec, store, sitting, *reason)
    workload, record = spec.workload, blank_record(spec, store, sitting, "ok")
    graph, queries = graph_and_queries(spec, store, record["params"])
    withheld, record["dataset"]["bytes"] = workload.withheld(store, record["params"]), graph.bytes
    for key in workload.vertex_keys:
        ids = [graph.ids[query[key]].item() for query in queries]
        record["params"][key] = ids[0] if len(ids) == 1 else ids

    blank = deepcopy(record)
    with spec.site.scratch(spec.placement()) as folder, progress(str(spec)) as shown:
        try:
            write_job(spec, graph, queries, record["params"], folder)
            if is_large(graph.arcs):  # This process may have built it, and only waits while the run needs the memory.
                release_heap()
            contention = Contention()
            launch(spec, folder, shown)
            if spec.site is here():  # A cluster's nodes are taken whole, and its ranks are not this one's children.
                record["provenance"]["contention"] = contention.cores(spec.ranks * spec.threads)
            record["provenance"]["disturbed"] = was_disturbed(record)
            figures = read_json(folder / "figures.json")
            check_memory(figures["peak_bytes"], spec.limits)
            measured, unanswered = figures.pop("measured"), figures.pop("unanswered")
            reported, record["output"] = _take_figures(record, figures), _output(folder)
            if unanswered:
                raise RunEnded("unvalidated", unanswered)
            if record["vouched"]:
                if output:
                    raise InputError(f"{spec.system.name} prints no answer, so there is none to write to {output}")
                record["seconds"]["harness"] = perf_counter() - start - measured
                return record | {"metrics": reported}
            shown.detail, queries = "validating", [query | withheld for query in queries]
            judged = judge(spec, graph, queries, folder, shown)
            if len(judged) == 1 and agrees_with_published(spec, graph, record["params"], judged[0].canonical):
                reported["published_output"] = 1
        except WrongAnswer as wrong:
            return blank | {"status": "invalid", "message": anonymous(str(wrong)), "output": _output(folder)}
        except RunEnded as ended:
            # Figures are kept only where no answer was claimed.
            kept = record if ended.status == "unvalidated" else blank
            return kept | {"status": ended.status, "message": anonymous(str(ended)), "output": _output(folder)}

        answers, facts = [one.answer for one in judged], [one.metrics for one in judged]
        means = facts[0] if len(facts) == 1 else {name: fmean(f[name] for f in facts) for name in facts[0]}
        record["metrics"] = reported | means
        record["answer"] = answer_digest(workload, (one.canonical() for one in judged), record["params"])
        record["details"] = workload.details(graph, queries[0], answers[0], facts[0])
        record["seconds"]["harness"] = perf_counter() - start - measured
        if output:
            with output_file(output) as draft:
                workload.write(draft, graph, answers)
    return record


def graph_and_queries(spec: RunSpec, store: Store, params: Settings) -> tuple[Graph, list[Query]]:
    """What the system is given. Raises InputError if the problem has no answer."""
    workload = spec.workload
    if not store.summary["vertices"]:
        raise InputError(f"{spec.dataset.name} is empty: it has no vertices")
    if refusal := workload.refusal(spec.dataset.name, store.summary):
        raise InputError(refusal)
    graph = workload.graph_for(store, params)
    return graph, [query | workload.inputs(store) for query in workload.queries(graph, params)]


def write_job(spec: RunSpec, graph: Graph, queries: list[Query], params: Settings, folder: Path) -> None:
    workload = spec.workload
    try:
        exported = spec.system.export(workload.name, graph)
    except (Declined, InputError) as refusal:
        raise RunEnded("skipped", str(refusal)) from refusal
    job = {
        "workload": workload.name,
        "queries": queries,
        "rehearsal": workload.rehearsal(queries[0], folder),
        "warm_up": workload.warm_up,
        "params": params,
        "vertex_keys": workload.vertex_keys,
        "answer": [workload.answer_form, workload.unreached, workload.answer_shape(graph, queries[0])],
        "system": spec.system.name,
        "module": spec.system in SYSTEMS.values() and spec.system.__module__,
        # Whether its adapter is ours, and may read an answer back off the clock.
        "trusted": spec.system in SYSTEMS.values() or Program in spec.system.__bases__,
        "plugins": list(map(str, spec.plugins)),
        "exported": exported and str(exported),
        "output": str(folder / "output"),
        "launcher": spec.site.launcher(spec.placement()) if spec.ranks > 1 else [],
        "seconds": spec.limits.seconds,
    }
    job |= {key: getattr(spec, key) for key in ("options", "workers", "ranks", "threads", "device", "repeats")}
    (folder / "job.json").write_text(json.dumps(job))
    hand_over(graph, folder / "graph")
    hand_over(workload.rehearsal_graph(graph), folder / "rehearsal")


def _take_figures(record: Record, figures: dict[str, Any]) -> dict[str, float]:
    """Put what the ranks measured into the record, and return what the system reported of itself."""
    provenance, hosts, reported = record["provenance"], figures.pop("hosts"), figures.pop("reported")
    provenance |= {"binding": figures.pop("binding"), "mpi": figures.pop("mpi")}
    bindings = ([cores for cores, on in zip(provenance["binding"], hosts, strict=True) if on == h] for h in set(hosts))
    squeezed = any(_squeezed(binding, record["threads"]) for binding in bindings)
    # Ranks that share a GPU, or simulate one, are no more a timing than ranks that share a core.
    provenance["oversubscribed"] |= figures.pop("short_of_gpus") or squeezed
    record |= cast(Record, figures | ({"nodes": len(set(hosts))} if len(hosts) > 1 else {}))
    return dict(reported)


def _output(folder: Path) -> str:
    """What an outside program printed last."""
    file = folder / "output"
    return "\n".join(map(anonymous, file.read_text(encoding="utf-8").splitlines())) if file.exists() else ""


def _squeezed(binding: list[list[int] | None], threads: int) -> bool:
    """Whether a launcher left a node's ranks fewer cores than they have threads."""
    bound = [set(cores) for cores in binding if cores]
    return bool(bound) and (min(map(len, bound)) < threads or len(set.union(*bound)) < threads * len(bound))


def anonymous(message: str) -> str:
    """Records are shared, so a message keeps only the last part of a path, and no host name."""
    message = re.sub(r"(?<![\w:/.])/(?:[^\s/'\"]+/)+", "", message)
    host = socket.gethostname()
    return (re.sub(rf"\b{re.escape(host)}\b", "HOST", message) if host else message)[:_LONGEST_MESSAGE]
