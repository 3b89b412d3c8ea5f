"""The CPU's scores, losses and gradients on a GPU: three batched matrix products, and a warp for each query.

Group 2c + s is side s of chunk c, and has its own negatives. The last chunk is padded with queries that weigh nothing.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import cuda

from edgemark.engines.outofcore.losses import LOSSES, SOFTMAX
from edgemark.engines.outofcore.models import COMPLEX, LEAST_SQUARE, MODELS, SPARED, TRANSE
from edgemark.engines.outofcore.settings import Training
from edgemark.parallel.cuda.gpu import (
    WARP,
    Array,
    device_function,
    device_kernel,
    each_lane,
    each_warp,
    lane,
    launch,
    warp_max,
    warp_sum,
    xp,
)

_ZERO, _ONE, _TWO, _THIRD, _TINY = map(np.float32, (0, 1, 2, 1 / 3, 1e-10))
# For each query: the true score, its squared length, the slope at the true score, that at all negatives, its loss,
# its own entity's score, and the slope at that.
_TRUE, _SQUARE, _SLOPE, _SUM, _LOSS, _OWN, _OWN_SLOPE = range(7)


class _Edges(NamedTuple):
    """`uses` has the rows of the heads, the tails and the negatives. The first two have their relations at `kinds`."""

    model: int
    chunk: int
    rows: Array
    uses: Array
    relations: Array
    kinds: Array


def differentiate(
    training: Training,
    margin: np.float32,
    rows: Array,
    uses: Array,
    relations: Array,
    kinds: Array,
    gradients: Array,
    relation_gradients: Array,
) -> Array:
    """The loss of a batch. It adds to the `gradients` of the `rows`, and to the flat `relation_gradients`."""
    count, dim, model = len(kinds) // 2, training.dim, MODELS.index(training.model)
    chunk, negatives = min(training.chunk, count), training.negatives
    edges, groups = _Edges(model, chunk, rows, uses, relations, kinds), 2 * -(-count // chunk)
    queries, facts = xp.empty((groups, chunk, dim), np.float32), xp.zeros((7, groups * chunk), np.float32)
    wrong, squares = xp.empty((groups, negatives, dim), np.float32), xp.empty((groups, negatives), np.float32)
    each_query, each_negative = groups * chunk * WARP, groups * negatives * WARP
    launch(_gather, each_negative, rows, uses[2 * count :], wrong, squares)
    launch(_compose, each_query, edges, queries, facts)
    weights = xp.matmul(queries, wrong.transpose(0, 2, 1))
    how = LOSSES.index(training.loss), margin, training.corrected
    launch(_weigh, each_query, model, count, *how, squares, weights, facts)
    pulls, pushes = xp.matmul(weights, wrong), xp.matmul(weights.transpose(0, 2, 1), queries)
    launch(
        _decompose,
        each_query,
        edges,
        np.float32(training.penalty),
        queries,
        pulls,
        facts,
        gradients,
        relation_gradients,
    )
    launch(_push, each_negative, model, uses[2 * count :], wrong, weights, pushes, gradients)
    return facts[_LOSS].sum(dtype=np.float64)


class Optimizer(NamedTuple):
    dim: int
    # Its reciprocal.
    mean: np.float32
    rate: np.float32
    adagrad: bool


def optimizer(training: Training) -> Optimizer:
    dim = training.dim
    return Optimizer(dim, np.float32(1 / dim), np.float32(training.rate), training.optimizer == "adagrad")


def descend_relations(training: Training, relations: Array, gradients: Array) -> None:
    """It leaves their gradients at zero. Going over all is quicker than finding those that have one."""
    if training.model != "dot":
        launch(_descend_all, len(relations) // (training.dim + 1) * WARP, optimizer(training), relations, gradients)


@device_function
def _edge_of(query: int, chunk: int) -> int:
    return query // (2 * chunk) * chunk + query % chunk


@device_function
def _ends(edges: _Edges, query: int) -> tuple[int, int, int]:
    """The rows of the query's entity and of its answer, and the place of its relation."""
    count, edge, side = len(edges.kinds) // 2, _edge_of(query, edges.chunk), query // edges.chunk % 2
    return edges.uses[side * count + edge], edges.uses[(1 - side) * count + edge], edges.kinds[side * count + edge]


