"""Graphs that are arrays already: data frames, Parquet and Arrow, SciPy matrices and their `.npz` and `.mat` files."""

import pickle
import subprocess
import sys
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from edgemark.common.errors import InputError
from edgemark.graph.csr import VERTEX
from edgemark.graph.entries import Entries, check_memory, check_size
from edgemark.graph.formats.edge_list import from_columns, tell_kinds_apart
from edgemark.graph.formats.fields import as_seconds
from edgemark.graph.formats.matrix_market import from_matrix
from edgemark.graph.formats.reading import Reading
from edgemark.graph.formats.roles import ENDS, are_timestamps, check_roles, could_weigh, roles_by_name
from edgemark.graph.formats.text import decoding

_LOAD_MATLAB = "import pickle, scipy.io, sys; pickle.dump(scipy.io.loadmat(sys.argv[1]), sys.stdout.buffer)"


def read_parquet(path: Path, reading: Reading) -> Entries:
    from pyarrow import parquet

    with decoding(path, "Parquet"):
        check_size(0, parquet.read_metadata(path).num_rows, str(path))
        frame = parquet.read_table(path, page_checksum_verification=True).to_pandas(date_as_object=False)
    return from_frame(frame, str(path), reading)


def read_arrow(path: Path, reading: Reading) -> Entries:
    from pyarrow import feather

    with decoding(path, "Arrow"):
        table = feather.read_table(path)
        table.validate(full=True)
        frame = table.to_pandas(date_as_object=False)
    return from_frame(frame, str(path), reading)


def from_frame(frame: Any, name: str, reading: Reading) -> Entries:
    import pandas as pd

    names, columns = list(map(str, frame.columns)), reading.columns
    if not columns and len(names) < 2:
        raise InputError(f"{name}: an edge needs two columns")
    roles = check_roles(columns, len(names), name) if columns else roles_by_name(names, len(names))
    after = max(map(roles.index, ENDS)) + 1
    unnamed = not columns and roles[after : after + 1] == ["ignore"] and could_weigh(names[after])
    if unnamed and (values := frame.iloc[:, after]).dtype.kind in "iuf":
        role = "time" if len(values) and are_timestamps(values.to_numpy(np.float64, na_value=np.nan)) else "weight"
        roles[after] = "ignore" if role in roles else role
    if "truth" in roles:
        raise InputError(f"{name}: the role `truth` is for text files")
    series = {role: frame.iloc[:, place] for place, role in enumerate(roles) if role != "ignore"}

    def require(good: Any, complaint: str) -> None:
        if not good.all():
            raise InputError(f"{name}, row {np.argmin(good) + 1}: {complaint}")

    table = {}
    numbered = reading.ids != "text" and all(series[end].dtype.kind in "biuf" for end in ENDS)
    for role, values in series.items():
        require(values.notna(), f"the {role} is missing or NaN")
        if role == "type" or (role in ENDS and not numbered):
            table[role] = values.astype(str).to_numpy(object)
        elif role in ENDS:
            ids = values.to_numpy({"f": np.float64, "u": np.uint64}.get(values.dtype.kind, np.int64))
            if ids.dtype.kind == "f":
                require(ids == ids.round(), "a vertex id must be a whole number")
                require(abs(ids) < 2**53, "a float this large may be a rounded id; give the ids as integers")
            table[role] = ids if int(ids.max(initial=0)) >= 2**63 else ids.astype(np.int64, copy=False)
        elif role == "time" and not pd.api.types.is_numeric_dtype(values):
            dates = pd.to_datetime(values, format="ISO8601", utc=True, errors="coerce")
            require(dates.notna(), "a date must be written as in 2024-01-31T09:30")
            table[role] = as_seconds(dates)
        else:
            numbers = pd.to_numeric(values, errors="coerce")
            table[role] = numbers.to_numpy(np.int64 if role == "time" and numbers.dtype.kind in "iu" else np.float64)
            unbounded = (table[role] == np.inf) & (role == "weight")
            require(np.isfinite(table[role]) | unbounded, f"the {role} must be a finite number")
    entries = from_columns(table, None, [f"the columns were read as {','.join(roles)}"] if len(roles) > 2 else [], {})
    tell_kinds_apart(entries, [names[roles.index(end)] for end in ENDS], reading, name)
    return entries


