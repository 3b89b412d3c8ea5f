"""One rank of a validation: `python -m edgemark.harness.runner.validator FOLDER`. It loads no system and no plug-in.

It leaves the fault or the metrics in FOLDER/figures.json, and its rows of each answer in their canonical form.
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np

from edgemark.harness.runner.answers import mapped
from edgemark.harness.runner.handover import take_over
from edgemark.harness.runner.rank import serve
from edgemark.parallel.mpi.comm import Comm
from edgemark.parallel.mpi.segments import start_mpi
from edgemark.workloads.base import WrongAnswer
from edgemark.workloads.builtin import WORKLOADS
from edgemark.workloads.share import Share, SplitWorkload


def canonical_file(folder: Path, query: int, rank: int) -> Path:
    return folder / f"canonical-{query}-{rank}.npy"


def validate(folder: Path, job: dict[str, Any], comm: Comm) -> None:
    workload, share = WORKLOADS[job["workload"]], Share(take_over(folder / "graph"), comm)
    assert isinstance(workload, SplitWorkload)
    figures: dict[str, Any] = {"fault": None, "metrics": []}
    try:
        for number, (query, files) in enumerate(zip(job["queries"], job["answers"], strict=True)):
            answers = [mapped(Path(file))[share.own] for file in files]
            workload.validate_share(share, query, answers)
            figures["metrics"].append(workload.share_metrics(share, query, answers[-1]))
            if answers[-1].ndim == 1:
                np.save(canonical_file(folder, number, comm.rank), workload.canonical_share(share, answers[-1]))
    except WrongAnswer as wrong:
        figures["fault"] = str(wrong)
    if comm.rank == 0:
        (folder / "figures.json").write_text(json.dumps(figures))


if __name__ == "__main__":
    serve(Path(sys.argv[1]), start_mpi, validate)
