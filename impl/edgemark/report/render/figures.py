"""Figures in one style, saved as SVG and PDF with their data, and inlined in the page's own colours."""

import io
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import cycle
from typing import Any, Literal

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure as Canvas
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter, NullLocator, PercentFormatter

from edgemark.analysis.statistics import Estimate
from edgemark.common.units import plain
from edgemark.report.render.lettering import TYPE_SIZE, fitted, width_of
from edgemark.report.render.tables import to_csv

INK, MUTED, RULE = "#1c2128", "#5b6570", "#dfe3e8"
GUIDE: dict[str, Any] = {"color": MUTED, "linewidth": 0.9, "linestyle": "--"}
_ON_THE_PAGE = {INK: "var(--ink)", MUTED: "var(--muted)", RULE: "var(--rule)"}
# Inches: a column of IEEEtran or of acmart's sigconf, whichever is the narrower, and both columns.
COLUMN, TEXT = 240 / 72, 504 / 72
# The points that a label beside an axis may take.
LABEL_WIDTH = 84
# They differ in lightness, for grey print, and none is a system's.
_SHADES = ("#33475f", "#8fa3ba", "#d5dde7", "#5d7592", "#b4c2d3", "#16222f")
STYLE: dict[Any, Any] = {
    "font.size": TYPE_SIZE,
    "text.color": INK,
    # The layout then measures text as SVG and PDF set it.
    "text.hinting": "none",
    "text.parse_math": False,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.6,
    "axes.edgecolor": MUTED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "grid.color": RULE,
    "legend.frameon": False,
    "legend.labelspacing": 0.25,
    "legend.columnspacing": 1.0,
    "legend.handletextpad": 0.3,
    "lines.linewidth": 1,
    "lines.markersize": 4.5,
    "lines.markeredgewidth": 0.8,
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
}


@dataclass
class Figure:
    name: str
    title: str
    caption: str
    columns: list[str]
    height: float = 2.3
    rows: list[list[object]] = field(default_factory=list)
    width: float = COLUMN

    @cached_property
    def canvas(self) -> Canvas:
        return Canvas(figsize=(self.width, self.height))

    @cached_property
    def axes(self) -> Axes:
        self.canvas.set_layout_engine("constrained")
        return self.canvas.add_subplot()

    @property
    def is_wide(self) -> bool:
        return self.width > COLUMN

    def legend(self, handles: Sequence[Any] = (), labels: Sequence[str] = (), sample: float = 2) -> None:
        """In as many columns as fit, above the axes, which keep their height. A `sample` is so many letters long."""
        if not handles:
            handles, labels = self.canvas.axes[0].get_legend_handles_labels()
        room, fixed = 72 * self.width - TYPE_SIZE, (sample + 1.3) * TYPE_SIZE
        labels = fitted(labels, room - fixed, lines=1)
        for rows in range(1, len(labels) + 1):
            columns = [labels[start : start + rows] for start in range(0, len(labels), rows)]
            if sum(fixed + max(map(width_of, column)) for column in columns) <= room - TYPE_SIZE * (len(columns) > 2):
                break
        if labels:
            self.canvas.set_figheight(self.canvas.get_figheight() + 1.3 * TYPE_SIZE * (rows - 1) / 72)
            layout: dict[str, Any] = {"ncols": len(columns), "handlelength": sample, "borderaxespad": 0.1}
            self.canvas.legend(handles, labels, loc="outside upper left", **layout)

    def label(self, x: str, y: str = "", grid: Literal["both", "x", "y"] = "both", **settings: Any) -> None:
        self.axes.set(xlabel=x, ylabel=y, **settings)
        self.axes.grid(axis=grid, linewidth=0.6)

    def files(self) -> dict[str, bytes]:
        saved = {"csv": to_csv(self.columns, self.rows).encode()}
        # Laid out once. With an engine, each file would take two passes.
        if engine := self.canvas.get_layout_engine():
            engine.execute(self.canvas)
        self.canvas.set_layout_engine(None)
        for kind, no_date in ("svg", "Date"), ("pdf", "CreationDate"):
            buffer = io.BytesIO()
            with mpl.rc_context({"svg.hashsalt": self.name}):
                self.canvas.savefig(buffer, format=kind, transparent=True, metadata={no_date: None})
            saved[kind] = buffer.getvalue()
        return saved


