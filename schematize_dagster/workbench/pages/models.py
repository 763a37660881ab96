"""The study's models and its budget. A key is only ever named, by its variable."""

import os
import re
from typing import Any

from starlette.datastructures import ImmutableMultiDict
from starlette.responses import Response

from schematize_dagster.errors import InputError
from schematize_dagster.llm.keys import looks_like_a_key
from schematize_dagster.llm.settings import holds_a_secret, variable_name
from schematize_dagster.study import configuring
from schematize_dagster.study.services import call_store
from schematize_dagster.workbench.page import Page
from schematize_dagster.workbench.screens import Screen
from schematize_dagster.workflows.check import last_report
from schematize_dagster.workflows.corpora import has_documents
from schematize_dagster.workflows.session import Session, run_config

MAX_CHARACTERS = 500
_TEXTS = ("model", "api_key_env", "api_base")
_PRICES = ("input_usd_per_million", "output_usd_per_million")
# With three digits after it, a comma could as well part thousands.
_DOLLARS = re.compile(r"\$?\s*(\d{1,9}(?:\.\d+|,\d{1,2})?)")
_NO_KEYS = (
    "Something in the form looks like a key or a password, so it was cleared and not saved. Put "
    "the key in an environment variable, and give only that variable's name, such as "
    "`OPENAI_API_KEY`."
)


def _show(page: Page) -> Response:
    study = page.study
    backbones = study.settings.backbones
    return page.render(
        "models.html",
        reports={name: last_report(study, name) for name in backbones},
        has_key={
            name: bool(os.environ.get(each.api_key_env or "")) for name, each in backbones.items()
        },
        placeholder=configuring.placeholder(study),
        version_of=configuring.version_of,
        spent=call_store(study).ledger.totals(),
        has_judgments=any(has_documents(study, name) for name in study.settings.corpora),
    )


def _refuse_keys(page: Page) -> None:
    """Takes them out of the form first, since a refused form is shown again."""
    given = page.form.multi_items()
    kept = [(name, text) for name, text in given if not _is_secret(name, text.strip())]
    page.form = ImmutableMultiDict(kept)
    if any(len(text) > MAX_CHARACTERS for _, text in given):
        raise InputError(f"An entry may have {MAX_CHARACTERS} characters at most.")
    if kept != given:
        raise InputError(_NO_KEYS)


def _is_secret(name: str, text: str) -> bool:
    if not text or name == "of":
        return False
    if name == "api_key_env":
        try:
            variable_name(text)
        except ValueError:
            return True
        # A variable may be named like a key, as `hf_inference_token` is.
        if text in os.environ:
            return False
    is_address = name == "api_base" and holds_a_secret(text)
    return len(text) > MAX_CHARACTERS or is_address or looks_like_a_key(text)


def _entry(page: Page) -> dict[str, Any]:
    _refuse_keys(page)
    entry: dict[str, Any] = {key: page.form.get(key, "").strip() or None for key in _TEXTS}
    if not entry["model"]:
        raise InputError("Give the model's name, such as `openai/gpt-5.4`.")
    entry |= {key: _dollars(page.form.get(key, "")) for key in _PRICES}
    if [entry[key] for key in _PRICES].count(None) == 1:
        raise InputError("Give both prices, or neither.")
    return entry


def _dollars(typed: str) -> float | None:
    if not typed.strip():
        return None
    if not (found := _DOLLARS.fullmatch(typed.strip())):
        raise InputError("Give US dollars as a plain number, such as 1500 or 2.50.")
    dollars = float(found[1].replace(",", "."))
    return int(dollars) if dollars.is_integer() else dollars


def _add(page: Page) -> Response:
    entry = _entry(page)
    configuring.add_backbone(page.desk.root, page.form.get("name", "").strip(), entry)
    return _saved(page, "The model has been added. Check it before you rely on it.")


def _change(page: Page) -> Response:
    entry, form = _entry(page), page.form
    configuring.change_backbone(page.desk.root, form.get("of", ""), entry, form.get("seen", ""))
    return _saved(page, "The model has been changed. Check it before you rely on it.")


def _budget(page: Page) -> Response:
    _refuse_keys(page)
    dollars = _dollars(page.form.get("budget", ""))
    configuring.set_budget(page.desk.root, dollars, page.form.get("seen", ""))
    return _saved(
        page, "The study has no budget now." if dollars is None else "The budget is saved."
    )


def _saved(page: Page, message: str) -> Response:
    """A failed check was of the earlier settings."""
    for action in page.desk.actions.at(page.place):
        page.desk.actions.forget(action)
    return page.done(message)


def _check(page: Page) -> Response:
    name = page.form.get("of", "")
    page.study.backbone(name)

    def check(session: Session) -> None:
        choice = {"backbones": [name], "with_corpora": False}
        session.run("check", [None], run_config(try_study=choice))

    return page.start("Checking the model", check)


_BUTTONS = {"add": _add, "change": _change, "check": _check, "budget": _budget}
SCREENS = [Screen("/models", _show, _BUTTONS)]
