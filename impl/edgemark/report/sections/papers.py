"""The publications behind our engines: what each published, beside what these runs measured."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import yaml

from edgemark.analysis.claims import Claim, JudgedClaim
from edgemark.analysis.papers import counterparts
from edgemark.analysis.results import Problem, grouped
from edgemark.common import units
from edgemark.common.files import BUNDLED
from edgemark.report.render.tables import Field, Table

# An entry of `papers` in report/claims.yaml.
Paper = dict[str, Any]
# How a figure in each unit is written: as published, which is never rounded, and as we measured it.
_UNITS: dict[str, tuple[str, Callable[[float], str]]] = {
    "ratio": ("{:g}×", units.times),
    "s": ("{:,g} s", units.seconds),
    "$": ("${:.2f}", units.dollars),
}


@cache
def published() -> tuple[list[Paper], list[Claim]]:
    content = yaml.safe_load((BUNDLED / "report" / "claims.yaml").read_bytes())
    return content["papers"], content["claims"]


@dataclass(frozen=True)
class Pairing:
    """A published figure, and ours in the same form."""

    title: str
    theirs: Table
    ours: Table
    # What would measure ours, where these runs do not.
    suite: str


def pairings(paper: Paper, problems: list[Problem]) -> list[Pairing]:
    found = []
    for number, figure in enumerate(paper.get("figures", []), 1):
        unit, name, (quote, write) = figure["unit"], f"{paper['name']}-{number}", _UNITS[figure["unit"]]
        header = f"Case | {figure['quantity']} [{unit}]"
        theirs = Table(f"published-{name}", "Published", figure["setting"], header, grouped=False, folded=False)
        ours = Table(f"measured-{name}", "Ours", figure["our_setting"], header, grouped=False, folded=False)
        measured = counterparts(figure, problems)
        # Ratios share a scale. Seconds and dollars are of other data on other machines, so each side has its own.
        most, our_most = max(figure["published"].values()), max((value.median for *_, value in measured), default=0)
        most, our_most = [max(most, our_most)] * 2 if unit == "ratio" else (most, our_most)
        for label, value in figure["published"].items():
            theirs.add(label, Field.barred(value, most, quote.format))
        for label, reading, value in measured:
            ours.add(Field(label, detail=reading.label), Field.barred(value, our_most, write))
        found.append(Pairing(figure["title"], theirs, ours, figure.get("suite", "claims")))
    return found


def untried(claims: list[JudgedClaim]) -> dict[str | None, list[Claim]]:
    """By the bundled suite that would try them, or None for those that no run can."""
    left = (judged.claim for judged in claims if not judged.readings)
    return grouped(left, lambda claim: claim.get("suite", "claims") if "test" in claim else None)
