"""What the DAG's jobs ask of a cluster. A margin costs little beside a run that is ended just short of its answer."""

from edgemark.common.errors import InputError
from edgemark.data.dataset import Dataset
from edgemark.data.datasets import Generated
from edgemark.data.generate import is_shared_out
from edgemark.harness.runner.launch import environment
from edgemark.harness.runner.tree import run_ranks
from edgemark.harness.sites.site import Placement
from edgemark.harness.sites.slurm import Cluster, Request
from edgemark.harness.suites.spec import DEFAULT_SECONDS, RunSpec
from edgemark.systems.external.program import Program

# For Snakemake, the supervisor and the compiler.
_BASE_BYTES = 2 * 2**30
BASE_SECONDS = 900
_MORE_MEMORY, _MORE_TIME = 3, 10
_SECONDS_TO_STORE_A_BYTE = 2e-7
# Of the job that only writes down how an earlier one ended.
FOR_NOTE = Request(1, 1, _BASE_BYTES, BASE_SECONDS)


def for_launches(specs: list[RunSpec], cluster: Cluster) -> Request:
    """One after another. It has time to start, and still as much in hand before the last, which may have to compile."""
    each = [for_launch(spec, cluster) for spec in specs]
    nodes, memory, gpus = (max(getattr(request, key) for request in each) for key in ("nodes", "memory", "gpus"))
    seconds = min(2 * BASE_SECONDS + sum(request.seconds for request in each), 60 * cluster.longest_minutes)
    return Request(nodes, cluster.cores, memory, seconds, gpus, alone=True)


def for_launch(spec: RunSpec, cluster: Cluster) -> Request:
    """Its part of a job. A limit that the suite sets replaces the estimate, and validation comes on top of its time."""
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
    return Request(placement.nodes, cluster.cores, min(memory, cluster.memory), 1.25 * seconds, gpus, alone=True)


def for_store(dataset: Dataset, cluster: Cluster) -> Request:
    size = dataset.expected().store_bytes
    memory = cluster.memory if size is None else _BASE_BYTES + _MORE_MEMORY * size
    seconds = DEFAULT_SECONDS if size is None else _SECONDS_TO_STORE_A_BYTE * size
    return Request(_builders(dataset, cluster).nodes, cluster.cores, memory, BASE_SECONDS + seconds)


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
        done = run_ranks(command, environment(placement.threads) | cluster.environment(placement))
        if done.returncode:
            raise InputError(f"the ranks that generate it failed: {done.stderr.strip()[-2000:]}")
