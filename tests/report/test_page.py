import re
from contextlib import chdir
from pathlib import Path

import pytest
import yaml
from edgemark.common import units
from report.studies import made_up_study, published, rows, skip_drawing
from support import write

NAME = "=<script>$x_1&"
# Seconds by system, ranks and threads. Four ranks look fastest, but share too few cores.
SECONDS = {("pregel", 1, 1): 4.0, ("pregel", 2, 1): 2.5, ("pregel", 4, 1): 0.1, ("scipy", 1, 1): 5.0}


def report(change=lambda record: None, rounds=3):
    """Publish made-up records, so that every figure on the page is known."""
    experiment = {
        "workloads": "bfs",
        "datasets": NAME,
        "systems": ["pregel", "scipy"],
        "ranks": [1, 2, 4],
        "threads": 1,
    }
    measures = {"against-libraries": (1.5, 3), "two-ranks": (1.7, 1.9), "bytes-per-arc": (16, 6)}
    targets = [
        {"measure": m, "workloads": "bfs", "datasets": NAME, "must": a, "goal": b} for m, (a, b) in measures.items()
    ]
    content = {
        "title": NAME,
        "description": f"Run `{NAME}`",
        "rounds": rounds,
        "datasets": {NAME: "grid:side=3"},
        "targets": targets,
    }
    Path("s.yaml").write_text(yaml.safe_dump(content | {"experiments": [experiment]}))

    def fill(spec, record):
        seconds = SECONDS[spec.system.name, spec.ranks, spec.threads] * (1, 0.99, 1.01)[spec.round]
        record["seconds"] |= {"prepare": 1.0, "run": [seconds, seconds * 0.99, seconds * 7]}
        record |= {"metrics": {"edges": 1000}, "peak_bytes": 1120, "idle_bytes": 1000, "queries": 1}
        record["counters"] = {"bytes_sent": 100 * (spec.ranks - 1), "work": 9}
        record["provenance"]["oversubscribed"] = spec.ranks == 4
        change(record)

    return published(made_up_study(fill))


@pytest.fixture(scope="module")
def usual(tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("usual")):
        return report(), Path.cwd()


@pytest.fixture
def page(usual, monkeypatch):
    """Drawn once, for the tests that only read it and its files."""
    monkeypatch.chdir(usual[1])
    return usual[0]


def test_figures_come_from_the_records_and_crowded_runs_give_only_counters(page):
    cards = re.findall(r'<div class="card (\w*)">.*?<h2>(.*?)</h2>\s*<p>(.*?)</p>', page, re.DOTALL)
    assert cards == [
        ("faster", "pregel wins", "pregel has <b>1.71×</b> the speed of scipy."),
        ("faster", "pregel wins", "pregel has <b>2.00×</b> the speed of scipy."),
        ("", "None failed", "Every run gave a valid answer (12 in all)."),
    ]
    compared = [
        (row["System"], row["Run [s]"], row["Edges/s"], row["First [s]"]) for row in rows("tables/bfs-comparison")
    ]
    assert compared == [("pregel", "2.5", "400.0", "3.5"), ("scipy", "5.0", "200.0", "6.0")]
    assert [(row["ranks"], row["speed_up"]) for row in rows("figures/bfs-scaling-1-script-x-1")] == [
        ("1", "1.0"),
        ("2", "1.6"),
    ]
    assert [(row["ranks"], row["bytes_sent"]) for row in rows("figures/bfs-bytes")] == [
        ("1", "0"),
        ("2", "100"),
        ("4", "300"),
    ]
    assert [(row["Measured"], row["Verdict"]) for row in rows("tables/targets")] == [
        ("2.0", "met"),
        ("1.6", "missed"),
        ("5.0", "goal met"),
    ]
    assert len(rows("runs")) == 12


def test_every_figure_and_table_is_saved_and_the_page_needs_nothing_else(page):
    for kind, suffixes in ("figure", {".svg", ".pdf", ".csv"}), ("table", {".csv", ".tex"}):
        names = re.findall(rf'id="{kind}-([^"]+)"', page)
        assert len(names) >= 5
        for name in names:
            assert {path.suffix for path in Path(f"results/s/{kind}s").glob(f"{name}.*")} == suffixes
    assert set(re.findall(r'href="#([^"]+)"', page)) <= set(re.findall(r' id="([^"]+)"', page))
    assert not re.search(r'(src|href)="(?!#|data:)|url\((?!#)', page)
    ids = re.findall(r' id="([^"]+)"', page)
    assert len(ids) == len(set(ids))


