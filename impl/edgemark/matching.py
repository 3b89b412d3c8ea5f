"""Weighted matching, coarsening and partitioning. docs/matching.md describes them."""

from edgemark.common.errors import InputError
from edgemark.engines.matching import Hierarchy, Matcher, Partition, Partitioner, coarsen, match, partition

__all__ = ["Hierarchy", "InputError", "Matcher", "Partition", "Partitioner", "coarsen", "match", "partition"]
