"""Filling the page templates. Every value is escaped."""

import re
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup, escape

from schematize_dagster.exports.rules import rules_of

# Text is escaped before this sees it, so only the templates' own headings match.
_HEADING = re.compile(r'<(?:h2|section) id="([^"]+)">\s*(?:<h[23][^>]*>)?(.*?)</h[23]>')
# As in Markdown: a name that has backticks of its own stands between more of them, and spaces.
_CODE = re.compile(r"(?<!`)(`+)(?!`)( ?)(.+?)\2(?<!`)\1(?!`)", re.DOTALL)


def with_names(text: str, before: str, after: str) -> str:
    """Marks each name in backticks in another way. A stray backtick stays."""
    return _CODE.sub(lambda found: before + found[3] + after, text)


_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
FILTERS: dict[str, Any] = {
    "percent": lambda share: "–" if share is None else f"{share:.1%}",
    "thousands": lambda count: f"{count:,}",
    "dollars": lambda amount: "unknown" if amount is None else f"${amount:,.4f}",
    "words": lambda name: name.replace("_", " "),
    "with_code": lambda text: Markup(with_names(str(escape(text)), "<code>", "</code>")),
    "rules": rules_of,
    "headings": lambda page: [(id_, Markup(title)) for id_, title in _HEADING.findall(page)],
}
_TEMPLATES.filters |= FILTERS


def render(template: str, **values: Any) -> Markup:
    return Markup(_TEMPLATES.get_template(template).render(values))