def read_scipy(path: Path) -> Entries:
    from scipy.sparse import load_npz

    with decoding(path, "a sparse matrix of SciPy's"), zipfile.ZipFile(path) as archive:
        check_memory(sum(member.file_size for member in archive.infolist()), f"{path}: its arrays")
        matrix = load_npz(path)
    return from_sparse(matrix, str(path))


def read_matlab(path: Path) -> Entries:
    """DeepWalk's `network` with labels in `group`, SuiteSparse's `Problem.A`, or else the only sparse matrix."""
    from scipy.sparse import issparse

    found = _load_matlab(path)
    problem = found.get("Problem")
    if isinstance(problem, np.ndarray) and problem.size == 1 and "A" in (problem.dtype.names or ()):
        return _from_problem(problem.ravel()[0], str(path))
    names = ["network"] if "network" in found else [name for name, value in found.items() if issparse(value)]
    if len(names) != 1:
        raise InputError(f"{path} holds no sparse matrix `network` or `Problem.A`, and {len(names)} other sparse ones")
    entries = from_sparse(found[names[0]], str(path))
    if "group" in found:
        with decoding(path, "a matrix with labels in `group`"):
            groups = _checked(found["group"])
        if groups.shape[0] != len(entries.ids):
            raise InputError(f"{path}: `group` has {groups.shape[0]:,} rows for {len(entries.ids):,} vertices")
        entries.label(*groups.nonzero())
    return entries


def _from_problem(problem: Any, name: str) -> Entries:
    """As the collection's Matrix Market file: stored zeros are entries, and a symmetric matrix is undirected."""
    from scipy.sparse import coo_array, tril

    with decoding(name, "a SuiteSparse problem"):
        matrix = _checked(problem["A"])
        if "Zeros" in problem.dtype.names:
            zeros = _checked(problem["Zeros"])
            places = np.append(matrix.row, zeros.row), np.append(matrix.col, zeros.col)
            matrix = coo_array((np.append(matrix.data, np.zeros(zeros.nnz)), places), shape=matrix.shape)
        entries = from_sparse(matrix, name)
        if entries.directed is None and not (matrix != matrix.T).nnz:
            entries = from_sparse(tril(matrix), name)
            entries.directed = False
    return entries


def _load_matlab(path: Path) -> dict[str, Any]:
    """In another process, since SciPy's reader crashes on some damaged files."""
    done = subprocess.run([sys.executable, "-P", "-c", _LOAD_MATLAB, path], capture_output=True)
    if done.returncode:
        cause = "".join(f" ({line})" for line in done.stderr.decode(errors="replace").splitlines()[-1:])
        raise InputError(
            f"{path} is damaged, or holds no sparse matrix in MATLAB's format of version 7 or before{cause}"
        )
    return dict(pickle.loads(done.stdout))


def _checked(matrix: Any) -> Any:
    from scipy.sparse import coo_array

    if hasattr(matrix, "check_format"):
        matrix.check_format()
    return coo_array(matrix)


def from_sparse(matrix: Any, name: str) -> Entries:
    """Ids count from 0. A matrix that holds only ones is unweighted."""
    if len(matrix.shape) != 2:
        raise InputError(f"{name} is not a two-dimensional matrix")
    height, width = matrix.shape
    check_size(height if height == width else height + width, matrix.size, name)
    try:
        listed = _checked(matrix)
    except ValueError as error:
        raise InputError(f"{name} is not a valid matrix: {error}") from error
    if not (finite := np.isfinite(listed.data) | (listed.data == np.inf)).all():
        entry = finite.argmin()
        raise InputError(f"{name}: the value at ({listed.row[entry]}, {listed.col[entry]}) is not a finite number")
    values = None if (listed.data == 1).all() else listed.data.astype(np.result_type(listed.data, np.float64))
    return from_matrix((height, width), listed.row.astype(VERTEX), listed.col.astype(VERTEX), values, first_id=0)
