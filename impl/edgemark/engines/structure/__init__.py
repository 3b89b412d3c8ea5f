"""Triangles, cores, betweenness and communities, over ranks and threads.

Each function is collective, runs on the graph's arrays as they are, and gives this rank's rows of the answer. The
ranks' rows, in order, cover the graph.
"""

from typing import TYPE_CHECKING

from edgemark.common.doors import on_first_use

if TYPE_CHECKING:
    from edgemark.engines.structure.solvers import betweenness, communities, core_numbers, triangles
else:
    __getattr__ = on_first_use(__name__)
