"""Filling the workbench's templates. Every value is escaped."""

import secrets
from pathlib import Path
from typing import Any

import jinja2

from schematize_dagster.reports.rendering import FILTERS
from schematize_dagster.workbench import addresses
from schematize_dagster.workbench.wording import in_plain_words, in_words


def _money(dollars: float | None) -> str:
    if dollars is None:
        return "unknown"
    return "under $0.01" if 0 < dollars < 0.005 else f"${dollars:,.2f}"


def _counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or f'{one}s'}"


_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= FILTERS | {
    "money": _money,
    "in_words": in_words,
    "counted": _counted,
    "plain": lambda message: FILTERS["with_code"](in_plain_words(message)),
}
_TEMPLATES.globals |= {
    "address": addresses.address,
    "result_address": addresses.result_address,
    "run_address": addresses.run_address,
    "STEPS": addresses.STEPS,
    "new_token": lambda: secrets.token_hex(8),
}


def compile_templates() -> None:
    for name in _TEMPLATES.list_templates():
        _TEMPLATES.get_template(name)


def fill(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(values)
