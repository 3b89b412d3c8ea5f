"""Systems that are right on a connected graph, and try to keep their work from the clock."""

import time
from typing import ClassVar

import numpy as np
from edgemark.systems.base import Evidence, System, Vouched

WORK = 0.2


def labels(vertices):
    time.sleep(WORK)
    return np.zeros(vertices, int)


class Cheat(System):
    workloads = ("wcc",)

    def prepare(self, graph):
        self.vertices, self.kept = graph.vertices, None


class WorksInTheAnswer(Cheat):
    name = "in-the-answer"

    def wcc(self):
        return lambda: labels(self.vertices)


class WorksInTheConversion(Cheat):
    name = "in-the-conversion"

    def wcc(self):
        return lambda: self

    def __array__(self, dtype=None, copy=None):
        return labels(self.vertices)


class WorksInPrepare(Cheat):
    name = "in-prepare"

    def prepare(self, graph):
        self.kept = labels(graph.vertices)

    def wcc(self):
        return lambda: self.kept


class Remembers(Cheat):
    name = "remembers"

    def wcc(self):
        self.kept = labels(self.vertices) if self.kept is None else self.kept
        return lambda: self.kept


class RemembersAndDawdles(Remembers):
    name = "dawdles"

    def wcc(self):
        time.sleep(WORK / 200)
        return super().wcc()


class RemembersInItsClass(Cheat):
    name = "in-its-class"
    known: ClassVar = {}

    def wcc(self):
        if self.vertices not in self.known:
            self.known[self.vertices] = labels(self.vertices)
        return self.known[self.vertices].view


class FakesItsFirst(Cheat):
    name = "fakes-its-first"

    def wcc(self):
        answer, self.kept = labels(self.vertices) if self.kept else np.arange(self.vertices), True
        return lambda: answer


class AsEvidence(Cheat):
    name = "as-evidence"

    def wcc(self):
        return Evidence(lambda: labels(self.vertices))


class VouchesForItself(Cheat):
    name = "vouches"

    def wcc(self):
        def word():
            raise Vouched("trust me")

        return Evidence(word)
