"""Figures in one style, saved as SVG and PDF with their data, and inlined in the page's own colours."""

import io
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import cycle
from typing import Any, Literal

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure as Canvas
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter, NullLocator

from edgemark.analysis.statistics import Estimate
from edgemark.common.units import plain
from edgemark.report.render.tables import to_csv

INK, MUTED, RULE = "#1c2128", "#5b6570", "#dfe3e8"
GUIDE: dict[str, Any] = {"color": MUTED, "linewidth": 0.9, "linestyle": "--"}
_ON_THE_PAGE = {INK: "var(--ink)", MUTED: "var(--muted)", RULE: "var(--rule)"}
WIDTH = 5.0
# Drawing takes a quarter of a second, so only so many of a workload's problems get a figure of each kind.
MOST_DRAWN = 24
DASHES = ("-", "--", ":", "-.")
STYLE: dict[Any, Any] = {
    "font.size": 9.5,
    "text.color": INK,
    # The layout then measures text as SVG and PDF set it.
    "text.hinting": "none",
    "text.parse_math": False,
    "axes.labelcolor": MUTED,
    "axes.edgecolor": MUTED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "grid.color": RULE,
    "legend.frameon": False,
    "legend.fontsize": 8.5,
    "legend.columnspacing": 1.0,
    "legend.handletextpad": 0.3,
    "lines.markersize": 5.5,
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
}

# A system keeps its look in every report. Two that share one never solve the same workload. Orange is for the
# default engine of ours; the first others are Okabe and Ito's, which stay apart for colour-blind readers.
_LOOKS = {
    name: look
    for look, names in {
        ("#e0620d", "o"): "pregel rptrees store suitor multilevel force",
        ("#b5402a", "p"): "dynamic outofcore ld",
        ("#1a7fc4", "s"): "graphblas metis deepwalk lemon",
        ("#009e73", "^"): "networkit pbg",
        ("#cc79a7", "D"): "igraph rustworkx spectral mtkahypar",
        ("#c79a00", "v"): "scipy twothirds",
        ("#56b4e9", "P"): "faiss pbgl petsc ortools ld2d",
        ("#8b6fd6", "X"): "pynndescent spark kaminpar cleora",
        ("#6b9b1e", "*"): "gap pyarrow prone",
        ("#8a8f98", "<"): "sklearn greedy random",
    }.items()
    for name in names.split()
}
_SPARE_COLOURS = ("#a0522d", "#d1495b", "#00a6b2", "#7d7dbb")
_SPARE_MARKERS = ("h", ">", "d", "8")


class Looks(dict[str, tuple[str, str]]):
    """Each system's colour and marker."""

    def __init__(self, systems: Iterable[str]) -> None:
        spare = zip(cycle(_SPARE_COLOURS), cycle(_SPARE_MARKERS))
        super().__init__({name: _LOOKS.get(name) or next(spare) for name in systems})

    def __missing__(self, system: str) -> tuple[str, str]:
        return _LOOKS[system]

    def of(self, system: str, **changes: Any) -> dict[str, Any]:
        return {"color": self[system][0], "marker": self[system][1], **changes}


@dataclass
class Figure:
    name: str
    title: str
    caption: str
    columns: list[str]
    height: float = 3.0
    rows: list[list[object]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.canvas = Canvas(figsize=(WIDTH, self.height), layout="constrained")
        self.axes: Axes = self.canvas.add_subplot()

    def legend(self, columns: int, **options: Any) -> None:
        self.canvas.legend(loc="outside upper left", ncols=columns, borderaxespad=0.1, **options)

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


def inlined(svg: str) -> str:
    """Without the parts that would clash inside a page, and with ink that follows its theme."""
    svg = re.sub(r"<(metadata|style)\b.*?</\1>", "", svg[svg.index("<svg") :], flags=re.DOTALL)
    svg = re.sub(r'<g id="[^"]*"', "<g", svg)
    svg = re.sub(r' (width|height)="[\d.]+pt"| xmlns(:xlink)?="[^"]*"', "", svg, count=4)

    def themed(style: re.Match[str]) -> str:
        text = re.sub(r"font-family: [^;\"]*;?", "", style[0])
        return re.sub("|".join(_ON_THE_PAGE), lambda colour: _ON_THE_PAGE[colour[0]], text)

    return re.sub(r"<[^>]*>", themed, svg)


def log_ticks(axis: Axis, write: Callable[[float], str], base: int = 10) -> None:
    """Round ticks on a logarithmic axis, however narrow, labelled in readable units."""
    low, high = sorted(axis.get_view_interval())
    steps = (1,) if high / low > 150 else (1, 3) if high / low > 12 else (1, 2, 5) if high / low > 4 else None
    decimal = LogLocator(subs=steps, numticks=8) if steps else MaxNLocator(4)
    axis.set_major_locator(decimal if base == 10 else LogLocator(base, numticks=5))
    axis.set_minor_locator(axis.get_minor_locator() if base == 10 else NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, _: plain(write(value))))
    axis.set_minor_formatter(NullFormatter())


def count_ticks(axes: Axes, counts: Iterable[int]) -> None:
    """A logarithmic x axis of ranks or the like, with a tick at each count."""
    axes.set_xscale("log", base=2)
    axes.set_xticks(sorted(counts), list(map(str, sorted(counts))))
    axes.xaxis.set_minor_locator(NullLocator())


def interval_bars(axes: Axes, places: Iterable[int], ratios: Iterable[Estimate], colour: str) -> None:
    """Upright, for the ratios that have an interval. A few launches give a wide one, which must not set the scale."""
    known = [(place, ratio) for place, ratio in zip(places, ratios, strict=True) if ratio.samples > 1]
    bars = [[(place, ratio.low), (place, ratio.high)] for place, ratio in known]
    axes.add_collection(LineCollection(bars, color=colour, alpha=0.5), autolim=False)


def shortened(label: str) -> str:
    return label if len(label) <= 22 else f"{label[:21]}…"
