import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from edgemark.common.digests import imported_files
from edgemark.common.files import PACKAGE

SHOW = "from edgemark.systems.registry import SYSTEMS as S\nprint(S['pregel'].code_digest(), S['scipy'].code_digest())"


@pytest.mark.slow
def test_an_edit_changes_the_digest_of_only_the_systems_that_reach_it():
    shutil.copytree(PACKAGE, "edgemark", ignore=shutil.ignore_patterns("__pycache__"))

    def digests_after_editing(file):
        with Path("edgemark", file).open("a") as source:
            source.write("EDITED = True\n")
        return subprocess.check_output([sys.executable, "-c", SHOW], text=True).split()

    pregel, scipy = digests_after_editing("report/page.py")
    assert digests_after_editing("report/figures.py") == [pregel, scipy]
    new_pregel, same_scipy = digests_after_editing("parallel/pool.py")
    assert new_pregel != pregel
    assert same_scipy == scipy


def test_our_own_imports_are_found_as_the_parser_finds_them():
    """Only a copy outside the package is parsed whole."""
    for number, file in enumerate(file for file in PACKAGE.rglob("*.py") if file.name != "__init__.py"):
        copy = Path(shutil.copy(file, f"copy{number}.py")).resolve()
        assert imported_files(copy) - {copy} | {file} == imported_files(file), file
