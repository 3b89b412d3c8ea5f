"""A batch of arcs, and the checks of what the user gave. Its arrays are the host's or a GPU's."""

from typing import Any, NamedTuple

import numpy as np

from edgemark.common.errors import InputError
from edgemark.engines.dynamic.blocks import Columns
from edgemark.graph.csr import VERTEX

Array = Any
MOST_TYPES = 2**24


class Batch(NamedTuple):
    # A row for each arc: its source, target and perhaps type; then those of weight, first and last time that are on.
    ends: Array
    values: Array

    @classmethod
    def blank(cls, xp: Any, count: int, columns: Columns) -> "Batch":
        return cls(xp.empty((count, 2 + columns.typed), VERTEX), xp.empty((count, columns.values), np.float64))

    @classmethod
    def joined(cls, xp: Any, batches: list["Batch"]) -> "Batch":
        return cls(*(xp.concatenate(tables) for tables in zip(*batches, strict=True)))

    @property
    def size(self) -> int:
        return len(self.ends)

    def chosen(self, xp: Any, rows: Array) -> "Batch":
        """By a mask, or by positions."""
        rows = xp.flatnonzero(rows) if rows.dtype == bool else rows
        values = self.values.take(rows, axis=0) if self.values.size else xp.empty((len(rows), self.values.shape[1]))
        return Batch(self.ends.take(rows, axis=0), values)

    def reversed(self) -> "Batch":
        ends = self.ends.copy()
        ends[:, 0], ends[:, 1] = self.ends[:, 1], self.ends[:, 0]
        return Batch(ends, self.values)

    def both_ways(self, xp: Any) -> "Batch":
        """Each arc is followed by its reverse, so that both directions merge weights in the same order."""
        both = Batch(*(xp.empty((2 * self.size, table.shape[1]), table.dtype) for table in self))
        for column in range(self.ends.shape[1]):
            both.ends[::2, column], both.ends[1::2, column] = self.ends[:, column], self.ends[:, (1, 0, 2)[column]]
        for column in range(self.values.shape[1]):
            both.values[::2, column] = both.values[1::2, column] = self.values[:, column]
        return both


def checked(xp: Any, columns: Columns, vertices: int, ends: tuple[Any, Any, Any], values: tuple[Any, ...]) -> Batch:
    """From sources, targets and types; and from weights, first and last times, or nothing if the action takes none."""
    whole = [whole_numbers(xp, "sources", ends[0], vertices), whole_numbers(xp, "targets", ends[1], vertices)]
    if _is_on("types", ends[2], columns.typed):
        whole.append(whole_numbers(xp, "types", ends[2], MOST_TYPES))
    kept = zip(("weights", "times", "times"), values, (columns.weighted, columns.timed, columns.timed), strict=False)
    reals = [_finite(xp, name, given) for name, given, on in kept if _is_on(name, given, on)]
    if len(lengths := {len(column) for column in whole + reals}) > 1:
        raise InputError(f"the columns of a batch must be equally long, not {' and '.join(map(str, sorted(lengths)))}")
    batch = Batch(xp.empty((len(whole[0]), len(whole)), VERTEX), xp.empty((len(whole[0]), len(reals)), np.float64))
    for table, filling in zip(batch, (whole, reals), strict=True):
        for place, column in enumerate(filling):
            table[:, place] = column
    return batch


def whole_numbers(xp: Any, name: str, given: Any, below: int) -> Array:
    numbers = _column(xp, name, given, "iu", "whole numbers")
    if not len(numbers):
        return xp.empty(0, VERTEX)
    least, most = int(numbers.min()), int(numbers.max())
    if least < 0 or most >= below:
        raise InputError(f"{name} must be at least 0 and below {below:,}, not {least if least < 0 else most}")
    return numbers


def _is_on(name: str, given: Any, kept: int) -> bool:
    if kept and given is None:
        raise InputError(f"the graph keeps {name}, so the batch needs them")
    if not kept and given is not None:
        raise InputError(f"the graph keeps no {name}; create it with {name}=True")
    return bool(kept)


def _column(xp: Any, name: str, given: Any, kinds: str, what: str) -> Array:
    try:
        on_gpu = xp is not np and isinstance(given, type(xp.empty(0)))
        column = given if on_gpu else np.atleast_1d(np.asarray(given))
    except (ValueError, TypeError) as error:
        raise InputError(f"{name} must be a flat sequence of {what}: {error}") from None
    if column.ndim != 1:
        raise InputError(f"{name} must be a flat sequence of {what}, not of shape {column.shape}")
    if not len(column):
        return xp.empty(0, VERTEX)
    if column.dtype.kind not in kinds:
        raise InputError(f"{name} must be {what}, not {column.dtype}")
    return xp.asarray(column)


def _finite(xp: Any, name: str, given: Any) -> Array:
    column = _column(xp, name, given, "iuf", "numbers")
    if not (finite := xp.isfinite(column)).all():
        raise InputError(f"{name} must be finite, not {float(column[~finite][0])}")
    return column
