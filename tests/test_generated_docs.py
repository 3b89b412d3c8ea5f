import re
import shutil
from pathlib import Path

from edgemark.common.files import BUNDLED
from generator import results
from generator.pages import filled, stale_pages

REFERENCE = BUNDLED / "results/reference"


def test_no_page_has_drifted_from_the_records_or_the_code():
    assert [page.name for page in stale_pages()] == [], "run `make docs`"


def test_a_block_is_replaced_whole_and_the_prose_stays():
    page = "a\n<!-- generated: x -->\n\n{}\n\n<!-- end -->\nb\n<!-- generated: y -->\n\n{}\n\n<!-- end -->\nc\n"
    assert filled(page.format("1.9×\nedited", ""), {"x": "1.2×", "y": r"\1"}) == page.format("1.2×", r"\1")


def test_without_its_records_a_figure_is_not_measured():
    for name in "claims", "scale":
        shutil.copytree(REFERENCE / name, name)
    Path("commits.yaml").touch()
    blocks = results.blocks(Path())
    assert "×" not in blocks["headline"] and "not measured" in blocks["headline"]
    real = re.search(r"### The four kernels on large real graphs\n\n.*\n.*\n((?:\|.*\n)+)", blocks["targets"])[1]
    assert all(row.endswith("| not measured |") for row in real.splitlines())
    assert "release 0.1.0" in blocks["folders"]
