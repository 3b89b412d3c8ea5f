"""What settings change, for any system in any workload: ablations, and a curve for each number that is swept."""

from collections.abc import Callable
from dataclasses import replace

from edgemark.analysis.results import MEASURES, Problem, differing
from edgemark.analysis.speedups import SpeedUp
from edgemark.analysis.variants import Sweep, Variant, ablations, sweeps, swept_keys, variants
from edgemark.common import units
from edgemark.common.files import slug
from edgemark.report.render.charts import Charts, Line, Panel, Scale
from edgemark.report.render.looks import Looks
from edgemark.report.render.tables import Field, Table, about, run_time, sent, who

# A sweep that spans more than this factor gets a logarithmic axis.
_WIDE = 8
_SPREAD = "A bar is the spread of the launches."


def exhibits(problems: list[Problem], looks: Looks) -> list[Charts | Table]:
    curves = [sweep_charts(problems, looks, key) for key in swept_keys(problems)]
    return [*curves, _ablation_table(problems), _options_table(problems)]


def sweep_charts(
    problems: list[Problem],
    looks: Looks,
    key: str,
    following: tuple[str, ...] = (),
    quantity: str = "run",
    write: Callable[[float], str] = units.seconds,
    title: str = "run time",
) -> Charts:
    """`quantity` against the parameter or option `key`, with which those in `following` change too."""
    charts = Charts(
        f"sweep-{slug(key)}" if quantity == "run" else f"sweep-{slug(key)}-{slug(quantity)}",
        f"{title} against {key}",
        _SPREAD,
        ["system", "setting", key, "run_s" if quantity == "run" else quantity, "low", "high"],
        key,
        title.capitalize(),
    )
    for found in sweeps(problems, key, *following):
        if not (drawn := [(sweep, values) for sweep in found if (values := sweep.values(quantity))]):
            continue
        xs, ys = [x for _, values in drawn for x in values], [y.median for _, v in drawn for y in v.values()]
        x_scale = Scale(units.brief, log=max(xs) > _WIDE * min(xs), at_values=True)
        panel = Panel(found[0].first.problem, x_scale, Scale(write, log=max(ys) > _WIDE * min(ys)))
        panel.swept = key, *following
        for sweep, values in drawn:
            system, name = sweep.first.system, _name(sweep, found)
            look = charts.look(looks, system, name)
            panel.lines.append(Line(name, look, list(values), list(values.values())))
            panel.rows += [[system, sweep.results[x].setting, x, y.median, y.low, y.high] for x, y in values.items()]
            if sweep.unset and (level := sweep.unset.figure(quantity)):
                charts.caption = f"{_SPREAD} A level line is the run in which {key} is not set."
                panel.lines.append(Line("", look | {"marker": "", "linewidth": 0.6}, [], [level.median]))
                panel.rows.append([system, sweep.unset.setting, None, level.median, level.low, level.high])
        charts.panels.append(panel)
    return charts


def _name(sweep: Sweep, others: list[Sweep]) -> str:
    first = sweep.first
    alike = [other.first.options for other in others if other.first.system == first.system]
    options = (text for key, text in differing(first.options, alike).items() if key != sweep.key)
    return ", ".join([first.label, *({first.device} - {"cpu"}), *options])


def _ablation_table(problems: list[Problem]) -> Table:
    table = Table(
        *about(problems[0], "ablation", "ablation"),
        "A variant's run time over that of the plain form, so above 1× it is slower. A colour means that the "
        "launches decide it.",
        "Variant",
        grouped=False,
    )
    found = ablations(problems)
    shown = [problem for problem in problems if any(problem in ablation.variants for ablation in found)]
    bases = {(ablation.first.base.label, ablation.first.base.planned_setting) for ablation in found}
    for heading in [*(problem.label for problem in shown), *(["Geometric mean"] if len(shown) > 1 else [])]:
        table.add_column(heading, "ratio")
    for ablation in found:
        variant, cells = ablation.first, []
        base = f"over {variant.base.label} {variant.base.planned_setting}"
        for own in map(ablation.variants.get, shown):
            cells.append(_ablation_field(own) if own else Field.muted("–"))
        if len(shown) > 1:
            cells.append(Field.of(ablation.mean, units.times) if len(ablation.variants) > 1 else Field.muted("–"))
        table.add(Field(variant.label, detail=base if len(bases) > 1 else "", system=variant.result.system), *cells)
    table.folded = len(bases) > 1 and all(ablation.first.base.facts.built_in for ablation in found)
    if len(bases) == 1:
        table.caption += " The plain form is {} at {}.".format(*bases.pop())
    return table


def _ablation_field(variant: Variant) -> Field:
    slowdown, exact = SpeedUp(variant.base, variant.result), variant.result.problem.is_good_enough(variant.result)
    shown = Field.of(slowdown.ratio.median, units.times, "" if exact else "too inexact")
    return replace(shown, tone={"faster": "bad", "slower": "good"}.get(slowdown.verdict, ""))


def _options_table(problems: list[Problem]) -> Table:
    table = Table(
        *about(problems[0], "options", "what each option changes"),
        "Each ratio is over the plainest form on the same ranks and threads, so above 1× the variant costs more.",
        "Dataset | System | Setting | Over | Run [s] | Time [ratio] | First [ratio] | Sent [bytes] | Bytes [ratio] | "
        "Peak memory [ratio]",
    )
    for problem in problems:
        for variant in variants(problem):
            result, base = variant.result, variant.base
            times = (Field.of(variant.over_base(measure), units.times) for measure in MEASURES)
            ratios = (variant.over_base(quantity) for quantity in ("bytes_sent", "peak_bytes"))
            sizes = (Field.of(ratio and ratio.median, units.times) for ratio in ratios)
            over, traffic = ", ".join([base.label, *base.tuning]), sent(result) if result.ranks > 1 else ""
            table.add(problem.label, *who(result), over, run_time(result), *times, traffic, *sizes)
    return table
