"""What goes into a paper: the tables of times, sweeps, ablations, labels, macros, and all of it through LaTeX."""

import re
import shutil
import subprocess
from contextlib import chdir
from pathlib import Path

import pytest
import yaml
from edgemark import api
from edgemark.cli.direct import run_directly
from edgemark.common.errors import InputError
from edgemark.harness.runner.measure import measure
from edgemark.harness.suites.suite import load_suite
from edgemark.parallel.threads import usable_cores
from edgemark.report.render.lettering import fitted, width_of
from edgemark.report.render.looks import Looks
from edgemark.report.render.tables import Field, Table
from report.studies import made_up_study, published, results, rows, skip_drawing, study_of
from support import edgemark, examples, write

ODD = "R_1 & 100% [x] | 图 ε"
MANIFEST = "reads: metis / mpi: true / threads: true / options: {width: 4, lazy: false} / workloads: {wcc: [sh]}"
SUITE = f"""
rounds: 4
plugins: mine.yaml
ours: mine
datasets: {{a: grid:side=3, b: grid:side=4, c: grid:side=5}}
labels: {{systems: {{scipy: SciPy, mine: "{ODD}"}}, datasets: {{b: Bee}}}}
experiments:
  - {{workloads: wcc, datasets: [a, b, c], systems: [mine, scipy], threads: [1, 2]}}
  - {{workloads: wcc, datasets: [a, b], systems: mine, threads: 2, set: {{width: [1, 16]}}}}
  - {{workloads: wcc, datasets: [a, b], systems: mine, threads: 2, set: {{lazy: true}}}}
  - {{workloads: wcc, datasets: c, systems: mine, ranks: 2, threads: 1}}
"""
needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="there is no LaTeX")


def fill(spec, record):
    """Ours takes 2, 8 and 32 s on one core. SciPy takes 3 and 1 s, and then runs out of time."""
    size, options = {"a": 1, "b": 4, "c": 16}[spec.dataset.name], spec.options
    seconds = {1: 3, 4: 1, 16: 0}[size]
    if spec.system.name == "mine":
        seconds = 2 * size / spec.threads * {1: 2, 4: 1, 16: 3}[options["width"]] * (1 + size * options["lazy"])
        record["metrics"]["phase_sort_seconds"], record["output"] = seconds / 4, "<sorted>"
    record["seconds"] |= {"prepare": 0, "first": seconds + 1, "run": [seconds] if seconds else []}
    record["status"], record["provenance"]["oversubscribed"] = "ok" if seconds else "timeout", False


@pytest.fixture(scope="module")
def drawn(tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("drawn")), pytest.MonkeyPatch.context() as patch:
        skip_drawing(patch)
        write("mine.yaml", MANIFEST)
        Path("s.yaml").write_text(SUITE)
        return published(made_up_study(fill)), Path.cwd()


@pytest.fixture
def page(drawn, monkeypatch):
    monkeypatch.chdir(drawn[1])
    return drawn[0]


def listed(name):
    return [list(row.values()) for row in rows(name)]


def test_the_table_of_times_has_the_suites_labels_and_order_the_best_in_bold_a_failure_and_a_fair_mean(page):
    assert list(rows("tables/wcc-run")[0]) == ["Dataset", "SciPy [s]", f"{ODD} [s]"]
    *times, whole, mean = listed("tables/wcc-run")
    assert whole[:2] == ["Geometric mean", "–"] and float(whole[2]) == pytest.approx(4)
    assert times == [["Bee", "1.0", "4.0"], ["a", "3.0", "1.0"], ["c", "timeout", "16.0"]]
    assert [mean[0], *map(float, mean[1:])] == ["Geo. mean of 2", pytest.approx(3**0.5), pytest.approx(2)]
    latex = Path("results/s/tables/wcc-run.tex").read_text()
    assert r"Bee & \textbf{1.00} & 4.00 \\" in latex and r"c & timeout & 16.0 \\" in latex
    assert {row["dataset"] for row in rows("speedups")} == {"a", "b"}


