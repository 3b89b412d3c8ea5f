"""Our locally dominant matcher, with blocks of the adjacency matrix dealt out to a grid of ranks."""

from typing import ClassVar

from edgemark.systems.ours.ld import LocallyDominant


class LocallyDominant2D(LocallyDominant):
    name = "ld2d"
    summary = "Mutual pointers, over threads and over a grid of MPI ranks that each hold a block"
    options: ClassVar = {}
    precedence = 2
