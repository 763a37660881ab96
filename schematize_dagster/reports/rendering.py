"""Filling the page templates. Every value is escaped."""

from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {
    "percent": lambda share: "–" if share is None else f"{share:.1%}",
    "thousands": lambda count: f"{count:,}",
    "dollars": lambda amount: "unknown" if amount is None else f"${amount:,.4f}",
}


def render(template: str, **values: Any) -> Markup:
    return Markup(_TEMPLATES.get_template(template).render(values))
