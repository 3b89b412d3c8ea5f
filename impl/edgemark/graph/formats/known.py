"""Which format a file has, by its suffix or by how it starts. A known format is never taken for an edge list."""

import re

from edgemark.graph.formats.fields import COUNT
from edgemark.graph.formats.table import is_numeric, is_whole
from edgemark.graph.formats.text import TextFile

_SUFFIXES = {
    "Matrix Market": ".mtx",
    "METIS": ".graph .metis",
    "DIMACS": ".gr .max .col .clq .dimacs",
    "GraphML": ".graphml",
    "GML": ".gml",
    "GEXF": ".gexf",
    "Pajek": ".paj",
    "node-link JSON": ".json",
    "graph6": ".g6 .s6",
    "adjacency": ".adjlist",
    "vectors": ".vec .emb",
    "GAP": ".sg .wsg",
    "SciPy": ".npz",
    "MATLAB": ".mat",
    "Parquet": ".parquet .pq",
    "Arrow": ".feather .arrow",
    "HDF5": ".hdf5 .h5",
}
_UNREAD_SUFFIXES = {
    "Graphviz DOT": ".dot .gv",
    "GUESS's GDF": ".gdf",
    "a spreadsheet": ".xls .xlsx .ods",
    "a Python pickle": ".pkl .pickle .gpickle .pt .pth",
    "R's own format": ".rds .rda .rdata",
    "RDF": ".ttl .nt .nq .n3 .rdf .owl",
    "an hMETIS hypergraph": ".hgr",
    "Harwell-Boeing": ".rb .hb .rua .rsa .pua .psa",
    "Trivial Graph Format": ".tgf",
    "LGL": ".lgl",
    "Cytoscape's SIF": ".sif",
    "graph-tool's": ".gt",
    "digraph6": ".d6",
    "TSPLIB": ".tsp .atsp",
    "JSON Lines": ".jsonl .ndjson",
    "YAML": ".yaml .yml",
    "SQLite": ".sqlite .sqlite3",
    "an archive or compression other than zip, tar, gzip, bzip2, xz and Zstandard": ".7z .rar .lz4",
}
# Of the first line that is no comment.
_STARTS = {
    "DIMACS": rf"p\s+(sp|max|min|asn|edges?|col|cnf|tww?|tdp?|cep|ds)\s+{COUNT}\s+{COUNT}\s*(\n|$)",
    "Ligra": r"(Weighted)?AdjacencyGraph\s*(\n|$)",
    "GraphML": r"(?s)<.*<graphml|<graphml",
    "GEXF": r"(?s)<.*<gexf|<gexf",
    "GML": r'(?s)graph\s*\[|Creator\s+".*\bgraph\s*\[',
    "Pajek": r"(?i)\*(vertices\s+\d|network\b)",
    "node-link JSON": r'\{\s*"|\[\s*[\[{]',
    "graph6": r">>(graph|sparse)6<<",
    "NetworkX edge list": r"[^{\n]+[\s,;|]\{('.*)?\}\s*(\n|$)",
}
_UNREAD_STARTS = {
    "Graphviz DOT": r'(?i)(strict\s+)?(di)?graph\s*("[^"]*"|\w+)?\s*\{',
    "GUESS's GDF": r"(?i)(node|edge)def>",
    "UCINET's DL": r"(?i)dl[\s,]+n[rc]?\s*=",
    "NetDraw's VNA": r"(?i)\*(node|tie) data",
    "LEDA": r"LEDA\.GRAPH",
    "Tulip": r"\(tlp\b",
    "SteinLib": r"33D32945",
    "LEMON's LGF": r"@nodes\s*\n",
    "RDF": r"@prefix\s|<\w+:[^>\s]*>\s+<\w+:[^>\s]*>\s+\S.*\.\s*(\n|$)",
    "a web page": r"(?i)<!doctype html|<html\s",
    "XML other than GraphML and GEXF": r"<\?xml",
    "a Git LFS pointer": r"version https://git-lfs",
}
UNREAD = {*_UNREAD_SUFFIXES, *_UNREAD_STARTS}
_BY_SUFFIX = {suffix: name for name, all_of in (_SUFFIXES | _UNREAD_SUFFIXES).items() for suffix in all_of.split()}
_MOST_COMMENTS, _LINES, _CHARACTERS = 10_000, 8, 4096


def by_suffix(suffix: str) -> str | None:
    return _BY_SUFFIX.get(suffix)


def is_graph_suffix(suffix: str) -> bool:
    """Among a bundle's files, which often have a description or settings beside the graph."""
    edges = suffix in (".edges", ".edgelist", ".el", ".wel", ".net")
    return edges or (suffix in _BY_SUFFIX and _BY_SUFFIX[suffix] not in (*UNREAD, "node-link JSON"))


def by_start(file: TextFile) -> str | None:
    """The file is left at its start."""
    comments: list[str] = []
    lines: list[str] = []
    while len(lines) < _LINES and len(comments) < _MOST_COMMENTS and (line := file.line()) is not None:
        (comments if not lines and re.match(r"\s*([#%]|c\s|c?$)", line) else lines).append(line)
    file.put_back(comments + lines)
    if any(re.match(r"\s*%+\s*matrixmarket", line, re.IGNORECASE) for line in comments[:1]):
        return "Matrix Market"
    start = "\n".join(line[:_CHARACTERS] for line in lines).lstrip()
    for name, pattern in (_STARTS | _UNREAD_STARTS).items():
        if re.match(pattern, start):
            return name
    if any(line.startswith("# GMT ") for line in comments[1:2]):  # As NetworkX's write_adjlist starts.
        return "adjacency"
    return "vectors" if not any(comments) and _is_word2vec([line.split() for line in lines]) else None


def _is_word2vec(rows: list[list[str]]) -> bool:
    if len(rows) < 2 or len(rows[0]) != 2 or not all(re.fullmatch(COUNT, count) for count in rows[0]):
        return False
    fitting = [row[1:] for row in rows[1:] if len(row) == int(rows[0][1]) + 1 > 2]
    return all(is_numeric(value) for row in fitting for value in row) and not all(is_whole(row[0]) for row in fitting)
