"""How well an embedding predicts classes and missing edges. Every system's vectors are scored by this alone."""

from dataclasses import dataclass, replace

import numpy as np

from edgemark.graph.csr import Graph
from edgemark.parallel.hashing import below, permutation
from edgemark.parallel.partition import offsets_of

# Larger sets are sampled, so that scoring stays quicker than training.
MOST_LABELLED, MOST_PAIRS, MOST_CLASSES = 200_000, 20_000, 200
VALIDATION_SHARE = 0.2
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
    from sklearn.metrics import f1_score

    train, valid, test = labels.split(share, seed)
    features, truth = _standard(vectors[labels.vertices]), labels.truth
    scores = np.column_stack([_logistic(features[train], column[train], features) for column in truth.T])
    guessed = np.argsort(np.argsort(-scores, kind="stable")) < truth.sum(axis=1, keepdims=True)

    def f1(rows: np.ndarray, average: str) -> float:
        return float(f1_score(truth[rows], guessed[rows], average=average, zero_division=0))

    return {"micro_f1": f1(test, "micro"), "macro_f1": f1(test, "macro"), "valid_micro_f1": f1(valid, "micro")}


def hold_out(graph: Graph, share: float, seed: int) -> tuple[Graph, np.ndarray]:
    """The graph without a share of its joined pairs, in either direction, and those pairs as sorted keys."""
    keys = _keys(graph.sources(), graph.targets)
    pairs = np.unique(keys)
    held = np.sort(pairs[permutation(len(pairs), seed ^ _APART)[: int(share * len(pairs))]])
    kept = ~np.isin(keys, held)
    weights = None if graph.weights is None else graph.weights[kept]
    return replace(graph, offsets=offsets_of(kept)[graph.offsets], targets=graph.targets[kept], weights=weights), held


def non_edges(vertices: int, joined: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Up to `count` distinct pairs that are not among `joined`, in random order."""
    found = np.empty(0, np.int64)
    for attempt in range(0, 40, 2):
        one, other = (below(vertices, 2 * count + 100, seed ^ _APART, attempt + side) for side in (0, 1))
        found = np.union1d(found, np.setdiff1d(_keys(one, other)[one != other], joined))
        if len(found) >= count:
            break
    return found[permutation(len(found), seed)[:count]]


def link_examples(training: Graph, held: np.ndarray, seed: int) -> list[np.ndarray]:
    """Edges and non-edges to learn from, then held-out edges and other non-edges to test on."""
    seen = np.unique(_keys(training.sources(), training.targets))
    learnt, tested = (pairs[permutation(len(pairs), seed)[:MOST_PAIRS]] for pairs in (seen, held))
    absent = non_edges(training.vertices, np.concatenate([seen, held]), len(learnt) + len(tested), seed)
    cut = len(absent) * len(learnt) // max(len(learnt) + len(tested), 1)
    return [learnt, absent[:cut], tested, absent[cut:]]


def link_prediction(vectors: np.ndarray, examples: list[np.ndarray]) -> float:
    """The AUC of a logistic regression on products and squared differences, so that either similarity shows."""
    from sklearn.metrics import roc_auc_score

    pairs, sizes = np.concatenate(examples), list(map(len, examples))
    one, other = np.split(_standard(vectors[np.concatenate([pairs >> 32, pairs & 0xFFFFFFFF])]), 2)
    features, joined = np.hstack([one * other, np.square(one - other)]), np.repeat([True, False] * 2, sizes)
    learnt = sizes[0] + sizes[1]
    return float(roc_auc_score(joined[learnt:], _logistic(features[:learnt], joined[:learnt], features[learnt:])))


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
