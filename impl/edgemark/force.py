"""Force-directed node embedding. docs/embedding.md describes it."""

from edgemark.common.errors import InputError
from edgemark.engines.force import ForceEmbedding, Product

__all__ = ["ForceEmbedding", "InputError", "Product"]
