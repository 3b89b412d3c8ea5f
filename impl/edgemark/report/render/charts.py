"""Line charts of which every problem has one: together on sheets of small multiples, and each alone.

They are laid out here, in points. Axes would take ten times as long, and a report may have hundreds.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from math import ceil, floor, isfinite, log10, nan
from typing import Any

from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Affine2D

from edgemark.analysis.results import Problem
from edgemark.analysis.statistics import Estimate
from edgemark.common.files import slug
from edgemark.common.units import plain
from edgemark.report.render.figures import COLUMN, INK, MUTED, RULE, TEXT, Figure
from edgemark.report.render.lettering import fitted, width_of
from edgemark.report.render.looks import Looks
from edgemark.report.render.tables import about

_ON_A_SHEET, _IN_A_COLUMN = 20, 4
_LINE, _TICK, _SAMPLE = 10, 2.5, 20


@dataclass(frozen=True)
class Scale:
    write: Callable[[float], str]
    # A linear scale starts at zero, unless it is `tight`.
    log: bool = False
    tight: bool = False
    # Whether the ticks stand at the values themselves, as for counts of cores.
    at_values: bool = False


@dataclass(frozen=True)
class Line:
    label: str
    look: dict[str, Any]
    # An estimate has its interval drawn as a bar. A line with no `xs` runs level across the panel.
    xs: Sequence[float | Estimate]
    ys: Sequence[float | Estimate]


@dataclass
class Panel:
    problem: Problem
    x: Scale
    y: Scale
    lines: list[Line] = field(default_factory=list)
    rows: list[list[object]] = field(default_factory=list)
    # What the caption adds when it stands alone.
    remark: str = ""
    # The parameters in which its problems differ, if it has several.
    swept: tuple[str, ...] = ()

    @property
    def title(self) -> str:
        return self.problem.label_without(*self.swept)

    @property
    def name(self) -> str:
        return self.problem.name_without(*self.swept)


@dataclass
class Charts:
    subject: str
    title: str
    caption: str
    columns: list[str]
    x_title: str
    y_title: str
    panels: list[Panel] = field(default_factory=list)
    _variants: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def look(self, looks: Looks, system: str, label: str) -> dict[str, Any]:
        """A label has one look in all panels."""
        if label not in (own := self._variants[system]):
            own.append(label)
        return looks.of(system, own.index(label))

    def sheets(self) -> list[Figure]:
        figures = []
        for number, start in enumerate(range(0, len(self.panels), _ON_A_SHEET), 1):
            panels = self.panels[start : start + _ON_A_SHEET]
            name, title = about(panels[0].problem, self.subject, self.title)
            name, title = (name, title) if number == 1 else (f"{name}-sheet-{number}", f"{title}, sheet {number}")
            rows = [[panel.name, *row] for panel in panels for row in panel.rows]
            width = COLUMN if len(panels) <= _IN_A_COLUMN else TEXT
            figures.append(Figure(name, title, self.caption, ["problem", *self.columns], rows=rows, width=width))
            _Sheet(figures[-1], self).draw(panels, titled=True)
        return figures

    def alone(self, number: int) -> Figure:
        """Panels count from 1."""
        panel = self.panels[number - 1]
        name, title = about(panel.problem, self.subject, self.title)
        name, title = f"{name}-{number}-{slug(panel.name)}", f"{title} on {panel.title}"
        figure = Figure(name, title, f"{self.caption} {panel.remark}".strip(), self.columns, rows=panel.rows)
        _Sheet(figure, self).draw([panel], titled=False)
        return figure


def _middle(value: float | Estimate) -> float:
    return value.median if isinstance(value, Estimate) else value


class _Axis:
    def __init__(self, scale: Scale, values: list[float], most_ticks: int) -> None:
        values = list(filter(isfinite, values)) or [1]
        self.log = scale.log and min(values) > 0
        low, high = map(self._linear, (min(values), max(values)))
        from_zero = not (self.log or scale.tight or scale.at_values) and low >= 0
        low = 0 if from_zero else low
        margin = 0.07 * (high - low) or (0.2 if self.log else 0.05 * abs(high) or 1)
        self.low, self.high = low if from_zero else low - margin, high + margin
        ticks = sorted(set(values)) if scale.at_values else self._round_values(most_ticks)
        self.ticks = {tick: plain(scale.write(tick)) if tick else "0" for tick in ticks}

    def _linear(self, value: float) -> float:
        return log10(max(value, 1e-300)) if self.log else value

    def _round_values(self, most: int) -> list[float]:
        def inside(values: Any) -> list[float]:
            return [float(value) for value in values if self.low <= self._linear(value) <= self.high]

        if not self.log:
            return inside(MaxNLocator(most, steps=[1, 2, 5, 10]).tick_values(self.low, self.high))
        powers = range(floor(self.low), ceil(self.high) + 1)
        for steps in (1, 2, 5), (1, 3), (1,):
            if len(found := inside(step * 10.0**power for power in powers for step in steps)) <= most + 1:
                break
        return found if len(found) > 1 else inside(MaxNLocator(3).tick_values(10**self.low, 10**self.high))

    def share(self, value: float) -> float:
        """Of the way along it. What lies beyond an end is drawn at that end."""
        return min(max((self._linear(value) - self.low) / (self.high - self.low), 0), 1)


class _Sheet:
    """Heights count down from the top. All strokes of one look become one artist."""

    def __init__(self, figure: Figure, charts: Charts) -> None:
        self.figure, self.charts, self.width = figure, charts, 72 * figure.width
        self.strokes: dict[tuple[Any, ...], list[tuple[float, float]]] = defaultdict(list)
        self.texts: list[tuple[float, float, str, dict[str, Any]]] = []

    def stroke(self, points: Sequence[tuple[float, float]], **look: Any) -> None:
        self.strokes[tuple(look.items())] += [*points, (nan, nan)]

    def write(self, x: float, y: float, text: str, ha: str = "center", va: str = "center", **style: Any) -> None:
        self.texts.append((x, y, text, {"ha": ha, "va": va, "color": INK} | style))

    def draw(self, panels: list[Panel], titled: bool) -> None:
        across = min(len(panels), 2) if len(panels) <= _IN_A_COLUMN else 3 if len(panels) <= 6 else 4
        width, height = (self.width - _LINE - 2) / across, 118 if across == 1 else 76
        titles = fitted((panel.title if titled else "" for panel in panels), width - 8)
        head = max(title.count("\n") + 1 for title in titles) * _LINE + 3 if titled else 3
        top, step = self._legend(panels), head + height + _LINE + 8
        for place, (panel, title) in enumerate(zip(panels, titles, strict=True)):
            left, above = _LINE + 2 + place % across * width, top + place // across * step + head
            self._panel(panel, left, above, width, height, title)
        bottom = top + ceil(len(panels) / across) * step
        self.write((self.width + 3 * _LINE) / 2, bottom + 2, self.charts.x_title)
        y_title = fitted([self.charts.y_title], bottom, lines=1)[0]
        self.write(_LINE / 2, max((top + bottom - _LINE) / 2, width_of(y_title) / 2), y_title, rotation=90)
        self._finish(bottom + _LINE)

    def _legend(self, panels: list[Panel]) -> float:
        """Return the height that it takes."""
        looks = {line.label: line.look for panel in panels for line in panel.lines if line.label}
        x, y = 2.0, _LINE / 2 + 1
        for label, look in zip(fitted(looks, self.width - _SAMPLE - 8, lines=1), looks.values(), strict=True):
            if x + _SAMPLE + 3 + width_of(label) > self.width:
                x, y = 2, y + _LINE + 1
            self.stroke([(x, y), (x + _SAMPLE, y)], **look | {"marker": ""})
            self.stroke([(x + _SAMPLE / 2, y)], **look)
            self.write(x + _SAMPLE + 3, y, label, "left")
            x += _SAMPLE + 11 + width_of(label)
        return y + _LINE / 2 + 4

    def _panel(self, panel: Panel, left: float, top: float, width: float, height: float, title: str) -> None:
        x_axis = _Axis(panel.x, [_middle(x) for line in panel.lines for x in line.xs], int(width // 40))
        y_axis = _Axis(panel.y, [_middle(y) for line in panel.lines for y in line.ys], int(height // 19))
        start = left + max(map(width_of, y_axis.ticks.values()), default=0) + _TICK + 3
        end, bottom = left + width - 6, top + height
        if title:
            self.write(min((start + end) / 2, left + width - width_of(title) / 2), top - 3, title, va="bottom")

        def at(x: float, y: float) -> tuple[float, float]:
            return start + x_axis.share(x) * (end - start), bottom - y_axis.share(y) * height

        free = bottom + _LINE
        for tick, text in y_axis.ticks.items():
            if (y := at(1, tick)[1]) <= free - _LINE:
                self.stroke([(start, y), (end, y)], color=RULE, linewidth=0.5, zorder=0)
                self.write(start - _TICK, y, text, "right", color=MUTED)
                free = y
        free = left
        for tick, text in x_axis.ticks.items():
            x, reach = at(tick, 1)[0], width_of(text) / 2
            self.stroke([(x, bottom), (x, bottom + _TICK)], color=MUTED, linewidth=0.6)
            if (middle := min(x, left + width - reach)) - reach >= free:
                self.write(middle, bottom + _TICK + 2, text, va="top", color=MUTED)
                free = middle + reach + 4
        self.stroke([(start, top), (start, bottom), (end, bottom)], color=MUTED, linewidth=0.6)
        for line in panel.lines:
            if not line.xs:
                self.stroke([(x, at(1, _middle(line.ys[0]))[1]) for x in (start, end)], **line.look)
                continue
            points, bar = list(zip(line.xs, line.ys, strict=True)), {"color": line.look["color"], "alpha": 0.45}
            self.stroke([at(_middle(x), _middle(y)) for x, y in points], **line.look)
            for across, up in points:
                if isinstance(up, Estimate) and up.samples > 1:
                    self.stroke([at(_middle(across), up.low), at(_middle(across), up.high)], **bar)
                if isinstance(across, Estimate) and across.samples > 1:
                    self.stroke([at(across.low, _middle(up)), at(across.high, _middle(up))], **bar)

    def _finish(self, height: float) -> None:
        canvas = self.figure.canvas
        canvas.set_figheight(height / 72)
        points = Affine2D().translate(0, -height).scale(1 / 72, -1 / 72) + canvas.dpi_scale_trans
        for look, stroke in self.strokes.items():
            canvas.add_artist(Line2D(*zip(*stroke, strict=True), transform=points, **dict(look)))
        for x, y, text, style in self.texts:
            canvas.text(x, y, text, transform=points, **style)
