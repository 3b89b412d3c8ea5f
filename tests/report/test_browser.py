import csv
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import yaml
from edgemark.harness.dag.results import Run, result_set
from edgemark.harness.dag.study import Study
from edgemark.harness.runner.measure import blank_record
from edgemark.report.page import write_report
from matplotlib.backends.backend_pdf import FigureCanvasPdf
from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
HOSTILE = "=<img/src=x/onerror=alert(1)>\\input{x}%" + "W" * 80


def page_of_2000_runs():
    """Made-up records of 150 problems."""
    names = [HOSTILE, *(f"graph {number}" for number in range(1, 25))]
    experiment = {"workloads": "pagerank", "datasets": names, "set": {"iterations": [1, 2, 3, 4, 5]}}
    experiments = [
        experiment | {"systems": ["graphblas", "networkit"], "threads": [1, 2, 3, 4, 5, 6, 7]},
        experiment | {"systems": "scipy"},
        experiment | {"systems": "pregel", "ranks": [1, 2, 4, 8, 16], "threads": 1, "set": {}},
    ]
    content = {"title": HOSTILE, "datasets": dict.fromkeys(names, "grid:side=3"), "experiments": experiments}
    Path("s.yaml").write_text(yaml.safe_dump(content))
    study, rng, runs = Study({"suite": "s.yaml"}), np.random.default_rng(1), []
    store = study.suite.datasets[HOSTILE].store(study.network)
    for spec in study.suite.specs:
        record, seconds = blank_record(spec, store, "20260101T000000.0000", "ok"), rng.uniform(0.01, 9) / spec.ranks
        record["seconds"] |= {"prepare": 1.0, "run": (seconds * rng.uniform(0.8, 1.25, 6)).tolist()}
        record |= {"metrics": {"edges": 10**6}, "peak_bytes": int(rng.integers(2**21, 2**30)), "idle_bytes": 2**20}
        record["dataset"]["bytes"], record["provenance"]["oversubscribed"] = 2**22, False
        record["provenance"]["contention"] = 1.0
        if spec.ranks > 1:
            record["counters"] = {"bytes_sent": 10**5 * spec.ranks, "rounds": 9, "work": 9, "work_imbalance": 1.1}
            record["shares"] = {"compute": 0.7, "communication": 0.2, "waiting": 0.1}
        runs.append(Run(spec, record))
    assert len(runs) == 2000
    write_report(result_set(study.suite, runs, study.stores), Path("drawn"), Path("page.html"))
    return Path("page.html").resolve()


@pytest.mark.skipif(not CHROMIUM, reason="there is no Chromium")
@pytest.mark.slow
def test_a_page_of_2000_runs_is_small_quiet_narrow_and_works_by_keyboard_and_in_print(monkeypatch):
    monkeypatch.setattr("edgemark.report.views.MOST_ALONE", 2)
    # The page shows no PDF.
    monkeypatch.setattr(FigureCanvasPdf, "print_pdf", lambda *_, **__: None)
    path, complaints, requests = page_of_2000_runs(), [], []
    assert path.stat().st_size < 10**7
    sheets = [Path("drawn/figures/pagerank-scaling.csv"), *Path("drawn/figures").glob("pagerank-scaling-sheet-*.csv")]
    assert len({row["problem"] for file in sheets for row in csv.DictReader(file.read_text().splitlines())}) == 150
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page(viewport={"width": 360, "height": 740})
        for event in "console", "pageerror", "dialog":
            page.on(event, lambda complaint: complaints.append(complaint))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())
        views = page.locator("main > section:visible")
        assert views.get_attribute("id") == "summary"
        assert page.locator("h1").inner_text() == HOSTILE and page.locator("img").count() == 0
        for name in "figure-profile-run", "table-winners", "figure-time-shares", "figure-memory", "table-cost":
            assert page.locator(f"#{name}").count() == 1
        assert "compared times are noisy" in page.locator("header").inner_text()

        for view in "memory", "scaling", "datasets", page.locator("[id^=dataset-1-]").get_attribute("id"), "summary":
            page.evaluate("view => location.hash = view", view)
            page.locator(f"#{view}").wait_for()
            assert views.count() == 1 and page.evaluate("document.documentElement.scrollWidth") <= 360, view

        page.locator("nav a").first.focus()
        for key in "Tab", "Enter", "Tab", "Enter":
            page.keyboard.press(key)
        page.locator("#workload-pagerank h2:focus").wait_for()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        table = page.locator("#table-pagerank-comparison")
        assert not table.is_visible()
        page.locator("details:has(> #table-pagerank-comparison) > summary").press("Enter")

        def column(number):
            cells = table.locator(f"tbody tr:not([hidden]) td:nth-child({number})")
            return cells.evaluate_all("cells => cells.map(cell => +cell.dataset.v || cell.textContent)")

        first = column(4)
        for expected in sorted(first), sorted(first, reverse=True), first:
            table.get_by_role("button", name=re.compile("^Run")).click()
            assert column(4) == expected
        table.locator("input").fill("SciPy iterations=3")
        assert column(2) == ["scipy"] * 25
        page.emulate_media(media="print")
        assert views.count() == page.locator("main > section").count() and not page.locator("nav").is_visible()
    assert complaints == [] and requests == [path.as_uri()]
