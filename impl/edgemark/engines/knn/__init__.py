"""Nearest-neighbour graphs by random projection trees and neighbour descent, over ranks and threads."""

from typing import TYPE_CHECKING

from edgemark.common.doors import on_first_use

if TYPE_CHECKING:
    from edgemark.engines.knn.engine import Neighbours, NeighbourSearch
else:
    __getattr__ = on_first_use(__name__)
