"""How well an embedding predicts classes and missing edges. Every system's vectors are scored by this alone."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from zlib import crc32

import numpy as np

from edgemark.graph.csr import Graph, count_columns
from edgemark.graph.numbering import sorted_set
from edgemark.graph.pieces import joined, pieces, row_pieces, stacked
from edgemark.parallel.jit.hashing import below, permutation, random_bits, uniform
from edgemark.parallel.partition import offsets_of
from edgemark.parallel.threads import spans

# Larger sets are sampled, so that scoring stays quicker than training.
MOST_LABELLED, MOST_PAIRS, MOST_CLASSES = 200_000, 20_000, 200
VALIDATION_SHARE = 0.2
# With fewer vertices or edges than this, or with most pairs joined, honest vectors may look like chance.
FEWEST_CONTRASTED = 100
# Vectors are scaled to this root-mean-square length, about that of skip-gram's own.
_LENGTH = 3.0
# Turns a run's seed into one that no system draws from.
_APART = 0x5C07ED


@dataclass(frozen=True)
class Labels:
    """vertices[i] has the classes that truth[i] marks. Unlabelled vertices are not listed."""

    vertices: np.ndarray
    truth: np.ndarray

    @classmethod
    def of(cls, labelled: np.ndarray, classes: np.ndarray) -> "Labels":
        """From pairs of a vertex and a class. The order is shuffled, but by no seed."""
        largest = np.sort(np.argsort(-np.bincount(classes), kind="stable")[:MOST_CLASSES])
        kept = np.isin(classes, largest)
        vertices, rows = np.unique(labelled[kept], return_inverse=True)
        truth = np.zeros((len(vertices), len(largest)), bool)
        truth[rows, np.searchsorted(largest, classes[kept])] = True
        order = permutation(len(vertices), _APART)[:MOST_LABELLED]
        return cls(vertices[order], truth[order])

    def split(self, share: float, seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Positions for training, validation and test. No seed ever trains or tests on a validation vertex."""
        count = len(self.vertices)
        valid, train = (max(round(count * part), 1) for part in (VALIDATION_SHARE, share))
        others = valid + permutation(count - valid, seed ^ _APART)
        return others[:train], np.arange(valid), others[train:]


def classification(vectors: np.ndarray, labels: Labels, share: float, seed: int) -> dict[str, float]:
    """One-against-rest logistic regression, which gives a vertex as many classes as it has (Tang and Liu, 2009)."""
    train, valid, test = labels.split(share, seed)
    features, truth = _standard(vectors[labels.vertices]), labels.truth
    scores = np.column_stack([_logistic(features[train], column[train], features) for column in truth.T])
    return _f1(scores, truth, valid, test)


def trivial_classification(degrees: np.ndarray, labels: Labels, share: float, seed: int) -> dict[str, float]:
    """The best of the commonest classes, classes at random, and a regression on the degree."""
    train, valid, test = labels.split(share, seed)
    commonest = np.broadcast_to(labels.truth[train].mean(axis=0), labels.truth.shape)
    found = [_f1(scores, labels.truth, valid, test) for scores in (commonest, uniform(commonest.shape, seed, 0))]
    found.append(classification(np.log1p(degrees)[:, np.newaxis], labels, share, seed))
    return {f"trivial_{name}": max(scores[name] for scores in found) for name in ("micro_f1", "macro_f1")}


def _f1(scores: np.ndarray, truth: np.ndarray, valid: np.ndarray, test: np.ndarray) -> dict[str, float]:
    from sklearn.metrics import f1_score

    guessed = np.argsort(np.argsort(-scores, kind="stable")) < truth.sum(axis=1, keepdims=True)

    def f1(rows: np.ndarray, average: str) -> float:
        return float(f1_score(truth[rows], guessed[rows], average=average, zero_division=0))

    return {"micro_f1": f1(test, "micro"), "macro_f1": f1(test, "macro"), "valid_micro_f1": f1(valid, "micro")}


