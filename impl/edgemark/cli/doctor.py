"""`edgemark doctor`: whether the systems, MPI, a GPU and the catalogue's addresses work from here."""

import re
import subprocess
from pathlib import Path

from edgemark.data.catalogue import catalogue
from edgemark.data.download import Network, address_fault, is_url
from edgemark.harness.runner.launch import environment
from edgemark.harness.runner.tree import run_ranks
from edgemark.harness.sites.machine import mpiexec
from edgemark.harness.sites.site import Placement, Site, here
from edgemark.harness.sites.slurm import load_site
from edgemark.harness.suites.plugins import registry
from edgemark.parallel.cuda.devices import gpu_facts, why_no_gpu
from edgemark.parallel.threads import in_threads

_PRINT_SIZE = "from mpi4py import MPI; print(f'size {MPI.COMM_WORLD.size};', end='')"
_PATIENCE = 300


def doctor(addresses: bool, site_file: Path | None) -> bool:
    """Print a line for each check, and return whether all that is not optional passed."""
    systems, site = registry().systems, load_site(site_file) if site_file else here()
    site.load_modules()
    faults = {name: system.missing() for name, system in systems.items()} | {"MPI": _mpi_fault(site)}
    optional = {name for name, system in systems.items() if system.kind != "engine"} | {"CUDA"}
    faults |= {name: faults[name] or why_no_gpu() for name, system in systems.items() if not system.on_cpu}
    faults[f"CUDA ({found['name']})" if (found := gpu_facts()) else "CUDA"] = why_no_gpu()
    if addresses:
        network = Network.configured()
        urls = list(dict.fromkeys(url for entry in catalogue().values() for url in entry.urls if is_url(url)))
        faults |= dict(zip(urls, in_threads(lambda url: address_fault(url, network), urls, 4), strict=True))
    for name, fault in faults.items():
        print(f"{'extra' if name in optional else 'FAULT'} {name}: {fault}" if fault else f"ok    {name}")
    return not any(fault for name, fault in faults.items() if name not in optional)


def _mpi_fault(site: Site) -> str:
    """On a cluster, two ranks go to two nodes of an allocation of their own."""
    if site.program == "mpiexec" and not mpiexec():
        return "there is no mpiexec; run: pip install mpich"
    placement = Placement(2, 1, 1 if site.nodes > 1 else 2)
    command = [*site.allocation(placement), *site.python(placement), "-c", _PRINT_SIZE]
    variables = environment(1) | site.environment(placement)
    try:
        done = run_ranks(command, variables, _PATIENCE)
    except subprocess.TimeoutExpired:
        return f"two ranks did not start within {_PATIENCE} s"
    if done.returncode:
        return f"two ranks did not start: {done.stderr.strip()[-300:]}"
    if re.findall(r"size (\d+)", done.stdout) == ["2", "2"]:
        return ""
    if site.program == "srun":
        return "srun starts separate one-rank jobs; choose one of `srun --mpi=list` as `launch: [--mpi=NAME]`"
    return "mpiexec starts separate one-rank jobs: it is from another MPI than mpi4py loads"
