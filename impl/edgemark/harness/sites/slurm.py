"""A Slurm partition as a site: the resources of a job, and starting ranks inside one."""

import json
import math
import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from edgemark.common.digests import digest
from edgemark.common.errors import InputError
from edgemark.common.files import BUNDLED
from edgemark.common.parameters import memory_bytes
from edgemark.harness.sites.machine import mpi_identity, mpiexec
from edgemark.harness.sites.partition import partition_facts
from edgemark.harness.sites.queue import NODE_LOST, OUT_OF_MEMORY, ask
from edgemark.harness.sites.site import Placement, Site
from edgemark.harness.suites.document import Document
from edgemark.systems.base import installed_version

SCHEMA = BUNDLED / "workflow" / "schemas" / "site.yaml"
PROFILE = BUNDLED / "workflow" / "profiles" / "slurm"
# On the file system that the nodes share.
SCRATCH = Path("results/.scratch")
# The mpich wheel speaks to srun only through pmi2, which reads 1,024 bytes of a request. UCX's addresses are sometimes
# longer, and MPI's start-up then fails.
_WHEEL_UNDER_SRUN = {"SLURM_MPI_TYPE": "pmi2", "MPIR_CVAR_CH4_NETMOD": "ofi"}
# A step does not inherit it, since the executor plugin clears Slurm's variables.
_PHYSICAL_CORES = "--threads-per-core=1"
_SIZES = ("cores", "memory", "nodes")
# The keys that say how a job is queued, which are also the names of sbatch's options.
_QUEUEING = ("account", "partition", "constraint", "qos")
_PRINT_ENVIRONMENT = "import json, os; print(json.dumps(dict(os.environ)))"


@dataclass(frozen=True)
class Request:
    """What a job asks for. All but `nodes` and `seconds` are of each node."""

    nodes: int
    cores: int
    memory: int
    seconds: float
    gpus: int = 0
    # Whether it shares its nodes with no other job.
    alone: bool = False


