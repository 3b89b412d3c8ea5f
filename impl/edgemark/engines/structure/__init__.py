"""Triangles, cores, betweenness and communities, over ranks and threads.

Each function is collective, runs on the graph's arrays as they are, and gives this rank's rows of the answer. The
ranks' rows, in order, cover the graph.
"""

from typing import TYPE_CHECKING

from edgemark.common.doors import on_first_use

if TYPE_CHECKING:
    from edgemark.engines.structure.brandes import betweenness
    from edgemark.engines.structure.cores import core_numbers
    from edgemark.engines.structure.leiden import communities
    from edgemark.engines.structure.orientation import triangles
else:
    __getattr__ = on_first_use(__name__)
