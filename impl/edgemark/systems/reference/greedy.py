"""The plain reference for matching."""

from edgemark.systems.ours.matching import Matching


class Greedy(Matching):
    name = "greedy"
    summary = "Sort the edges, and take each whose ends are free"
    precedence = 4
