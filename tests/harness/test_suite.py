import re

import pytest
from edgemark.common.errors import InputError
from edgemark.harness.sites.site import Site
from edgemark.harness.suites.plugins import registry
from edgemark.harness.suites.suite import bundled_suites, load_suite
from support import write

CLAIM = "{source: s, statement: t, test: {measure: %s, workloads: %s}}"
BASE = "experiments: / - workloads: bfs /   datasets: grid:side=3"


@pytest.mark.parametrize("name", bundled_suites())
def test_bundled_suites_load(name):
    assert load_suite(name).specs


def test_a_grid_expands_only_where_a_system_can_follow_it():
    extra = "ranks: [1, 2] /   threads: 1 /   rounds: 2 /   set: {precision: [32, 64], iterations: 3}"
    content = f"{BASE.replace('bfs', 'pagerank')} /   systems: [pregel, scipy, igraph] /   {extra}"
    suite = load_suite(str(write("s.yaml", content)))
    one_round = [("pregel", "1×1"), ("pregel", "2×1"), ("scipy", "1×1, precision=32"), ("scipy", "1×1")]
    assert [(spec.system.name, spec.setting) for spec in suite.specs] == one_round * 2
    assert [spec.round for spec in suite.specs] == [0] * 4 + [1] * 4
    assert all(spec.params == {"iterations": 3, "damping": 0.85} for spec in suite.specs)
    assert "convergence" in suite.declined["pagerank", "igraph"]


def test_an_optional_system_runs_where_ours_names_it():
    suite = load_suite(str(write("s.yaml", f"ours: static-csr / {BASE}")))
    systems = {spec.system.name: suite.sides_with(spec.system) for spec in suite.specs}
    assert systems["static-csr"] and not systems["pregel"]


