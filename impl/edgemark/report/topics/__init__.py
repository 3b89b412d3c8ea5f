"""By the `topic` that a workload names, what it adds to the workload's section."""

from collections.abc import Callable

from edgemark.analysis.results import Problem
from edgemark.report.render.figures import Figure, Looks
from edgemark.report.render.tables import Table
from edgemark.report.topics import distances, embedding, knowledge, matching, streams

# Each gets those problems of one workload that have a valid result, of which there is one at least.
TOPICS: dict[str, Callable[[list[Problem], Looks], list[Figure | Table]]] = {
    "distances": distances.exhibits,
    "matching": matching.matching_exhibits,
    "partitioning": matching.partition_exhibits,
    "streams": streams.exhibits,
    "embedding": embedding.exhibits,
    "products": embedding.product_exhibits,
    "knowledge graphs": knowledge.exhibits,
}
