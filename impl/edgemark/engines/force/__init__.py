"""Force-directed node embedding and sparse-dense products, over ranks and threads."""

from typing import TYPE_CHECKING

from edgemark.common.doors import on_first_use

if TYPE_CHECKING:
    from edgemark.engines.force.block import Block
    from edgemark.engines.force.entry import ForceEmbedding, Product
    from edgemark.engines.force.forces import AHEAD
    from edgemark.engines.force.options import CPU_BATCH, OPTIONS, epochs_of
    from edgemark.engines.force.product import multiply
    from edgemark.engines.force.walks import Walkers
else:
    __getattr__ = on_first_use(__name__)
