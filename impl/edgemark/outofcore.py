"""Embeddings whose table need not fit in memory. docs/outofcore.md describes them."""

from edgemark.common.errors import InputError
from edgemark.engines.outofcore import Trained, Training, train
from edgemark.workloads.models import Model

__all__ = ["InputError", "Model", "Trained", "Training", "train"]
