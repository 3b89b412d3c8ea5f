"""`edgemark report`: the Snakemake workflow, run in the present folder."""

import os
import sys
from pathlib import Path
from typing import NoReturn

from edgemark.common.disk import DiskFull, is_full
from edgemark.common.files import BUNDLED

# Until the study begins there is nothing to put in order, so Ctrl-C ends it at once, and with no traceback.
_SNAKEMAKE = "import signal as s; s.signal(s.SIGINT, s.SIG_DFL); from snakemake.cli import main; main()"


def run_dag(suite: str, switches: list[str], site: Path | None = None) -> NoReturn:
    if is_full(Path()):  # Snakemake could not even start its log.
        raise DiskFull(Path())
    command = dag_command(suite, switches, site)
    os.execv(command[0], command)


def dag_command(suite: str, switches: list[str], site: Path | None) -> list[str]:
    workflow = ["--snakefile", BUNDLED / "Snakefile", "--workflow-profile", BUNDLED / "workflow/profiles/default"]
    if site:
        from edgemark.harness.sites.slurm import PROFILE, load_site

        load_site(site)
        workflow += ["--profile", PROFILE, "--configfile", site]
    config = [f"suite={suite}", *(f"{switch}=true" for switch in switches)]
    command = [sys.executable, "-P", "-c", _SNAKEMAKE, *workflow, "--cores", "all", "report", "--config", *config]
    return list(map(str, command))
