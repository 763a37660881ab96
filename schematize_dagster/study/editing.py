"""Changing a problem file or the settings, with the user's other lines and comments kept."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import Any, cast

import yaml
from filelock import BaseFileLock, FileLock
from pydantic import ValidationError

from schematize_dagster.errors import InputError, Overtaken
from schematize_dagster.files.atomic import write_text
from schematize_dagster.files.text import read_text
from schematize_dagster.files.yaml_editing import with_item, with_value
from schematize_dagster.files.yaml_records import (
    as_yaml,
    explain,
    on_one_line,
    parse_yaml,
    read_yaml,
    with_plain_spacing,
)
from schematize_dagster.findings.specification import Analysis
from schematize_dagster.method.pdh import Turn
from schematize_dagster.records import Record
from schematize_dagster.study.problems import Problem

LOCK_FILE = ".schematize/editing.lock"


def editing(root: Path) -> BaseFileLock:
    """Held from reading a study's settings or problem to writing it. A thread may nest it."""
    return FileLock(root.resolve() / LOCK_FILE, is_singleton=True)


def save_dialogue(problem_path: Path, turns: Sequence[Turn] | None) -> None:
    """With None, the problem waits for its questions again."""
    _set(problem_path, {"dialogue": turns}, {"dialogue", "problem_help", "user_feedback"})


def save_request(problem_path: Path, request: str) -> None:
    with editing(problem_path.parent.parent):
        key = "user_input" if read_yaml(problem_path, Problem).user_input else "request"
        set_values(problem_path, Problem, {(key,): request})


def set_values(path: Path, record: type[Record], changes: Mapping[tuple[str, ...], Any]) -> None:
    """Each value is given under the keys that lead to it. The caller holds the lock."""
    text, source = with_plain_spacing(read_text(path)), str(path)
    wanted = parse_yaml(text, record, source=source).model_dump(by_alias=True, exclude_unset=True)
    for (*outer, last), value in changes.items():
        reduce(lambda within, key: within.setdefault(key, {}), outer, wanted)[last] = value
    try:
        expected = record.model_validate(wanted)
    except ValidationError as error:
        raise InputError(explain(error)) from None
    with suppress(InputError, yaml.YAMLError):
        for keys, value in changes.items():
            text = with_value(text, keys, value)
        if parse_yaml(text, record, source=source) == expected:
            return write_text(path, text)
    names = ", ".join(f"`{'.'.join(keys)}`" for keys in changes)
    raise InputError(f"{source} is written so that other values would change. Set {names} there.")


def save_schema_file(problem_path: Path, schema_file: str) -> None:
    _set(problem_path, {"schema": schema_file}, {"schema"})


def add_analyses(problem_path: Path, added: Sequence[Analysis]) -> None:
    """After those that are there, each on a line of its own where the list is written so."""
    with editing(problem_path.parent.parent):
        _add_analyses(problem_path, added)


def _add_analyses(problem_path: Path, added: Sequence[Analysis]) -> None:
    text, source = with_plain_spacing(read_text(problem_path)), str(problem_path)
    problem = parse_yaml(text, Problem, source=source)
    entries = list(map(_entry, added))
    updated = _with_items("analyses", entries, text if text.endswith("\n") else f"{text}\n")
    with suppress(InputError):
        wanted = problem.model_copy(update={"analyses": (*problem.analyses, *added)})
        if parse_yaml(updated, Problem, source=source) == wanted:
            return write_text(problem_path, updated)
    lines = "".join(f"\n  - {entry}" for entry in entries)
    raise InputError(f"{source} is left as it was. Add these to its `analyses` by hand:{lines}")


