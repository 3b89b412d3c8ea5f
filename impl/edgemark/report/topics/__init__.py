"""By the `topic` that a workload names, what it adds to the workload's view."""

from collections.abc import Callable, Sequence

from edgemark.analysis.results import Problem
from edgemark.report.render.charts import Charts
from edgemark.report.render.figures import Figure
from edgemark.report.render.looks import Looks
from edgemark.report.render.tables import Table
from edgemark.report.topics import distances, embedding, knowledge, matching, streams

# Each gets those problems of one workload that have a valid result, of which there is one at least.
TOPICS: dict[str, Callable[[list[Problem], Looks], Sequence[Figure | Charts | Table]]] = {
    "distances": distances.exhibits,
    "matching": matching.matching_exhibits,
    "partitioning": matching.partition_exhibits,
    "streams": streams.exhibits,
    "embedding": embedding.exhibits,
    "products": embedding.product_exhibits,
    "knowledge graphs": knowledge.exhibits,
}
