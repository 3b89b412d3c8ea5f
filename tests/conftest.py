import os
from pathlib import Path

import pytest
from edgemark.common.startup import collect_seldom

collect_seldom()
# Tests share their cores, where a library's idle threads would spin in the way of those that work.
os.environ.update(OMP_WAIT_POLICY="passive", OPENBLAS_NUM_THREADS="1")


def pytest_runtest_setup(item):
    from edgemark.parallel.cuda.devices import simulated, why_no_gpu

    if item.get_closest_marker("gpu") and (reason := "the simulator is no GPU" if simulated() else why_no_gpu()):
        pytest.skip(reason)


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Every test works in a folder of its own, offline."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("EDGEMARK_OFFLINE", "1")
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent), prepend=os.pathsep)
    for name in "EDGEMARK_MIRROR", "EDGEMARK_DATA":
        monkeypatch.delenv(name, raising=False)


_DATA = Path(os.environ["EDGEMARK_TEST_DATA"]).resolve() if os.environ.get("EDGEMARK_TEST_DATA") else None


@pytest.fixture
def public_data():
    if _DATA is None:
        pytest.skip("EDGEMARK_TEST_DATA is not set")
    return _DATA
