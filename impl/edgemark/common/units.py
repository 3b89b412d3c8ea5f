"""Figures as people read them: three digits and a unit."""

import re
from collections import Counter
from collections.abc import Callable
from math import floor, log10
from typing import Any


def digits(value: float, count: int = 3) -> str:
    rounded = float(f"{value:.{count}g}")
    return f"{rounded:,.0f}" if abs(rounded) >= 10 ** (count - 1) or not rounded else f"{rounded:#.{count}g}"


def _scaled(value: float, units: dict[str, float]) -> str:
    rounded = float(f"{value:.3g}")
    unit = next((unit for unit in reversed(units) if max(rounded, value) >= units[unit]), next(iter(units)))
    number = f"{value:.0f}" if units[unit] == 1 and isinstance(value, int) else digits(value / units[unit])
    return f"{number} {unit}".strip()


def seconds(value: float) -> str:
    return _scaled(float(value), {"ns": 1e-9, "µs": 1e-6, "ms": 1e-3, "s": 1})


def count(value: float) -> str:
    return _scaled(value, {"": 1, "k": 1e3, "M": 1e6, "G": 1e9})


def brief(value: float) -> str:
    """A round figure, such as a tick's."""
    return count(value) if abs(value) >= 10_000 and float(f"{value:.3g}") == value else f"{value:.7g}"


def dollars(value: float) -> str:
    """With two digits at least."""
    return f"${value:.{max(2, 1 - floor(log10(value or 1)))}f}"


def size(value: float) -> str:
    return _scaled(value, {"B": 1, "KiB": 2**10, "MiB": 2**20, "GiB": 2**30, "TiB": 2**40})


def times(value: float) -> str:
    return f"{value:.2f}×" if 0.1 <= value < 10 else f"{digits(value)}×"


def percent(share: float) -> str:
    return f"{share:.1%}"


def tally(counts: Counter[Any]) -> str:
    return ", ".join(f"{count} {word}" for word, count in counts.most_common())


def plain(text: str) -> str:
    """A round figure without its trailing zeros."""
    return re.sub(r"\.0+\b|(\.\d*[1-9])0+\b", r"\1", text)


def spread(least: float, most: float, write: Callable[[float], str]) -> str:
    low, high = write(least), write(most)
    if low.partition(" ")[2] == high.partition(" ")[2]:
        low = low.partition(" ")[0].removesuffix("×")
    return f"{low}–{high}"
