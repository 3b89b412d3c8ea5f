"""Claims and targets, each beside what was measured and its verdict."""

from collections import Counter
from dataclasses import replace
from math import inf

from edgemark.analysis.claims import JudgedClaim
from edgemark.analysis.readings import Reading
from edgemark.analysis.results import grouped
from edgemark.analysis.speedups import FEWEST_FOR_A_TARGET
from edgemark.analysis.targets import JudgedTarget
from edgemark.common import units
from edgemark.records.result_set import StudyFacts
from edgemark.report.render.tables import Field, Table
from edgemark.report.sections.papers import published

_TONES = dict.fromkeys(["reproduced", "same direction", "goal met", "met"], "good")
_TONES |= {"not reproduced": "bad", "missed": "bad"}


def claims_table(claims: list[JudgedClaim]) -> Table:
    """All in one, for scripts."""
    header = "Source | Claim | Published [] | Ours [] | Other measure [] | Our setting | Verdict"
    table = Table("claims", "Claims", "", header)
    for judged in sorted(claims, key=lambda judged: not judged.readings):
        claim, (ours, other, setting) = judged.claim, _measured(judged)
        source = Field(claim["source"], detail=claim.get("hardware", ""))
        table.add(source, claim["statement"], _published(judged), ours, other, setting, _verdict(judged))
    return table


def verdicts_table(name: str, title: str, claims: list[JudgedClaim], sourced: bool = False) -> Table:
    caption = "Ours is the geometric mean of the cases, and each case must lie where the claim needs it to."
    header = "Claim | Verdict | Published [] | Needs [] | Ours [] | Our setting"
    table = Table(name, title, caption, header, grouped=False, folded=False)
    for judged in claims:
        (ours, other, setting), (least, most), write = _measured(judged), judged.bounds, judged.measure.write
        needs = units.spread(least, most, write) if least < most else write(least)
        above, below = (">", "<") if judged.claim.get("expect", "above") in ("above", "below") else ("≥", "≤")
        needs = f"{above} {write(least)}" if most == inf else f"{below} {write(most)}" if least == -inf else needs
        if other.text:
            ours = replace(ours, detail=f"{ours.detail}; {other.detail.partition(',')[0]} {other.text}")
        quoted = _published(judged) if "published" in judged.claim else Field.muted("–")
        statement = Field(judged.claim["statement"], detail=judged.claim["source"] if sourced else "")
        table.add(statement, _verdict(judged), quoted, units.plain(needs), ours, setting)
    return table


def tally_table(claims: list[JudgedClaim]) -> Table:
    table = Table("papers", "The published claims", "", "Paper | Verdicts | Not tried []", folded=False)
    papers = {paper["source"]: paper for paper in published()[0]}
    for source, own in grouped(claims, lambda judged: judged.claim["source"]).items():
        tested = Counter(judged.verdict for judged in own if judged.readings)
        paper = Field(papers[source]["title"], link=f"paper-{papers[source]['name']}")
        table.add(paper, units.tally(tested) or Field.muted("none"), len(own) - tested.total())
    return table


def _published(judged: JudgedClaim) -> Field:
    return Field.of(judged.claim.get("published"), lambda value: units.plain(judged.measure.write(value)))


def _measured(judged: JudgedClaim) -> tuple[Field, Field, Field]:
    """Our figure, that under the other measure, and what they rest on."""
    claim = judged.claim
    if not judged.readings:
        lack = "the graphs fit in the cache" if judged.cached else f"needs {claim.get('needs', 'runs that test it')}"
        return Field(""), Field(""), Field.muted(lack)
    mean = Reading.mean(judged.readings)
    basis = mean.basis if len(judged.readings) > 1 else f"{mean.label}: {mean.basis}"
    return (
        Field.of(mean.value, judged.measure.write),
        _other_measure(mean),
        Field(claim.get("setting", ""), detail=basis),
    )


def _verdict(judged: JudgedClaim) -> Field:
    outcomes = judged.outcomes
    tally = f"holds in {outcomes.count(True)} of {len(outcomes)}, fails in {outcomes.count(False)}"
    return Field(judged.verdict, detail=tally if len(outcomes) > 1 else "", tone=_TONES.get(judged.verdict, "muted"))


def targets_table(targets: list[JudgedTarget], study: StudyFacts) -> Table:
    table = Table(
        "targets",
        "Targets",
        "Unless its basis says otherwise, a ratio is the other's median time over ours, with its interval below it. "
        f"A verdict judges the median. On times it needs one sitting, and {FEWEST_FOR_A_TARGET} launches of each side.",
        "Measure | Workload | Dataset | Measured [] | Must [] | Goal [] | Verdict | Other measure [ratio] | Basis",
        folded=False,
    )
    for judged in targets:
        target, write, reading = judged.target, judged.measure.write, judged.reading
        sign, workloads = "≤" if judged.at_most else "≥", [study.workloads[name].title for name in judged.workloads]
        what = judged.title, ", ".join(workloads), judged.label
        bars = [Field(f"{sign} {units.plain(write(target[bar]))}", target[bar]) for bar in ("must", "goal")]
        verdict = Field(judged.verdict, tone=_TONES.get(judged.verdict, "muted"))
        value, rest = (reading.value, (_other_measure(reading), reading.basis)) if reading else (None, (Field(""), ""))
        table.add(*what, Field.of(value, write), *bars, verdict, *rest)
    return table


def _other_measure(reading: Reading) -> Field:
    if not reading.other:
        return Field("")
    name, other = reading.other
    rival = f", {other.basis}" if len(other.results) == 2 and other.basis != reading.basis else ""
    return Field.of(other.value.median, units.times, name + rival)
