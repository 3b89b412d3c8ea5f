"""The four kernels as a newcomer would write them, with no promise to the engine but a combiner."""

import math
from functools import partial
from typing import Any, ClassVar

import numpy as np

from edgemark.engines.pregel import Combiner, Program, edges, neighbours, send, vote_to_halt
from edgemark.systems.base import Answer, Declined
from edgemark.systems.ours.pregel import VertexSystem
from edgemark.systems.weighted import follows_weights

_FAR = 2**31 - 1


def _share_rank(vertex: Any, shares: float, step: Any) -> None:
    rank = (1 - step.damping + step.damping * step.sunk) / step.vertices + step.damping * shares
    vertex.value = rank if step.number else 1 / step.vertices
    if step.number < step.iterations:
        vertex.sunk = 0 if vertex.degree else vertex.value
        for neighbour in neighbours(vertex):
            send(vertex, neighbour, vertex.value / vertex.degree)
    else:
        vote_to_halt(vertex)


def _count_hops(vertex: Any, nearest: int, step: Any) -> None:
    hops = 0 if step.number == 0 else nearest
    if hops < vertex.value:
        vertex.value = hops
        for neighbour in neighbours(vertex):
            send(vertex, neighbour, hops + 1)
    vote_to_halt(vertex)


def _shorten(vertex: Any, nearest: float, step: Any) -> None:
    distance = 0.0 if step.number == 0 else nearest
    if distance < vertex.value:
        vertex.value = distance
        targets, weights = neighbours(vertex), edges(vertex)
        for arc in range(len(targets)):
            send(vertex, targets[arc], distance + weights[arc])
    vote_to_halt(vertex)


def _take_least(vertex: Any, least: int, step: Any) -> None:
    label = vertex.id if step.number == 0 else least
    if step.number == 0 or label < vertex.value:
        vertex.value = label
        for neighbour in neighbours(vertex):
            send(vertex, neighbour, label)
    vote_to_halt(vertex)


class PlainPrograms(VertexSystem):
    name = "plain-programs"
    summary = "An ablation: `pregel` on vertex programs that declare only a combiner"
    ours, precedence, optional, distributed = True, 2, True, False
    programs: ClassVar = {
        "pagerank": Program(
            _share_rank,
            float,
            float,
            Combiner.SUM,
            parameters={"iterations": int, "damping": float},
            aggregators={"sunk": Combiner.SUM},
        ),
        "bfs": Program(_count_hops, np.int32, np.int32, Combiner.MIN, initial=_FAR),
        "sssp": Program(_shorten, float, float, Combiner.MIN, initial=math.inf, edge=float),
        "wcc": Program(_take_least, np.int64, np.int64, Combiner.MIN),
    }

    def pagerank(self, **query: Any) -> Answer:
        if "tolerance" in query or follows_weights(self.params):
            raise Declined("its PageRank is unweighted, for a count of iterations")
        return self.supersteps(**query).values

    def bfs(self, source: int) -> Answer:
        return partial(self.supersteps([source]).values, replacing=(_FAR, -1))
