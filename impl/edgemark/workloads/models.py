"""A trained knowledge-graph model, with the names of its entities and relations."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from edgemark.common.errors import InputError, look_up, unknown
from edgemark.common.outputs import output_file
from edgemark.workloads.ranking import Ranker

FORMAT = 1
MODELS = ("dot", "distmult", "complex", "transe")


@dataclass(frozen=True, eq=False)
class Model:
    """`vectors` has a row for each entity, then each relation's for asking for tails, then those for heads."""

    model: str
    entities: np.ndarray
    relations: np.ndarray
    vectors: np.ndarray

    def __post_init__(self) -> None:
        look_up("model", self.model, dict.fromkeys(MODELS))
        for name in "entities", "relations":
            names = np.asarray(getattr(self, name))
            object.__setattr__(self, name, names.astype(str) if names.dtype == object else names)
        rows = len(self.entities) + 2 * len(self.relations)
        if self.vectors.ndim != 2 or len(self.vectors) != rows:
            raise InputError(f"these names need {rows:,} rows of vectors, not the shape {self.vectors.shape}")

    @classmethod
    def load(cls, path: str | Path) -> "Model":
        from edgemark.graph.formats.text import decoding

        with decoding(path, "a saved model"), np.load(path) as saved:
            if saved["format"] > FORMAT:
                raise InputError(
                    f"{path} was written by a newer edgemark (format {saved['format']}); upgrade to open it"
                )
            return cls(str(saved["model"]), saved["entities"], saved["relations"], saved["vectors"])

    def save(self, path: str | Path) -> None:
        with output_file(Path(path)) as draft, draft.open("wb") as file:
            np.savez(file, format=FORMAT, **vars(self))

    def tails(self, head: Any, relation: Any, best: int = 10) -> Any:
        """A pandas Series of the best scores for (head, relation, ?), by entity. Known triples are among them."""
        return self._best(head, relation, 0, best)

    def heads(self, tail: Any, relation: Any, best: int = 10) -> Any:
        """The same for (?, relation, tail)."""
        return self._best(tail, relation, 1, best)

    def _best(self, entity: Any, relation: Any, side: int, count: int) -> Any:
        from pandas import Series

        asked = _place("entity", entity, self.entities), _place("relation", relation, self.relations)
        scores = Ranker(self.model, self.vectors, len(self.entities)).scores(*asked, side)
        return Series(scores, self.entities, name="score").nlargest(count)


def _place(kind: str, name: Any, names: np.ndarray) -> int:
    if not len(found := np.flatnonzero(names.astype(str) == str(name))):
        raise unknown(kind, str(name), names[:10_000].astype(str).tolist())
    return int(found[0])