def test_a_program_without_mpi_gets_its_scaling_a_sweep_an_ablation_and_its_phases(page):
    scaling = [(row["threads"], row["speed_up"]) for row in rows("figures/wcc-scaling") if row["problem"] == "a"]
    assert scaling == [("1", "1.0"), ("2", "2.0")]
    sweep = [(row["width"], row["run_s"]) for row in rows("figures/wcc-sweep-width") if row["problem"] == "a"]
    assert sweep == [("1", "2.0"), ("4", "1.0"), ("16", "3.0")]
    ablation = {name: list(map(float, ratios)) for name, *ratios in listed("tables/wcc-ablation")}
    expected = {"width=1": [2, 2, 2], "width=16": [3, 3, 3], "lazy=True": [5, 2, 10**0.5]}
    assert ablation == {name: pytest.approx(ratios) for name, ratios in expected.items()}
    assert all(float(row["sort [s]"]) == float(row["Run [s]"]) / 4 for row in rows("tables/wcc-reported"))
    assert "&lt;sorted&gt;" in page


def test_bytes_that_nobody_counted_are_not_zero(page):
    assert [row["Sent [bytes]"] for row in rows("tables/communication")] == ["not measured"]
    assert "figure-wcc-bytes" not in page


def test_the_macros_hold_the_numbers(page):
    values = dict(re.findall(r"^\\edgemarkset\{(.*?)\}\{(.*)\}$", Path("results/s/macros.tex").read_text(), re.M))
    assert values["s/wcc/a/run/speedup"] == r"3.00\ensuremath{\times}" and values["s/wcc/a/run/rival"] == "SciPy"
    assert values["s/wcc/mine/over/scipy/run/speedup"].startswith(f"{(3 / 4) ** 0.5:.2f}")
    assert (values["s/wcc/b/mine/first"], values["s/c/edges"], values["s/run/slower"]) == ("5.00~s", "40", "1")
    assert "s/wcc/c/scipy/run" not in values


def test_the_results_are_a_tidy_table(page):
    frame = api.results("results/s")
    assert len(frame) == len(rows("runs")) and frame[frame.status == "timeout"].run.isna().all()
    plain = frame[(frame.system == "mine") & (frame.threads == 2) & (frame["options.width"] == 4) & frame.ranked]
    assert plain.groupby("dataset_label").run.min().to_dict() == {"Bee": 4, "a": 1, "c": 16}
    assert api.results("results/s/records.jsonl").run.sum() == frame.run.sum()
    with pytest.raises(InputError, match="no folder or file 'absent'"):
        api.results("absent")


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ("systems: {scipi: S}", "line 2: unknown system 'scipi'"),
        ("datasets: {g: G}", "line 2: unknown dataset 'g'"),
        ("systems: {scipy: S, pregel: S}", "line 2: scipy and pregel would both be shown as 'S'"),
    ],
)
def test_a_label_names_something_and_is_no_others(labels, cause):
    write("s.yaml", f"experiments: [{{workloads: wcc, datasets: grid:side=3}}] / labels: {{{labels}}}")
    with pytest.raises(InputError, match=cause):
        load_suite("s.yaml")


def test_a_program_of_ours_that_did_not_build_is_an_alarm(monkeypatch):
    skip_drawing(monkeypatch)
    write("mine.yaml", "reads: metis / build: [sh, -c, 'echo an error; false'] / workloads: {wcc: [./a]}")
    write(
        "s.yaml",
        "plugins: mine.yaml / ours: mine / experiments: [{workloads: wcc, datasets: grid:side=3, systems: mine}]",
    )
    page = published(study_of(lambda spec, store: measure(spec, store, "now")))
    assert "mine did not run:</strong> its build failed: an error" in page and "Nothing ran" in page


