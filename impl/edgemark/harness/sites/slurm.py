"""A Slurm partition as a site: its size, the resources of a job, starting ranks inside one, and why one was ended."""

import math
import os
import re
import shlex
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from edgemark.common.digests import digest
from edgemark.common.errors import InputError, unknown
from edgemark.common.files import BUNDLED
from edgemark.common.parameters import memory_bytes
from edgemark.harness.sites.machine import mpi_identity, mpiexec
from edgemark.harness.sites.site import Placement, Site
from edgemark.harness.suites.document import Document
from edgemark.systems.base import installed_version

SCHEMA = BUNDLED / "workflow" / "schemas" / "site.yaml"
PROFILE = BUNDLED / "workflow" / "profiles" / "slurm"
# On the file system that the nodes share.
SCRATCH = Path("results/.scratch")
# The executor plugin's own place for them.
LOGS = Path(".snakemake/slurm_logs")
# What slurmstepd and srun write as they end a job or a step.
_OUT_OF_MEMORY = re.compile(r"exceeded (\w+ )?memory limit|oom[-_]kill|Out Of Memory", re.IGNORECASE)
_OUT_OF_TIME = re.compile(r"DUE TO TIME LIMIT")
_LOST = re.compile(r"DUE TO (NODE FAILURE|PREEMPTION|JOB REQUEUE)|the disk of .* is full")
# The mpich wheel speaks to srun only through pmi2, which reads 1,024 bytes of a request. UCX's addresses are sometimes
# longer, and MPI's start-up then fails.
_WHEEL_UNDER_SRUN = {"SLURM_MPI_TYPE": "pmi2", "MPIR_CVAR_CH4_NETMOD": "ofi"}
_COUNTS = {"cores", "nodes", "gpus", "ranks_per_node"}
_SIZES = ("cores", "memory", "nodes")


