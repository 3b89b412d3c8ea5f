"""A sleep lasts at least as long as it is told to, so these bounds hold on any machine."""

import json
from pathlib import Path

import pytest
from cheats.off_the_clock import WORK
from support import edgemark, write

PLUGIN = Path(__file__).with_name("off_the_clock.py")


def record_of(system, status=0):
    """The answer is so large that to copy it takes far longer than a call, even on a busy machine."""
    words = "run", "wcc", "grid:side=200", "--plugin", PLUGIN, "--system", system, "--repeats", 2, "--json"
    return json.loads(edgemark(*words, status=status).stdout)


@pytest.mark.parametrize(
    "system", ["in-the-answer", "in-the-conversion", "as-evidence", "remembers", "dawdles", "in-its-class"]
)
def test_the_work_shows_in_both_measures(system):
    seconds = record_of(system)["seconds"]
    assert min(seconds["first"], *seconds["run"]) >= WORK


def test_work_in_prepare_shows_in_first():
    assert record_of("in-prepare")["seconds"]["first"] >= WORK


@pytest.mark.parametrize("system", ["fakes-its-first", "vouches"])
def test_an_answer_that_was_not_checked_gives_no_time(system):
    record = record_of(system, 1)
    assert (record["status"], record["seconds"]["run"], record["vouched"]) == ("invalid", [], "")


def test_a_program_cannot_hide_its_work_in_finish_or_behind_the_time_that_it_prints():
    write("main.sh", f"sleep {WORK} / echo took 0.001")
    write("finish.sh", f"sleep {WORK} / yes 0 | head -40000 > $1")
    recipe = "{command: [sh, main.sh], finish: [sh, finish.sh, '{answer}'], seconds: 'took (.*)'}"
    seconds = record_of(write("m.yaml", f"reads: edge-list / workloads: {{wcc: {recipe}}}"))["seconds"]
    assert seconds["first"] >= 2 * WORK and min(seconds["run"]) >= WORK
