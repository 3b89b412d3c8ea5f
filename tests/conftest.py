import os
from pathlib import Path

import pytest
from edgemark.common.startup import collect_seldom

collect_seldom()
# Tests share their cores, where a library's idle threads would spin in the way of those that work.
os.environ.update(OMP_WAIT_POLICY="passive", OPENBLAS_NUM_THREADS="1")
# Set for the session, these also hold in a module's fixtures, and in ranks that outlast a test.
_PATH = os.pathsep.join(filter(None, [str(Path(__file__).parent), os.environ.get("PYTHONPATH")]))
os.environ.update(EDGEMARK_OFFLINE="1", PYTHONPATH=_PATH)
for _name in "EDGEMARK_MIRROR", "EDGEMARK_DATA":
    os.environ.pop(_name, None)


def pytest_runtest_setup(item):
    from edgemark.parallel.cuda.devices import simulated, why_no_gpu

    if item.get_closest_marker("gpu") and (reason := "the simulator is no GPU" if simulated() else why_no_gpu()):
        pytest.skip(reason)


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Every test works in a folder of its own."""
    monkeypatch.chdir(tmp_path)


_DATA = Path(os.environ["EDGEMARK_TEST_DATA"]).resolve() if os.environ.get("EDGEMARK_TEST_DATA") else None


@pytest.fixture
def public_data():
    if _DATA is None:
        pytest.skip("EDGEMARK_TEST_DATA is not set")
    return _DATA
