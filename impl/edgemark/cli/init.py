"""`edgemark init`."""

import shlex
import shutil
from pathlib import Path

from edgemark.common.errors import InputError
from edgemark.common.files import BUNDLED

STARTER = BUNDLED / "examples" / "study"
# By name, since running the examples where they lie leaves other files beside them.
_FILES = ["study.yaml", "edges.csv", "my-bfs.yaml", "my_bfs.py", "my_plugin.py"]
_FILES += [f"paper/{name}" for name in ("study.yaml", "omp-bfs.yaml", "bfs.c", "paper.tex", "Makefile")]


def init(folder: Path) -> None:
    if taken := [file for file in _FILES if (folder / file).exists()]:
        raise InputError(f"{folder / taken[0]} is there already, and would be overwritten")
    (folder / "paper").mkdir(parents=True, exist_ok=True)
    for file in _FILES:
        shutil.copyfile(STARTER / file, folder / file)
    moving = f"cd {shlex.quote(str(folder))} && " if folder != Path() else ""
    print(f"Wrote {', '.join(_FILES)}. Now run:\n  {moving}edgemark report study.yaml")
    print(
        f"Or, from a C program to a paper, with a compiler and LaTeX:\n  make -C {shlex.quote(str(folder / 'paper'))}"
    )
