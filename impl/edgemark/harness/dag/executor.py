"""Following the DAG's jobs in Slurm's queue, in place of the executor plugin.

The plugin says nothing of why a job waits. It waits for ever on one that cannot start, on one that was preempted, and
on one that sacct calls `CANCELLED by` somebody. And it keeps to itself how a job ended, which decides the next attempt.
"""

from collections import Counter
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from edgemark.common.errors import InputError
from edgemark.common.files import read_json, write_json
from edgemark.common.progress import say
from edgemark.harness.sites.queue import Ending, JobState, ask, job_states

# A reason counts as final once so many checks have seen it, since a new job may show one until it is first scheduled.
PATIENCE = 12
_REFUSED = Ending("skipped", "Slurm did not accept its job", "Snakemake's log has the reason")


def follow_jobs() -> None:
    from snakemake_executor_plugin_slurm import Executor

    follower = Follower()
    Executor.check_active_jobs = lambda executor, active: follower.still_active(executor, active)


def endings(output: Path, attempt: int) -> list[Ending]:
    """Of the earlier attempts at the job that makes `output`, without those that only lost their nodes."""
    notes = (_note(output, earlier) for earlier in range(1, attempt))
    found = (read_json(note) if note.exists() else asdict(_REFUSED) for note in notes)
    return [Ending(**fields) for fields in found if fields]


def _note(output: Path, attempt: int) -> Path:
    return output.with_name(f"{output.name}-{attempt}.json")


class Follower:
    def __init__(self) -> None:
        # By job and reason, the checks that found it waiting.
        self.waited: Counter[tuple[str, str]] = Counter()

    async def still_active(self, executor: Any, active: list[Any]) -> AsyncIterator[Any]:
        """`active` has Snakemake's SubmittedJobInfo of each job. One that is not yielded has been reported."""
        try:
            states = job_states([job.external_jobid for job in active]) if active else {}
        except InputError as error:  # A controller restarts now and then, and its jobs go on.
            say(str(error))
            states = {job.external_jobid: JobState("RUNNING") for job in active}
        for job in active:
            state = states[job.external_jobid]
            if state.has_ended or self._gave_up(job.external_jobid, state):
                _report(executor, job, state)
            else:
                yield job

    def _gave_up(self, job: str, state: JobState) -> bool:
        if state.state != "PENDING" or state.reason == "None":
            return False
        if not any(reason == state.reason for _, reason in self.waited):
            say(f"job {job} waits, and Slurm's reason is {state.reason}")
        self.waited[job, state.reason] += 1
        if state.cannot_start and self.waited[job, state.reason] >= PATIENCE:
            with suppress(InputError):
                ask("scancel", job)
                return True
        return False


def _report(executor: Any, job: Any, state: JobState) -> None:
    """A job whose output is there has done its work, whatever became of it then."""
    output, log = Path(job.job.output[0]), job.aux["slurm_logfile"]
    if state.state == "COMPLETED" or output.exists():
        executor.report_job_success(job)
        if not executor.workflow.executor_settings.keep_successful_logs:
            log.unlink(missing_ok=True)
        return
    ending = state.ending(log.read_text(errors="replace") if log.exists() else "")
    write_json(_note(output, job.job.attempt), ending and asdict(ending))
    what = f"job {job.external_jobid}: {ending.cause if ending else f'it was lost ({state.state})'}"
    say(what)
    executor.report_job_error(job, msg=f"{what}. ", aux_logs=[str(log)])
