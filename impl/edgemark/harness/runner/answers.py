"""A few numbers that stand for an answer in its record, so that two runs can be compared after the answers are gone."""

from hashlib import sha256
from typing import Any

import numpy as np

from edgemark.common.parameters import Settings
from edgemark.graph.csr import Graph
from edgemark.parallel.threads import spans
from edgemark.workloads.base import Workload

_STRIDES = (1, 2, 3, 5)
_VALUES_AT_ONCE = 2**20


def answer_digest(workload: Workload, graph: Graph, answers: list[np.ndarray], params: Settings) -> dict[str, Any]:
    """A hash; for real values, sums over every few, which survive rounding; and what makes an answer better."""
    hashed, sums, whole = sha256(), np.zeros(len(_STRIDES)), True
    for answer in answers:
        # Rows may be larger than memory, and have one form already.
        values = workload.canonical(graph, answer) if answer.ndim == 1 else answer.reshape(-1)
        for some in spans(len(values), _VALUES_AT_ONCE):
            piece = values[some] if values.dtype.kind == "U" else values[some].astype(np.float64) + 0.0
            hashed.update(piece.tobytes())
            if values.dtype.kind == "f":
                sizes, places = np.abs(np.nan_to_num(piece, posinf=0)), np.arange(some.start, some.stop)
                sums += [sizes @ (places % stride == 0) for stride in _STRIDES]
                whole &= bool((sizes == np.floor(sizes)).all())
    quality = workload.quality(params)
    found: dict[str, Any] = {"hash": hashed.hexdigest()[:16], "unique": workload.unique and not quality}
    found |= {} if whole else {"sums": sums.tolist()}
    return found | ({"quality": quality.metric, "higher_is_better": quality.higher_is_better} if quality else {})
