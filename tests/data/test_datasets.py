import gzip
from pathlib import Path

import pytest
from edgemark.common.errors import InputError
from edgemark.data.catalogue import catalogue
from edgemark.data.datasets import resolve
from edgemark.data.download import Network, Unreachable
from support import write

OFFLINE = Network(offline=True)


def counts(dataset, *names, network=OFFLINE):
    summary = dataset.store(network).summary
    return tuple(summary[name] for name in names)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("ca-grqc", "did you mean 'ca-GrQc'"),
        ("rmta:scale=3", "did you mean 'rmat'"),
        ("rmat:scal=3", "did you mean 'scale'"),
        ("rmat:scale=big", "whole number"),
        ("rmat:20", "KEY=VALUE"),
        ("grid:side=0", "at least 1"),
        ("missing.txt", "no file"),
        (".", "is a folder"),
        ("x" * 5000, "unknown dataset"),
    ],
)
def test_what_is_no_dataset_is_refused_with_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        resolve(text)


def test_info_counts_what_was_dropped_and_merged_in_either_direction():
    write("g.txt", "1 2 / 2 1 / 1 2 / 7 7")
    names = "vertices", "edges", "directed", "self_loops", "duplicates"
    assert counts(resolve("g.txt"), *names) == (3, 2, True, 1, 1)
    assert counts(resolve("g.txt", directed=False), *names) == (3, 1, False, 1, 2)


def test_a_store_is_reused_until_its_file_changes_or_it_is_damaged():
    dataset = resolve(str(write("g.txt", "1 2 / 2 3")))
    assert dataset.stored() is None
    assert counts(dataset, "vertices") == (3,)
    assert dataset.stored()
    write("g.txt", "1 2 / 3 4")
    assert counts(dataset, "vertices") == (4,)
    (dataset.folder / "header.json").write_text("{")
    assert counts(dataset, "vertices") == (4,)


def test_specs_that_mean_the_same_share_a_store_in_the_chosen_folder(monkeypatch):
    monkeypatch.setenv("EDGEMARK_DATA", "shared")
    assert resolve("rmat:seed=1,scale=5").folder == resolve("rmat:scale=5").folder != resolve("rmat:scale=6").folder
    assert resolve("rmat:scale=5").store(OFFLINE).folder.parts[0] == "shared"


def test_a_published_file_with_other_counts_is_never_stored():
    Path("mirror/deep").mkdir(parents=True)
    Path("mirror/deep/wiki-Vote.txt.gz").write_bytes(gzip.compress(b"1 2\n"))
    with pytest.raises(Unreachable, match="wiki-Vote: the file has 2 vertices, but the catalogue expects 7,115"):
        resolve("wiki-Vote").store(Network(mirror="mirror"))
    assert resolve("wiki-Vote").stored() is None
    assert Path("mirror/deep/wiki-Vote.txt.gz").exists()


# Counted apart with pandas and SciPy: vertices, entries, loops, edges.
PUBLISHED = {
    "ca-GrQc": (5242, 28980, 12, 14484),
    "email-Enron": (36692, 367662, 0, 183831),
    "wiki-Vote": (7115, 103689, 0, 103689),
    "email-Eu-core": (1005, 25571, 642, 24929),
    "CollegeMsg": (1899, 59835, 0, 20296),
    "soc-sign-bitcoinotc": (5881, 35592, 0, 35592),
    "bcsstk13": (2003, 42943, 2003, 40940),
    "zenios": (2873, 15032, 2873, 12159),
    "jagmesh7": (1138, 4294, 1138, 3156),
    "west0067": (67, 294, 2, 292),
    "cryg2500": (2500, 12349, 2500, 9849),
    "lp_afiro": (78, 102, 0, 102),
    "karate": (34, 78, 0, 78),
    "wing": (62032, 121544, 0, 121544),
}


@pytest.mark.parametrize("name", PUBLISHED)
def test_published_graphs_load_with_their_counts(name, public_data):
    mirror = Network(offline=True, mirror=str(public_data))
    found = counts(resolve(name), "vertices", "entries", "self_loops", "edges", "directed", network=mirror)
    assert found == (*PUBLISHED[name], catalogue()[name].directed)
