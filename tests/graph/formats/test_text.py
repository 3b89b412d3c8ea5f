import bz2
import gzip
import lzma
import re
import tarfile
from pathlib import Path

import numpy as np
import pytest
from edgemark.common.errors import InputError
from edgemark.graph.formats import read_graph, text
from support import listed, write

MTX = "%%MatrixMarket matrix coordinate"
WEIGHTED = [(1, 2, 0.5), (2, 30, 2.0), (30, 1, 7.25)]


@pytest.mark.parametrize(
    "content",
    [
        "1 2 0.5 / 2 30 2 / 30 1 7.25",
        "# a comment /  1\t2   0.5  /  / % another / 2 30 2e0 / 30 1 +7.25 /  / ",
        "\ufeff1,2,0.5\r / 2,30,2\r / 30,1,7.25\r",
        "1 2 0.5\r2 30 2\r30 1 7.25",
        "source,target,weight / 1, 2, 0.5 / ,, / 2, 30, 2 / 30, 1, 7.25",
        "My graph, exported today / ;; / Von;Nach;Gewicht / 1;2;0,5 / 2;30;2 / 30;1;7,25",
        "Results for 2024 / a b c / 1 2 0.5 / 2 30 2 / 30 1 7.25",
        "sep=; / 1;2;0.5;; / 2;30;2;; / 30;1;7.25;;",
        '"Weight","To","From" / "0.5","2","1" / "2","30","2" / "7.25","1","30"',
        ",src,dst,w,remark / 0,1,2,0.5,new / 1,2,30,2, / 2,30,1,7.25,old",
        "1.0|2.0|0.5 / 2.0|3e+01|2 / 30.0|1.0|7.25",
        "1\t2\t0,5 / 2\t30\t2 / 30\t1\t7,25",
    ],
)
def test_an_edge_list_reads_the_same_however_it_was_saved(content):
    assert listed(read_graph(write("graph.txt", content))) == WEIGHTED


@pytest.mark.parametrize(("suffix", "module"), [(".gz", gzip), (".BZ2", bz2), (".xz", lzma)])
def test_compressed_files_are_read_and_cut_ones_refused(suffix, module):
    path, packed = Path(f"graph.txt{suffix}"), module.compress(b"1 2 0.5\n2 30 2\n30 1 7.25")
    path.write_bytes(packed)
    assert listed(read_graph(path)) == WEIGHTED
    path.write_bytes(packed[:-12])
    with pytest.raises(InputError, match=f"{path}: it is damaged or cut short"):
        read_graph(path)


