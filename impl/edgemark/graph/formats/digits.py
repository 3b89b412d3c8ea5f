"""The commonest block of an edge list, read in one pass: nothing but whole numbers, one separator apart."""

import numpy as np

from edgemark.parallel.jit.kernels import kernel, span

_ZERO, _NEWLINE = np.uint8(ord("0")), ord("\n")
_MOST_DIGITS = 18


def whole_numbers(content: np.ndarray, lines: int, width: int, separator: str | None) -> np.ndarray | None:
    """A row for each column, or None if the block has anything else, such as a sign, a leading zero or a blank line."""
    columns, marks = np.empty((width, lines), np.int64), (separator or " ") + (separator or "\t")
    return columns if _read(content, ord(marks[0]), ord(marks[1]), columns) else None


@kernel(allocates=False)
def _read(content: np.ndarray, mark: int, other_mark: int, columns: np.ndarray) -> bool:
    """Every line ends in a newline, and no field reads past one."""
    at, one, last = np.uint64(0), np.uint64(1), np.uint64(len(columns) - 1)
    for line in span(0, columns.shape[1]):
        for column in span(0, len(columns)):
            start, number = at, 0
            while np.uint8(content[at] - _ZERO) < 10:
                number = 10 * number + int(np.int64(content[at] - _ZERO))
                at += one
            ended = content[at] == _NEWLINE if column == last else content[at] == mark or content[at] == other_mark
            if not (ended and start < at <= start + np.uint64(_MOST_DIGITS)):
                return False
            if content[start] == _ZERO and at > start + one:
                return False
            columns[column, line] = number
            at += one
    return True
