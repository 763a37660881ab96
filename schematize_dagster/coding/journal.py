"""A file of people's decisions on values, a row each. A later row never erases an earlier one."""

import re
import uuid
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, fields, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Self, TypeVar

from schematize_dagster.coding.cells import ID_COLUMNS, some
from schematize_dagster.errors import InputError
from schematize_dagster.exports.columnar import csv_file, unguarded
from schematize_dagster.exports.layout import Column, Layout
from schematize_dagster.files.atomic import write_text
from schematize_dagster.files.tables import KeyedRow, is_table, read_records, read_rows
from schematize_dagster.records import digest

FORMAT = "1"
COLUMNS = (
    *("document_id", "field", "value", "record", "by", "reason", "at"),
    *("action", "quote", "model", "replaces", "entry", "format"),
)
_OTHER_NAMES = {
    **dict.fromkeys(ID_COLUMNS, "document_id"),
    **dict.fromkeys(("variable", "field_name"), "field"),
    **dict.fromkeys(("new_value", "corrected_value", "correct_value"), "value"),
    **dict.fromkeys(("who", "author", "coder"), "by"),
    **dict.fromkeys(("why", "comment", "note", "notes"), "reason"),
    **dict.fromkeys(("when", "date"), "at"),
}
# A file gains this column with the first row that needs it.
QUOTE_START = "quote_start"
_OPTIONAL = {*COLUMNS[3:], "coded", QUOTE_START} - {"by", "reason"}
# Git merges lines, so a row must be one.
LINE_BREAK = "↵"
_GIT_RULE = """\
# Git keeps the rows that each side of a merge has added.
*.csv merge=union
*.jsonl merge=union
"""
_GIT_MARK = re.compile(r"([<=>|])\1{6}( .*)?")


@dataclass(frozen=True)
class Decision:
    """All as it was typed. It is read against a schema only when it is used."""

    document_id: str
    field: str
    value: str = ""
    record: str = ""
    by: str = ""
    reason: str = ""
    at: str = ""
    action: str = ""
    quote: str = ""
    # Whose table `record` is a number of.
    model: str = ""
    # The keys of the decisions that its author had in view, and overrules.
    replaces: str = ""
    # Its key, where we wrote the row.
    entry: str = ""
    row: int = 0
    # The offset of `quote`, whose words may stand in several places.
    quote_start: str = ""

    @property
    def key(self) -> str:
        """A typed row's leaves out its time and reason, which may be respelled or reworded."""
        return self.entry or self.slot + digest(self.value.casefold(), self.action.casefold())[:6]

    @property
    def slot(self) -> str:
        """The start of a typed row's key, which stays when its value is edited."""
        place = (self.document_id.lstrip("'0"), self.field, self.record, self.by, self.model)
        return f"t{digest([text.casefold() for text in place])[:10]}"

    @property
    def person(self) -> str:
        return " ".join(self.by.casefold().split())

    @property
    def time(self) -> datetime | None:
        with suppress(ValueError):
            time = datetime.fromisoformat(self.at)
            return time if time.tzinfo else time.replace(tzinfo=UTC)
        return None

    def overrules(self, other: "Decision") -> bool:
        """A typed row further down may have an overruled one's key, and is new all the same."""
        return other.key in self.replaces.split() and bool(other.entry or other.row < self.row)

    def signed(self) -> Self:
        """As a new row. Its key starts with a letter, or Excel might take it for a number."""
        return replace(
            self,
            at=self.at or datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
            entry=f"k{uuid.uuid4().hex[:10]}",
        )


DecisionT = TypeVar("DecisionT", bound=Decision)


def standing(decisions: Sequence[DecisionT]) -> list[DecisionT]:
    """Of the decisions on one value, those that none has overruled, with the latest last."""
    if all(decision.time for decision in decisions):
        decisions = sorted(decisions, key=lambda decision: decision.time or datetime.min)
    return [
        decision
        for place, decision in enumerate(decisions)
        if not any(other.overrules(decision) for other in decisions)
        # A row of ours names all that it overrules. A typed one overrules its author's own.
        and not any(
            later.person == decision.person and not later.entry for later in decisions[place + 1 :]
        )
    ]


