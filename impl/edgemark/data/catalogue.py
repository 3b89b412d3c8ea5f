"""Public datasets by name, from `datasets/catalogue.yaml`, and the collections that need no entry."""

import re
from dataclasses import dataclass, field
from functools import cache
from urllib.parse import urlsplit

import yaml

from edgemark.common.errors import InputError
from edgemark.common.files import BUNDLED
from edgemark.data.download import is_url

# SNAP's datasets whose file has another name than their page, and whether they are directed.
_SNAP_FILES = {
    "ego-facebook": ("facebook_combined.txt.gz", False),
    "ego-gplus": ("gplus_combined.txt.gz", True),
    "soc-pokec": ("soc-pokec-relationships.txt.gz", True),
    "soc-sign-bitcoin-otc": ("soc-sign-bitcoinotc.csv.gz", True),
    "soc-sign-bitcoin-alpha": ("soc-sign-bitcoinalpha.csv.gz", True),
    "soc-sign-bitcoinalpha": ("soc-sign-bitcoinalpha.csv.gz", True),
    "loc-gowalla": ("loc-gowalla_edges.txt.gz", False),
    "loc-brightkite": ("loc-brightkite_edges.txt.gz", False),
    "as-skitter": ("as-skitter.txt.gz", False),
    "higgs-twitter": ("higgs-social_network.edgelist.gz", True),
}


@dataclass(frozen=True)
class CatalogueEntry:
    about: str
    # A bare file name is looked for only in a mirror.
    url: str
    credit: str
    # What the import must count, so that a changed or damaged file is never benchmarked.
    counts: dict[str, int] = field(default_factory=dict)
    directed: bool | None = None
    columns: list[str] | None = None
    ids: str | None = None
    labels: str | None = None
    # The graph's own file, for a mirror that has it outside its archive.
    unpacked: str | None = None
    # Files that the reader expects beside the first.
    beside: list[str] = field(default_factory=list)
    # Take only this many bytes, which hold the vectors that `counts` names.
    first_bytes: int | None = None

    @property
    def urls(self) -> list[str]:
        return [self.url, *self.beside, *filter(None, [self.labels])]


@cache
def catalogue() -> dict[str, CatalogueEntry]:
    listed = yaml.safe_load((BUNDLED / "datasets" / "catalogue.yaml").read_bytes())
    return {name: CatalogueEntry(**fields) for name, fields in listed["datasets"].items()}


def find_entry(text: str) -> CatalogueEntry | None:
    """For a name in any letter case, `suitesparse:GROUP/NAME`, `snap:NAME` or a URL."""
    by_name = {name.lower(): entry for name, entry in catalogue().items()}
    collection, colon, name = text.partition(":")
    if is_url(text):
        try:
            urlsplit(text)
        except ValueError as error:
            raise InputError(f"this is not a URL: {error}") from error
        entry = CatalogueEntry("A download", text, f"From {re.sub(r'//[^/]*@|[?#].*', _without_secrets, text)}")
    elif colon and collection.lower() == "suitesparse":
        if not re.fullmatch(r"\w[\w.+-]*/\w[\w.+-]*", name):
            raise InputError(f"expected suitesparse:GROUP/NAME, such as suitesparse:HB/bcsstk13, not '{text}'")
        entry = CatalogueEntry(name, f"https://sparse.tamu.edu/MM/{name}.tar.gz", "SuiteSparse Matrix Collection")
    elif colon and collection.lower() == "snap":
        entry = _in_snap(name, by_name)
    else:
        return by_name.get(text.lower())
    return next((known for known in catalogue().values() if known.url == entry.url and not known.first_bytes), entry)


def _without_secrets(match: re.Match[str]) -> str:
    return "//" if match[0].startswith("//") else ""


def _in_snap(name: str, by_name: dict[str, CatalogueEntry]) -> CatalogueEntry:
    site, credit = "https://snap.stanford.edu/data", "SNAP (Leskovec and Krevl)"
    if not re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)*", name):
        raise InputError(f"expected snap:NAME, such as snap:ca-GrQc, not 'snap:{name}'")
    if (known := by_name.get(name.lower())) and known.url.startswith(site):
        return known
    if name.lower() in _SNAP_FILES:
        file, directed = _SNAP_FILES[name.lower()]
        # Google's ids have 21 digits.
        return CatalogueEntry(
            name, f"{site}/{file}", credit, directed=directed, ids="text" if "gplus" in file else None
        )
    if name.endswith(".gz"):
        return CatalogueEntry(name, f"{site}/{name}", credit)
    if name.lower().startswith("com-"):
        stem = f"{site}/bigdata/communities/{name.lower().replace('livejournal', 'lj')}"
        return CatalogueEntry(name, f"{stem}.ungraph.txt.gz", credit, labels=f"{stem}.top5000.cmty.txt.gz")
    return CatalogueEntry(name, f"{site}/{name}.txt.gz", credit)
