"""A dynamic graph beside a dictionary that does the same, for the tests of every back end."""

import operator
from collections import Counter
from unittest.mock import patch

import networkx as nx
import numpy as np
from edgemark.dynamic import DynamicGraph
from edgemark.engines.dynamic import queries
from edgemark.engines.dynamic.blocks import block_words
from edgemark.engines.dynamic.following import FollowedSearch
from edgemark.engines.dynamic.paging import PagedLists

MERGES = {"sum": operator.add, "min": min, "max": max, "first": lambda old, new: old, "last": lambda old, new: new}
WEIGHTS = (0.0, 0.1, 0.7, 1.0, 25.0)


class AlwaysRepaired(FollowedSearch):
    most_changed = 10_000


def tuned(graph):
    """With an index on lists of four, and any threads on every batch, as only large graphs have otherwise."""
    structure = graph._graph
    structure.columns = structure.columns._replace(indexed_from=4)
    if hasattr(structure.backend, "workers") and structure.backend.workers.threads > 1:
        structure.backend.workers.least_work = 2
    for tier in tiers(graph):
        assert not tier.live
        tier.columns, tier.blocks = structure.columns, tier.blocks._replace(indexed_from=4)
    return graph


def tiers(graph):
    sides = graph._graph.sides
    return [tier for side in sides for tier in ((side.near, side.far) if isinstance(side, PagedLists) else (side,))]