@device_function
def _other_part(column: int, dim: int) -> tuple[int, np.float32]:
    """For ComplEx: the column's partner, and -1 for a real part or 1 for an imaginary one."""
    return (column + dim // 2, -_ONE) if column < dim // 2 else (column - dim // 2, _ONE)


@device_kernel
def _gather(rows: Array, uses: Array, wrong: Array, squares: Array) -> None:
    for use in each_warp(len(uses)):
        group, negative, square = use // wrong.shape[1], use % wrong.shape[1], _ZERO
        for j in each_lane(0, wrong.shape[2]):
            value = wrong[group, negative, j] = rows[uses[use], j]
            square += value * value
        square = warp_sum(square)
        if lane() == 0:
            squares[group, negative] = square


@device_kernel
def _compose(edges: _Edges, queries: Array, facts: Array) -> None:
    rows, relations, dim = edges.rows, edges.relations, queries.shape[2]
    for query in each_warp(facts.shape[1]):
        group, place, score, square = query // edges.chunk, query % edges.chunk, _ZERO, _ZERO
        if _edge_of(query, edges.chunk) >= len(edges.kinds) // 2:
            for j in each_lane(0, dim):
                queries[group, place, j] = _ZERO
            continue
        (x, answer, r), own = _ends(edges, query), _ZERO
        for j in each_lane(0, dim):
            if edges.model == COMPLEX:
                k, sign = _other_part(j, dim)
                value = rows[x, j] * relations[r + min(j, k)] + sign * rows[x, k] * relations[r + max(j, k)]
            else:
                value = rows[x, j] + relations[r + j] if edges.model == TRANSE else rows[x, j] * relations[r + j]
            queries[group, place, j], gap = value, value - rows[answer, j]
            score += gap * gap if edges.model == TRANSE else value * rows[answer, j]
            square += value * value
            own += value * rows[x, j]
        score, square, own = warp_sum(score), warp_sum(square), warp_sum(own)
        if lane() == 0:
            facts[_TRUE, query] = -math.sqrt(max(score, LEAST_SQUARE)) if edges.model == TRANSE else score
            facts[_SQUARE, query], facts[_OWN, query] = square, own


@device_kernel
def _weigh(
    model: int,
    count: int,
    loss: int,
    margin: np.float32,
    against_self: bool,
    squares: Array,
    scores: Array,
    facts: Array,
) -> None:
    """Replace each product of a query and a negative by the loss's slope there. For TransE, over their distance."""
    chunk, negatives = scores.shape[1], scores.shape[2]
    for query in each_warp(facts.shape[1]):
        group, place = query // chunk, query % chunk
        if _edge_of(query, chunk) >= count:
            for k in each_lane(0, negatives):
                scores[group, place, k] = _ZERO
            continue
        true, own = facts[_TRUE, query] - margin, facts[_OWN, query] - (SPARED * margin if loss == SOFTMAX else _ZERO)
        top = max(true, own) if against_self else true
        for k in each_lane(0, negatives):
            if model == TRANSE:
                square = facts[_SQUARE, query] + squares[group, k] - _TWO * scores[group, place, k]
                scores[group, place, k] = -math.sqrt(max(square, LEAST_SQUARE))
            top = max(top, scores[group, place, k])
        top, total = warp_max(top), _ZERO
        for k in each_lane(0, negatives):
            score = scores[group, place, k]
            total += math.exp(score - top) if loss == SOFTMAX else max(score - true, _ZERO)
        of_own = _ZERO if not against_self else math.exp(own - top) if loss == SOFTMAX else max(own - true, _ZERO)
        total, slope, spread = warp_sum(total) + of_own, _ZERO, _ZERO
        whole = total + math.exp(true - top)
        for k in each_lane(0, negatives):
            score = scores[group, place, k]
            weight = math.exp(score - top) / whole if loss == SOFTMAX else _ONE if score > true else _ZERO
            slope -= weight
            scores[group, place, k] = weight / -score if model == TRANSE else weight
            spread += scores[group, place, k]
        at_own = of_own / whole if loss == SOFTMAX else _ONE if of_own > 0 else _ZERO
        slope, spread = warp_sum(slope) - at_own, warp_sum(spread)
        if lane() == 0:
            facts[_SLOPE, query] = slope / -facts[_TRUE, query] if model == TRANSE else slope
            facts[_SUM, query], facts[_OWN_SLOPE, query] = spread, at_own
            facts[_LOSS, query] = top + math.log(whole) - true if loss == SOFTMAX else total


@device_kernel
def _decompose(
    edges: _Edges,
    penalty: np.float32,
    queries: Array,
    pulls: Array,
    facts: Array,
    gradients: Array,
    of_relations: Array,
) -> None:
    """Add the true score's gradient to the query's, and pass that on to its entity and relation, with their N3."""
    rows, relations, dim = edges.rows, edges.relations, queries.shape[2]
    for query in each_warp(facts.shape[1]):
        if _edge_of(query, edges.chunk) >= len(edges.kinds) // 2:
            continue
        (x, answer, r), group, place = _ends(edges, query), query // edges.chunk, query % edges.chunk
        slope, at_own, cubes = facts[_SLOPE, query], facts[_OWN_SLOPE, query], _ZERO
        for j in each_lane(0, dim):
            entity, relation, asked = rows[x, j], relations[r + j], queries[group, place, j]
            pull, to_answer = pulls[group, place, j] + slope * rows[answer, j] + at_own * entity, slope * asked
            if edges.model == TRANSE:
                to_entity = to_relation = pull - (slope + facts[_SUM, query]) * asked
                to_answer -= slope * rows[answer, j]
            elif edges.model == COMPLEX:
                k, sign = _other_part(j, dim)
                other = pulls[group, place, k] + slope * rows[answer, k] + at_own * rows[x, k]
                real, imaginary = min(j, k), max(j, k)
                to_entity = pull * relations[r + real] - sign * other * relations[r + imaginary]
                to_relation = pull * rows[x, real] - sign * other * rows[x, imaginary]
            else:
                to_entity, to_relation = pull * relation, pull * entity
            on_entity, on_relation = penalty * abs(entity) * entity, penalty * abs(relation) * relation
            cubes += on_entity * entity + on_relation * relation
            cuda.atomic.add(gradients, (answer, j), to_answer)
            cuda.atomic.add(gradients, (x, j), to_entity + at_own * asked + on_entity)
            cuda.atomic.add(of_relations, r + j, to_relation + on_relation)
        cubes = warp_sum(cubes)
        if lane() == 0:
            facts[_LOSS, query] += cubes * _THIRD


@device_kernel
def _push(model: int, uses: Array, wrong: Array, weights: Array, pushes: Array, gradients: Array) -> None:
    for use in each_warp(len(uses)):
        group, negative, own = use // wrong.shape[1], use % wrong.shape[1], _ZERO
        if model == TRANSE:
            for place in each_lane(0, weights.shape[1]):
                own += weights[group, place, negative]
            own = warp_sum(own)
        for j in each_lane(0, wrong.shape[2]):
            cuda.atomic.add(gradients, (uses[use], j), pushes[group, negative, j] - own * wrong[group, negative, j])


@device_function
def descend(how: Optimizer, table: Array, place: int, gradient: Array) -> None:
    """For the whole warp: update the row at `place`, and leave its gradient at zero."""
    step, square = how.rate, _ZERO
    if how.adagrad:
        for j in each_lane(0, how.dim):
            square += gradient[j] * gradient[j]
        # Only the lane that writes the old sum reads it.
        history = warp_sum(square * how.mean + (table[place + how.dim] if lane() == 0 else _ZERO))
        step = how.rate / (math.sqrt(history) + _TINY)
        if lane() == 0:
            table[place + how.dim] = history
    for j in each_lane(0, how.dim):
        table[place + j] -= step * gradient[j]
        gradient[j] = _ZERO


@device_kernel
def _descend_all(how: Optimizer, table: Array, gradients: Array) -> None:
    for row in each_warp(len(table) // (how.dim + 1)):
        descend(how, table, row * (how.dim + 1), gradients[row * (how.dim + 1) :])
