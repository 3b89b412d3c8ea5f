"""marius_vectors.py GRAPH MODEL VECTORS DIM: export a model of Marius, with a vector under each of our ids.

Marius shuffles all ids. Its exporter restores those of relations only if it finds their map in MODEL/edges, and
training leaves it in MODEL. What is in no training triple is unknown to Marius, and gets zeros.
"""

import shutil
import subprocess
import sys
from pathlib import Path

# Each file that it exports, and the table of ours that lists its ids.
TABLES = {"embeddings": "entities", "relation_embeddings": "relations", "inverse_relation_embeddings": "relations"}


def export(graph: Path, model: Path, vectors: Path, dim: int) -> None:
    if (mapping := model / "relation_mapping.txt").exists():  # A single relation has none.
        (model / "edges").mkdir(exist_ok=True)
        shutil.copy(mapping, model / "edges")
    subprocess.run(["marius_postprocess", "--model_dir", model, "--format", "CSV", "--output_dir", vectors], check=True)
    for name, table in TABLES.items():
        with (graph / f"{table}.tsv").open() as listed, (vectors / f"{name}.csv").open("r+") as file:
            known = {line.partition(",")[0] for line in file}
            ids = (line.split()[0] for line in listed)
            file.writelines(f"{own},{' '.join('0' * dim)}\n" for own in ids if own not in known)


if __name__ == "__main__":
    export(*map(Path, sys.argv[1:4]), int(sys.argv[4]))
