"""Reading what people coded: a table with a document id column, then a column per field."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from schematize_dagster.coding.cells import (
    ID_COLUMNS,
    Coded,
    IdMatcher,
    is_allowed,
    read_column,
    some,
)
from schematize_dagster.errors import InputError
from schematize_dagster.files.tables import KeyedRow, column_key, is_table, read_records
from schematize_dagster.schema.model import Field, Schema

# A coding sheet's own columns, and the one that pandas writes its index into.
IGNORED_COLUMNS = frozenset({"case_name", "file", "notes", "column_1"})


@dataclass(frozen=True)
class Gold:
    # The single gold file, or else the folder of the coders' files.
    path: Path
    fields: tuple[Field, ...]
    # By document id and field name, with only the fields that are settled for that document. An
    # empty tuple is "not stated". Where a field of the document has `when_silent`, that value
    # stands in its place.
    rows: Mapping[str, Mapping[str, Coded]]
    # Rows with nothing in any field are taken as not coded yet.
    blank_rows: int
    # What does not match the corpus or the schema, or may be misread, in plain words.
    problems: tuple[str, ...]


@dataclass(frozen=True)
class CodedTable:
    """A file of people's coding, still as text."""

    path: Path
    records: Sequence[KeyedRow]
    id_column: str
    # By column, the fields that have something in some row.
    fields: Mapping[str, Field]
    unknown_columns: Sequence[str]

    @property
    def coded(self) -> list[KeyedRow]:
        return [row for row in self.records if any(map(row.values.get, self.fields))]

    def problems(self, missing: Sequence[str], cells: Iterable[tuple[Field, Coded]]) -> list[str]:
        """Takes the ids that matched no document, and all that was read."""
        unlisted: dict[bool, dict[str, None]] = {True: {}, False: {}}
        for field, cell in cells:
            for value in cell:
                if not is_allowed(field, value):
                    unlisted[field.type_ == "enum"][f"{field.name}: {value}"] = None
        unknown, categories, numbers = self.unknown_columns, unlisted[True], unlisted[False]
        found = (
            (unknown, "columns that are not in the schema", "Rename or remove them."),
            (missing, "ids that are not in the corpus", "`schematize search` shows how ids look."),
            (categories, "categories that the schema lacks", "Add or correct them."),
            (numbers, "numbers outside their field's range", "Correct them."),
        )
        return [
            f"{self.path.name} has {what}: {some(list(names))}. {cure}"
            for names, what, cure in found
            if names
        ]


def find_gold(folder: Path, problem: str) -> Path | None:
    named = (path for path in folder.glob(f"{problem}.*") if path.stem == problem)
    paths = sorted(path for path in named if is_table(path))
    if len(paths) > 1:
        raise InputError(f"{paths[0]} and {paths[1].name} are both gold for one problem. Keep one.")
    return paths[0] if paths else None


def coded_records(path: Path, schema: Schema) -> list[KeyedRow]:
    return list(read_records(path, [*ID_COLUMNS, *schema.names]))


def coded_table(path: Path, records: Sequence[KeyedRow], schema: Schema) -> CodedTable:
    columns = list(dict.fromkeys(key for record in records for key in record.values))
    if not columns:
        raise InputError(f"{path} has no rows. It needs a header, then a row per coded document.")
    by_key = {column_key(field.name): field for field in schema.fields}
    id_column = find_id_column(path, columns, by_key)
    others = [key for key in columns if key != id_column]
    unknown = [key for key in others if key not in by_key and key not in IGNORED_COLUMNS]
    if not (keys := [key for key in others if key in by_key]):
        raise InputError(
            f"{path}: no column is a field of the schema. Its columns are {some(others)}; the "
            f"fields are {some(schema.names)}. Name each column as its field."
        )
    filled = {key: by_key[key] for key in keys if any(row.values.get(key) for row in records)}
    return CodedTable(path, records, id_column, filled, unknown)


def read_gold(path: Path, schema: Schema, corpus_ids: Iterable[str]) -> Gold:
    """The single gold file, in which a blank cell of a coded row is "not stated"."""
    return gold_of(coded_table(path, coded_records(path, schema), schema), IdMatcher(corpus_ids))


def gold_of(table: CodedTable, ids: IdMatcher) -> Gold:
    path, coded, fields = table.path, table.coded, tuple(table.fields.values())
    cells = {f.name: read_column(path, coded, key, f) for key, f in table.fields.items()}
    rows, missing = _by_document(path, coded, table.id_column, cells, ids)
    problems = table.problems(missing, ((f, cell) for f in fields for cell in cells[f.name]))
    return Gold(path, fields, rows, len(table.records) - len(coded), tuple(problems))


def find_id_column(path: Path, columns: Sequence[str], fields: Collection[str]) -> str:
    named = [key for key in ID_COLUMNS if key in columns]
    candidates = [key for key in (*named, columns[0]) if key not in fields] or named
    if not candidates:
        raise InputError(f"{path} has no column of document ids. Add one named `document_id`.")
    return candidates[0]


def _by_document(
    path: Path,
    records: Sequence[KeyedRow],
    id_column: str,
    cells: Mapping[str, Sequence[Coded]],
    ids: IdMatcher,
) -> tuple[dict[str, dict[str, Coded]], list[str]]:
    rows: dict[str, dict[str, Coded]] = {}
    missing = []
    for position, record in enumerate(records):
        written = record.values.get(id_column, "")
        row = {name: column[position] for name, column in cells.items()}
        if (document_id := ids.match(written)) is None:
            missing.append(written or f"(none, in row {record.number})")
        elif rows.setdefault(document_id, row) != row:
            raise InputError(
                f"{path}, row {record.number}: `{written}` is coded twice, with different values. "
                "Keep one row; put `;` between the values of a list or a group's field."
            )
    return dict(sorted(rows.items())), missing
