"""The neighbourhood function. An answer's item t estimates the ordered pairs within t hops, from t = 0."""

import math
from functools import lru_cache
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np
import psutil

from edgemark.common.parameters import SEED, Parameter, Settings
from edgemark.graph.csr import Graph
from edgemark.parallel.jit.kernels import kernel
from edgemark.parallel.threads import in_threads, usable_cores
from edgemark.workloads.base import ANY_LENGTH, Quality, Query, Workload, WrongAnswer, write_columns
from edgemark.workloads.share import Share
from edgemark.workloads.wcc import least_connected

# Searches start from every vertex while vertices × arcs is below this, and otherwise from a sample.
EXACT_WORK, SAMPLED_SOURCES = 2**34, 1024
# In standard errors of one counter: how far an answer may be off at all, and how far to be ranked.
VALID_ERRORS, RANKED_ERRORS = 4, 2
# A sample's estimate is taken to be within this many of its own standard errors. It is a yardstick for `error` only
# where that makes a range of at most this ratio.
_SAMPLING_ERRORS, _NARROW = 6, 1.5
# A sample misses all of the vertices that reach most, if they are this share, less than once in a million times.
_MISSED = 14 / SAMPLED_SOURCES
# Counts of walks bound what a vertex reaches, for so many hops.
_WALKED = 12
_BATCH = 64
_DRAWN_POINTS = 200
_BYTES_PER_VERTEX = 48


def standard_error(bits: int) -> float:
    return 1.04 / math.sqrt(2**bits)


class NeighbourhoodFunction(Workload):
    name = "hyperanf"
    title = "Distance distribution"
    topic = "distances"
    copies, edge_nanoseconds = 2.5, 300
    definition = (
        "N(t), the ordered pairs of vertices within t hops, to the accuracy of a HyperLogLog counter with 2^bits "
        "registers; and from it the average distance, and the effective diameter at 90% of the pairs."
    )
    validation = (
        f"N(t) never falls, and is within {VALID_ERRORS} standard errors of breadth-first searches from every "
        f"vertex, or on a large graph from the range that {SAMPLED_SOURCES:,} fresh random ones leave open."
    )
    parameters: ClassVar = {
        "bits": Parameter(int, 5, "a counter has 2^bits registers", least=4, below=13),
        "seed": SEED,
    }
    reseeds = True

    def answer_shape(self, graph: Graph, query: Query) -> tuple[int, ...]:
        return (ANY_LENGTH,)

    def vertex_bytes(self, settings: Settings) -> int:
        return int(2 ** settings["bits"])

    def quality(self, params: Settings) -> Quality:
        bar = math.expm1(RANKED_ERRORS * standard_error(params["bits"]))
        return Quality("error", "error of N(t)", f"{RANKED_ERRORS} standard errors", lambda _: bar, False)

    def validate(self, graph: Graph, query: Query, answers: list[np.ndarray]) -> None:
        allowed = math.expm1(VALID_ERRORS * standard_error(query["bits"]))
        for answer in answers:
            if not (len(answer) and np.isfinite(answer).all() and answer[0] > 0 and (np.diff(answer) >= 0).all()):
                raise WrongAnswer("N(t) must be positive and finite, and never fall")
            found, true, least, most = _of_one_length(answer, *_true_pairs(graph))
            if (errors := _beyond(found, least, most)).max() > allowed:
                hops = int(errors.argmax())
                raise WrongAnswer(f"N({hops}) is {found[hops]:,.0f}, where searches find {true[hops]:,.0f}")

    def metrics(self, graph: Graph, query: Query, answer: np.ndarray) -> dict[str, float]:
        true = {f"true_{name}": value for name, value in _distances(_true_pairs(graph).estimate).items()}
        error = float(_errors(graph, answer).max())
        return {"edges": graph.edges, **_distances(answer), **true, "error": error, "sampled": _is_sampled(graph)}

    def details(self, graph: Graph, query: Query, answer: np.ndarray, metrics: dict[str, float]) -> dict[str, Any]:
        found, true = _of_one_length(answer, _true_pairs(graph).estimate)
        hops = np.unique(np.linspace(0, len(true) - 1, _DRAWN_POINTS).round().astype(int))
        return {"hops": hops.tolist(), "pairs": found[hops].tolist(), "true_pairs": true[hops].tolist()}

    def labelled(self, graph: Graph, answer: np.ndarray) -> tuple[dict[str, np.ndarray], np.ndarray]:
        return {"hops": np.arange(len(answer))}, answer.astype(np.float64)

    def write(self, path: Path, graph: Graph, answers: list[np.ndarray]) -> None:
        write_columns(path, [np.arange(len(answers[0])), answers[0].astype(np.float64)])


class _Pairs(NamedTuple):
    """N(t), and the range in which it surely lies."""

    estimate: np.ndarray
    least: np.ndarray
    most: np.ndarray


def _errors(graph: Graph, answer: np.ndarray) -> np.ndarray:
    """For each t, by what share the greater of the two exceeds the other. A rough estimate gives way to its range."""
    found, true, least, most = _of_one_length(answer, *_true_pairs(graph))
    return np.where(most <= _NARROW * least, _beyond(found, true, true), _beyond(found, least, most))


def _beyond(found: np.ndarray, least: np.ndarray, most: np.ndarray) -> np.ndarray:
    return np.asarray(np.maximum(found / most, least / found).clip(min=1) - 1)


