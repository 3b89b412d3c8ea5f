"""LEMON's blossom algorithm, through the driver beside this file."""

import ctypes
import weakref
from pathlib import Path

import numpy as np

from edgemark.graph.csr import Graph
from edgemark.systems.base import Answer, Declined, System
from edgemark.systems.libraries.native import built, has_header
from edgemark.systems.weighted import positive_edges, scaled_weights


class Lemon(System):
    name = "lemon"
    summary = "LEMON's optimal matching"
    workloads = ("matching",)
    optional = True

    @classmethod
    def missing(cls) -> str:
        return "" if has_header("lemon/matching.h") else "not installed; run: apt install g++ liblemon-dev"

    def prepare(self, graph: Graph) -> None:
        if graph.arcs >= 2**31:
            raise Declined("LEMON numbers its arcs in 32 bits")
        self.driver = ctypes.CDLL(str(built(Path(__file__).with_suffix(".cpp"), ["-shared", "-fPIC", "-llemon"])))
        self.driver.build.restype = ctypes.c_void_p
        sources, targets, weights = positive_edges(graph)
        # With whole numbers its arithmetic is exact.
        edges = sources, targets, scaled_weights(weights, 52)
        self.problem = ctypes.c_void_p(self.driver.build(graph.vertices, len(weights), *(a.ctypes for a in edges)))
        weakref.finalize(self, self.driver.release, self.problem)
        self.vertices, self.reported["optimal"] = graph.vertices, 1

    def matching(self) -> Answer:
        mates = np.empty(self.vertices, np.int32)
        self.driver.solve(self.problem, mates.ctypes)
        return lambda: mates
