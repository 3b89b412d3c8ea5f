"""`edgemark init`."""

import shlex
import shutil
from pathlib import Path

from edgemark.common.errors import InputError
from edgemark.common.files import BUNDLED

STARTER = BUNDLED / "examples" / "study"


def init(folder: Path) -> None:
    files = sorted(file.relative_to(STARTER) for file in STARTER.rglob("*") if file.is_file())
    files = [file for file in files if "__pycache__" not in file.parts]
    if taken := [file for file in files if (folder / file).exists()]:
        raise InputError(f"{folder / taken[0]} is there already, and would be overwritten")
    for inner in sorted({(folder / file).parent for file in files}):
        inner.mkdir(parents=True, exist_ok=True)
    for file in files:
        shutil.copyfile(STARTER / file, folder / file)
    moving = f"cd {shlex.quote(str(folder))} && " if folder != Path() else ""
    print(f"Wrote {', '.join(map(str, files))}. Now run:\n  {moving}edgemark report study.yaml")
    print(
        f"Or, from a C program to a paper, with a compiler and LaTeX:\n  make -C {shlex.quote(str(folder / 'paper'))}"
    )
