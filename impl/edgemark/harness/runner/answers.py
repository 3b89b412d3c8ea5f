"""Answers as the ranks left them in files, and the few numbers that stand for one in its record."""

from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np

from edgemark.common.parameters import Settings
from edgemark.parallel.threads import spans
from edgemark.workloads.base import ANY_LENGTH, Workload, WrongAnswer

_STRIDES = (1, 2, 3, 5)
_VALUES_AT_ONCE = 2**20


def assembled(files: list[Path], shape: tuple[int, ...], whole: Path) -> Path:
    """The file of an answer that the ranks left in `files`. Raises WrongAnswer unless it is numbers of that `shape`."""
    try:
        path = joined(files, whole)
        answer = mapped(path)
    except (ValueError, TypeError) as error:
        raise WrongAnswer("the answer is not an array of numbers") from error
    fits = len(shape) == answer.ndim and all(n in (ANY_LENGTH, m) for n, m in zip(shape, answer.shape, strict=True))
    if not fits or answer.dtype.kind not in "iuf":
        raise WrongAnswer(f"expected numbers of shape {shape}, and got {answer.dtype} of shape {answer.shape}")
    return path


def joined(files: list[Path], whole: Path) -> Path:
    """A file with the arrays of all `files`, end to end, which is `whole` unless there is only one."""
    if len(files) == 1:
        return files[0]
    parts = list(map(mapped, files))
    rows, like = sum(map(len, parts)), np.concatenate([part[:0] for part in parts])
    header = {"descr": like.dtype.str, "fortran_order": False, "shape": (rows, *like.shape[1:])}
    with whole.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, header)
        while parts:
            file.writelines(np.ascontiguousarray(some, like.dtype).tobytes() for some in _pieces(parts.pop(0)))
    return whole


def mapped(file: Path) -> np.ndarray:
    """It may be larger than memory."""
    return np.asarray(np.load(file, mmap_mode="r"))


def are_equal(one: Path, other: Path) -> bool:
    first, second = mapped(one), mapped(other)
    return first.shape == second.shape and all(map(np.array_equal, _pieces(first), _pieces(second)))


def _pieces(array: np.ndarray) -> Iterable[np.ndarray]:
    return (array[some] for some in spans(len(array), _VALUES_AT_ONCE // max(array[:1].size, 1) + 1))


def answer_digest(workload: Workload, answers: Iterable[np.ndarray], params: Settings) -> dict[str, Any]:
    """A hash; for real values, sums over every few, which survive rounding; and what makes an answer better.

    By these two runs are compared after their answers are gone. The `answers` are in their canonical form.
    """
    hashed, sums, whole = sha256(), np.zeros(len(_STRIDES)), True
    for answer in answers:
        values = answer.reshape(-1)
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
