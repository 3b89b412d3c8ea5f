"""A page marks a generated block by the lines `<!-- generated: NAME -->` and `<!-- end -->`."""

import re
from pathlib import Path

from edgemark.common.files import BUNDLED

from generator import reference, results

_BLOCK = re.compile(r"^(<!-- generated: (.+?) -->\n).*?^(<!-- end -->)$", re.DOTALL | re.MULTILINE)


def filled(text: str, blocks: dict[str, str]) -> str:
    return _BLOCK.sub(lambda block: f"{block[1]}\n{blocks[block[2]]}\n\n{block[3]}", text)


def stale_pages() -> dict[Path, str]:
    """Each with the text that it should have."""
    blocks = results.blocks(BUNDLED / "results" / "reference") | reference.blocks()
    texts = {page: page.read_text(encoding="utf-8") for page in (BUNDLED / "README.md", *BUNDLED.glob("docs/*.md"))}
    return {page: new for page, text in texts.items() if (new := filled(text, blocks)) != text}
