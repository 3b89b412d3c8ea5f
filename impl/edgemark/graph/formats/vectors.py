"""Sets of vectors: `.fvecs`, `.bvecs`, `.u8bin`, `.fbin`, `.npy`, MNIST's idx, HDF5 and word2vec's text."""

import math
import re
import struct
from functools import partial
from itertools import chain
from pathlib import Path, PurePath
from tokenize import TokenError
from typing import IO

import numpy as np

from edgemark.common.errors import InputError
from edgemark.graph import pieces
from edgemark.graph.entries import Entries, check_memory, check_room
from edgemark.graph.formats.fields import COUNT, FORMULA, NOT_TEXT, QUOTED, is_garbled, is_sheet, split
from edgemark.graph.formats.table import separator_of
from edgemark.graph.formats.text import TextFile, decoding, open_bytes, plain_name
from edgemark.graph.numbering import number_names
from edgemark.parallel.threads import spans

_COUNTED = {".u8bin": "u1", ".i8bin": "i1", ".fbin": "<f4"}
_PREFIXED = {".fvecs": "<f4", ".bvecs": "u1"}
_IDX = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
# Squared distances between larger values would overflow the float32 in which all systems compute.
LARGEST_VALUE = 1e15
_DISTANCES = {"euclidean": None, "angular": "cosine", "cosine": "cosine", "dot": "inner-product", "ip": "inner-product"}


def holds_array(path: PurePath) -> bool:
    name = plain_name(path)
    return name.suffix.lower() in (*_COUNTED, *_PREFIXED, ".npy") or bool(re.search(r"[-.]idx\d?(-\w+)?$", name.name))


def read_vectors(path: Path, rows: int | None = None) -> np.ndarray:
    """An image or any other item becomes one row. `rows` takes only the start of a `.u8bin` or its like."""
    return _as_vectors(read_array(path, rows), path)


