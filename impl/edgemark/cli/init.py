"""`edgemark init`."""

import shlex
import shutil
from pathlib import Path

from edgemark.common.errors import InputError
from edgemark.common.files import BUNDLED

STARTER = BUNDLED / "examples" / "study"


def init(folder: Path) -> None:
    files = sorted(filter(Path.is_file, STARTER.iterdir()))
    if taken := [file.name for file in files if (folder / file.name).exists()]:
        raise InputError(f"{folder / taken[0]} is there already, and would be overwritten")
    folder.mkdir(parents=True, exist_ok=True)
    for file in files:
        shutil.copyfile(file, folder / file.name)
    moving = f"cd {shlex.quote(str(folder))} && " if folder != Path() else ""
    print(f"Wrote {', '.join(file.name for file in files)}. Now run:\n  {moving}edgemark report study.yaml")
