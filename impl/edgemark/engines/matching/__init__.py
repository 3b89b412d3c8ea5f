"""Weighted matching, and the multilevel partitioner that coarsens with it."""

from typing import TYPE_CHECKING

from edgemark.common.doors import on_first_use

if TYPE_CHECKING:
    from edgemark.engines.matching.choice import NOBODY, whole
    from edgemark.engines.matching.coarsening import Hierarchy, coarsen
    from edgemark.engines.matching.dominant import locally_dominant
    from edgemark.engines.matching.entry import Matcher, match
    from edgemark.engines.matching.exchanges import CANDIDATE, POINTER, Exchange
    from edgemark.engines.matching.multilevel import Partition, Partitioner, partition
else:
    __getattr__ = on_first_use(__name__)
