"""A full disk, Ctrl-C and `kill -9`, as a user meets them."""

import os
import signal
import socket
import subprocess
from pathlib import Path

from forks import forked
from support import BIN, FAULTY_SYSTEMS, has_ended, wait_until, write

FILLS_THE_DISK = """
import errno, os
from edgemark.systems.base import System

class Fills(System):
    name, workloads = "fills", ("wcc",)

    def prepare(self, graph):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
"""


def test_a_full_disk_in_a_rank_stops_the_dag_and_is_no_result():
    write("fills.py", FILLS_THE_DISK)
    write("s.yaml", "plugins: fills.py / experiments: [{workloads: wcc, datasets: 'grid:side=3', systems: fills}]")
    said = forked("edgemark", "report", "s.yaml", status=2).stderr
    assert said.endswith("is full; make room, and run the same command again\n") and 'File "' not in said
    assert not list(Path().glob("results/runs/*"))


def test_ctrl_c_does_not_wait_for_a_download():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(120)
        url = f"http://127.0.0.1:{server.getsockname()[1]}/g.txt"
        write("s.yaml", f"experiments: [{{workloads: wcc, datasets: '{url}', systems: scipy}}]")
        words, online = [BIN / "edgemark", "report", "s.yaml"], os.environ | {"EDGEMARK_OFFLINE": "0"}
        with subprocess.Popen(words, env=online, stderr=subprocess.PIPE, text=True) as dag, server.accept()[0]:
            dag.send_signal(signal.SIGINT)
            said = dag.communicate()[1]
    assert dag.returncode == 130 and "interrupted" in said and "Traceback" not in said


def test_what_a_rank_has_started_ends_with_a_killed_supervisor():
    words = [BIN / "edgemark", "run", "wcc", "grid:side=3", "--plugin", FAULTY_SYSTEMS, "--system", "hangs"]
    with subprocess.Popen(words) as supervisor:
        wait_until(lambda: supervisor.poll() is not None or Path("pids").exists())
        supervisor.kill()
    # Left alone, they would sleep for longer.
    wait_until(lambda: all(map(has_ended, Path("pids").read_text().split())), seconds=60)