@lru_cache(1)
def _true_pairs(graph: Graph) -> _Pairs:
    # Each thread has searches of its own, and half of the free memory is theirs.
    fitting = psutil.virtual_memory().available // (2 * _BYTES_PER_VERTEX * graph.vertices)
    threads = max(min(usable_cores(), fitting, graph.vertices // _BATCH), 1)

    def reached(sources: np.ndarray) -> np.ndarray:
        return np.trim_zeros(_pairs_apart(graph.offsets, graph.targets, sources), "b").cumsum()

    if not _is_sampled(graph):
        starts = _BATCH * (np.arange(1, threads) * (graph.vertices // _BATCH) // threads)
        pieces = np.split(_in_balls(graph.offsets, graph.targets), starts)
        exact = np.sum(_of_one_length(*in_threads(reached, pieces, threads)), axis=0)
        return _Pairs(exact, exact, exact)
    batches = np.random.default_rng().choice(graph.vertices, (SAMPLED_SOURCES // _BATCH, _BATCH), replace=False)
    missed, ceiling = _by_walks(graph)
    *sampled, missed, ceiling = _of_one_length(*in_threads(reached, batches, threads), missed, ceiling)
    estimates = np.array(sampled) * (graph.vertices / _BATCH)
    mean, spread = estimates.mean(axis=0), _SAMPLING_ERRORS * estimates.std(axis=0, ddof=1) / math.sqrt(len(batches))
    # Up to one hop, walks are pairs.
    floor = np.minimum(ceiling, ceiling[1])
    least, most = (mean - spread).clip(floor, ceiling), (mean + spread + missed).clip(floor, ceiling)
    return _Pairs(mean.clip(floor, ceiling), np.maximum.accumulate(least), most)


def _by_walks(graph: Graph) -> tuple[np.ndarray, np.ndarray]:
    """For each t, bounds on the pairs that start at the vertices which a sample may miss, and on all pairs.

    A vertex reaches no more vertices than it has walks, nor than its component has.
    """
    labels = least_connected(Share(graph))
    sizes, few = np.bincount(labels)[labels].astype(np.float64), math.ceil(_MISSED * graph.vertices)
    walks, bounds = np.ones(graph.vertices), []
    for hops in range(_WALKED + 1):
        bounds.append((np.partition(walks, -few)[-few:].sum(), walks.sum()))
        walks = sizes if hops + 1 >= _WALKED else np.minimum(_one_hop_more(graph.offsets, graph.targets, walks), sizes)
    missed, ceiling = np.transpose(bounds)
    return missed, ceiling


@kernel
def _one_hop_more(offsets: np.ndarray, targets: np.ndarray, walks: np.ndarray) -> np.ndarray:
    longer = np.ones(len(walks))
    for vertex in range(len(walks)):
        for neighbour in targets[offsets[vertex] : offsets[vertex + 1]]:
            longer[vertex] += walks[neighbour]
    return longer


def _is_sampled(graph: Graph) -> bool:
    return graph.vertices * graph.arcs > EXACT_WORK


def _of_one_length(*functions: np.ndarray) -> list[np.ndarray]:
    return [np.pad(f.astype(np.float64), (0, max(map(len, functions)) - len(f)), "edge") for f in functions]


def _distances(pairs: np.ndarray) -> dict[str, float]:
    gains, wanted = np.diff(pairs), 0.9 * pairs[-1]
    hops = int(np.searchsorted(pairs, wanted))
    return {
        "average_distance": float(gains @ np.arange(1, len(pairs)) / gains.sum()) if gains.any() else 0.0,
        "effective_diameter": float(hops - (pairs[hops] - wanted) / gains[hops - 1]) if hops else 0.0,
    }


@kernel
def _in_balls(offsets: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """All vertices, with those of a batch near each other. Their searches then reach a vertex in few different hops."""
    order, taken, count = np.empty(len(offsets) - 1, np.int64), np.zeros(len(offsets) - 1, np.bool_), 0
    for centre in range(len(order)):
        if taken[centre]:
            continue
        order[count], taken[centre] = centre, True
        visited, count = count, count + 1
        while visited < count and count % _BATCH:
            for neighbour in targets[offsets[order[visited]] : offsets[order[visited] + 1]]:
                if count % _BATCH and not taken[neighbour]:
                    order[count], taken[neighbour] = neighbour, True
                    count += 1
            visited += 1
    return order


@kernel
def _pairs_apart(offsets: np.ndarray, targets: np.ndarray, sources: np.ndarray) -> np.ndarray:
    """For each t, the pairs of a source and a vertex t hops from it. Searches go 64 at a time, a bit each."""
    vertices = len(offsets) - 1
    pairs, queues = np.zeros(vertices + 1, np.int64), np.empty((2, vertices), np.int64)
    seen, fresh = np.zeros(vertices, np.int64), np.zeros((2, vertices), np.int64)
    for first in range(0, len(sources), 64):
        hops, count = 0, min(64, len(sources) - first)
        seen.fill(0)
        for bit in range(count):
            queues[0, bit] = sources[first + bit]
            seen[queues[0, bit]] = fresh[0, queues[0, bit]] = 1 << bit
        while count:
            now, queued = hops & 1, 0
            for vertex in queues[now, :count]:
                searches, fresh[now, vertex] = fresh[now, vertex], 0
                for neighbour in targets[offsets[vertex] : offsets[vertex + 1]]:
                    new = searches & ~seen[neighbour]
                    if new and not fresh[1 - now, neighbour]:
                        queues[1 - now, queued] = neighbour
                        queued += 1
                    seen[neighbour] |= new
                    fresh[1 - now, neighbour] |= new
                while searches:
                    pairs[hops] += 1
                    searches &= searches - 1
            hops, count = hops + 1, queued
    return pairs