def replace_analysis(problem_path: Path, old: Analysis, new: Analysis | None) -> None:
    """In its place in the list. None takes it out."""
    with editing(problem_path.parent.parent):
        text, source = with_plain_spacing(read_text(problem_path)), str(problem_path)
        problem = parse_yaml(text, Problem, source=source)
        if old not in problem.analyses:
            raise Overtaken(f"The analysis `{old.name}` has changed, so nothing was saved.")
        kept = tuple(filter(None, (new if each == old else each for each in problem.analyses)))
        wanted = problem.model_copy(update={"analyses": kept})
        entry = _entry(new) if new else None
        updated = with_item(text, "analyses", problem.analyses.index(old), entry)
        with suppress(InputError):
            if parse_yaml(updated, Problem, source=source) == wanted:
                return write_text(problem_path, updated)
    cure = f"Put this in place of `{old.name}`: {entry}" if entry else f"Remove `{old.name}`."
    raise InputError(f"{source} is left as it was, for you to edit by hand. {cure}")


def _entry(analysis: Analysis) -> str:
    return on_one_line(analysis.model_dump(mode="json", exclude_defaults=True))


def _with_items(name: str, items: Sequence[str], text: str) -> str:
    root = cast(yaml.MappingNode, yaml.compose(text, yaml.SafeLoader))
    keys = [key.value.strip().lower() for key, _ in root.value]
    indent, inline = " " * root.start_mark.column, ", ".join(items)
    if name not in keys:
        if root.flow_style:
            at = root.value[-1][1].end_mark.index
            return f"{text[:at]}, {name}: [{inline}]{text[at:]}"
        at = text.rfind("\n", 0, root.end_mark.index) + 1
        return _with_items(name, items, f"{text[:at]}{indent}{name}:\n{text[at:]}")
    place = keys.index(name)
    value = root.value[place][1]
    start, end = value.start_mark.index, value.end_mark.index
    if isinstance(value, yaml.SequenceNode) and value.value:
        if value.flow_style:
            at = value.value[-1].end_mark.index
            return f"{text[:at]}, {inline}{text[at:]}"
        indent, start, end = " " * value.start_mark.column, 0, 0
    elif root.flow_style:
        return f"{text[:start]} [{inline}]{text[end:]}"
    else:
        indent += "  "
    after = root.value[place + 1][0].start_mark if keys[place + 1 :] else root.end_mark
    # What is empty gives way. Comments at the margin belong to the next key.
    lines = (text[:start] + text[end : after.index - after.column]).splitlines(keepends=True)
    tail = text[after.index - after.column :]
    while not lines[-1].strip() or lines[-1].startswith("#"):
        tail = lines.pop() + tail
    return "".join([*lines, *(f"{indent}- {item}\n" for item in items), tail])


def _set(problem_path: Path, values: dict[str, object], replaced: set[str]) -> None:
    with editing(problem_path.parent.parent):
        text, source = with_plain_spacing(read_text(problem_path)), str(problem_path)
        problem = parse_yaml(text, Problem, source=source)
        root = cast(yaml.MappingNode, yaml.compose(text, yaml.SafeLoader))
        if root.flow_style or root.start_mark.column:
            # A block can't be appended to `{...}`, so such a file is written anew.
            given = problem.model_dump(mode="json", by_alias=True, exclude_unset=True)
            rest = as_yaml({key: value for key, value in given.items() if key not in replaced})
        else:
            rest = _without(replaced, text, root)
        updated = rest.rstrip("\n") + "\n" + as_yaml(values)
        parse_yaml(updated, Problem, source=source)
        write_text(problem_path, updated)


def _without(keys: set[str], text: str, root: yaml.MappingNode) -> str:
    starts = [key.start_mark.index for key, _ in root.value]
    kept = [text[: starts[0]]]
    for (key, _), start, end in zip(root.value, starts, [*starts[1:], len(text)], strict=True):
        lines = text[start:end].splitlines(keepends=True)
        if key.value.lower() in keys:
            lines = [line for line in lines if line.startswith("#")]
        kept += [line for line in lines if line.rstrip() != "..."]
    return "".join(kept)
