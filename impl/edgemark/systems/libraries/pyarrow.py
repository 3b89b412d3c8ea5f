"""An edge list by pyarrow's threaded CSV reader, into SciPy's compressed sparse rows."""

from pathlib import Path

import numpy as np

from edgemark.graph.csr import Graph
from edgemark.graph.widths import vertex_type
from edgemark.systems.base import Answer, System


class PyArrow(System):
    name = "pyarrow"
    summary = "pyarrow's threaded CSV reader, and a CSR array of SciPy's"
    workloads = threaded = ("ingest",)
    packages = ("pyarrow", "scipy")

    def prepare(self, graph: Graph) -> None:
        import pyarrow

        pyarrow.set_cpu_count(self.threads)

    def ingest(self, path: str, vertices: int, directed: bool) -> Answer:
        import pyarrow
        from pyarrow import csv
        from scipy.sparse import coo_array

        if not Path(path).stat().st_size:  # The reader refuses an empty file.
            return lambda: np.zeros(vertices, np.int64)
        kinds = dict.fromkeys(("source", "target"), pyarrow.from_numpy_dtype(vertex_type(vertices)))
        with pyarrow.memory_map(path) as file:
            table = csv.read_csv(
                file,
                csv.ReadOptions(column_names=list(kinds), use_threads=self.threads > 1),
                csv.ParseOptions(delimiter="\t", quote_char=False),
                csv.ConvertOptions(column_types=kinds, null_values=[]),
            )
        sources, targets = (column.to_numpy() for column in table.columns)
        # Loops are stored as false, which is cheaper than taking them out of both columns.
        matrix = coo_array((sources != targets, (sources, targets)), shape=(vertices, vertices)).tocsr()
        if directed:
            matrix.eliminate_zeros()
        else:
            matrix = matrix + matrix.T  # The sum keeps no false entry.
        return lambda: np.diff(matrix.indptr)