def _as_vectors(array: np.ndarray, path: Path | str) -> np.ndarray:
    if array.ndim < 2 or 0 in array.shape[1:] or array.dtype.kind not in "iufb":
        raise InputError(f"{path} holds {array.dtype} of shape {array.shape}, and not a row of numbers for each point")
    vectors = array.reshape(len(array), math.prod(array.shape[1:]))
    for some in spans(len(vectors), pieces.PIECE // vectors.shape[1] + 1) if vectors.dtype.kind == "f" else ():
        if not (good := (np.abs(vectors[some]) < LARGEST_VALUE).all(axis=1)).all():
            faulty = some.start + good.argmin()
            raise InputError(f"{path}, vector {faulty}: a value is NaN, or not below {LARGEST_VALUE:g}")
    return np.ascontiguousarray(vectors, vectors.dtype.newbyteorder("="))


def read_array(path: Path, rows: int | None = None) -> np.ndarray:
    suffix = plain_name(path).suffix.lower()
    with open_bytes(path) as stream:
        if suffix in _PREFIXED:
            return _prefixed_rows(_rest(stream), np.dtype(_PREFIXED[suffix]), path)
        try:
            shape, kind, by_column = _header(stream, suffix)
        except (ValueError, KeyError, struct.error, SyntaxError, TokenError) as error:
            raise InputError(f"{path} does not start with the header of its format: {error}") from error
        shape = shape if rows is None else (min(rows, shape[0]), *shape[1:])
        size = math.prod(shape) * kind.itemsize
        check_room(2 * size, f"{path}: the {' by '.join(f'{side:,}' for side in shape)} values in its header")
        blocks = (stream.read(block.stop - block.start) for block in spans(size, pieces.PIECE) or [slice(0, 0)])
        content = pieces.stacked(np.frombuffer(block, np.uint8) for block in blocks)
        if len(content) < size or (rows is None and stream.read(1)):
            found = f"only {len(content):,}" if len(content) < size else "more"
            raise InputError(f"{path}: its header announces {size:,} bytes of data, but it has {found}")
    return content.view(kind).reshape(shape, order="F" if by_column else "C")


def _header(stream: IO[bytes], suffix: str) -> tuple[tuple[int, ...], np.dtype, bool]:
    if suffix in _COUNTED:
        return struct.unpack("<II", stream.read(8)), np.dtype(_COUNTED[suffix]), False
    if suffix == ".npy":
        old = np.lib.format.read_magic(stream) == (1, 0)
        shape, by_column, kind = (np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0)(
            stream
        )
        if kind.hasobject or min(shape, default=-1) < 0:
            raise ValueError("it holds no array of numbers or text")
        return shape, kind, by_column
    zero, code, dimensions = struct.unpack(">HBB", stream.read(4))
    if zero or not dimensions:
        raise ValueError("an idx file starts with two zero bytes, a type and a count of dimensions")
    return struct.unpack(f">{dimensions}I", stream.read(4 * dimensions)), np.dtype(_IDX[code]), False


def _rest(stream: IO[bytes]) -> np.ndarray:
    blocks = chain(iter(partial(stream.read, pieces.PIECE), b""), [b""])
    return pieces.stacked(np.frombuffer(block, np.uint8) for block in blocks)


def _prefixed_rows(content: np.ndarray, kind: np.dtype, path: Path) -> np.ndarray:
    """Each row starts with its own length."""
    width = int.from_bytes(content[:4].tobytes(), "little", signed=True)
    size = 4 + width * kind.itemsize
    if not 0 < width <= len(content) or len(content) % size:
        raise InputError(f"{path}: {len(content):,} bytes are not whole vectors of {width:,} values; is it cut short?")
    rows = np.frombuffer(content, [("width", "<i4"), ("values", kind, (width,))])
    if not (same := rows["width"] == width).all():
        raise InputError(f"{path}, vector {same.argmin()}: it has not the {width:,} values of the first")
    return rows["values"]


def read_hdf5(path: Path) -> Entries:
    """ann-benchmarks' files. The vectors are those of `train`."""
    import h5py

    with decoding(path, "HDF5"), h5py.File(path) as file:
        if not isinstance(train := file.get("train"), h5py.Dataset) or file.attrs.get("type") == "sparse":
            raise InputError(f"{path}: of HDF5, only ann-benchmarks' dense vectors are read, from `train`")
        check_memory(train.nbytes, f"{path}: its vectors")
        entries, said = Entries.of_vectors(_as_vectors(train[()], path)), file.attrs.get("distance", "euclidean")
    said = said.decode() if isinstance(said, bytes) else str(said)
    entries.distance = _DISTANCES.get(said)
    if said not in _DISTANCES:
        entries.notes.append(f"the file is meant for the distance '{said}', which knn does not have")
    return entries


def read_word_vectors(file: TextFile) -> Entries:
    """word2vec's text, or GloVe's, which lacks the line of counts. Any word may start a line, so none is a comment."""
    first = file.header("", "its first vector")
    counts = re.fullmatch(rf"\s*({COUNT})\s+({COUNT})\s*", first)
    file.put_back([] if counts else [first])
    separator = None if counts or " " in re.sub(QUOTED, "", first) else separator_of(first)
    width = int(counts[2]) if counts else len(split(first, separator)) - 1
    words, rows = [], []
    while (line := file.line()) is not None:
        if not line.strip():
            continue
        word, *values = line.strip(" \t").rsplit(separator, width)
        try:
            rows.append(np.array(values, np.float64))
        except ValueError:
            values = []
        if (
            is_garbled(line)
            or not values
            or len(values) < width
            or re.search(rf"[{separator or ' '}]-?[\d.]+(e[-+]?\d+)?$", word)
        ):
            raise file.error(NOT_TEXT if is_garbled(line) else f"expected a word and {width:,} numbers")
        word = split(word, None)[0] if not counts and re.fullmatch(QUOTED, word) else word
        words.append(re.sub(f"^'({FORMULA})", r"\1", word) if is_sheet(file.name) else word)
    if not rows or (counts and len(rows) != int(counts[1])):
        raise file.error(f"the first line announces other than the file's {len(rows):,} vectors")
    ids, position = number_names(words)
    if len(ids) < len(words):
        raise InputError(f"{file.name}: the word '{ids[np.bincount(position).argmax()]}' has two vectors")
    entries = Entries.of_vectors(_as_vectors(np.array(rows), file.name)[np.argsort(position)])
    entries.ids = ids
    return entries