def find_journal(folder: Path, problem: str) -> Path:
    """Where it is, or would be. One that was saved as a workbook is not passed over."""
    named = (path for path in folder.glob("*") if path.stem == problem and is_table(path))
    paths = sorted(named)
    if len(paths) > 1:
        raise InputError(
            f"{paths[0]} and {paths[1].name} are for one problem. Put all their rows in one file."
        )
    return paths[0] if paths else folder / f"{problem}.csv"


def read_journal(path: Path) -> list[Decision]:
    return read_decisions(path, Decision)


def read_decisions(path: Path, kind: type[DecisionT]) -> list[DecisionT]:
    names = [each.name for each in fields(kind) if each.name != "row"]
    return [
        kind(**{name: row.values.get(name, "") for name in names}, row=row.number)
        for row in _rows(path)
    ]


def add_to_journal(
    path: Path, decisions: Iterable[Decision], columns: Sequence[str] = COLUMNS
) -> None:
    """The earlier rows stay, with any columns of the user's own."""
    if path.suffix.lower() != ".csv":
        raise InputError(
            f"Rows can be added only to a CSV file. Save {path} as one, and remove it."
        )
    rows = [row.values for row in _rows(path)]
    names = list(dict.fromkeys([*columns, *(name for row in rows for name in row)]))
    rows += [asdict(decision) | {"format": FORMAT, "row": ""} for decision in decisions]
    if QUOTE_START not in names and any(row.get(QUOTE_START) for row in rows):
        names.append(QUOTE_START)
    keep_both_sides(path.parent)
    with csv_file(path, Layout(path.stem, tuple(map(Column, names)))) as add:
        for row in rows:
            add([LINE_BREAK.join(row.get(name, "").splitlines()) for name in names])


def keep_both_sides(folder: Path) -> None:
    if not (rules := folder / ".gitattributes").exists():
        write_text(rules, _GIT_RULE)


def _rows(path: Path) -> list[KeyedRow]:
    if not path.exists():
        return []
    rows, seen = [], set()
    for record in read_records(path, [*COLUMNS, *_OTHER_NAMES]):
        values = _renamed(path, record)
        first, *others = values.values()
        is_header = (values["field"].casefold(), values["value"].casefold()) == ("field", "value")
        is_repeat = values.get("entry") and tuple(values.values()) in seen
        # A merge leaves its marks where git was not told to keep both sides.
        if not (is_header or is_repeat or (_GIT_MARK.fullmatch(first) and not any(others))):
            rows.append(KeyedRow(record.number, values))
            seen.add(tuple(values.values()))
    if not rows and (lines := list(read_rows(path))) and not _names_columns(lines[-1].cells):
        raise _no_header(path, lines[0].cells)
    return rows


def _names_columns(cells: Sequence[str]) -> bool:
    return "field" in (_OTHER_NAMES.get(cell.casefold(), cell.casefold()) for cell in cells)


def _renamed(path: Path, record: KeyedRow) -> dict[str, str]:
    values: dict[str, str] = {}
    for name, text in record.values.items():
        ours = _OTHER_NAMES.get(name, name)
        is_free = ours not in record.values and ours not in values
        values[ours if is_free else name] = unguarded(text).replace(LINE_BREAK, "\n")
    if not values.keys() >= set(COLUMNS[:3]):
        raise _no_header(path, list(values))
    # What R writes into a column that was empty, and pandas into one with gaps.
    values |= {name: "" for name in _OPTIONAL if values.get(name) == "NA"}
    numbers = ("record", "format", QUOTE_START)
    values |= {name: values[name].removesuffix(".0") for name in numbers if name in values}
    if values.get("format", "") not in ("", FORMAT):
        raise InputError(
            f"{path}, row {record.number}: this release reads format {FORMAT}, not "
            f"{values['format'][:20]}. Upgrade schematize-dagster."
        )
    return values


def _no_header(path: Path, found: Sequence[str]) -> InputError:
    return InputError(
        f"{path} needs a header with the columns document_id, field and value. "
        f"It has {some(found)}."
    )