def hold_out(graph: Graph, share: float, seed: int) -> tuple[Graph, np.ndarray]:
    """The graph without a share of its joined pairs, in either direction, and those pairs as sorted keys."""
    pairs = _joined_pairs(graph)
    held = np.sort(_drawn(pairs, int(share * len(pairs)), seed ^ _APART))
    del pairs

    def kept() -> Iterator[list[np.ndarray]]:
        for rows, part in row_pieces(graph):
            stays = ~_among(_keys(part.sources() + rows.start, part.targets), held)
            weights = [] if part.weights is None else [part.weights[stays]]
            yield [np.diff(offsets_of(stays)[part.offsets]), part.targets[stays], *weights]

    degrees, targets, *weights = joined(kept())
    return replace(graph, offsets=offsets_of(degrees), targets=targets, weights=weights[0] if weights else None), held


def _joined_pairs(graph: Graph) -> np.ndarray:
    """As sorted keys. An undirected graph's rows list them in that order."""

    def keys(rows: slice, part: Graph) -> np.ndarray:
        sources = part.sources() + rows.start
        return _keys(sources, part.targets)[slice(None) if graph.directed else sources < part.targets]

    pairs = stacked(keys(*piece) for piece in row_pieces(graph))
    return sorted_set(pairs) if graph.directed else pairs


def _drawn(pairs: np.ndarray, count: int, seed: int) -> np.ndarray:
    """The first `count` in the order of `permutation`, which is not made whole: they have the least hashes."""
    # Nearly all hashes above this bar are too high to be among them. If too few are below it, all are sorted.
    for bar in int((1.01 * count + 10 * count**0.5 + 100) / max(len(pairs), 1) * 2**64), 2**64:
        found, first = [], 0
        for (some,) in pieces(pairs):
            hashes = np.asarray(random_bits(np.full(1, seed), first + np.arange(len(some))))
            first += len(some)
            found.append([hashes[hashes < bar], some[hashes < bar]])
        hashes, chosen = joined(found)
        if len(chosen) >= count:
            break
    return np.asarray(chosen[np.argsort(hashes)[:count]])


def _among(keys: np.ndarray, rising: np.ndarray) -> np.ndarray:
    return np.asarray(rising.take(rising.searchsorted(keys), mode="clip") == keys if len(rising) else keys < 0)


def non_edges(vertices: int, edges: list[np.ndarray], count: int, seed: int) -> np.ndarray:
    """Up to `count` distinct pairs that are among none of the sorted `edges`, in random order."""
    found = np.empty(0, np.int64)
    for attempt in range(0, 40, 2):
        one, other = (below(vertices, 2 * count + 100, seed ^ _APART, attempt + side) for side in (0, 1))
        keys = _keys(one, other)[one != other]
        found = np.union1d(found, keys[~np.any([_among(keys, some) for some in edges], axis=0)])
        if len(found) >= count:
            break
    return found[permutation(len(found), seed)[:count]]


def link_examples(training: Graph, held: np.ndarray, seed: int) -> list[np.ndarray]:
    """Two folds, each of held-out edges and then of non-edges. What no system sees seeds the choice of those."""
    tested = _drawn(held, MOST_PAIRS, seed)
    absent = non_edges(training.vertices, [_joined_pairs(training), held], len(tested), crc32(tested.data))
    return [tested[::2], absent[::2], tested[1::2], absent[1::2]]


