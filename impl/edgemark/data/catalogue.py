"""Public datasets by name, from `datasets/catalogue.yaml`."""

from dataclasses import dataclass
from functools import cache

import yaml

from edgemark.common.files import BUNDLED


@dataclass(frozen=True)
class CatalogueEntry:
    about: str
    url: str
    credit: str
    # What the import must count, so that a changed or damaged file is never benchmarked.
    vertices: int
    edges: int
    directed: bool
    columns: list[str] | None = None


@cache
def catalogue() -> dict[str, CatalogueEntry]:
    listed = yaml.safe_load((BUNDLED / "datasets" / "catalogue.yaml").read_bytes())
    return {name: CatalogueEntry(**fields) for name, fields in listed["datasets"].items()}
