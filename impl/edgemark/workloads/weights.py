"""The weights that a problem takes, and those that it refuses."""

import numpy as np

from edgemark.common.errors import InputError
from edgemark.common.parameters import Parameter, Settings
from edgemark.graph.store import Header
from edgemark.graph.views import WEIGHT_CHOICES

WEIGHTS_OR_RANDOM = Parameter(str, None, "the file's if it has any, or else random", choices=WEIGHT_CHOICES)
WEIGHTS_OR_UNIT = Parameter(str, None, "the file's if it has any, or else unit", choices=WEIGHT_CHOICES)


def with_weights(params: Settings, summary: Header, otherwise: str) -> Settings:
    return {"weights": "file" if summary["weighted"] else otherwise} | params


def require_no_negative_weight(weights: np.ndarray | None, problem: str) -> None:
    if weights is not None and weights.min(initial=0) < 0:
        raise InputError(
            f"the graph has negative weights, which {problem} cannot take; "
            "choose weights=abs, weights=unit or weights=random"
        )


def require_finite_sum(weights: np.ndarray | None, problem: str) -> None:
    with np.errstate(over="ignore"):
        if weights is not None and not np.isfinite(weights.sum(where=weights > 0)):
            raise InputError(f"the graph's weights have no finite sum, which {problem} needs; choose weights=unit")
