import re
import shlex
import tomllib
from pathlib import Path

import numpy as np
import typer
import yaml
from edgemark.cli.main import app
from edgemark.common.files import BUNDLED
from edgemark.harness.sites.site import here
from edgemark.harness.sites.slurm import load_site
from edgemark.harness.suites.suite import load_suite
from forks import forked
from scipy.spatial import KDTree
from support import command, edgemark, examples, run_examples, write


def test_the_tutorial_leads_from_a_file_to_a_figure():
    """With one round of one repeat, and a smaller grid."""
    page = "docs/tutorial.md"
    convert, info, *runs, report = (shlex.split(line) for block in examples(page, "") for line in block.splitlines())
    edgemark(*convert[1:])
    assert edgemark(*info[1:]).stdout.startswith(examples(page, "text")[0])
    for run in runs:
        edgemark(*run[1:], "--repeats", 1)
    assert abs(np.loadtxt("ranks.csv", delimiter=",")[:, 1].sum() - 1) < 1e-4
    study = "".join(examples(page, "yaml")).replace("[3, 6]", "1\nrepeats: 1").replace("side=500", "side=30")
    Path("study.yaml").write_text(study.replace("doubling", "[1, 2]"))
    command(*report)
    exec(examples(page, "python")[0], made := {})
    assert list(made["launches"].status) == ["ok"] * 6
    text = (BUNDLED / page).read_text()
    for file in re.findall(r"[{`]((?:results|report)/[^}`]+)", text):
        assert list(Path().glob(f"{file}*")), file
    assert re.search(r"\\edgemark\{(.*?)\}", text)[1] in Path("results/study/macros.tex").read_text()
    assert Path("results/study/figures/bfs-scaling.pdf").exists() or here().cores < 2


def test_the_example_suite_loads():
    write("edges.csv", "1,2,5")
    Path("s.yaml").write_text(examples("docs/suites.md", "yaml")[0])
    assert set(load_suite("s.yaml").datasets) == {"skewed", "mine", "ca-GrQc"}


def test_the_example_run_writes_its_output():
    line = next(block for block in examples("docs/suites.md", "") if block.startswith("edgemark run"))
    edgemark(*shlex.split(line)[1:])
    assert Path("distances.txt").read_text().splitlines()[5] == "5 0.000000000000000e+00"


def test_the_example_system_passes_validation():
    Path("mine.py").write_text(examples("docs/systems.md", "python")[0])
    edgemark("run", "bfs", "rmat:scale=6", "--plugin", "mine.py", "--system", "networkx", "--repeats", 1)


def test_the_example_manifest_runs():
    edgemark("init")
    Path("my-bfs.yaml").write_text(examples("docs/systems.md", "yaml")[0])
    line = re.search(r"`(edgemark run bfs .*?)`", (BUNDLED / "docs/systems.md").read_text())[1]
    assert "self-reported" in forked(*shlex.split(line), "--repeats", 1).stdout


def test_the_example_site_loads():
    Path("site.yaml").write_text(examples("docs/clusters.md", "yaml")[0] + "  cores: 8\n  memory: 8\n  nodes: 8")
    assert load_site(Path("site.yaml")).ranks_per_node == 4


def test_every_link_between_pages_leads_somewhere():
    for page in *BUNDLED.glob("*.md"), *(BUNDLED / "docs").glob("*.md"):
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name} links to {name}"
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else [""]
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings], page.name


def test_the_neighbour_examples_run():
    run_examples("docs/knn.md")
    assert len(Path("neighbours.txt").read_text().split()) == 1797 * 11


def test_the_neighbours_from_python_are_the_nearest():
    exec(examples("docs/knn.md", "python")[0], made := {})
    nearest = KDTree(made["vectors"]).query(made["vectors"], 6)[1][:, 1:]
    assert (made["found"].neighbours == nearest).mean() > 0.9


def test_the_analytics_examples_run():
    run_examples("docs/analytics.md")
    assert Path("pairs.txt").read_text().startswith("0 9.000000000000000e+02\n1 ")
    assert Path("flows.txt").read_text().startswith("0 ")


def test_the_python_examples_run():
    """Each asserts its own answer."""
    for code in examples("README.md", "python") + examples("docs/python.md", "python"):
        exec(code)
    assert Path("mine.csv").exists() and Path("model.npz").exists()


def test_the_example_claim_loads():
    Path("s.yaml").write_text(examples("docs/claims.md", "yaml")[0])
    assert load_suite("s.yaml").claims[0]["expect"] == "below"


def test_every_command_in_the_manual_is_one_that_the_program_takes():
    """Some need a cluster, a GPU or an hour, so no other test runs them."""
    program = typer.main.get_command(app)
    pages = "README.md", *(f"docs/{page.name}" for page in (BUNDLED / "docs").glob("*.md"))
    lines = [line for page in pages for block in examples(page, "") for line in block.splitlines()]
    commands = [shlex.split(re.sub(r"[][]", "", line), comments=True) for line in lines if line.startswith("edgemark ")]
    assert len(commands) > 20
    for _, name, *arguments in commands:
        program.commands[name].make_context(name, [word.replace("FACTOR", "2") for word in arguments])


def test_the_citation_names_this_version():
    citation = yaml.safe_load((BUNDLED / "CITATION.cff").read_text())
    assert f"## {citation['version']}" in (BUNDLED / "CHANGELOG.md").read_text().splitlines()[:3]
    assert citation["version"] == tomllib.loads((BUNDLED / "pyproject.toml").read_text())["project"]["version"]
