"""Reading what a program wrote into the array that its workload validates."""

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tokenize import TokenError

import numpy as np

from edgemark.graph.csr import Graph
from edgemark.workloads.base import ANY_LENGTH, WrongAnswer

_SEPARATORS = str.maketrans(',;[]"', "     ")
# Titles, headers, comments and log lines. A vertex that is lost with one is then reported as missing.
_WORDS = re.compile(r"^(?![ \t]*([-+]?(inf|infinity|nan)\b|[-+]?\.?\d)).+$", re.MULTILINE | re.IGNORECASE)
# What programs write for "no path": the largest value of a type.
_LARGEST = (2**31 - 1, 2**32 - 1, 2**63, 2**64)


@dataclass(frozen=True)
class Reader:
    # The workload's `answer_form` and `unreached`.
    form: str
    unreached: float | None
    graph: Graph
    shape: tuple[int, ...]
    first_id: int
    # The value of a vertex that has no line.
    omitted: float | None

    def read(self, groups: Sequence[Sequence[Path]]) -> np.ndarray:
        """The files of a group are parts of one table. The groups' tables are stacked."""
        width = self.shape[1] if len(self.shape) > 1 else 1
        tables = [_joined([_table(file, width) for file in files]) for files in groups]
        if self.form == "mates":
            return self._mates(tables[0])
        if self.form == "flows":
            return self._flows(tables[0])
        lengths = [self.shape[0]] if len(tables) == 1 else list(map(len, tables))
        values = np.concatenate([self._by_id(table, n, width) for table, n in zip(tables, lengths, strict=True)])
        if self.form == "vertices":
            values = values - self.first_id
        if self.unreached is not None:
            unreached = (values < 0) | (values > 1e38) | np.isin(values, _LARGEST)
            values = np.where(unreached, self.unreached, values)
        return values if len(self.shape) > 1 else values[:, 0]

    def _by_id(self, table: np.ndarray, length: int, width: int) -> np.ndarray:
        """A row is a vertex's values, perhaps after its id."""
        if len(table) and table.shape[1] not in (width, width + 1):
            raise WrongAnswer(f"its lines have {table.shape[1]} numbers; expected {width}, or an id and {width}")
        if table.shape[1] == width and len(table):
            return table
        if length == ANY_LENGTH:
            return table[np.argsort(table[:, 0]), 1:]
        ids = self._positions(table[:, 0], length)
        counts, omitted = np.bincount(ids, minlength=length), self.omitted if self.unreached is None else self.unreached
        if counts.max() > 1 or (omitted is None and counts.min() == 0):
            vertex = int((counts != 1).argmax() if omitted is None else counts.argmax())
            raise WrongAnswer(f"it has {counts[vertex]} lines for the exported id {vertex + self.first_id}")
        values = np.full((length, width), omitted or 0, float)
        values[ids] = table[:, 1:].reshape(-1, width)
        return values

    def _mates(self, table: np.ndarray) -> np.ndarray:
        """A row is the two ends of a matched edge, or a vertex and its mate. Below the first id is no mate."""
        if table.shape[1] == 1:
            return np.maximum(table[:, 0] - self.first_id, -1) if len(table) else np.full(self.graph.vertices, -1)
        pairs = self._positions(table[table[:, 1] >= self.first_id, :2], self.graph.vertices)
        mates = np.full(self.graph.vertices, -1)
        mates[pairs] = pairs[:, ::-1]
        if (twice := mates[pairs] != pairs[:, ::-1]).any():
            raise WrongAnswer(f"vertex {self.graph.ids[pairs[twice][0]]} is matched twice")
        return mates

    def _flows(self, table: np.ndarray) -> np.ndarray:
        """A row is the ends of an arc and its flow."""
        flows, vertices = np.zeros(self.graph.arcs), self.graph.vertices
        if len(table) and table.shape[1] != 3:
            raise WrongAnswer(f"its lines have {table.shape[1]} numbers; expected an arc's two ends and its flow")
        if len(table):
            given = self._positions(table[:, :2], vertices) @ [vertices, 1]
            arcs = self.graph.sources().astype(np.int64) * vertices + self.graph.targets
            if not np.isin(given, arcs).all():
                raise WrongAnswer("it has flow on an arc that the graph lacks")
            np.add.at(flows, np.searchsorted(arcs, given), table[:, 2])
        return flows

    def _positions(self, ids: np.ndarray, count: int) -> np.ndarray:
        last = self.first_id + count - 1
        if (wrong := ~((ids >= self.first_id) & (ids <= last) & (ids == np.round(ids)))).any():
            raise WrongAnswer(f"it names {ids[wrong][0]:g}, and exported ids run from {self.first_id} to {last}")
        return ids.astype(np.int64) - self.first_id


def _joined(tables: list[np.ndarray]) -> np.ndarray:
    filled = [table for table in tables if len(table)] or [np.empty((0, 1))]
    if len({table.shape[1] for table in filled}) > 1:
        raise WrongAnswer("its files differ in the numbers on a line")
    return np.concatenate(filled)


def _table(file: Path, width: int) -> np.ndarray:
    if file.suffix == ".npy":
        try:
            array = np.load(file)
            return np.asarray(array.reshape(len(array), -1), np.result_type(array, np.float32))
        except (ValueError, TypeError, EOFError, SyntaxError, TokenError) as error:
            raise WrongAnswer(f"{file.name} is not an array of numbers") from error
    text = _WORDS.sub("", file.read_text(encoding="utf-8-sig", errors="replace").translate(_SEPARATORS))
    if width > 1:  # word2vec's first line has the counts of vertices and of dimensions.
        text = re.sub(rf"\A\d+ {width} *$(?=\n *(\S+ +){{{width}}}\S)", "", text, flags=re.MULTILINE)
    try:
        return np.loadtxt(io.StringIO(text), comments=None, ndmin=2) if text.strip() else np.empty((0, 1))
    except ValueError:
        raise WrongAnswer(f"{file.name}, {_fault(text)}") from None


def _fault(text: str) -> str:
    rows = [(number, fields) for number, line in enumerate(text.split("\n"), 1) if (fields := line.split())]
    for number, fields in rows:
        if len(fields) != len(rows[0][1]):
            return f"line {number}: {len(fields)} fields, where line {rows[0][0]} has {len(rows[0][1])}"
        try:
            np.loadtxt(fields, comments=None)
        except ValueError:
            return f"line {number}: '{' '.join(fields)[:60]}' is not all numbers"
    return "it is not a table of numbers"
