"""A graph that takes batches of changes, and is analysed where it lies (Aatish, "ArrayFire Graph")."""

from typing import TYPE_CHECKING

from edgemark.common.doors import on_first_use

if TYPE_CHECKING:
    from edgemark.engines.dynamic.graph import Counts, DynamicGraph
    from edgemark.engines.dynamic.queries import Edges
    from edgemark.engines.dynamic.static import StaticGraph
else:
    __getattr__ = on_first_use(__name__)
