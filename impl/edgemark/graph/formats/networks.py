"""NetworkX's graphs, and the formats that it reads and writes: GraphML, GML, GEXF, node-link JSON and graph6."""

import json
import math
import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from edgemark.common.errors import InputError
from edgemark.graph.entries import Entries, check_memory
from edgemark.graph.formats.fields import NOT_TEXT, is_garbled, shortened
from edgemark.graph.formats.roles import role_of
from edgemark.graph.formats.table import separator_of
from edgemark.graph.formats.text import Source, TextFile, decoding
from edgemark.graph.numbering import number_names

# Roughly, for a vertex that is a Python object while its file is read.
_BYTES_PER_OBJECT = 1000


def check_objects(vertices: int, where: str) -> None:
    """A few bytes of a file can announce any number of isolated vertices."""
    check_memory(vertices * _BYTES_PER_OBJECT, f"{where}: {vertices:,} vertices")


def from_edges(nodes: Iterable[object], edges: Sequence[tuple[int, int, float | None]]) -> Entries:
    """Ends are positions among `nodes`. Where some edges have a weight, the others weigh 1."""
    names = list(map(as_name, nodes))
    ids, position = number_names(names)
    if len(ids) < len(names):
        raise InputError("two nodes of the network read the same as text")
    sources, targets = (position[np.array([edge[end] for edge in edges], np.int64)] for end in (0, 1))
    entries = Entries(ids, sources, targets, None)
    if any(edge[2] is not None for edge in edges):
        entries.weights = np.array([1 if edge[2] is None else edge[2] for edge in edges], np.float64)
    return entries


def as_name(node: object) -> str:
    return str(int(node) if isinstance(node, float) and node.is_integer() else node)


def to_weight(value: Any, where: str) -> float:
    try:
        if (weight := float(value)) > -math.inf:
            return weight
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(f"{where}: the weight '{shortened(str(value))}' is not a finite number, nor inf")


def from_network(network: Any, name: str, weight: str | None = None, label: str = "") -> Entries:
    """`weight` is the attribute that has one, if not found by its name. Distinct `label`s become the ids."""
    edges = list(network.edges(data=True))
    defaults = network.graph.get("edge_default") or {}
    attributes = {key for *_, data in edges for key in data} | set(defaults)
    weight = weight or _weight_among(attributes)
    position = {node: place for place, node in enumerate(network)}
    labels = [data.get(label) for _, data in network.nodes(data=True)]
    labelled = None not in labels and len(set(map(str, labels))) == len(labels)
    weighed = ((u, v, data.get(weight, defaults.get(weight))) for u, v, data in edges)
    listed = [
        (position[u], position[v], None if value is None else to_weight(value, f"{name}, edge {(u, v)}"))
        for u, v, value in weighed
    ]
    entries = from_edges(labels if labelled else network, listed)
    entries.directed = network.is_directed()
    entries.notes += _unused(attributes - {weight, "id", "key"})
    return entries


def _weight_among(attributes: set[Any]) -> str | None:
    named = sorted(key for key in attributes if isinstance(key, str) and role_of(key) == "weight")
    return next((key for key in named if key.lower() == "weight"), named[0] if named else None)


def _unused(attributes: set[Any]) -> list[str]:
    names = shortened(", ".join(sorted(map(str, attributes))))
    return [f"edge attributes left unused: {names}"] if attributes else []


def read_graphml(source: Source) -> Entries:
    from networkx.readwrite.graphml import GraphMLReader

    with source.binary() as stream, decoding(source.name, "GraphML"):
        content = stream.read()
        # The reader finds nothing in a file that names no namespace.
        content = content.replace(b"<graphml>", f'<graphml xmlns="{GraphMLReader.NS_GRAPHML}">'.encode())
        networks = list(GraphMLReader(force_multigraph=True)(string=content))
    if len(networks) != 1:
        raise InputError(f"{source.name} has {len(networks)} GraphML graphs, and one is needed")
    return from_network(networks[0], source.name)


def read_gexf(source: Source) -> Entries:
    import networkx

    with source.binary() as stream, decoding(source.name, "GEXF"):
        return from_network(networkx.read_gexf(stream), source.name)


def read_gml(file: TextFile) -> Entries:
    import networkx

    with decoding(file.name, "GML"):
        # Published files repeat edges without saying so, which NetworkX refuses.
        text = re.sub(r"(?m)^[ \t]*graph\s*\[", r"\g<0> multigraph 1 ", file.rest(), count=1)
        return from_network(networkx.parse_gml(text, label=None), file.name, label="label")


def read_graph6(file: TextFile) -> Entries:
    import networkx

    with decoding(file.name, "graph6 or sparse6"):
        if len(lines := file.rest().encode().split()) != 1:
            raise InputError(f"{file.name} has {len(lines):,} graphs in graph6 or sparse6, and one is needed")
        if not lines[0].startswith((b":", b">>sparse6")):
            return from_network(networkx.from_graph6_bytes(lines[0]), file.name)
        start = lines[0].partition(b":")[2][:8]
        check_objects(networkx.readwrite.graph6.data_to_n([byte - 63 for byte in start])[0], file.name)
        return from_network(networkx.from_sparse6_bytes(lines[0]), file.name)


def read_node_link(file: TextFile) -> Entries:
    import networkx

    with decoding(file.name, "node-link JSON"):
        content = json.loads(file.rest())
        key = next((key for key in ("edges", "links") if isinstance(content, dict) and key in content), None)
        if not key:
            raise InputError(f"{file.name} is JSON, of which only node-link is read: `nodes`, and `edges` or `links`")
        nodes, said = content.get("nodes", []), content.get("directed")
        whole = {"nodes": nodes, key: content[key], "multigraph": True, "directed": said is not False}
        network = networkx.node_link_graph(whole, edges=key)
        if nodes and len(network) != len(nodes):
            raise InputError(f"{file.name}: each node needs an `id` of its own, and each edge those of its ends")
        entries = from_network(network, file.name)
    entries.directed = None if said is None else entries.directed
    return entries


def read_attributed_edges(file: TextFile) -> Entries:
    """What `write_edgelist` writes: two ends and a dict. NetworkX's own reader passes over odd lines in silence."""
    position: dict[str, int] = {}
    edges: list[tuple[int, int, dict[str, str]]] = []
    while (line := file.line()) is not None:
        before, brace, after = line.strip().partition("{")
        if not before or (before[0] == "#" and not brace):
            continue
        separator = separator_of(before + "x")
        ends = [end.strip() for end in before.rstrip(f" {separator or ''}").split(separator)]
        if len(ends) != 2 or not after.endswith("}") or is_garbled(line):
            raise file.error(
                NOT_TEXT if is_garbled(line) else "expected two vertices and their attributes, as in 1 2 {}"
            )
        source, target = (position.setdefault(end, len(position)) for end in ends)
        edges.append((source, target, dict(re.findall(r"'(\w+)': (?:np\.\w+\()?'?([^,')}]*)", after))))
    attributes = {key for *_, data in edges for key in data}
    weight, names = _weight_among(attributes) or "", list(position)
    listed = [
        (u, v, to_weight(data[weight], f"{file.name}, edge {(names[u], names[v])}") if weight in data else None)
        for u, v, data in edges
    ]
    entries = from_edges(names, listed)
    entries.notes += _unused(attributes - {weight})
    return entries
