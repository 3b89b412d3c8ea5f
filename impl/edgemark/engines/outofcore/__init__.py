"""Embeddings whose table need not fit in memory, after the design of Marius (Mohoney et al., OSDI 2021)."""

from typing import TYPE_CHECKING

from edgemark.common.doors import on_first_use

if TYPE_CHECKING:
    from edgemark.engines.outofcore.engine import Trained, device_kind, train
    from edgemark.engines.outofcore.settings import Training
else:
    __getattr__ = on_first_use(__name__)