def test_a_file_is_found_beside_the_suite_and_read_as_told():
    write("study/g.txt", "1 2")
    content = "datasets: /   mine: {from: g.txt, directed: false} / experiments: [{workloads: wcc, datasets: mine}]"
    dataset = load_suite(str(write("study/s.yaml", content))).datasets["mine"]
    assert (dataset.name, dataset.directed, dataset.path.exists()) == ("mine", False, True)


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        ("", 1, "must be a mapping"),
        ("title: x / experiment: []", 2, "did you mean 'experiments'"),
        (f"{BASE} /   sistems: scipy", 4, "did you mean 'systems'"),
        (f"{BASE} /   systems: scipi", 4, "did you mean 'scipy'"),
        (f"{BASE} /   ranks: [1, 0]", 4, "`ranks` must be a count from 1"),
        (f"{BASE} /   repeats: many", 4, "`repeats` must be a whole number"),
        (f"{BASE} /   set: /     seed: 1 /     sorce: 2", 6, "did you mean 'source'"),
        (f"{BASE} /   set: {{sources: 0}}", 4, "at least 1"),
        (f"{BASE} /   datasets: karate", 4, "given twice"),
        (f"{BASE} /   ranks: [1", 5, "not valid YAML"),
        (f"{BASE} / - workloads: wcc", 4, "'datasets' is a required"),
        (f"{BASE} / - workloads: pagerank /   datasets: gone.mtx", 5, "no file 'gone.mtx'"),
        (f"{BASE} / plugins: [gone.py]", 4, "not a Python file"),
        (BASE.replace("bfs", "BSF"), 2, "unknown workload"),
        (f"{BASE} / include: s.yaml", 4, "in itself"),
        (f"{BASE} / claims: [{CLAIM % ('share-of-optimum', 'bfs')}]", 4, "has no meaning in bfs"),
        (f"{BASE} / claims: [{CLAIM % ('time-to-accuracy', 'embedding')}]", 4, "needs `of`"),
        (f"{BASE} / include: gone.yaml", 4, "no suite file"),
        (f"{BASE} /   timeout: .nan", 4, "not a number"),
        (f"{BASE} /   ranks: {10**30}", 4, "at most 64 bits"),
        (f"{BASE} /   set: {{seed: {[*range(400)]}, sources: {[*range(1, 400)]}}}", 4, "limit of 100,000 runs"),
        (f"{BASE} / title: &itself [*itself]", 4, "32 levels"),
        (f"{BASE} / title: [&0 x, {', '.join(f'&{n + 1} [*{n}, *{n}]' for n in range(25))}]", 4, "100,000 values"),
        (f"allow_absent: true / {BASE.replace('grid:side=3', 'karatee')}", 4, "did you mean 'karate'"),
        (f"allow_absent: true / {BASE.replace('side', 'size')}", 4, "did you mean 'side'"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_faults_are_named_with_file_and_line(content, line, cause):
    with pytest.raises(InputError, match=rf"^s\.yaml, line {line}: .*{re.escape(cause)}"):
        load_suite(str(write("s.yaml", content)))


def test_an_included_file_keeps_its_own_defaults_and_paths():
    write("parts/g.txt", "1 2")
    write("parts/a.yaml", "rounds: 2 / experiments: [{workloads: wcc, datasets: g.txt, systems: scipy}]")
    suite = load_suite(str(write("s.yaml", f"include: parts/*.yaml / {BASE} /   systems: scipy")))
    assert [(spec.workload.name, spec.round) for spec in suite.specs] == [("bfs", 0), ("wcc", 0), ("wcc", 1)]


def test_a_system_has_the_kind_of_its_folder_unless_it_gives_its_own():
    classes = "class A(PregelSystem): name = 'a' / class B(PregelSystem): name, kind = 'b', 'reference'"
    plugin = write("mine.py", f"from edgemark.systems.ours.pregel import PregelSystem / {classes}")
    systems = registry([plugin]).systems
    expected = {"pregel": "engine", "scipy": "library", "gap": "external", "marius": "external", "a": "library"}
    expected |= dict.fromkeys(["static-csr", "sync-swap", "harp-style", "b"], "reference")
    assert {name: systems[name].kind for name in expected} == expected
    with pytest.raises(InputError, match=r"line 3.*did you mean 'reference'"):
        registry([write("bad.py", plugin.read_text().replace("reference", "referense"))])


def test_weak_scaling_grows_the_data_with_the_cores():
    def grown(dataset):
        experiment = f'{{workloads: wcc, datasets: "{dataset}", systems: pregel, threads: quadrupling, weak: true}}'
        specs = load_suite(str(write("s.yaml", f"experiments: [{experiment}]")), Site(24, 2**36)).specs
        return {spec.threads: spec.dataset.name for spec in specs}

    assert grown("rmat:scale=5") == {1: "rmat:scale=5", 4: "rmat:scale=7", 16: "rmat:scale=9"}
    assert grown("geometric:vertices=100,degree=4")[24] == "geometric:vertices=2400,degree=4"
    with pytest.raises(InputError, match="line 1: `weak` needs a generator"):
        grown("grid:side=3")


def test_the_scaling_suite_takes_every_engine_to_all_cores_on_generated_data():
    suite = load_suite("scaling", Site(16, 2**36))
    assert not any(dataset.public for dataset in suite.datasets.values())
    threaded = {spec.system.name for spec in suite.specs if spec.threads == 16}
    assert threaded >= {"pregel", "suitor", "multilevel", "dynamic", "force", "outofcore", "rptrees", "structure"}
    assert {spec.ranks * spec.threads for spec in suite.specs} == {1, 4, 16}


ONE_RUN = "experiments: [{workloads: wcc, datasets: 'grid:side=3', systems: pregel}]"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        *((f"include: '{pattern}'", "no suite file") for pattern in ("", ".", "a**b", "a" * 300)),
        ('plugins: "a\\0"', "no character"),
        ('title: "\\ud800"', "no character"),
    ],
)
def test_text_that_is_no_path_or_no_text_is_refused_with_its_line(line, cause):
    with pytest.raises(InputError, match=f"s.yaml, line 2: .*{cause}"):
        load_suite(str(write("s.yaml", f"{ONE_RUN} / {line}")))


def test_a_file_that_is_included_twice_counts_once():
    write("30.yaml", ONE_RUN)
    for number in range(30):
        write(f"{number}.yaml", f"include: [{number + 1}.yaml, {number + 1}.yaml]")
    assert len(load_suite("0.yaml").files) == 31


def test_equal_runs_count_towards_the_limit(monkeypatch):
    monkeypatch.setattr("edgemark.harness.suites.suite.MOST_RUNS", 50)
    write("s.yaml", ONE_RUN.replace("pregel", "pregel, rounds: 20, set: {every: [1, 1, 1]}"))
    with pytest.raises(InputError, match="limit of 50 runs"):
        load_suite("s.yaml")


def test_a_pattern_that_python_cannot_hold_is_refused():
    manifest = write("m.yaml", "reads: metis / seconds: '(a{99999999999})' / workloads: {wcc: [x]}")
    with pytest.raises(InputError, match="line 2: `seconds` is not a regular expression"):
        registry([manifest])