@pytest.mark.parametrize(
    ("name", "content", "vertices", "entries", "directed"),
    [
        ("gaps.txt", "# demo / 10 20 / 20 4000000000", 3, [(10, 20), (20, 4000000000)], None),
        ("wide.txt", f"1 {2**64 - 1} / {2**64 - 2} 1", 3, [(1, 2**64 - 1), (2**64 - 2, 1)], None),
        ("tags.csv", "# c / #ai,#ml / go,#ai", 3, [("#ai", "#ml"), ("go", "#ai")], None),
        ("accents.txt", "Zo\u00eb a / Zoe\u0308 b", 3, [("Zo\u00eb", "a"), ("Zo\u00eb", "b")], None),
        ("english.csv", '1,2,"1,200.5" / 2,3,"1,200"', 3, [(1, 2, 1200.5), (2, 3, 1200)], None),
        ("german.csv", "1;2;1.200,5 / 2;3;1,200 / 3;1;1 000,5", 3, [(1, 2, 1200.5), (2, 3, 1.2), (3, 1, 1000.5)], None),
        ("signed.txt", "-1 5", 2, [(-1, 5)], None),
        ("empty.txt", "# nothing", 0, [], None),
        ("header.csv", "source,target", 0, [], None),
        ("names.csv", 'From,To / Ann,"Lee, Bo" / 7,Ann', 3, [("Ann", "Lee, Bo"), ("7", "Ann")], None),
        ("bare.txt", "a b 1 / b c 2", 3, [("a", "b", 1), ("b", "c", 2)], None),
        ("snap.txt", "# Undirected graph: x / # Nodes: 2 Edges: 1 / 1 2", 2, [(1, 2)], False),
        ("out.k", "% bip unweighted / % 2 2 2 / 1 1 / 2 2", 4, [(1, 3), (2, 4)], False),
        (
            "half.mtx",
            f"{MTX} real symmetric / 3 3 3 / 1 1 4 / 2 1 5 / 3 2 6",
            3,
            [(1, 1, 4), (2, 1, 5), (3, 2, 6)],
            False,
        ),
        ("way.mtx", f"{MTX} pattern general / %c /  / 4 4 2 / 1 2 / 3 2", 4, [(1, 2), (3, 2)], None),
        ("zero.txt", f"{MTX.upper()} REAL General / 3 3 2 / 1 2 0 / 2 3 0.7D1", 3, [(1, 2, 0), (2, 3, 7)], None),
        ("skew.mtx", f"{MTX} integer skew-symmetric / 2 2 1 / 2 1 3", 2, [(2, 1, 3), (1, 2, -3)], None),
        ("complex.mtx", f"{MTX} complex hermitian / 2 2 1 / 2 1 3 -4", 2, [(2, 1, 5)], False),
        ("tall.mtx", f"{MTX} pattern general / 3 2 2 / 1 1 / 3 2", 5, [(1, 4), (3, 5)], False),
        ("zeros.txt", "007 7", 2, [("007", "7")], None),
        ("r.gr", "c x / p sp 3 3 / a 1 2 3 / c y / a 1 2 8 / A 3 2 1", 3, [(1, 2, 3), (1, 2, 8), (3, 2, 1)], True),
        ("lone.graph", "3 1 / 3 /  / 1", 3, [(1, 3)], False),
        ("last.graph", "% c / 3 1 / 2 / 1", 3, [(1, 2)], False),
        ("heavy.graph", "3 2 011 2 / 9 9 2 5 / % c / 9 9 1 5 3 6 / 9 9 2 6", 3, [(1, 2, 5), (2, 3, 6)], False),
    ],
)
def test_formats(name, content, vertices, entries, directed):
    read = read_graph(write(name, content))
    assert (len(read.ids), listed(read), read.directed) == (vertices, entries, directed)


