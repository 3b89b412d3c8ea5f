"""Embeddings whose table need not fit in memory. docs/outofcore.md describes them."""

from edgemark.common.errors import InputError
from edgemark.engines.outofcore import Trained, Training, train

__all__ = ["InputError", "Trained", "Training", "train"]
