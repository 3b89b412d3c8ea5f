"""Compiling the kernels of a suite's runs ahead, on all cores. Each run would do its own, on one."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from itertools import zip_longest
from threading import Lock

from edgemark.common.errors import InputError
from edgemark.common.progress import Progress, progress
from edgemark.graph.store import Store
from edgemark.harness.runner.launch import RunEnded, launch
from edgemark.harness.runner.measure import graph_and_queries, write_job
from edgemark.harness.suites.spec import RunSpec
from edgemark.parallel.threads import usable_cores


def compile_ahead(specs: Iterable[RunSpec], stores: Mapping[str, Store]) -> None:
    """A fault here is left for the run to meet, and to record."""
    chosen, building = one_of_each_kind(specs, stores), Lock()

    def rehearse(spec: RunSpec) -> None:
        store = stores[spec.dataset.name]
        with spec.site.scratch(spec.placement()) as folder, suppress(InputError, RunEnded):
            with building:
                params = spec.completed(store.summary)
                write_job(spec, *graph_and_queries(spec, store, params), params, folder)
            launch(spec, folder, Progress(""))

    if min(len(chosen), usable_cores()) > 1:
        # Not `in_threads`, which would idle behind the one that takes a minute.
        with progress("Compiling kernels", len(chosen)) as shown, ThreadPoolExecutor(usable_cores()) as pool:
            for _ in pool.map(rehearse, chosen):
                shown.done += 1


def one_of_each_kind(specs: Iterable[RunSpec], stores: Mapping[str, Store]) -> list[RunSpec]:
    """For each system that compiles and each workload, a spec with no repeats, on the smallest dataset.

    Systems take turns, since the workloads of one share kernels, and would wait for each other.
    """
    kinds: dict[str, dict[object, RunSpec]] = defaultdict(dict)
    compiled = (spec for spec in specs if "numba" in spec.system.packages and spec.device == "cpu")
    for spec in sorted(compiled, key=lambda spec: stores[spec.dataset.name].summary["edges"]):
        if not spec.skip_reason():
            small = replace(spec, ranks=min(spec.ranks, 2), threads=min(spec.threads, 2), repeats=0)
            kinds[spec.system.name].setdefault((spec.workload.name, small.ranks), small)
    turns = zip_longest(*(own.values() for own in kinds.values()))
    return [spec for turn in turns for spec in turn if spec]
