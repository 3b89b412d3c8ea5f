"""The figures' font, and fitting users' names into a figure without making two of them alike."""

import atexit
import textwrap
from collections import Counter
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from fontTools import subset
from matplotlib import get_data_path
from matplotlib.font_manager import FontEntry, FontProperties, fontManager
from matplotlib.textpath import text_to_path

# In points, as printed.
TYPE_SIZE = 8
_FONT, _EXCERPT = "DejaVu Sans", "DejaVu Sans Latin"


@cache
def fonts() -> list[str]:
    """Matplotlib's own font, behind an excerpt of it.

    Each PDF embeds the glyphs that it uses, and finding those in the whole font takes longer than all the drawing.
    """
    atexit.register((folder := TemporaryDirectory()).cleanup)
    options = subset.Options(layout_features=[], hinting=False, glyph_names=True, notdef_outline=True)
    options.drop_tables += ["FFTM", "GDEF", "GPOS", "GSUB", "MATH"]
    subsetter, excerpt = subset.Subsetter(options), str(Path(folder.name, "excerpt.ttf"))
    subsetter.populate(unicodes=[*range(32, 127), *map(ord, "×µ–…\N{MINUS SIGN}")])
    with subset.load_font(Path(get_data_path(), "fonts/ttf/DejaVuSans.ttf"), options) as font:
        subsetter.subset(font)
        subset.save_font(font, excerpt, options)
    fontManager.ttflist.append(FontEntry(fname=excerpt, name=_EXCERPT, weight=400, size="scalable"))
    return [_EXCERPT, _FONT, "sans-serif"]


@cache
def _advance(character: str) -> float:
    font, measure = FontProperties(family=_FONT, size=TYPE_SIZE), text_to_path.get_text_width_height_descent
    return float(measure(f"|{character}|", font, False)[0] - measure("||", font, False)[0])


def width_of(text: str) -> float:
    """In points, of its longest line."""
    return max(sum(map(_advance, line)) for line in text.split("\n"))


def fitted(labels: Iterable[str], width: float, lines: int = 2) -> list[str]:
    """Each on as many lines of that width as it needs. One that needs too many loses its middle."""
    labels = list(labels)
    shown = {label: _wrapped(label, width, lines) for label in labels}
    counts = Counter(shown.values())
    for number, label in enumerate(shown, 1):
        if counts[shown[label]] > 1:
            shown[label] = _wrapped(f"{label} ({number})", width, lines)
    return [shown[label] for label in labels]


def _wrapped(label: str, width: float, lines: int) -> str:
    label = " ".join(label.split())
    if width_of(label) <= width:
        return label
    for kept in range(min(len(label), int(width * lines / 2)), 8, -1):
        text = label if kept == len(label) else f"{label[: kept // 2]}…{label[-(kept // 2) :]}"
        characters = max(int(width * len(text) / width_of(text)), 1)
        if len(found := textwrap.wrap(text, characters)) <= lines:
            return "\n".join(found)
    return f"{label[:4]}…{label[-4:]}"
