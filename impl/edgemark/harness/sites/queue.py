"""Asking Slurm, and what its answers about a job mean."""

import math
import re
import subprocess
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass

from edgemark.common.errors import InputError

# What slurmstepd and srun write as they end a job or a step. Without control groups, no state says it.
OUT_OF_MEMORY = re.compile(r"exceeded (\w+ )?memory limit|oom[-_]kill|Out Of Memory", re.IGNORECASE)
# What a job of ours says as it gives up for no fault of its run.
NODE_LOST = "a node of the job does not answer"
_GAVE_UP = re.compile(rf"{NODE_LOST}|the disk of .* is full")
# Of a job that neither the controller nor the accounts know any more.
FORGOTTEN = "FORGOTTEN"
_LOST = ("NODE_FAIL", "BOOT_FAIL", "PREEMPTED", FORGOTTEN)
_ENDED = (*_LOST, "COMPLETED", "CANCELLED", "DEADLINE", "FAILED", "OUT_OF_MEMORY", "TIMEOUT")
# Reasons to wait that no other job's end can lift.
_FINAL = re.compile(
    r"Partition(NodeLimit|TimeLimit|Config)|BadConstraints|Invalid(Account|QOS)|(Account|QOS)NotAllowed|MaxMemPerLimit"
    r"|DependencyNeverSatisfied|JobHoldMaxRequeue|(QOS|Assoc)Max\w+Per(Job|Node)(Limit)?|QOSMin\w+"
)


@dataclass(frozen=True)
class Ending:
    """What a job's end means for the run that it was on: a status of a record, and why."""

    status: str
    cause: str
    advice: str = ""

    @property
    def never_started(self) -> bool:
        return self.status == "skipped"

    @property
    def message(self) -> str:
        return f"{self.cause}; {self.advice}" if self.advice else self.cause


@dataclass(frozen=True)
class JobState:
    state: str
    reason: str = ""

    @property
    def has_ended(self) -> bool:
        return self.state in _ENDED

    @property
    def cannot_start(self) -> bool:
        return self.state == "PENDING" and bool(_FINAL.fullmatch(self.reason))

    def ending(self, log: str) -> Ending | None:
        """Of a job that did not do its work. None if it is to run again, as after the loss of a node."""
        if self.state in ("PENDING", "DEADLINE"):
            return Ending("skipped", f"Slurm will not start its job ({self.reason or self.state})")
        if self.state == "TIMEOUT":
            return Ending("timeout", "Slurm ended the job at its time limit", "a suite's `timeout` asks for more")
        if self.state in _LOST or _GAVE_UP.search(log):
            return None
        if self.state == "OUT_OF_MEMORY" or OUT_OF_MEMORY.search(log):
            advice = "a suite's `memory` asks for more"
            return Ending("out-of-memory", "Slurm ended the job at its memory limit", advice)
        return Ending("failed", f"the Slurm job ended as {self.state}", "its log is in .snakemake/slurm_logs")


def job_states(ids: Collection[str]) -> dict[str, JobState]:
    """The controller forgets a job some minutes after its end, and not every cluster has accounts that remember it."""
    states = _states(ask("squeue", "--me", "--all", "--states=all", "--noheader", "--format=%i|%T|%r"))
    if old := ",".join(job for job in ids if job not in states):
        with suppress(InputError):
            states |= _states(ask("sacct", "-X", "--noheader", "--parsable2", "--format=JobIDRaw,State", "-j", old))
    return {job: states.get(job, JobState(FORGOTTEN)) for job in ids}


def _states(printed: str) -> dict[str, JobState]:
    """sacct writes `CANCELLED by 1000`."""
    rows = (line.split("|", 2) for line in printed.splitlines())
    return {job: JobState(state.split()[0], *reason) for job, state, *reason in rows}


def shown(kind: str) -> list[dict[str, str]]:
    """The fields of each `node` or `partition`. Free text comes last, and what looks like a field in it is none."""
    lines = ask("scontrol", "--all", "--oneliner", "show", kind).splitlines()
    return [dict(reversed(re.findall(r"(\w+)=(\S*)", line))) for line in lines]


def minutes(limit: str) -> float:
    """Slurm writes [[days-]hours:]minutes:seconds, or a word."""
    parts = [int(part) for part in re.findall(r"\d+", limit)]
    return sum(n * unit for n, unit in zip(reversed(parts), (0, 1, 60, 1440), strict=False)) if parts else math.inf


def ask(*command: str) -> str:
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout.strip()
    except FileNotFoundError:
        raise InputError(f"there is no {command[0]} here") from None
    except subprocess.SubprocessError as error:
        raise InputError(f"{command[0]} failed: {str(getattr(error, 'stderr', '') or error).strip()}") from error