@dataclass(frozen=True)
class Cluster(Site):
    cluster: str = ""
    partition: str = ""
    account: str = ""
    binding: str = "cores"
    longest_minutes: float = math.inf
    sbatch: tuple[str, ...] = ()
    launch: tuple[str, ...] = ()
    name: str = "the partition"
    shared_folder: Path = SCRATCH

    def identity(self, ranks: int, device: str) -> object:
        """Nothing of the node that asks: the login node must find the records of the others."""
        how = self.ranks_per_node, self.program, self.binding, self.sbatch, self.launch
        return digest(self.cluster, self.partition), self.cores, how, ranks > 1 and mpi_identity()

    @contextmanager
    def bound(self, placement: Placement) -> Iterator[dict[str, Any]]:
        """The job has its nodes to itself."""
        yield {"bind": self.binding == "cores", "cores": None}

    def launcher(self, placement: Placement) -> list[str]:
        ranks, crowded = str(placement.ranks), placement.ranks_per_node * placement.threads > self.cores
        if self.program == "mpiexec":
            # MPICH and Open MPI both know these words.
            bound = "none" if crowded or self.binding == "none" or placement.threads > 1 else "core"
            return [str(mpiexec()), "-n", ranks, "--bind-to", bound, *self.launch]
        shape = [f"--nodes={placement.nodes}", f"--ntasks={ranks}", f"--ntasks-per-node={placement.ranks_per_node}"]
        shape += ["--overcommit"] if crowded else [f"--cpus-per-task={placement.threads}"]
        binding = f"--cpu-bind={'none' if crowded else self.binding}"
        return ["srun", *shape, binding, "--overlap", "--kill-on-bad-exit", "--input=0", *self.launch]

    def allocation(self, placement: Placement) -> list[str]:
        named = [f"--{key}={name}" for key in ("account", "partition") if (name := getattr(self, key))]
        shape = [f"--nodes={placement.nodes}", f"--ntasks={placement.ranks}"]
        return ["salloc", "--quiet", "--time=5", *shape, *named, *self.sbatch]

    def environment(self) -> dict[str, str]:
        """The executor plugin removes the variables from which mpiexec learns the job's nodes."""
        defaults = _WHEEL_UNDER_SRUN if self.program == "srun" and installed_version("mpich") else {}
        defaults = {name: os.environ.get(name, value) for name, value in defaults.items()}
        if "SLURM_JOB_ID" not in os.environ:
            return defaults
        hosts, nodes, tasks = _ask_of_job("--Format=NodeList:0|,NumNodes:0|,NumTasks:0").split("|")
        each = f"{-(-int(tasks) // int(nodes))}(x{nodes})"
        described = {"NODELIST": hosts, "JOB_NODELIST": hosts, "NNODES": nodes, "JOB_NUM_NODES": nodes}
        described |= {"TASKS_PER_NODE": each, "JOB_CPUS_PER_NODE": f"{self.cores}(x{nodes})"}
        return defaults | {f"SLURM_{name}": value for name, value in described.items()}

    def memory_fault(self, log: str) -> str:
        fault = "Slurm ended its ranks at their memory limit; `memory` asks for more"
        return fault if _OUT_OF_MEMORY.search(log) else ""

    def resources(self, placement: Placement, memory: int, seconds: float, gpus: int, alone: bool) -> dict[str, Any]:
        """In the executor plugin's words. `memory` and `gpus` are for each node, and `alone` takes whole nodes."""
        per_node = min(placement.ranks_per_node, max(self.cores // placement.threads, 1))
        tasks = min(placement.ranks, placement.nodes * per_node)
        wanted = {"--threads-per-core=1": True, "--exclusive": alone, f"--ntasks-per-node={per_node}": tasks > 1}
        return {
            "nodes": placement.nodes,
            "tasks": tasks,
            "cpus_per_task": min(placement.threads, self.cores),
            # With it, the job is not itself a step, and can start its ranks. The plugin refuses it for one task.
            "mpi": self.program if tasks > 1 else None,
            "gres": f"gpu:{gpus}" if gpus else None,
            "tasks_per_gpu": 0 if gpus else None,
            "mem_mb": min(memory, self.memory) >> 20,
            "runtime": int(min(math.ceil(seconds / 60), self.longest_minutes)),
            "slurm_account": self.account or None,
            "slurm_partition": self.partition or None,
            "slurm_extra": shlex.join([*(flag for flag in wanted if wanted[flag]), *self.sbatch]),
        }


def load_site(path: Path) -> Cluster:
    """What the file leaves out of the partition's size is asked of Slurm."""
    document = Document(path, SCHEMA)
    given = {key: value for key, value in (document.content["site"] or {}).items() if value is not None}
    with document.at("site", "partition"):
        found = {} if all(key in given for key in _SIZES) else _partition(str(given.get("partition", "")))
    given |= {key: int(given[key]) for key in given.keys() & _COUNTS}
    given |= {key: tuple(given[key]) for key in given.keys() & {"sbatch", "launch"}}
    given |= {key: str(given[key]) for key in given.keys() & {"account", "partition"}}
    given |= {"memory": memory_bytes("memory", given["memory"])} if "memory" in given else {}
    return Cluster(program=given.pop("launcher", "srun"), **found | given)


def _partition(name: str) -> dict[str, Any]:
    """Of nodes that differ, the smallest counts, since a job may land on any."""
    lines = _ask("sinfo", "--noheader", "--Node", "--format=%P|%X|%Y|%m|%G|%l").splitlines()
    rows = [line.split("|") for line in lines]
    own = [row for row in rows if (row[0].rstrip("*") == name if name else row[0].endswith("*"))]
    if not own:
        raise unknown("partition", name, {row[0].rstrip("*") for row in rows})
    gpus = (sum(map(int, re.findall(r"gpu:(?:[^:,(]+:)?(\d+)", row[4]))) for row in own)
    return {
        "partition": own[0][0].rstrip("*"),
        "cores": min(int(row[1]) * int(row[2]) for row in own),
        "memory": min(int(row[3]) for row in own) << 20,
        "nodes": len(own),
        "gpus": min(filter(None, gpus), default=0),
        "longest_minutes": _minutes(own[0][5]),
        "cluster": re.findall(r"^ClusterName *= *(.*)", _ask("scontrol", "show", "config"), re.MULTILINE)[0],
    }


def _minutes(limit: str) -> float:
    """sinfo writes [[days-]hours:]minutes:seconds, or a word."""
    parts = [int(part) for part in re.findall(r"\d+", limit)]
    return sum(n * unit for n, unit in zip(reversed(parts), (0, 1, 60, 1440), strict=False)) if parts else math.inf


def _ask(*command: str) -> str:
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout.strip()
    except FileNotFoundError:
        raise InputError(f"there is no {command[0]} here; without Slurm, give {', '.join(_SIZES)}") from None
    except subprocess.SubprocessError as error:
        raise InputError(f"{command[0]} failed: {str(getattr(error, 'stderr', '') or error).strip()}") from error


def _ask_of_job(fields: str) -> str:
    return _ask("squeue", "--noheader", f"--jobs={os.environ['SLURM_JOB_ID']}", fields)


def is_being_ended() -> bool:
    """Whether Slurm is stopping this process's job."""
    return _ask_of_job("--format=%T") != "RUNNING"


def ending(rule: str, wildcards: str, attempt: int) -> tuple[str, str] | None:
    """The status and cause if an earlier attempt at this job ended it for good. A lost node or full disk did not."""
    if attempt == 1:
        return None
    logs = sorted((LOGS / f"rule_{rule}" / wildcards).glob("*.log"))
    logs = [log for log in logs if log.stem != os.environ.get("SLURM_JOB_ID")]
    if not logs:
        return "skipped", "Slurm did not accept or start the job; Snakemake's log has its reason"
    for text in (log.read_text(errors="replace") for log in logs):
        if _OUT_OF_TIME.search(text):
            return "timeout", "Slurm ended the job at its time limit; a suite's `timeout` asks for more"
        if _OUT_OF_MEMORY.search(text):
            return "out-of-memory", "Slurm ended the job at its memory limit; a suite's `memory` asks for more"
        if not _LOST.search(text):
            return "failed", f"the Slurm job was cancelled, or crashed; its log is in {LOGS}"
    return None