def inlined(svg: str, prefix: str = "") -> str:
    """Without the parts that would clash inside a page, and with ink that follows its theme.

    A second copy needs a `prefix` for its ids.
    """
    svg = re.sub(r"<(metadata|style)\b.*?</\1>", "", svg[svg.index("<svg") :], flags=re.DOTALL)
    svg = re.sub(r'<g id="[^"]*"', "<g", svg)
    svg = re.sub(r' (width|height)="[\d.]+pt"| xmlns(:xlink)?="[^"]*"', "", svg, count=4)

    def themed(style: re.Match[str]) -> str:
        text = re.sub(r"font-family: [^;\"]*;?", "", style[0])
        text = re.sub(r'( id="|href="#|url\(#)', rf"\g<1>{prefix}", text)
        return re.sub("|".join(_ON_THE_PAGE), lambda colour: _ON_THE_PAGE[colour[0]], text)

    return re.sub(r"<[^>]*>", themed, svg)


def log_ticks(axis: Axis, write: Callable[[float], str], base: int = 10) -> None:
    """Round ticks on a logarithmic axis, however narrow, labelled in readable units."""
    low, high = sorted(axis.get_view_interval())
    steps = (1,) if high / low > 60 else (1, 3) if high / low > 12 else (1, 2, 5) if high / low > 4 else None
    decimal = LogLocator(subs=steps, numticks=6 if steps == (1,) else 8) if steps else MaxNLocator(3)
    axis.set_major_locator(decimal if base == 10 else LogLocator(base, numticks=4))
    axis.set_minor_locator(axis.get_minor_locator() if base == 10 else NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, _: plain(write(value))))
    axis.set_minor_formatter(NullFormatter())


def count_ticks(axes: Axes, counts: Iterable[int]) -> None:
    """A logarithmic x axis of ranks or the like, with a tick at each count."""
    axes.set_xscale("log", base=2)
    counts = sorted(counts)
    axes.set_xticks(counts, [str(n) if len(counts) < 9 or place % 2 == 0 else "" for place, n in enumerate(counts)])
    axes.xaxis.set_minor_locator(NullLocator())


def interval_bars(axes: Axes, places: Iterable[int], ratios: Iterable[Estimate], colour: str) -> None:
    """Upright, for the ratios that have an interval. A few launches give a wide one, which must not set the scale."""
    known = [(place, ratio) for place, ratio in zip(places, ratios, strict=True) if ratio.samples > 1]
    bars = [[(place, ratio.low), (place, ratio.high)] for place, ratio in known]
    axes.add_collection(LineCollection(bars, color=colour, alpha=0.5), autolim=False)


def stacked_bars(figure: Figure, labels: list[str], bars: Sequence[Mapping[str, float]], axis: str) -> None:
    """Each bar's parts, as shares of their sum."""
    axes, left, labels = figure.axes, [0.0] * len(bars), fitted(labels, LABEL_WIDTH + 20)
    figure.canvas.set_figheight(0.7 + len(bars) * (0.29 if any("\n" in label for label in labels) else 0.18))
    for part, shade in zip(dict.fromkeys(part for bar in bars for part in bar), cycle(_SHADES)):
        widths = [bar.get(part, 0) / (sum(bar.values()) or 1) for bar in bars]
        # A legend leaves out a label that starts with an underscore, as a user's might.
        axes.barh(range(len(bars)), widths, 0.72, left, color=shade, label=f" {part}", edgecolor=MUTED, linewidth=0.4)
        left = [start + width for start, width in zip(left, widths, strict=True)]
    axes.set_yticks(range(len(bars)), labels)
    axes.set(xlim=(0, 1), xticks=[0, 0.5, 1], ylim=(len(bars) - 0.5, -0.5), xlabel=axis)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.tick_params(axis="y", length=0, labelcolor=INK)
    figure.legend(sample=1)
