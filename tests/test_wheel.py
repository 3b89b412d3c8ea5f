import os
import platform
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml
from edgemark.common.files import BUNDLED
from edgemark.systems.base import System
from hatchling.builders.wheel import WheelBuilder
from packaging.requirements import Requirement
from support import write


@pytest.mark.slow
def test_the_wheel_carries_all_that_it_needs_and_writes_only_to_the_present_folder(monkeypatch):
    """Its dependencies are this environment's."""
    (wheel,) = WheelBuilder(str(BUNDLED)).build(directory="dist", versions=["standard"])
    installed = Path("site packages").resolve()
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", installed, wheel], check=True
    )
    monkeypatch.setenv("PYTHONPATH", str(installed), prepend=os.pathsep)
    before = set(installed.rglob("*"))
    monkeypatch.chdir(
        write("my folder/s.yaml", "experiments: [{workloads: wcc, datasets: edges.csv, systems: scipy}]").parent
    )

    def python(*arguments):
        done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, timeout=600)
        assert done.returncode == 0, done.stderr
        return done.stdout

    assert python("-c", "from edgemark.common.files import BUNDLED; print(BUNDLED)").startswith(str(installed))
    for arguments in ["init"], ["plan", "paper"], ["report", "s.yaml"], ["bundle", "s.yaml"]:
        python(installed / "bin/edgemark", *arguments)
    assert "Every run gave a valid answer" in Path("report/s.html").read_text()
    assert all("__pycache__" in path.parts for path in set(installed.rglob("*")) - before)


def test_the_lock_file_and_the_conda_environment_keep_the_projects_bounds():
    project = tomllib.loads((BUNDLED / "pyproject.toml").read_text())["project"]
    needs = map(Requirement, project["dependencies"] + project["optional-dependencies"]["rivals"])
    bounds = {need.name: need.specifier for need in needs}
    lock = (BUNDLED / "requirements.lock").read_text()
    pins = dict(re.findall(r"^(\S+)==(\S+)", lock, re.MULTILINE))
    assert "://" not in lock and [name for name in bounds if pins[name] not in bounds[name]] == []
    on_pypi = {"backports.zstd": "backports-zstd", "matplotlib-base": "matplotlib", "python-igraph": "igraph"}
    _python, *listed, _pip, _from_pip = yaml.safe_load((BUNDLED / "environment.yml").read_text())["dependencies"]
    for need in map(Requirement, listed):
        assert need.specifier == bounds[on_pypi.get(need.name, need.name)], need


def test_a_rival_without_a_wheel_is_unavailable_for_that_reason(monkeypatch):
    class Rival(System):
        packages = ("Un_Built",)

    needs = "Requires-Dist: un-built>=1; (python_version < '3') and extra == 'rivals'"
    write("edgemark-9.dist-info/METADATA", f"Name: edgemark / {needs} / Requires-Dist: built; extra == 'rivals'")
    monkeypatch.syspath_prepend(Path().resolve())
    assert f"has no wheel for Python 3.{sys.version_info.minor} on {platform.machine()}" in Rival.missing()
    Rival.packages = ("built",)
    assert Rival.missing() == "not installed; run: pip install built"
