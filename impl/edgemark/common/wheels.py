"""Why a rival is absent although the extra `rivals` was installed."""

import platform
from functools import cache
from importlib import metadata


@cache
def lack_of_wheel(package: str) -> str:
    """The extra's markers say where a package has none."""
    from packaging.requirements import Requirement
    from packaging.utils import canonicalize_name

    listed = (line for found in metadata.distributions(name="edgemark") for line in found.requires or ())
    for needed in map(Requirement, (line for line in listed if "rivals" in line.partition(";")[2])):
        is_left_out = needed.marker and not needed.marker.evaluate({"extra": "rivals"})
        if is_left_out and canonicalize_name(needed.name) == canonicalize_name(package):
            python = ".".join(platform.python_version_tuple()[:2])
            return f"{package}, or what it needs, has no wheel for Python {python} on {platform.machine()}"
    return ""
