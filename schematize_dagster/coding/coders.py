"""A coder's own file, in which a blank cell is not coded and `-` is not stated."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from schematize_dagster.coding.cells import (
    ID_COLUMNS,
    Coded,
    IdMatcher,
    is_missing_mark,
    read_column,
    some,
)
from schematize_dagster.coding.comparing import agrees
from schematize_dagster.coding.gold import IGNORED_COLUMNS, coded_records, coded_table
from schematize_dagster.errors import InputError
from schematize_dagster.exports.columnar import unguarded
from schematize_dagster.files.binary_tables import EXCEL_SUFFIXES
from schematize_dagster.files.rows import KeyedRow, column_key
from schematize_dagster.files.text import tidy
from schematize_dagster.schema.model import Field, Schema

CODER_SUFFIXES = (".csv", ".tsv", *EXCEL_SUFFIXES)
# What browsers, file managers and shared drives add to the name of a second copy.
_COPY = re.compile(r"^copy of |( ?\(\d+\)|[ _-]+(copy|kopia)( \d+)?| \(.*conflicted copy.*\))+$")


@dataclass(frozen=True)
class CoderFile:
    # By document id and field name, with only the cells that were coded.
    rows: Mapping[str, Mapping[str, Coded]]
    notes: Mapping[str, str]
    problems: tuple[str, ...]


def is_hidden(path: Path) -> bool:
    """Also what Excel and Windows leave in a folder."""
    return path.name.startswith((".", "~$")) or path.name.lower() in ("thumbs.db", "desktop.ini")


def is_coder_file(path: Path) -> bool:
    return path.suffix.lower() in CODER_SUFFIXES and not is_hidden(path) and not path.is_dir()


def find_coders(folder: Path) -> dict[str, Path]:
    """By the coder's name, which is the file's."""
    return by_coder(filter(is_coder_file, folder.iterdir()))


def by_coder(files: Iterable[Path]) -> dict[str, Path]:
    paths = sorted(files)
    by_name: dict[str, Path] = {}
    for path in sorted(paths, key=lambda path: len(path.stem)):
        name = tidy(path.stem).strip().casefold()
        if other := by_name.get(name) or by_name.get(_COPY.sub("", name)):
            raise InputError(f"{other} and {path.name} are two files of one coder. Keep one.")
        by_name[name] = path
    return {tidy(path.stem).strip(): path for path in paths}


def read_coder(path: Path, schema: Schema, ids: IdMatcher) -> CoderFile:
    records = coded_records(path, schema)
    given = {*ID_COLUMNS, *IGNORED_COLUMNS} - set(map(column_key, schema.names))
    if not any(text for row in records for key, text in row.values.items() if key not in given):
        return CoderFile({}, {}, ())
    table = coded_table(path, records, schema)
    cells: list[tuple[KeyedRow, Field, Coded]] = []
    marks: list[str] = []
    for key, field in table.fields.items():
        filled = [row for row in records if row.values.get(key)]
        marks += [row.values[key] for row in filled if is_missing_mark(field, row.values[key])]
        coded = [row for row in filled if not is_missing_mark(field, row.values[key])]
        column = read_column(path, coded, key, field)
        cells += [(row, field, cell) for row, cell in zip(coded, column, strict=True)]
    rows: dict[str, dict[str, Coded]] = {}
    missing: dict[str, None] = {}
    for row, field, cell in cells:
        written = row.values[table.id_column]
        if (document_id := ids.match(written)) is None:
            missing[written or f"(none, in row {row.number})"] = None
        elif not agrees(rows.setdefault(document_id, {}).setdefault(field.name, cell), cell):
            raise InputError(
                f"{path}, row {row.number}: `{field.name}` of `{written}` is coded twice, with "
                "different values. Keep one; put `;` between the values of a list or a group's "
                "field."
            )
    problems = table.problems(list(missing), ((field, cell) for _, field, cell in cells))
    if marks:
        problems.append(
            f"{path.name} has {some(sorted(set(marks)))} in {len(marks):,} cell(s), which count "
            "as not coded. Clear them, or write `-` where the document does not state the value."
        )
    notes = {
        document_id: unguarded(note)
        for row in (records if "notes" in given else ())
        if (note := row.values.get("notes"))
        and (document_id := ids.match(row.values[table.id_column]))
    }
    return CoderFile(dict(sorted(rows.items())), notes, tuple(problems))
