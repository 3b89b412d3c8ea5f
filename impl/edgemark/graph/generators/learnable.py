"""Generators with hidden structure for a model or an index to find."""

import numpy as np

from edgemark.graph.csr import VERTEX
from edgemark.graph.entries import Entries, check_memory, check_size
from edgemark.parallel.jit.hashing import below, normal, permutation, uniform
from edgemark.parallel.threads import spans


def knowledge_graph(entities: int, relations: int, triples: int, group: int, seed: int) -> Entries:
    """Entities fall into hidden groups, and a relation leads from each group to one other.

    Triples are distinct, so there may be fewer than asked. A twentieth each go to validation and to test.
    """
    from pandas import DataFrame

    check_size(entities + relations, triples, "a knowledge graph")
    groups = max(entities // group, 1)
    heads, types = below(entities, triples, seed, 0), below(relations, triples, seed, 1)
    # Until the shuffle, entity e is in group e mod groups. A relation shifts the groups round.
    reached = (heads + below(groups, relations, seed, 2)[types]) % groups
    tails = reached + groups * below((entities - reached - 1) // groups + 1, triples, seed, 3)
    kept = np.flatnonzero(~DataFrame({"question": heads * relations + types, "tail": tails}).duplicated())
    shuffled = permutation(entities, seed).astype(VERTEX)
    entries = Entries(np.arange(entities), shuffled[heads[kept]], shuffled[tails[kept]], directed=True)
    entries.types, entries.type_names = types[kept].astype(VERTEX), np.arange(relations)
    entries.splits = np.searchsorted([0.9, 0.95], uniform(len(kept), seed, 4)).astype(np.uint8)
    return entries


def blobs(count: int, dim: int, clusters: int, intrinsic: int, seed: int) -> Entries:
    """Gaussian clusters. As with real descriptors, each spreads in only `intrinsic` directions, plus a little noise."""
    intrinsic = min(intrinsic, dim)
    check_memory(8 * (count + clusters * intrinsic) * dim, f"{count:,} vectors of {dim:,} values")
    cluster = below(clusters, count, seed, 0)
    vectors = np.empty((count, dim), np.float32)
    for piece, rows in enumerate(spans(count, 2**14)):
        vectors[rows] = 0.1 * normal((rows.stop - rows.start, dim), seed, 4 + piece)
    centres, spreads = normal((clusters, dim), seed, 1), normal((count, intrinsic), seed, 2)
    directions = normal((clusters, intrinsic, dim), seed, 3) / np.float32(np.sqrt(intrinsic))
    order = np.argsort(cluster, kind="stable")
    for number, members in enumerate(np.split(order, np.searchsorted(cluster[order], np.arange(1, clusters)))):
        # einsum, since BLAS rounds differently with each thread count and processor.
        vectors[members] += centres[number] + np.einsum("pi,id->pd", spreads[members], directions[number])
    entries = Entries.of_vectors(vectors)
    entries.label(np.arange(count), cluster)
    return entries
