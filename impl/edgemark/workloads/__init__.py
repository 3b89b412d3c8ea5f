"""Problems, each with its validator and metrics."""

from edgemark.common.discovery import modules_of, named_subclasses
from edgemark.workloads.base import Workload

WORKLOADS: dict[str, Workload] = {
    workload.name: workload() for module in modules_of(__name__) for workload in named_subclasses(module, Workload)
}