def test_users_text_stays_text(page):
    assert page.count("<script") == 1 and "Run <code>=&lt;script&gt;" in page
    assert page.count("=&lt;script&gt;$x_1&amp;") > 5
    assert rows("tables/datasets")[0]["Name"] == rows("runs")[0]["dataset"] == f"'{NAME}"
    assert r"=\textless{}script\textgreater{}\$x\_1\&" in Path("results/s/tables/datasets.tex").read_text()


def test_a_study_of_ones_own_has_none_of_the_published_claims(page):
    assert rows("tables/claims") == [] and 'id="paper-' not in page


def test_one_invalid_round_takes_away_the_settings_time(monkeypatch):
    skip_drawing(monkeypatch)

    def spoil(record):
        if (record["ranks"], record["round"]) == (2, 1):
            record["status"] = "invalid"

    assert "answered wrongly" in report(spoil)
    assert rows("tables/bfs-comparison")[0]["Run [s]"] == "4.0"
    assert rows("tables/targets")[1]["Verdict"] == "not measured"


def test_the_first_screen_names_a_rival_that_wins_and_who_failed(monkeypatch):
    skip_drawing(monkeypatch)

    def change(record):
        record["status"] = "timeout" if record["ranks"] == 2 else "ok"
        record["seconds"]["first"] = 1 if record["system"] == "scipy" else 9

    summary = report(change).partition("</section>")[0]
    assert re.findall(r"<h2>(.*?)</h2>", summary) == ["scipy wins", "Undecided", "3 failed"]
    assert "pregel in Breadth-first search on" in summary


def test_ratios_across_sittings_are_marked_and_decide_no_target(monkeypatch):
    skip_drawing(monkeypatch)
    page = report(lambda record: record.update(sitting="20250101T000000.0000") if record["system"] == "scipy" else None)
    assert "2.00×†" in page
    assert rows("tables/targets")[0]["Verdict"] == "inconclusive"


def test_each_measure_has_its_own_rival_and_its_own_verdict(monkeypatch):
    skip_drawing(monkeypatch)
    times = {"pregel": (1, 9), "scipy": (8, 3), "networkit": (4, 90)}
    write("s.yaml", f"rounds: 4 / experiments: [{{workloads: wcc, datasets: grid:side=3, systems: {[*times]}}}]")

    def fill(spec, record):
        run, first = times[spec.system.name]
        record["seconds"] |= {"prepare": 0, "first": first, "run": [run]}
        record["provenance"]["oversubscribed"] = False

    published(made_up_study(fill))
    found = rows("speedups")
    assert list(found[0]) == ["workload", "dataset", "system", "rival", "measure", "ratio", "low", "high", "verdict"]
    assert [(r["measure"], r["rival"], float(r["ratio"]), r["verdict"]) for r in found] == [
        ("run", "networkit", 4, "faster"),
        ("first", "scipy", pytest.approx(1 / 3), "slower"),
    ]


def test_nothing_is_ranked_that_a_trivial_answer_matches():
    write("s.yaml", "experiments: [{workloads: partition, datasets: grid:side=9, systems: [multilevel, metis]}]")

    def fill(spec, record):
        record["seconds"] |= {"prepare": 0, "run": [1 if spec.system.ours else 2]}
        record["metrics"] = {"edges": 1, "cut": 100 if spec.system.ours else 99, "trivial_cut": 100}

    published(made_up_study(fill))
    assert [row["System"] for row in rows("tables/partition-comparison")] == ["metis"]
    assert {row["Trivial"] for row in rows("tables/partition-quality")} == {"100.0"}


def test_the_time_of_a_poor_answer_is_compared_only_where_a_target_asks(monkeypatch):
    skip_drawing(monkeypatch)
    problem = {"workloads": "partition", "datasets": "grid:side=9"}
    sides = {"of": {"system": "metis"}, "over": {"system": "multilevel"}}
    target = problem | sides | {"measure": "ratio", "must": 1, "goal": 3}
    experiments = [problem | {"systems": ["multilevel", "metis"]}]
    suite = {"rounds": 3, "experiments": experiments, "targets": [target, target | {"any_quality": True}]}
    Path("s.yaml").write_text(yaml.safe_dump(suite))

    def fill(spec, record):
        record["seconds"] |= {"prepare": 0, "run": [1 if spec.system.ours else 2]}
        record["metrics"] = {"edges": 1, "cut": 10 if spec.system.ours else 50, "trivial_cut": 100}
        record["provenance"]["oversubscribed"] = False

    published(made_up_study(fill))
    assert [row["Verdict"] for row in rows("tables/targets")] == ["not measured", "met"]


