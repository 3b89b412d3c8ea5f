"""A graph that takes batches of changes, and is analysed in place. docs/dynamic.md describes it."""

from edgemark.common.errors import InputError
from edgemark.engines.dynamic import Counts, DynamicGraph, Edges

__all__ = ["Counts", "DynamicGraph", "Edges", "InputError"]