@pytest.mark.parametrize(
    ("name", "content", "line", "cause"),
    [
        ("g.txt", "1 2 / 2 3 / 3 x", 3, "whole number of at most 64 bits, not 'x'"),
        ("g.txt", "x 2 / 2 3 / 3 4", 1, "not 'x'"),
        ("g.txt", "about 1 2 / 2 3", 1, "a title or a damaged row"),
        ("g.csv", "1,2 / #DIV/0!,3 / 3,4", 2, "not '#DIV/0!'"),
        ("g.csv", "1;2;0,5 / 2;3;1.250", 2, "decimal comma"),
        ("g.txt", "# c / 1 2 /  / 3", 4, "expected 2 fields"),
        ("g.txt", "1 / 1 2 / 2 3", 1, "two vertices"),
        ("g.txt", "1 2 / 2 3.5", 2, "not '3.5'"),
        ("g.txt", "1.5 2.5 / 2.5 3.5", 1, "not '1.5'"),
        ("g.txt", f"1 2 / 2 {2**70}", 2, "64 bits"),
        ("g.txt", "1 2 1 / 2 3 nan", 2, "finite"),
        ("g.txt", "1 2 1 / 2 3 heavy", 2, "not 'heavy'"),
        ("g.csv", "1,2,1 / 2,,4", 2, "an empty field"),
        ("g.csv", "1;2;5 / 2;3;1,234", 2, "decimal comma or a thousands separator"),
        ("g.csv", "1,2,01/02/2024", 1, "2024-01-31"),
        ("g.txt", "# Nodes: 3 Edges: 3 / 1 2 / 2 3", 3, "announces 3 edges"),
        ("g.txt", "\0\1\2\3", 1, "not UTF-8"),
        ("g.txt", "<html> / <body>Not found</body>", 1, "two vertices"),
        ("g.mtx", "3 3 1 / 1 2", 1, "%%MatrixMarket"),
        ("g.mtx", "%%MatrixMarket matrix array real general / 1 1 / 1", 1, "only coordinate"),
        ("g.mtx", f"{MTX} real general / % only comments", 2, "size line"),
        ("g.mtx", f"{MTX} pattern general / 3 3 2 / 1 2", 3, "announces 2 entries"),
        ("g.mtx", f"{MTX} pattern general / 3 3 2 / 1 2 / 0 1", 4, "outside 1 to 3"),
        ("g.mtx", f"{MTX} real general / 3 3 1 / 1 2", 3, "expected 3 fields"),
        ("g.mtx", f"{MTX} pattern symmetric / 3 4 0", 2, "square"),
        ("g.mtx", f"{MTX} pattern general / {10**12} {10**12} 1 / 1 2", 2, "limit"),
        ("g.mtx", f"{MTX} pattern general / 5 5 {10**15} / 1 2", 2, "memory"),
        ("g.txt", "a likes b / b knows c", 1, "source,type,target"),
        ("g.gr", "a 1 2 3", 1, "problem line"),
        ("g.gr", "p sp 2 2 / a 1 2 3", 2, "announces 2 arcs"),
        ("g.gr", "p sp 2 1 / e 1 2 3", 2, "must start with a"),
        ("g.max", "p max 2 1 / n 1 s / a 1 2 3", 3, "one sink"),
        ("g.graph", "3 2 / 2 / 1", 3, "announces 2 edges"),
        ("g.graph", "3 1 / 2 / 3 / ", 2, "vertex 1 lists 2"),
        ("g.graph", "2 1 / 2 / 1 / 1", 4, "one more"),
        ("g.graph", "2 1 1 / 2 / 1 5", 2, "format 1"),
        ("g.graph", "2 1 / 2 / 7", 3, "outside 1 to 2"),
    ],
)
def test_faults_are_named_with_file_and_line(name, content, line, cause):
    with pytest.raises(InputError, match=f"^{name}, line {line}: .*{re.escape(cause)}"):
        read_graph(write(name, content))


def test_blocks_lose_no_line_and_keep_the_numbering(monkeypatch):
    monkeypatch.setattr(text, "BLOCK_CHARACTERS", 50)
    lines = [f"{i} {i + 1}" if i % 7 else "# comment" for i in range(500)]
    assert listed(read_graph(write("g.txt", " / ".join(lines)))) == [(i, i + 1) for i in range(500) if i % 7]
    with pytest.raises(InputError, match="line 501:"):
        read_graph(write("g.txt", " / ".join([*lines, "1 two"])))


def test_columns_settle_what_a_third_column_is():
    path = write("g.txt", "1 2 1082040961 likes / 2 3 1082155839 knows")
    entries = read_graph(path, ["target", "source", "time", "type"])
    assert (listed(entries), entries.times.tolist()) == ([(2, 1), (3, 2)], [1082040961, 1082155839])
    assert entries.type_names[entries.types].tolist() == ["likes", "knows"]
    with pytest.raises(InputError, match="did you mean 'weight'"):
        read_graph(path, ["source", "target", "wieght"])


def test_iso_dates_are_times():
    entries = read_graph(write("g.csv", "1,2,1970-01-02 / 2,3,1970-01-01 01:00:30 / 3,4,1970-01-01T02:00+01:00"))
    assert (entries.weights, entries.times.tolist()) == (None, [86400, 3630, 3600])


@pytest.mark.parametrize(
    "dates", ["13/01/1970;01/02/1970", "1/13/1970;2/1/1970", "13.01.1970;01.02.1970", "13 Jan 1970;February 1, 1970"]
)
def test_other_dates_are_read_where_the_column_shows_their_order(dates):
    entries = read_graph(write("g.csv", " / ".join(f"1;2;{date}" for date in dates.split(";"))))
    assert (entries.times / 86400).tolist() == [12, 31]


