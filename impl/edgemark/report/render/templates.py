"""Filling in the templates of `report/templates`. Whatever goes into one is escaped."""

import re
from base64 import b64encode

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from edgemark.common.files import BUNDLED

TEMPLATES = BUNDLED / "report" / "templates"


def _prose(text: str) -> Markup:
    """What stands between backticks is code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def render(template: str, **facts: object) -> str:
    jinja = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=template.endswith(".html"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    jinja.filters["base64"] = lambda text: b64encode(text.encode()).decode()
    jinja.filters["prose"] = _prose
    # JSON, and a file's name, can hold half of a surrogate pair, which no file can.
    return jinja.get_template(template).render(facts).encode(errors="replace").decode()
