"""What the systems that train on triples share."""

import numpy as np

from edgemark.common.parameters import Parameter
from edgemark.graph.csr import Graph

# The `embedding` workload leaves to each system what `kge` fixes for all.
PLAIN_GRAPH = {
    "rate": Parameter(float, 0.02, "the learning rate", least=0),
    "epochs": Parameter(int, 30, "passes over the edges", least=1),
    "negatives": Parameter(int, 100, "replacements of each end of an edge", least=1, below=2**16),
}


def triples_of(graph: Graph) -> tuple[np.ndarray, int]:
    """Rows of head, relation and tail, and the number of relations. A plain graph has one."""
    if "triples" in graph.extras:
        return graph.extras["triples"], len(graph.extras["relations"])
    sources, targets, _ = graph.edge_list()
    return np.column_stack([sources, np.zeros_like(sources), targets]), 1