@dataclass(frozen=True)
class Cluster(Site):
    cluster: str = ""
    partition: str = ""
    account: str = ""
    constraint: str = ""
    qos: str = ""
    gres: str = "gpu"
    modules: tuple[str, ...] = ()
    binding: str = "cores"
    longest_minutes: float = math.inf
    sbatch: tuple[str, ...] = ()
    launch: tuple[str, ...] = ()
    # A folder on each node's own disk.
    node_scratch: str = ""
    name: str = "the partition"

    def identity(self, ranks: int, device: str) -> object:
        """Nothing of the node that asks: the login node must find the records of the others."""
        how = self.ranks_per_node, self.program, self.binding, self.sbatch, self.launch, self.modules, self.node_scratch
        nodes = digest(self.cluster, self.partition), self.cores, self.constraint, device == "cuda" and self.gres
        return nodes, how, ranks > 1 and mpi_identity()

    def scratch_parent(self, placement: Placement) -> Path:
        """All of a run's ranks must reach its files."""
        if placement.nodes > 1 or not self.node_scratch:
            return SCRATCH
        if "$" in (folder := os.path.expandvars(self.node_scratch)):
            raise InputError(f"the site's `scratch` has a variable that a job lacks: {self.node_scratch}")
        return Path(folder)

    @contextmanager
    def bound(self, placement: Placement) -> Iterator[dict[str, Any]]:
        """The job has its nodes to itself."""
        yield {"bind": self.binding == "cores", "cores": None}

    def launcher(self, placement: Placement) -> list[str]:
        ranks, crowded = str(placement.ranks), placement.ranks_per_node * placement.threads > self.cores
        if self.program == "mpiexec":
            # MPICH and Open MPI both know these words. Ranks with more threads bind themselves.
            bound = "none" if crowded or self.binding == "none" or placement.threads > 1 else "core"
            return [str(mpiexec()), "-n", ranks, "--bind-to", bound, *self.launch]
        shape = [f"--nodes={placement.nodes}", f"--ntasks={ranks}", f"--ntasks-per-node={placement.ranks_per_node}"]
        shape += ["--overcommit"] if crowded else [f"--cpus-per-task={placement.threads}"]
        # Every run of a job begins on its first node, where the supervisor is.
        where = ["--relative=0", _PHYSICAL_CORES, f"--cpu-bind={'none' if crowded else self.binding}"]
        return ["srun", *shape, *where, "--overlap", "--kill-on-bad-exit", "--input=0", *self.launch]

    def allocation(self, placement: Placement) -> list[str]:
        named = [f"--{key}={name}" for key in _QUEUEING if (name := getattr(self, key))]
        shape = [f"--nodes={placement.nodes}", f"--ntasks={placement.ranks}", _PHYSICAL_CORES]
        return ["salloc", "--quiet", "--time=5", *shape, *named, *self.sbatch]

    def load_modules(self) -> None:
        """Into this process's environment, which its jobs inherit. `module` is a function that bash inherits."""
        if self.modules:
            script = f'module load {shlex.join(self.modules)} >&2 && exec "$@"'
            try:
                printed = ask("bash", "-c", script, "bash", sys.executable, "-I", "-c", _PRINT_ENVIRONMENT)
            except InputError as error:
                raise InputError(f"the site's `modules` cannot be loaded: {error}") from error
            os.environ.update(json.loads(printed))

    def environment(self, placement: Placement) -> dict[str, str]:
        """The executor plugin removes the variables from which mpiexec learns the job's nodes."""
        defaults = _WHEEL_UNDER_SRUN if self.program == "srun" and installed_version("mpich") else {}
        defaults = {name: os.environ.get(name, value) for name, value in defaults.items()}
        if "SLURM_JOB_ID" not in os.environ:
            return defaults
        hosts, nodes = _ask_of_job("%N|%D").split("|")
        described = {"NODELIST": hosts, "JOB_NODELIST": hosts, "NNODES": nodes, "JOB_NUM_NODES": nodes}
        described["TASKS_PER_NODE"] = f"{placement.ranks_per_node}(x{nodes})"
        described["JOB_CPUS_PER_NODE"] = f"{self.cores}(x{nodes})"
        return defaults | {f"SLURM_{name}": value for name, value in described.items()}

    def memory_fault(self, log: str) -> str:
        fault = "Slurm ended its ranks at their memory limit; `memory` asks for more"
        return fault if OUT_OF_MEMORY.search(log) else ""

    def check_job(self, placement: Placement) -> None:
        """After a crash, raise InputError if it was the job's and not the run's. Slurm is slow to miss a node."""
        if _ask_of_job("%T") != "RUNNING":
            raise InputError("Slurm is ending the job, so the crash of its run is no result")
        if (nodes := placement.nodes) > 1:
            try:
                ask("srun", f"--nodes={nodes}", f"--ntasks={nodes}", "--relative=0", "--overlap", "--mpi=none", "true")
            except InputError as error:
                raise InputError(NODE_LOST) from error

    def resources(self, request: Request) -> dict[str, Any]:
        """In the executor plugin's words. A task for each core leaves the job free to start runs of any shape."""
        tasks, gres = request.nodes * request.cores, f"{self.gres}:{request.gpus}" if request.gpus else None
        options = [_PHYSICAL_CORES, f"--ntasks-per-node={request.cores}", *(["--exclusive"] if request.alone else [])]
        if gres and "-" in gres:  # The plugin refuses a type such as v100-32.
            options, gres = [*options, f"--gpus-per-node={gres.removeprefix('gpu:')}"], None
        return {
            "nodes": request.nodes,
            "tasks": tasks,
            "cpus_per_task": 1,
            # With it, the job is not itself a step, and can start its ranks. The plugin refuses it for one task.
            "mpi": self.program if tasks > 1 else None,
            "gres": gres,
            "tasks_per_gpu": 0 if gres else None,
            "mem_mb": min(request.memory, self.memory) >> 20,
            "runtime": int(min(math.ceil(request.seconds / 60), self.longest_minutes)),
            "slurm_account": self.account or None,
            "slurm_partition": self.partition or None,
            "constraint": self.constraint or None,
            "qos": self.qos or None,
            "slurm_extra": shlex.join([*options, *self.sbatch]),
        }


def load_site(path: Path) -> Cluster:
    """What the file leaves out of the partition's size is asked of Slurm."""
    document = Document(path, SCHEMA)
    given = {key: value for key, value in (document.content["site"] or {}).items() if value is not None}
    given |= {key: int(given[key]) for key in given.keys() & {"cores", "nodes", "gpus", "ranks_per_node"}}
    given |= {key: tuple(given[key]) for key in given.keys() & {"sbatch", "launch", "modules"}}
    given |= {key: str(given[key]) for key in given.keys() & _QUEUEING}
    given |= {"memory": memory_bytes("memory", given["memory"])} if "memory" in given else {}
    given |= {"program": given.pop("launcher", "srun"), "node_scratch": given.pop("scratch", "")}
    if "sbatch" in given:
        with document.at("site", "sbatch"):
            _check_options(given["sbatch"])
    if all(key in given for key in _SIZES):
        return Cluster(**given)
    with document.at("site", "partition"):
        if not shutil.which("scontrol"):
            raise InputError(f"there is no scontrol here; without Slurm, give {', '.join(_SIZES)}")
        found = partition_facts(given.get("partition", ""), given.get("constraint", ""), given.get("gres", "gpu"))
    return Cluster(**found | given)


def _check_options(options: tuple[str, ...]) -> None:
    """The executor plugin would refuse them for every job, and only as it submits one."""
    from snakemake_executor_plugin_slurm.validation import get_forbidden_slurm_options

    for pattern, what in get_forbidden_slurm_options().items():
        if re.search(pattern, shlex.join(options)):
            raise InputError(f"`sbatch` cannot set the {what}; {', '.join(_QUEUEING)} and gres are keys of their own")


def _ask_of_job(fields: str) -> str:
    return ask("squeue", "--noheader", f"--jobs={os.environ['SLURM_JOB_ID']}", f"--format={fields}")
