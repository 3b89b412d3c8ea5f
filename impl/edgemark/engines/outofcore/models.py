"""Scores, losses and their gradients.

An edge is scored twice. Its head and a vector of its relation make a query for the tail, and its tail and a second
vector make one for the head. A candidate's score is its product with the query, or for TransE minus their distance.
The edges of a chunk share their negatives, so that scores and gradients are three matrix products.
"""

import numpy as np

from edgemark.engines.outofcore.losses import SLOPE, SOFTMAX, SUM, TRUE, margin_loss, softmax_loss
from edgemark.engines.outofcore.rows import add_scaled, real, square, vectorised
from edgemark.parallel.jit.kernels import inlined, kernel, span

MODELS = ("dot", "distmult", "complex", "transe")
DOT, DISTMULT, COMPLEX, TRANSE = range(4)
# Keeps a distance of zero from being divided by.
LEAST_SQUARE = real(1e-12)
# In a softmax, a query's own entity is spared this share of the margin. With none it outweighs the other negatives,
# and with all it is pushed down too late.
SPARED = real(0.6)


def neutral_relation(model: str, dim: int) -> np.ndarray:
    """The vector that leaves a query equal to its entity. ComplEx keeps real parts first, then imaginary ones."""
    ones = {"complex": dim // 2, "transe": 0}.get(model, dim)
    return (np.arange(dim) < ones).astype(real)


@kernel
def differentiate(
    model: int,
    loss: int,
    margin: np.float32,
    chunk: int,
    negatives: int,
    against_self: bool,
    rows: np.ndarray,
    relations: np.ndarray,
    kinds: np.ndarray,
    gradients: np.ndarray,
    relation_gradients: np.ndarray,
) -> float:
    """The loss of a batch of n edges. It fills `gradients` for `rows`, and adds to `relation_gradients`.

    `rows` has n heads, n tails, and then for each chunk the negatives of its tails and of its heads. Query i is
    made of rows[i] and relations[kinds[i]]. With `against_self`, which is not for TransE, rows[i] is its last negative.
    `margin` is the lead that the loss asks of a true score, which for the plain softmax is 0.
    """
    edges, dim, total = len(kinds) // 2, rows.shape[1], 0.0
    drawn, rivals = 2 * edges, negatives + against_self
    for first in range(0, edges, chunk):
        count = min(chunk, edges - first)
        queries, pulls = np.empty((count, dim), real), np.empty((count, dim), real)
        # A column for each edge, so that the losses need no sum along a vector.
        scores, weights = np.empty((rivals, count), real), np.empty((rivals, count), real)
        of_drawn = weights[:negatives]
        each = np.empty((4, count), real)
        for side in range(2):
            start, end = first + side * edges, first + (1 - side) * edges
            wrong, pushes = rows[drawn : drawn + negatives], gradients[drawn : drawn + negatives]
            drawn += negatives
            _compose(model, rows[start:], relations, kinds[start:], rows[end:], queries, each[TRUE])
            np.dot(wrong, queries.T, scores[:negatives])
            if against_self:
                _products(queries, rows[start:], SPARED * margin * real(loss == SOFTMAX), scores[negatives])
            if model == TRANSE:
                _to_distances(queries, wrong, scores, each[SUM])
            if loss == SOFTMAX:
                total += softmax_loss(margin, scores, each, weights)
            else:
                total += margin_loss(margin, scores, each, weights)
            if model == TRANSE:
                _through_distances(scores, each, weights)
            np.dot(of_drawn.T, wrong, pulls)
            np.dot(of_drawn, queries, pushes)
            if model == TRANSE:
                _subtract_own(weights, each, queries, wrong, pulls, pushes)
            # The first side is the first to reach the gradients of its chunk's heads and tails.
            _reach_answers(model, side == 0, each[SLOPE], queries, rows[end:], pulls, gradients[end:])
            if side == 0:
                gradients[start : start + count] = 0
            if against_self:
                _reach_answers(model, False, weights[negatives], queries, rows[start:], pulls, gradients[start:])
            _decompose(model, rows[start:], relations, kinds[start:], pulls, gradients[start:], relation_gradients)
    return total


@vectorised
def _compose(
    model: int,
    entities: np.ndarray,
    relations: np.ndarray,
    kinds: np.ndarray,
    answers: np.ndarray,
    queries: np.ndarray,
    true: np.ndarray,
) -> None:
    """The queries, and the scores of their true answers."""
    dim = queries.shape[1]
    half = np.uint64(dim // 2)
    for i in range(len(queries)):
        x, r, query, answer, score = entities[i], relations[kinds[i]], queries[i], answers[i], real(0)
        if model == COMPLEX:
            for j in span(0, half):
                query[j], query[half + j] = (
                    x[j] * r[j] - x[half + j] * r[half + j],
                    x[j] * r[half + j] + x[half + j] * r[j],
                )
        else:
            for j in span(0, dim):
                query[j] = x[j] + r[j] if model == TRANSE else x[j] * r[j]
        for j in span(0, dim):
            score += (query[j] - answer[j]) ** 2 if model == TRANSE else query[j] * answer[j]
        true[i] = -np.sqrt(max(score, LEAST_SQUARE)) if model == TRANSE else score


@vectorised
def _products(queries: np.ndarray, candidates: np.ndarray, less: np.float32, scores: np.ndarray) -> None:
    for i in range(len(queries)):
        query, candidate, score = queries[i], candidates[i], real(0)
        for j in span(0, len(query)):
            score += query[j] * candidate[j]
        scores[i] = score - less


@vectorised
def _reach_answers(
    model: int,
    fresh: bool,
    slopes: np.ndarray,
    queries: np.ndarray,
    answers: np.ndarray,
    pulls: np.ndarray,
    gradients: np.ndarray,
) -> None:
    """Add the true scores' gradients to those of the queries and of the answers."""
    for i in range(len(queries)):
        slope, query, answer, pull, gradient = slopes[i], queries[i], answers[i], pulls[i], gradients[i]
        own = slope if model == TRANSE else real(0)
        for j in span(0, len(query)):
            pull[j] += slope * answer[j] - own * query[j]
            gradient[j] = (real(0) if fresh else gradient[j]) + slope * query[j] - own * answer[j]


@vectorised
def _decompose(
    model: int,
    entities: np.ndarray,
    relations: np.ndarray,
    kinds: np.ndarray,
    pulls: np.ndarray,
    gradients: np.ndarray,
    relation_gradients: np.ndarray,
) -> None:
    """Pass the queries' gradients on to the entities and relations that they were made of."""
    dim = pulls.shape[1]
    half = np.uint64(dim // 2)
    for i in range(len(pulls)):
        x, r, pull, dx, dr = entities[i], relations[kinds[i]], pulls[i], gradients[i], relation_gradients[kinds[i]]
        if model == COMPLEX:
            _add_conjugate_product(dx, pull, r, half)
            _add_conjugate_product(dr, pull, x, half)
        else:
            for j in span(0, dim):
                dx[j] += pull[j] if model == TRANSE else pull[j] * r[j]
                dr[j] += pull[j] if model == TRANSE else pull[j] * x[j]


@inlined
def _add_conjugate_product(total: np.ndarray, a: np.ndarray, b: np.ndarray, half: np.uint64) -> None:
    for j in span(0, half):
        re, im = a[j] * b[j] + a[half + j] * b[half + j], a[half + j] * b[j] - a[j] * b[half + j]
        total[j] += re
        total[half + j] += im


@vectorised
def _to_distances(queries: np.ndarray, wrong: np.ndarray, scores: np.ndarray, squares: np.ndarray) -> None:
    """From products to minus distances."""
    for i in range(len(queries)):
        squares[i] = square(queries[i])
    for k in range(len(wrong)):
        own = square(wrong[k])
        for i in span(0, len(queries)):
            scores[k, i] = -np.sqrt(max(own + squares[i] - real(2) * scores[k, i], LEAST_SQUARE))


@vectorised
def _through_distances(scores: np.ndarray, each: np.ndarray, weights: np.ndarray) -> None:
    """The gradient of −|q − e| by q is (e − q) / |q − e|. This divides; the products then supply e."""
    true, slopes, sums = each[TRUE], each[SLOPE], each[SUM]
    for i in span(0, len(true)):
        slopes[i], sums[i] = slopes[i] / -true[i], 0
    for k in span(0, len(scores)):
        for i in span(0, len(true)):
            weight = weights[k, i] / -scores[k, i]
            weights[k, i] = weight
            sums[i] += weight


@vectorised
def _subtract_own(
    weights: np.ndarray, each: np.ndarray, queries: np.ndarray, wrong: np.ndarray, pulls: np.ndarray, pushes: np.ndarray
) -> None:
    """The −q of that gradient, and its like for the negatives."""
    for i in range(len(queries)):
        add_scaled(pulls[i], -each[SUM, i], queries[i])
    for k in range(len(wrong)):
        weight = real(0)
        for i in span(0, len(queries)):
            weight += weights[k, i]
        add_scaled(pushes[k], -weight, wrong[k])
