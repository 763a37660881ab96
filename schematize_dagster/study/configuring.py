"""Changing the models, the corpora and the budget in `schematize.yaml`."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from schematize_dagster.errors import InputError, Overtaken
from schematize_dagster.method.settings import MethodSettings
from schematize_dagster.records import digest
from schematize_dagster.study.editing import editing, set_values
from schematize_dagster.study.folder import SETTINGS_FILE, Study
from schematize_dagster.study.names import MAX_LENGTH, check_name
from schematize_dagster.study.scaffold import EMBEDDED_MAX_FIELDS
from schematize_dagster.study.settings import StudySettings

Changes = dict[tuple[str, ...], Any]
# A backbone's or a corpus's settings, by their keys. None takes one away.
Entry = Mapping[str, Any]


def version_of(setting: object) -> str:
    """What a form has shown, by which a save over a newer change is refused."""
    return digest(setting)[:16]


def placeholder(study: Study) -> str | None:
    """The name of the embedded model that a new study starts with, while nothing uses it."""
    (name, only), *others = study.settings.backbones.items()
    is_untouched = only.model_dump(exclude_defaults=True) == {"model": "embedded"}
    cells = study.with_started_variants(study.cells())
    is_used = any(study.results_folder(cell).exists() for cell in cells)
    return name if is_untouched and not (others or is_used) else None


def add_backbone(root: Path, name: str, entry: Entry) -> str:
    """Gives its name. The first real one takes the placeholder's place, or else its interviews."""
    with editing(root):
        study, changes = Study(root), Changes()
        settings = study.settings
        if replaced := placeholder(study):
            name, changes = replaced, _changes("backbones", replaced, entry, settings.backbones)
            is_real = not str(entry["model"]).startswith("embedded")
            if is_real and settings.method.max_fields == EMBEDDED_MAX_FIELDS:
                changes["method", "max_fields"] = MethodSettings().max_fields
        else:
            words = re.findall(r"\w[\w.]*", str(entry["model"]).rpartition("/")[2])
            name = _free_name("backbone", name or "-".join(words)[:MAX_LENGTH], settings.backbones)
            changes["backbones", name] = _given(entry)
            if all(each.is_embedded for each in settings.backbones.values()):
                changes["interviewer",] = name
        _save(study, changes)
    return name


def change_backbone(root: Path, name: str, entry: Entry, seen: str) -> None:
    with editing(root):
        backbones = (study := Study(root)).settings.backbones
        _require_seen(backbones.get(name), seen)
        _save(study, _changes("backbones", name, entry, backbones))


def add_corpus(root: Path, name: str, entry: Entry) -> None:
    with editing(root):
        corpora = (study := Study(root)).settings.corpora
        _free_name("corpus", name, corpora)
        if name == "default" and corpora:
            raise InputError(
                "Every problem that names no corpus would move to `default`. Choose another name."
            )
        _save(study, {("corpora", name): _given(entry)})


def change_corpus(root: Path, name: str, entry: Entry, seen: str) -> None:
    with editing(root):
        corpora = (study := Study(root)).settings.corpora
        _require_seen(corpora.get(name), seen)
        # The path comes first, since it may be written bare, with no key of its own.
        _save(
            study,
            {("corpora", name, "path"): entry["path"]} | _changes("corpora", name, entry, corpora),
        )


def set_budget(root: Path, dollars: float | None, seen: str) -> None:
    with editing(root):
        _require_seen((study := Study(root)).settings.budget_usd, seen)
        _save(study, {("budget_usd",): dollars})


def _changes(section: str, name: str, entry: Entry, entries: Mapping[str, Any]) -> Changes:
    now = entries[name]
    return {(section, name, k): value for k, value in entry.items() if value != getattr(now, k)}


def _given(entry: Entry) -> dict[str, Any]:
    return {key: value for key, value in entry.items() if value is not None}


def _free_name(kind: str, name: str, taken: Collection[str]) -> str:
    if name.casefold() in map(str.casefold, taken):
        raise InputError(f"There is already a {kind} named `{name}`. Choose another name.")
    try:
        return check_name(name)
    except ValueError as error:
        raise InputError(f"{error}." if name else f"Give the {kind} a name.") from None


def _require_seen(setting: object, seen: str) -> None:
    if version_of(setting) != seen:
        raise Overtaken(
            f"This has changed since you opened the page, in another tab or in {SETTINGS_FILE}. "
            "The page now shows the change, and the form has what you typed."
        )


def _save(study: Study, changes: Changes) -> None:
    set_values(study.root / SETTINGS_FILE, StudySettings, changes)
