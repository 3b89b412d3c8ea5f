import json
import re
import shutil
from pathlib import Path

from edgemark.analysis.claims import judge_claim
from edgemark.common.files import BUNDLED
from edgemark.harness.suites.suite import load_suite
from edgemark.report.sections.papers import published
from edgemark.systems.base import System
from generator import reference, results
from generator.pages import filled, stale_pages
from generator.stored import Stored
from support import write

REFERENCE = BUNDLED / "results/reference"


def test_no_page_has_drifted_from_the_records_or_the_code():
    assert [page.name for page in stale_pages()] == [], "run `make docs`, which is: PYTHONPATH=docs python -m generator"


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
    assert "release 0.2.0" in blocks["folders"]


def test_the_claims_suite_tests_every_claim_that_needs_nothing_more():
    problems = next(Stored(REFERENCE).of("claims")).problems
    testable = [claim for claim in published()[1] if "needs" not in claim]
    assert testable and [claim["statement"] for claim in testable if not judge_claim(claim, problems).readings] == []


def test_the_reference_is_the_same_without_the_rivals(monkeypatch):
    with_rivals = reference.blocks()
    monkeypatch.setattr(System, "missing", classmethod(lambda cls: "not installed"))
    monkeypatch.setenv("GAP_HOME", "nowhere")
    assert reference.blocks() == with_rivals


def test_the_defaults_that_the_reference_states_are_those_in_force():
    top, _, experiment, *_ = reference.suite_mappings().values()
    stated = {key: schema["default"] for key, schema in experiment["properties"].items() if "default" in schema}
    flags = {key: top["properties"][key]["default"] for key in ("fresh", "allow_absent")}
    asked = {"workloads": "bfs", "datasets": "grid:side=3", "systems": "pregel"}
    plain = load_suite(str(write("plain.yaml", json.dumps({"experiments": [asked]}))))
    spelt = load_suite(str(write("spelt.yaml", json.dumps({"experiments": [asked | stated], **flags}))))
    assert len(stated) > 5 and (plain.specs, plain.fresh, plain.allow_absent) == (spelt.specs, *flags.values())