def test_the_graph_of_an_archive_is_the_matrix_named_after_it():
    write("web/web_coord.mtx", "%%MatrixMarket matrix array real general / 1 1 / 1")
    write("web/web.mtx", f"{MTX} pattern general / 2 2 1 / 2 1")
    with tarfile.open("renamed.tar.gz", "w:gz") as archive:
        for name in "web/web_coord.mtx", "web/web.mtx":
            archive.add(name)
    assert listed(read_graph(Path("renamed.tar.gz"))) == [(2, 1)]


def test_a_graphalytics_pair_keeps_isolated_vertices_and_its_direction():
    write("g.v", "9 / 2 / 5")
    write("g.e", "2 9 0.5")
    assert read_graph(Path("g.e")).directed is None
    write("g.properties", "graph.g.directed = false / graph.g.meta.edges = 1")
    for name in "g.v", "g.e", "g.properties":
        entries = read_graph(Path(name))
        assert (entries.ids.tolist(), listed(entries), entries.directed) == ([2, 5, 9], [(2, 9, 0.5)], False)
    with pytest.raises(InputError, match=r"g\.e, line 2: vertex '4' is not in g\.v"):
        read_graph(write("g.e", "2 9 / 4 5"))
    Path("g.v").unlink()
    with pytest.raises(InputError, match=r"cannot read g\.v"):
        read_graph(Path("g.e"))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("g.txt", "# Nodes: 3 Edges: 3\n1 2 0.5\n2 3 1\n3 1 2\n"),
        ("g.csv", 'from,to,date\n"a",b,2020-01-01\nb,c,2020-01-02\n'),
        ("g.mtx", f"{MTX} real symmetric\n3 3 2\n2 1 0.5\n3 2 1\n"),
        ("g.max", "p max 3 2\nn 1 s\nn 3 t\na 1 2 5\na 2 3 1\n"),
        ("g.graph", "3 2 1\n2 5\n1 5 3 6\n2 6\n"),
    ],
)
def test_a_mangled_file_is_read_or_refused_but_never_crashes(name, content):
    rng, alphabet, outcomes = np.random.default_rng(7), list(b'0129 \t\n\r,;"#%-.ex\0\xff'), set()
    for _ in range(300):
        mangled = bytearray(content.encode())
        for place in rng.integers(0, len(mangled), rng.integers(1, 4)):
            mangled[place : place + rng.integers(0, 4)] = bytes(rng.choice(alphabet, rng.integers(0, 3)).tolist())
        Path(name).write_bytes(mangled)
        try:
            entries = read_graph(Path(name))
        except InputError as error:
            outcomes.add("refused")
            assert str(error).startswith((name, f"cannot read {name}")), mangled
        else:
            outcomes.add("read")
            assert len(listed(entries)) == len(entries.sources), mangled
    assert outcomes == {"read", "refused"}


@pytest.mark.parametrize(
    "odd", ["", "-3\t1\t1", f"{2**63 + 5}\t1\t1", f"{2**31}\t1\t1", "4  5\t0.5", "# 1 2 3", "7 8 9 "]
)
def test_a_block_of_plain_numbers_reads_as_any_other_does(odd, monkeypatch):
    rows = np.random.default_rng(0).integers(0, 50, (300, 3)).tolist()
    lines = ["\t".join(map(str, row)) for row in rows]
    Path("g.txt").write_text("\n".join([*lines[:150], odd, *lines[150:]]))
    monkeypatch.setattr("edgemark.graph.formats.text.BLOCK_CHARACTERS", 200)
    quickly = read_graph(Path("g.txt"), ("source", "target", "weight")).arrays()
    monkeypatch.setattr("edgemark.graph.formats.edge_list.whole_numbers", lambda *_: None)
    slowly = read_graph(Path("g.txt"), ("source", "target", "weight")).arrays()
    assert quickly["ids"][quickly["sources"]][:150].tolist() == [row[0] for row in rows[:150]]
    assert {name: (a.dtype, a.tolist()) for name, a in quickly.items()} == {
        name: (a.dtype, a.tolist()) for name, a in slowly.items()
    }
