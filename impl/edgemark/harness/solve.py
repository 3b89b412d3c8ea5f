"""An answer in this process, by our own system for the workload, under the user's own ids."""

import weakref
from collections.abc import Hashable, Iterable, Mapping
from contextlib import ExitStack
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from edgemark.common.errors import InputError, look_up
from edgemark.common.parameters import Settings
from edgemark.common.scratch import temporary_disk, temporary_folder
from edgemark.graph.csr import Graph
from edgemark.graph.entries import Entries
from edgemark.graph.formats.networks import as_name
from edgemark.graph.store import Store
from edgemark.harness.suites.plugins import registry
from edgemark.harness.suites.spec import split_settings
from edgemark.parallel.placement import placed
from edgemark.systems.base import Declined, System
from edgemark.workloads.base import Workload

_registry = cache(registry)


class Solver:
    """A stored graph, with the system that was last prepared for it."""

    def __init__(self, store: Store, nodes: Iterable[Hashable] = ()) -> None:
        """`nodes` are those of a network, whose ids are their text."""
        self.store, self.nodes = store, {as_name(node): node for node in nodes}
        self._last: tuple[object, Graph, System] | None = None

    @classmethod
    def of(cls, entries: Entries, nodes: Iterable[Hashable] = ()) -> "Solver":
        """In a temporary store, which goes with the solver."""
        with ExitStack() as held:
            solver = cls(Store.create(held.enter_context(temporary_folder(temporary_disk())) / "store", entries), nodes)
            weakref.finalize(solver, held.pop_all().close)
        return solver

    def answer(
        self, name: str, given: Mapping[str, Any], system: str | None, threads: int | None, device: str
    ) -> tuple[Workload, Graph, np.ndarray]:
        known, summary = _registry(), self.store.summary
        workload, (comm, threads, _) = look_up("workload", name, known.workloads), placed(name, None, threads, device)
        kind = known.system_for(workload, system, device)
        if not summary["vertices"]:
            raise InputError("the graph has no vertices")
        if reason := workload.refusal("the graph", summary) or kind.missing():
            raise InputError(reason)
        if not kind.runs_on(device, name):
            raise InputError(f"{kind.name} has no {device} back end for {name}")
        given = {key: as_name(value) if key in ("source", "sink") else value for key, value in given.items()}
        params, options = split_settings(workload, kind, workload.as_asked(dict(given), summary))
        params = workload.complete(params, summary)
        # Where a search starts decides nothing of the layout.
        key = name, kind, options, threads, device, {k: v for k, v in params.items() if k not in ("source", "sink")}
        try:
            if not (self._last and self._last[0] == key):
                graph = workload.graph_for(self.store, params)
                # It checks the problem before a system sees it.
                workload.queries(graph, params)
                self._last = key, graph, _prepared(kind(name, options, comm, threads), graph, params, device)
            _, graph, prepared = self._last
            query = workload.queries(graph, params)[0] | workload.inputs(self.store)
            return workload, graph, np.array(prepared.run(query)())
        except Declined as reason:
            raise InputError(f"{kind.name} declines this {name}: {reason}") from None

    def table(self, workload: Workload, graph: Graph, answer: np.ndarray) -> pd.Series | pd.DataFrame:
        labels, values = workload.labelled(graph, answer)
        levels = [self._own(ids) if name in ("vertex", "source", "target") else ids for name, ids in labels.items()]
        index = pd.Index(levels[0], name=next(iter(labels)), tupleize_cols=False)
        index = pd.MultiIndex.from_arrays(levels, names=list(labels)) if len(levels) > 1 else index
        values = self._own(values) if workload.answer_form in ("vertices", "mates") else values
        return pd.Series(values, index, name=workload.name) if values.ndim == 1 else pd.DataFrame(values, index)

    def _own(self, ids: np.ndarray) -> np.ndarray:
        if not self.nodes or (ids.dtype.kind != "U" and all(type(node) is int for node in self.nodes.values())):
            return ids
        return np.fromiter((self.nodes[str(name)] for name in ids.ravel().tolist()), object).reshape(ids.shape)


def _prepared(system: System, graph: Graph, params: Settings, device: str) -> System:
    system.params, system.device = params, device
    system.prepare(graph)
    return system
