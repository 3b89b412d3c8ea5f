import pytest
from edgemark.common.errors import InputError
from edgemark.common.parameters import Parameter, memory_bytes


@pytest.mark.parametrize(
    ("given", "size"), [("512MiB", 2**29), ("1.5 GB", 15 * 10**8), ("2g", 2**31), (2, 2**31), ("1e1", 10 * 2**30)]
)
def test_a_size_has_a_unit_or_is_gibibytes(given, size):
    assert memory_bytes("memory", given) == size


@pytest.mark.parametrize("given", ["MiB", "5 parsecs", "-1GiB", "0MB", "nan", "1e400GiB"])
def test_what_is_no_size_is_refused(given):
    with pytest.raises(InputError, match="memory must be"):
        memory_bytes("memory", given)


def test_a_bare_number_keeps_its_parameters_unit():
    assert [Parameter(float, None, "", unit=2**20).parse("memory", given) for given in ("64", "2GiB")] == [64, 2048]