def test_long_names_fit_and_stay_apart():
    names = [f"{'a long name ' * 5}{middle}{' and its end' * 5}" for middle in "xy"] + ["W" * 90, "short"]
    shown = fitted(names, 84)
    assert len(set(shown)) == 4 and shown[-1] == "short" and max(map(width_of, shown)) < 100


def test_systems_that_meet_differ_in_their_markers_alone():
    names = [f"m{number}" for number in range(6)]
    files = [write(f"{name}.yaml", MANIFEST).name for name in names]
    systems = [*names, "pregel", "scipy", "networkit", "graphblas"]
    write("s.yaml", f"plugins: {files} / experiments: [{{workloads: wcc, datasets: grid:side=3, systems: {systems}}}]")
    looks = Looks(results(made_up_study(lambda spec, record: record.update(status="failed"))).study)
    assert len({colour for colour, _ in looks.values()}) == len({marker for _, marker in looks.values()}) == 10


def compiled(name):
    """Return its log."""
    done = subprocess.run(["pdflatex", "-interaction=nonstopmode", "-halt-on-error", name], capture_output=True)
    assert done.returncode == 0, done.stdout.decode(errors="replace")[-2000:]
    return Path(f"{name}.log").read_text(errors="replace")


@needs_latex
def test_every_table_and_macro_compiles_and_none_is_wider_than_its_column(drawn):
    wide = Table("wide", "", "", " | ".join(["Name", *(f"System {number} [s]" for number in range(30))]))
    wide.add(f"{ODD} " * 20, *[Field("1,234", detail="1,000–2,000")] * 30)
    Path("wide.tex").write_text(wide.latex())
    assert wide.latex().count(r"\toprule") > 1
    shutil.copytree(drawn[1] / "results/s", "s")
    keys = re.findall(r"^\\edgemarkset\{(.*?)\}", Path("s/macros.tex").read_text(), re.MULTILINE)
    body = [rf"\input{{{file}}}\par" for file in ("wide", *Path("s/tables").glob("*.tex"))]
    body += [rf"\edgemark{{{key}}}\par" for key in keys]
    head = r"\documentclass[twocolumn]{article}\usepackage{booktabs,graphicx}\input{s/macros}\begin{document}"
    Path("all.tex").write_text("\n".join([head, *body, r"\end{document}"]))
    assert r"Overfull \hbox" not in compiled("all")


@needs_latex
@pytest.mark.skipif(not shutil.which("cc") or usable_cores() < 2, reason="it needs a C compiler, and two cores")
@pytest.mark.slow
def test_the_example_goes_from_init_to_a_paper_with_no_overfull_box(monkeypatch):
    """The suite is cut down to five launches on one small graph."""
    monkeypatch.setattr("signal.signal", lambda *_: None)
    edgemark("init")
    monkeypatch.chdir("paper")
    suite = yaml.safe_load(Path("study.yaml").read_text()) | {"rounds": 1, "repeats": 1}
    suite["datasets"], suite["labels"]["datasets"] = {"skewed": "rmat:scale=8"}, {"skewed": "R-MAT"}
    suite["experiments"] = [experiment | {"datasets": "skewed"} for experiment in suite["experiments"][:2]]
    suite["experiments"][0]["threads"], suite["experiments"][1]["threads"] = [1, 2], 2
    Path("study.yaml").write_text(yaml.safe_dump(suite))
    assert run_directly("study.yaml")
    assert "Overfull" not in compiled("paper") and Path("paper.pdf").stat().st_size > 10_000
    assert b"/MediaBox [ 0 0 240 " in Path("results/study/figures/bfs-scaling.pdf").read_bytes()
    exec(examples("docs/paper.md", "python")[0], made := {})
    assert set(made["times"].columns) == {"OmpBFS", "SciPy"}
    assert "-O3 -fopenmp" in Path("results/study/tables/builds.csv").read_text()