def link_prediction(vectors: np.ndarray, examples: list[np.ndarray]) -> float:
    """The mean AUC on each fold of a logistic regression that learnt from the other.

    Its features are the ends' products and squared differences, so that either similarity shows, and their sums.
    It cannot learn from the training edges, whose ends are nearer than those of any edge that was hidden.
    """
    from sklearn.metrics import roc_auc_score

    pairs, sizes = np.concatenate(examples), list(map(len, examples))
    one, other = np.split(_standard(vectors[np.concatenate([pairs >> 32, pairs & 0xFFFFFFFF])]), 2)
    features, truth = np.hstack([one * other, np.square(one - other), one + other]), np.repeat([True, False] * 2, sizes)
    first = np.arange(len(pairs)) < sizes[0] + sizes[1]
    folds = ((truth[fold], _logistic(features[~fold], truth[~fold], features[fold])) for fold in (first, ~first))
    return float(np.mean([roc_auc_score(*fold) for fold in folds]))


def trivial_link_prediction(degrees: np.ndarray, examples: list[np.ndarray]) -> float:
    """The AUC of the product of the ends' degrees, read in the better direction."""
    from sklearn.metrics import roc_auc_score

    pairs, truth = np.concatenate(examples), np.repeat([True, False] * 2, list(map(len, examples)))
    auc = float(roc_auc_score(truth, degrees[pairs >> 32] * degrees[pairs & 0xFFFFFFFF]))
    return max(auc, 1 - auc)


def all_degrees(graph: Graph) -> np.ndarray:
    """With the arcs that enter, where they have a direction."""
    return np.asarray(graph.degrees() + (count_columns(graph.targets, graph.vertices) if graph.directed else 0))


def contrast(vectors: np.ndarray, graph: Graph) -> float:
    """By how many standard errors the cosine of an edge's ends differs from that of any two vertices.

    The sample is fresh. Vectors that know nothing of the edges give the size of a standard normal number.
    """
    rng, mean = np.random.default_rng(), vectors.mean(axis=0, dtype=np.float64)
    arcs = rng.choice(graph.arcs, min(graph.arcs, 2 * MOST_PAIRS), replace=False)
    arcs = arcs if graph.weights is None else arcs[graph.weights[arcs] > 0]
    edges = np.unique(_keys(np.searchsorted(graph.offsets, arcs, "right") - 1, graph.targets[arcs]))
    if min(len(edges), graph.vertices) < FEWEST_CONTRASTED or graph.edges > graph.vertices**2 / 4:
        return np.inf
    one, step = rng.integers(graph.vertices, size=MOST_PAIRS), rng.integers(1, graph.vertices, MOST_PAIRS)

    def cosines(pairs: np.ndarray) -> np.ndarray:
        ends = vectors[pairs >> 32] - mean, vectors[pairs & 0xFFFFFFFF] - mean
        lengths = np.linalg.norm(ends[0], axis=1) * np.linalg.norm(ends[1], axis=1)
        return np.asarray(np.vecdot(*ends) / np.where(lengths, lengths, 1))

    of_edges, any_two = (
        np.concatenate([cosines(pairs[some]) for some in spans(len(pairs), 2**18 // len(mean) + 1)])
        for pairs in (edges, _keys(one, (one + step) % graph.vertices))
    )
    error = any_two.std() * np.sqrt(1 / len(edges) + 1 / MOST_PAIRS)
    return float(abs(of_edges.mean() - any_two.mean()) / max(error, 1e-12))


def _keys(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return np.minimum(one, other).astype(np.int64) << 32 | np.maximum(one, other)


def _standard(vectors: np.ndarray) -> np.ndarray:
    """Centred, and scaled as a whole, so that the regression's penalty favours no system for its units."""
    centred = vectors - vectors.mean(axis=0, dtype=np.float64)
    return centred * (_LENGTH / (np.sqrt(np.square(centred).sum(axis=1).mean()) or 1))


def _logistic(features: np.ndarray, truth: np.ndarray, scored: np.ndarray) -> np.ndarray:
    from sklearn.linear_model import LogisticRegression

    if truth.all() or not truth.any():
        return np.full(len(scored), np.inf if truth.any() else -np.inf)
    return np.asarray(LogisticRegression(max_iter=1000).fit(features, truth).decision_function(scored))
