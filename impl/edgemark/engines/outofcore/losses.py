"""The loss of a chunk's scores, and its slope at each of them.

scores[k, i] is negative k's score for edge i, and weights[k, i] receives its slope.
"""

import numpy as np

from edgemark.engines.outofcore.rows import real, vectorised
from edgemark.parallel.jit.kernels import inlined, span

LOSSES = ("softmax", "margin")
SOFTMAX, MARGIN = range(2)
# The rows of `each`, which have a value for each edge: the true score, its slope, and two of scratch.
TRUE, SLOPE, TOP, SUM = range(4)


@vectorised
def softmax_loss(handicap: np.float32, scores: np.ndarray, each: np.ndarray, weights: np.ndarray) -> float:
    """The true scores count as `handicap` less than they are."""
    true, slopes, top, sums = each[TRUE], each[SLOPE], each[TOP], each[SUM]
    edges, loss = len(true), 0.0
    for i in span(0, edges):
        top[i], sums[i] = true[i] - handicap, 0
    for k in span(0, len(scores)):
        for i in span(0, edges):
            top[i] = max(top[i], scores[k, i])
    for k in span(0, len(scores)):
        for i in span(0, edges):
            weight = _exp(scores[k, i] - top[i])
            weights[k, i] = weight
            sums[i] += weight
    for i in span(0, edges):
        whole = sums[i] + _exp(true[i] - handicap - top[i])
        loss += top[i] + np.log(whole) - true[i] + handicap
        slopes[i], sums[i] = -sums[i] / whole, real(1) / whole
    for k in span(0, len(scores)):
        for i in span(0, edges):
            weights[k, i] *= sums[i]
    return loss


@vectorised
def penalise(penalty: np.float32, rows: np.ndarray, uses: np.ndarray, gradients: np.ndarray) -> float:
    """N3 (Lacroix, Usunier and Obozinski, 2018): for each use of a row, a third of the sum of its cubed sizes."""
    loss = 0.0
    for use in uses:
        row, gradient, cubes = rows[use], gradients[use], real(0)
        for j in span(0, len(row)):
            slope = penalty * abs(row[j]) * row[j]
            gradient[j] += slope
            cubes += slope * row[j]
        loss += np.float64(cubes) / 3
    return loss


@inlined
def _exp(x: np.float32) -> np.float32:
    """exp(x / 32) ** 32 for x <= 0, which unlike the library's becomes vector code. The floor keeps denormals away."""
    y = max(x, real(-20)) * real(1 / 32)
    y = real(1) + y * (real(1) + y * (real(1 / 2) + y * (real(1 / 6) + y * (real(1 / 24) + y * real(1 / 120)))))
    for _ in range(5):
        y *= y
    return y


@vectorised
def margin_loss(margin: np.float32, scores: np.ndarray, each: np.ndarray, weights: np.ndarray) -> float:
    true, slopes, loss = each[TRUE], each[SLOPE], real(0)
    for i in span(0, len(true)):
        slopes[i] = 0
    for k in span(0, len(scores)):
        for i in span(0, len(true)):
            excess = max(margin - true[i] + scores[k, i], real(0))
            weight = real(excess > 0)
            weights[k, i] = weight
            slopes[i] -= weight
            loss += excess
    return np.float64(loss)
