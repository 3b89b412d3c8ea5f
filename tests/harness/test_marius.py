import os
import runpy
import sys
from pathlib import Path

from edgemark.harness.suites.manifest import SHIPPED
from edgemark.systems.external.answers import Reader
from support import write

# It looks for the maps where Marius's exporter does. The vector in place p is [p + 1, p + 1].
EXPORTER = f"""#!{sys.executable}
import pathlib, sys
model, vectors = pathlib.Path(sys.argv[2]), pathlib.Path(sys.argv[6])
vectors.mkdir()
maps = dict.fromkeys(["relation_embeddings", "inverse_relation_embeddings"], "edges/relation_mapping.txt")
for name, mapping in (maps | dict(embeddings="node_mapping.txt")).items():
    pairs = (model / mapping).read_text().split() if (model / mapping).exists() else ["0,0", "1,1"]
    rows = sorted((int(pair[2]) + 1, pair[0]) for pair in pairs)
    (vectors / (name + ".csv")).write_text("id,embedding\\n" + "".join("%s,[%d. %d.]\\n" % (i, p, p) for p, i in rows))
"""


def test_vectors_are_read_under_our_ids_and_an_entity_that_was_not_trained_has_zeros(monkeypatch):
    write("bin/marius_postprocess", EXPORTER.replace(" / ", "/")).chmod(0o755)
    monkeypatch.setenv("PATH", str(Path("bin").resolve()), prepend=os.pathsep)
    write("graph/entities.tsv", "0\t0 / 1\t1 / 2\t2")
    write("graph/relations.tsv", "0\t0 / 1\t1")
    write("model/node_mapping.txt", "0,1 / 2,0")
    write("model/relation_mapping.txt", "0,1 / 1,0")
    script = runpy.run_path(str(SHIPPED / "marius_vectors.py"))
    script["export"](Path("graph"), Path("model"), Path("vectors"), 2)
    files = [[Path(f"vectors/{name}.csv")] for name in script["TABLES"]]
    assert Reader("values", None, None, (7, 2), 0, None).read(files)[:, 0].tolist() == [2, 0, 1, 2, 1, 2, 1]
