"""Tables and sections."""

from collections.abc import Iterable, Sequence


def table(header: str, rows: Iterable[Sequence[object]]) -> str:
    """`header` has its headings between " | ". A table without rows is no text."""
    lines = ["| " + " | ".join(str(cell).replace("|", r"\|") for cell in row) + " |" for row in rows]
    return "\n".join([f"| {header} |", "|---" * len(header.split(" | ")) + "|", *lines]) if lines else ""


def paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))


def listed(names: Iterable[str]) -> str:
    """Each once."""
    return ", ".join(dict.fromkeys(names))
