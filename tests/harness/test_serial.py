import pytest
from edgemark.harness.runner.serial import Effort


@pytest.mark.parametrize("cores", [2, 16])
@pytest.mark.parametrize("share", [0, 0.05, 0.5, 1])
def test_the_share_that_amdahls_law_was_given_is_found(share, cores):
    assert Effort(3 * (share + (1 - share) / cores), 3).serial_share(cores) == pytest.approx(share)


def test_phases_add_up_and_time_in_which_no_core_works_is_serial():
    assert (Effort(1, 1) + Effort(1, 4)).serial_share(4) == pytest.approx(1 / 5)
    assert Effort(1, 0.01).serial_share(4) == 1
