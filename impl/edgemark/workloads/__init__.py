"""Problems, each with its validator and metrics."""

from edgemark.workloads.base import Workload
from edgemark.workloads.bfs import BreadthFirstSearch
from edgemark.workloads.ingest import Ingest
from edgemark.workloads.knn import NearestNeighbours
from edgemark.workloads.pagerank import PageRank
from edgemark.workloads.sssp import ShortestPaths
from edgemark.workloads.wcc import Components

WORKLOADS: dict[str, Workload] = {
    workload.name: workload
    for workload in (PageRank(), BreadthFirstSearch(), ShortestPaths(), Components(), NearestNeighbours(), Ingest())
}
