# With `--sdm conda`, Snakemake starts again inside the environment of environment.yml, so the first needs no edgemark.
# One for each job would not do, since the DAG itself asks which libraries are installed, to name and reuse records.

import os
import shutil
import subprocess
import sys
from hashlib import sha256
from pathlib import Path

from snakemake.settings.types import DeploymentMethod


def enter_conda_environment():
    definition = Path(workflow.basedir, "environment.yml")
    # The clone is installed in place, so each has an environment of its own.
    name = sha256(bytes(definition) + definition.read_bytes() + definition.with_name("pyproject.toml").read_bytes())
    prefix = Path(workflow.deployment_settings.conda_prefix or ".snakemake/conda", name.hexdigest()[:12]).resolve()
    if Path(sys.prefix).resolve() == prefix:
        return
    if not (prefix / ".complete").exists():
        create = ["conda", "env", "create", "--yes", "--prefix", prefix, "--file", definition]
        if not shutil.which("conda") or subprocess.run(create, stdout=sys.stderr).returncode:
            sys.exit(f"edgemark: error: `--sdm conda` needs a conda on the path that can build {definition}")
        (prefix / ".complete").touch()
    os.environ.update(PATH=os.pathsep.join([str(prefix / "bin"), *os.get_exec_path()]))
    os.chdir(workflow.workdir_init)
    os.execlp("python", prefix / "bin/python", "-P", "-m", "snakemake", *sys.argv[1:])


if DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method:
    enter_conda_environment()
