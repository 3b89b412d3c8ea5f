"""What the DAG's jobs ask of a cluster. A margin costs little beside a run that is ended just short of its answer."""

import subprocess
from typing import Any

from edgemark.common.errors import InputError
from edgemark.data.dataset import Dataset
from edgemark.data.datasets import Generated
from edgemark.data.generate import is_shared_out
from edgemark.harness.runner.launch import environment
from edgemark.harness.sites.site import Placement
from edgemark.harness.sites.slurm import Cluster
from edgemark.harness.suites.spec import DEFAULT_SECONDS, RunSpec
from edgemark.systems.external.program import Program

Resources = dict[str, Any]

# For Snakemake, the supervisor and the compiler.
_BASE_BYTES = 2 * 2**30
_BASE_SECONDS = 900
_MORE_MEMORY, _MORE_TIME = 3, 10
_SECONDS_TO_STORE_A_BYTE = 2e-7


def for_run(spec: RunSpec, cluster: Cluster) -> Resources:
    """A limit that the suite sets replaces the estimate. Validation comes on top of the time limit."""
    needs, placement, limits = spec.needs(), spec.placement(), spec.limits
    # Nothing is known of a program from outside.
    guessed = not issubclass(spec.system, Program)
    memory = _BASE_BYTES + _MORE_MEMORY * needs.bytes_per_rank * placement.ranks_per_node
    # The first node validates, with the whole graph.
    memory += spec.size.store_bytes or 0
    if limits.bytes != cluster.usual_limit or not guessed:
        memory = _BASE_BYTES + limits.bytes
    seconds = limits.seconds
    if limits.seconds == DEFAULT_SECONDS and guessed:
        seconds = min(_MORE_TIME * needs.seconds, seconds)
    gpus = min(placement.ranks_per_node, cluster.gpus) if spec.device == "cuda" else 0
    return cluster.resources(placement, memory, _BASE_SECONDS + 1.25 * seconds, gpus, alone=True)


def for_store(dataset: Dataset, cluster: Cluster) -> Resources:
    size = dataset.expected().store_bytes
    memory = cluster.memory if size is None else _BASE_BYTES + _MORE_MEMORY * size
    seconds = DEFAULT_SECONDS if size is None else _SECONDS_TO_STORE_A_BYTE * size
    return cluster.resources(_builders(dataset, cluster), memory, _BASE_SECONDS + seconds, 0, alone=False)


def _builders(dataset: Dataset, cluster: Cluster) -> Placement:
    """A rank on each node. RMAT gets another node for each doubling past a million entries."""
    nodes = (dataset.expected().entries or 0).bit_length() - 20 if is_shared_out(dataset) else 1
    return Placement(max(min(nodes, cluster.nodes), 1), cluster.cores, 1)


def generate_together(dataset: Dataset, cluster: Cluster) -> None:
    """Inside the job of `for_store`, build the store with all its ranks, if it has several."""
    placement = _builders(dataset, cluster)
    if isinstance(dataset, Generated) and placement.ranks > 1 and dataset.as_given:
        generator = f"{dataset.generator}:" + ",".join(f"{key}={value}" for key, value in dataset.settings.items())
        command = [*cluster.python(placement), "-P", "-m", "edgemark.data.generate", generator]
        if subprocess.run(command, env=environment(placement.threads) | cluster.environment()).returncode:
            raise InputError("the ranks that generate it failed")


def for_note(cluster: Cluster) -> Resources:
    """Of the job that only writes down how an earlier one ended."""
    return cluster.resources(Placement(1, 1, 1), _BASE_BYTES, _BASE_SECONDS, 0, alone=False)
