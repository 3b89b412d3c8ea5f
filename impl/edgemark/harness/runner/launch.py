"""Starting a run as its own process tree, and ending it at a limit."""

import json
import os
import re
import signal
import subprocess
from contextlib import suppress
from pathlib import Path
from threading import Event, Thread
from time import monotonic

from edgemark.common.disk import DiskFull, is_full, says_full
from edgemark.common.files import read_json
from edgemark.common.progress import Progress, log
from edgemark.harness.runner.tree import ProcessTree
from edgemark.harness.sites.site import Placement, Site, here
from edgemark.harness.suites.spec import Limits, RunSpec

# Set on Ctrl-C, which Python delivers only to the main thread.
INTERRUPTED = Event()
# The watch shares cores with the run, so it looks seldom.
_WATCH_SECONDS = 0.2
_THREAD_VARIABLES = ("NUMBA_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_OF_A_STEP = ("PMI_", "PMIX_", "SLURM_STEP", "SLURM_PROCID")
# A launcher's report of a killed rank, which names the host and not the cause.
_BOILERPLATE = re.compile(r"=|This typically|Please see|\[|(srun|slurmstepd)\S*: .*(task|step)", re.IGNORECASE)
# Open MPI 4 and 5 would refuse root and extra ranks, and bind all of a rank's threads to one core.
_OPEN_MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "PRTE_MCA_hwloc_default_binding_policy": "none",
}


class RunEnded(Exception):
    def __init__(self, status: str, message: str) -> None:
        super().__init__(message)
        self.status = status


def launcher(ranks: int) -> list[str]:
    """Python on so many ranks of this machine."""
    return here().python(Placement(ranks, 1, ranks))


def environment(threads: int) -> dict[str, str]:
    """Without the traces of a Slurm step, or a child that starts MPI would take itself for one of its tasks."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(_OF_A_STEP)}
    return _OPEN_MPI | inherited | dict.fromkeys(_THREAD_VARIABLES, str(threads))


def launch(spec: RunSpec, folder: Path, shown: Progress) -> None:
    """Run the job in `folder` to its end, or raise RunEnded or DiskFull. No process of it is left either way."""
    placement = spec.placement()
    cores_of_a_worker = spec.threads * (placement.ranks_per_node if spec.system.starts_ranks else 1)
    python = spec.site.python(placement) if spec.workers > 1 else launcher(1)
    with spec.site.bound(placement) as binding:
        arguments = ["edgemark.harness.runner.worker", str(folder), json.dumps(binding | {"count": cores_of_a_worker})]
        supervise(python, arguments, spec.site, placement, spec.limits, folder, shown)


def supervise(
    python: list[str],
    module: list[str],
    site: Site,
    placement: Placement,
    limits: Limits,
    folder: Path,
    shown: Progress,
) -> None:
    """Run a `module` with its arguments, until it has left FOLDER/figures.json."""
    tree = ProcessTree()
    with (
        (folder / "log").open("wb") as output,
        subprocess.Popen(
            # -P keeps files in the working folder from standing in for libraries.
            [*python, "-P", "-m", *module],
            # Whatever a system writes there goes with the folder, even if it is killed.
            env=environment(placement.threads) | site.environment(placement) | {"TMPDIR": str(folder)},
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            start_new_session=True,
        ) as child,
    ):
        try:
            _watch(child, tree, limits, folder, shown)
        finally:
            if child.returncode is None:
                tree.add(child.pid)
            tree.kill()
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)
            log(printed := (folder / "log").read_text(errors="replace"))
    error = read_json(folder / "error.json") if (folder / "error.json").exists() else None
    if not (error or child.returncode) and (folder / "figures.json").exists():
        return
    if is_full(folder) or says_full(error) or says_full(printed):
        raise DiskFull(folder.parent)
    if error:
        raise RunEnded(**error)
    if fault := site.memory_fault(printed):
        raise RunEnded("out-of-memory", f"while {_phase(folder)}, {fault}")
    how = signal.strsignal(-child.returncode) if child.returncode < 0 else f"exit status {child.returncode}"
    raise RunEnded("failed", f"crashed while {_phase(folder)} ({how}){_last_words(printed)}")


def _watch(child: subprocess.Popen[bytes], tree: ProcessTree, limits: Limits, folder: Path, shown: Progress) -> None:
    deadline = monotonic() + limits.seconds
    # With a time-out, `wait` would poll, and see the end up to 50 ms late.
    (waiting := Thread(target=child.wait, daemon=True)).start()
    while True:
        waiting.join(_WATCH_SECONDS)
        if not waiting.is_alive():
            return
        if INTERRUPTED.is_set():
            raise KeyboardInterrupt
        shown.detail = _phase(folder)
        if monotonic() > deadline:
            raise RunEnded("timeout", f"stopped after {limits.seconds:g} s, while {shown.detail}")
        tree.add(child.pid)
        check_memory(tree.resident(), limits)


def check_memory(resident: int, limits: Limits) -> None:
    if resident > limits.bytes:
        message = f"{resident >> 20:,} MiB resident, past the limit of {limits.bytes >> 20:,} MiB"
        raise RunEnded("out-of-memory", message)


def _phase(folder: Path) -> str:
    phase = folder / "phase"
    return (phase.read_text() if phase.exists() else "") or "starting"


def _last_words(printed: str) -> str:
    lines = re.findall(r"^.*[a-z].*$", printed[-4000:], re.MULTILINE)
    telling = [line for line in lines if not _BOILERPLATE.match(line)]
    return f": {telling[-1].strip()}" if telling else ""