class Pair:
    """A row is (source, target, type, weight, time). Every rank is given all rows, and passes on its share."""

    def __init__(self, vertices, directed, weights, times, types, merge, **where):
        self.kept = {"weights": weights, "times": times, "types": types}
        self.graph = tuned(DynamicGraph(vertices, directed=directed, merge=merge, **self.kept, **where))
        self.directed, self.merge, self.where, self.comm = directed, merge, where, self.graph._graph.backend.comm
        self.living, self.ids, self.edges, self.followers = set(range(vertices)), vertices, {}, []

    def key(self, source, target, kind, *_):
        return *((source, target) if self.directed else sorted((source, target))), kind * self.kept["types"]

    def share(self, rows):
        return rows[len(rows) * self.comm.rank // self.comm.size : len(rows) * (self.comm.rank + 1) // self.comm.size]

    def columns(self, rows, names=("types", "weights", "times")):
        columns = [[row[place] for row in self.share(rows)] for place in range(5)]
        if len(rows) % 3:  # Arrays take a shorter way than lists.
            columns = list(map(np.array, columns))
        named = zip(names, columns[2:], strict=False)
        return {"sources": columns[0], "targets": columns[1]} | {name: c for name, c in named if self.kept[name]}

    def insert(self, rows):
        rows = [row for row in rows if {row[0], row[1]} <= self.living]
        assert self.graph.insert(**self.columns(rows)) == self.merged(rows, self.merge, adding=True)

    def update(self, rows, merge):
        assert self.graph.update(**self.columns(rows), merge=merge) == self.merged(rows, merge, adding=False)

    def merged(self, rows, merge, adding):
        counts = Counter()
        for row in rows:
            key, (weight, time) = self.key(*row), row[3:]
            counts["loops" if row[0] == row[1] else key in self.edges] += 1
            if old := self.edges.get(key):
                self.edges[key] = MERGES[merge](old[0], weight), min(old[1], time), max(old[2], time)
            elif adding and row[0] != row[1]:
                self.edges[key] = weight, time, time
        return counts[True], counts[False], counts["loops"]

    def delete(self, rows):
        loops = sum(row[0] == row[1] for row in rows)
        present = sum(self.edges.pop(self.key(*row), None) is not None for row in rows)
        assert self.graph.delete(**self.columns(rows, ["types"])) == (present, len(rows) - present - loops, loops)

    def insert_vertices(self, ids):
        self.graph.insert_vertices(self.share(ids))
        self.living |= set(ids)
        self.ids = max([self.ids, *(vertex + 1 for vertex in ids)])

    def delete_vertices(self, ids):
        self.graph.delete_vertices(self.share(ids))
        self.living -= set(ids)
        self.edges = {key: values for key, values in self.edges.items() if set(key[:2]) <= self.living}
        self.followers = [follower for follower in self.followers if follower[1] in self.living]

    def find(self, rows):
        asked, right = self.columns(rows, ["types"]), [self.edges.get(self.key(*row)) for row in self.share(rows)]
        assert self.graph.contains(**asked).tolist() == [values is not None for values in right]
        self.same_values(self.graph.find(**asked), [values or (np.nan,) * 3 for values in right])

    def same_values(self, edges, right):
        for place, kept in enumerate(("weights", "times", "times")):
            if self.kept[kept]:
                np.testing.assert_array_equal(edges[3 + place], [values[place] for values in right])
            else:
                assert edges[3 + place] is None

    def reload(self, path):
        self.graph.save(path)
        self.graph, self.followers = DynamicGraph.load(path, **self.where), []

    def filters(self, window, types):
        return {"window": window if self.kept["times"] else None, "types": types if self.kept["types"] else None}

    def network(self, window, types):
        network, (since, until) = nx.MultiDiGraph(), window or (-np.inf, np.inf)
        network.add_nodes_from(sorted(self.living))
        for (source, target, kind), (weight, first, last) in self.edges.items():
            if (types is None or kind in types) and first <= until and last >= since:
                for arc in [(source, target), (target, source)][: 2 - self.directed]:
                    network.add_edge(*arc, weight=weight if self.kept["weights"] else 1)
        return network

    def expected(self, query, source, filters, iterations=400):
        network, answer = self.network(**filters), np.full(self.ids, {"bfs": -1.0, "sssp": np.inf}.get(query, 0.0))
        if query == "pagerank":
            transitions = nx.google_matrix(network, 0.5, weight=None)
            found = dict(zip(network, np.linalg.matrix_power(transitions, iterations).mean(axis=0), strict=True))
        else:
            found = nx.shortest_path_length(network, source, weight="weight" if query == "sssp" else None)
        answer[list(found)] = list(found.values())
        return answer

    def ask(self, query, source, window=None, types=None):
        filters = self.filters(window, types)
        answer = getattr(self.graph, query)(*((3, 0.5) if query == "pagerank" else (source,)), **filters)
        np.testing.assert_allclose(answer, self.expected(query, source, filters, 3), 1e-12 * (query == "pagerank"))

    def follow(self, query, source, window=None, types=None, tolerance=1e-8):
        filters = self.filters(window, types)
        arguments = (0.5, tolerance) if query == "pagerank" else (source,)
        with patch.object(queries, "FollowedSearch", AlwaysRepaired):
            follower = getattr(self.graph, f"follow_{query}")(*arguments, **filters)
        self.followers = [*self.followers[-3:], (query, source, filters, follower, tolerance * (query == "pagerank"))]

    def check_followers(self):
        for query, source, filters, follower, tolerance in self.followers:
            np.testing.assert_allclose(follower(), self.expected(query, source, filters), 0, tolerance)

    def check_snapshot(self, window=None, types=None):
        filters = self.filters(window, types)
        network, snapshot = self.network(**filters), self.graph.snapshot(**filters)
        arcs = list(zip(snapshot.sources().tolist(), snapshot.targets.tolist(), strict=True))
        assert (snapshot.vertices, arcs) == (self.ids, sorted(set(network.edges())))
        if self.kept["weights"]:
            assert snapshot.weights.tolist() == [min(e["weight"] for e in network[u][v].values()) for u, v in arcs]

    def check(self):
        graph, keys = self.graph, sorted(self.edges)
        assert (graph.vertices, graph.edges) == (len(self.living), len(keys))
        assert graph.vertex_ids().tolist() == sorted(self.living)
        edges = graph.edge_list()
        kinds = [0] * len(keys) if edges.types is None else edges.types
        assert list(zip(edges.sources, edges.targets, kinds, strict=True)) == keys
        self.same_values(edges, [self.edges[key] for key in keys])
        degrees = Counter(vertex for key in keys for vertex in key[: 2 - self.directed])
        assert graph.degrees().tolist() == [degrees[vertex] for vertex in range(self.ids)]
        self.check_memory()

    def check_memory(self):
        """Blocks do not overlap, are at least half full, and keep within the cap."""
        get, resident = self.graph._graph.backend.get, 0
        for number, tier in enumerate(tiers(self.graph)):
            starts, sizes = get(tier.heads).T
            degrees, capacities = sizes & 0xFFFFFFFF, sizes >> 32
            assert ((degrees <= capacities) & (2 * degrees >= capacities)).all()
            blocks = np.column_stack([starts, starts + block_words(tier.blocks, capacities)])[capacities > 0]
            assert (np.diff(blocks[blocks[:, 0].argsort()].ravel(), append=len(tier.blocks.words)) >= 0).all()
            assert np.diff(blocks).sum() == tier.live
            resident += degrees.sum() * (number % 2 == 0)
        assert resident <= (self.where.get("resident") or np.inf)

    def random_rows(self, rng, count):
        """Skewed, and half of them edges that exist."""
        ends = (rng.random((count, 2)) ** 2 * self.ids).astype(int).tolist()
        rows = [(*pair, int(rng.integers(3))) for pair in ends]
        if keys := sorted(self.edges):
            rows[::2] = [keys[place] for place in rng.integers(len(keys), size=len(rows[::2]))]
        return [(*row, float(rng.choice(WEIGHTS)), float(rng.integers(10))) for row in rows]


def walk(seed, steps, vertices, rows, path, **where):
    """Every operation in turn, on batches that the seed decides."""
    rng = np.random.default_rng(seed)
    kept = [bool(seed >> bit & 1) for bit in range(4)]
    pair = Pair(vertices, *kept, list(MERGES)[seed % 5], **where)
    pair.insert(pair.random_rows(rng, 2 * rows))
    for query in "bfs", "sssp", "pagerank":
        pair.follow(query, 0, *[(2, 7), [0, 2]] * (seed % 3 == 0), tolerance=0.05)
    for step in range(steps):
        pair.check_followers()
        pair.insert(pair.random_rows(rng, rows))
        pair.update(pair.random_rows(rng, rows // 2), list(MERGES)[step % 5])
        pair.delete(pair.random_rows(rng, rows * (1 + step % 3) // 2))
        pair.find(pair.random_rows(rng, rows // 2))
        pair.delete_vertices([int(rng.integers(1, pair.ids))])
        pair.insert_vertices([int(rng.integers(pair.ids)), pair.ids + step % 2])
        pair.check()
    pair.check_followers()
    pair.graph.compact()
    pair.reload(path)
    pair.check()
    for query in "bfs", "sssp", "pagerank":
        pair.ask(query, 0, *[(3, 8), [1, 2]] * (seed % 3 == 1))
    return pair