def test_one_launch_decides_no_target_and_no_winner(monkeypatch):
    skip_drawing(monkeypatch)
    assert "<h2>Undecided</h2>" in report(rounds=1)
    assert rows("tables/targets")[0]["Verdict"] == "inconclusive"


PLUG_IN = """
from edgemark.systems.base import System
from edgemark.workloads.base import Workload
from edgemark.workloads.matching import Matching

class Mine(Workload):
    name, title, definition, validation, unit = "mine", "Mine", "d", "v", "wedges"

    def least_bytes(self, vertices, arcs, params):
        return 560 * vertices

class Pairing(Matching):
    name, title = "pairing", "Pairing"

class Spread(System):
    name, workloads, distributed, ours = "spread", ("mine", "pairing", "pagerank", "matching"), True, True
    threaded, kind = workloads, "engine"

class Alone(System):
    name, workloads = "alone", Spread.workloads
"""


@pytest.mark.parametrize(("theirs", "ours"), [("mine", "pagerank"), ("pairing", "matching")])
def test_a_plug_ins_workload_gets_the_same_sections_as_ours(theirs, ours, monkeypatch):
    skip_drawing(monkeypatch)
    write("plug.py", PLUG_IN)
    runs = f"workloads: [{theirs}, {ours}], datasets: grid:side=3, systems: [spread, alone]"
    write("s.yaml", f"plugins: plug.py / experiments: [{{{runs}, ranks: [1, 2], threads: [1, 2]}}]")

    def fill(spec, record):
        record["seconds"] |= {"prepare": 0, "run": [2 / spec.ranks if spec.system.ours else 4]}
        record["dataset"]["bytes"] = 176
        record["provenance"] |= {"oversubscribed": False, "cache_bytes": 100, "bandwidth": 20_160}
        record["metrics"] = {"edges": 8, "over_greedy": 1, "weight": 3, "upper_bound": 4}
        record["shares"] = dict.fromkeys(["compute", "communication", "waiting"], 1 / 3)

    names = re.findall(r'id="((?:figure|table)-[^"]+)"', published(made_up_study(fill)))
    own = {name.replace(theirs, ours) for name in names if theirs in name}
    assert own == {name for name in names if ours in name} and len(own) >= 6
    for table in "overview", "winners", "scaling", "cost", "communication", "time-shares", "memory", "bandwidth":
        assert len({next(iter(row.values())) for row in rows(f"tables/{table}")}) == 2
    assert [row["Value"].split(":")[0] for row in rows("tables/provenance")[-2:]] == ["engine", "library"]
    if theirs == "mine":
        assert rows("tables/mine-comparison")[0]["Wedges/s"] == "8.0"
        # Thirty iterations of PageRank over 24 arcs and 9 vertices move 30 * (96 + 72) = 5,040 bytes, as this does.
        assert [float(row["Used [share]"]) for row in rows("tables/bandwidth")] == pytest.approx([1 / 4, 1 / 16] * 2)


@pytest.mark.parametrize(
    ("unit", "value", "text"),
    [
        (units.seconds, 0.0009996, "1.00 ms"),
        (units.seconds, 1234.5, "1,230 s"),
        (units.seconds, 2.5e-7, "250 ns"),
        (units.count, 12_300_000, "12.3 M"),
        (units.size, 0, "0 B"),
        (units.size, 3 * 2**20, "3.00 MiB"),
        (units.times, 0.7, "0.70×"),
    ],
)
def test_units(unit, value, text):
    assert unit(value) == text


def test_a_faster_setting_below_the_stated_recall_wins_nothing():
    write(
        "s.yaml", "experiments: [{workloads: knn, datasets: digits, systems: [rptrees, faiss], set: {probes: [1, 8]}}]"
    )
    outcomes = iter([(2.0, 0.96), (0.1, 0.94), (3.0, 0.99)])

    def fill(spec, record):
        seconds, recall = next(outcomes)
        record["metrics"] = {"edges": 1, "recall": recall}
        record["seconds"] |= {"prepare": 0, "run": [seconds] * 2}

    published(made_up_study(fill))
    assert [row["Run [s]"] for row in rows("tables/knn-comparison")] == ["2.0", "3.0"]
    assert sorted(row["recall"] for row in rows("figures/knn-quality-1-digits")) == ["0.94", "0.96", "0.99"]
