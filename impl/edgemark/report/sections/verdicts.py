"""Claims and targets, each beside what was measured and its verdict."""

from edgemark.analysis.claims import JudgedClaim
from edgemark.analysis.readings import Reading
from edgemark.analysis.speedups import FEWEST_FOR_A_TARGET
from edgemark.analysis.targets import JudgedTarget
from edgemark.common import units
from edgemark.common.shapes import as_list
from edgemark.records.result_set import StudyFacts
from edgemark.report.render.tables import Field, Table

_TONES = dict.fromkeys(["reproduced", "same direction", "goal met", "met"], "good")
_TONES |= {"not reproduced": "bad", "missed": "bad"}


def claims_table(claims: list[JudgedClaim]) -> Table:
    table = Table(
        "claims",
        "Published claims",
        "A claim must hold in its direction, at its size or half of its published ratio, and on every graph tried, "
        "unless it says most. Reproduced also needs the published rival, data and scale: a stand-in, an ablation of "
        "ours or a smaller scale earns at most same direction. Inconclusive means that the intervals allow either, or "
        "that too few graphs were tried. No verdict on speed rests on a graph that fits in the processor's cache. Our "
        "figure is the geometric mean of the cases.",
        "Source | Claim | Published [] | Ours [] | Other measure [] | Our setting | Verdict",
        boxed=sum(not judged.readings for judged in claims) > 0.9 * len(claims),
    )
    for judged in sorted(claims, key=lambda judged: not judged.readings):
        claim, write, outcomes = judged.claim, judged.measure.write, judged.outcomes
        published = Field(units.plain(write(claim["published"])), claim["published"]) if "published" in claim else ""
        what = Field(claim["source"], detail=claim.get("hardware", "")), claim["statement"], published
        if not judged.readings:
            lack = "the graphs fit in the cache" if judged.cached else f"needs {claim.get('needs', 'the claims suite')}"
            table.add(*what, "", "", Field.muted(lack), Field.muted(judged.verdict))
            continue
        mean = Reading.mean(judged.readings)
        basis = mean.basis if len(judged.readings) > 1 else f"{mean.label}: {mean.basis}"
        tally = f"holds in {outcomes.count(True)} of {len(outcomes)}, fails in {outcomes.count(False)}"
        verdict = Field(judged.verdict, detail=tally if len(outcomes) > 1 else "", tone=_TONES.get(judged.verdict, ""))
        setting = Field(claim.get("setting", ""), detail=basis)
        table.add(*what, Field.of(mean.value, write), _other_measure(mean), setting, verdict)
    return table


def targets_table(targets: list[JudgedTarget], study: StudyFacts) -> Table:
    table = Table(
        "targets",
        "Targets",
        "Unless its basis says otherwise, a ratio is the other's median time over ours, with its interval below it. "
        f"A verdict judges the median. On times it needs one sitting, and {FEWEST_FOR_A_TARGET} launches of each side.",
        "Measure | Workload | Dataset | Measured [] | Must [] | Goal [] | Verdict | Other measure [ratio] | Basis",
    )
    for judged in targets:
        target, write, reading = judged.target, judged.measure.write, judged.reading
        rivals, sign = ", ".join(as_list(target.get("rival", []))), "≤" if judged.at_most else "≥"
        title = target.get("title", f"Against {rivals}" if rivals else judged.measure.title)
        workloads = ", ".join(study.workloads[name].title for name in judged.workloads)
        what = f"{title}, {judged.times}" if judged.times else title, workloads, judged.label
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
