"""The sheet that an expert fills in: instructions and the exchange, and never a schema."""

import math
import textwrap
from pathlib import Path
from typing import Any

from pydantic import RootModel

from schematize_dagster.errors import InputError
from schematize_dagster.files.atomic import replacing, write_text
from schematize_dagster.files.yaml_records import read_yaml
from schematize_dagster.method.pdh import Exchange
from schematize_dagster.records import Record
from schematize_dagster.settings import PROMPTS_PATH

LINE_CHARACTERS = 100
LINE_POINTS = 15
# Excel shows at most 409 points of a row, so a longer text goes on in further rows.
ROW_CHARACTERS = 2000
NUMBERED_ROWS = 30

# A label and its text.
Passage = tuple[str, str]


class _Words(Record):
    title: str
    instructions: tuple[str, ...]
    request: str
    asked: str
    answered: str
    header: str


def write_expert_sheet(path: Path, exchange: Exchange, language: str | None) -> None:
    """As Excel or text, by the path's suffix. `read_questions` reads either back as it is."""
    known = read_yaml(PROMPTS_PATH / "eval" / "expert_sheet.yaml", RootModel[dict[str, _Words]])
    words = known.root.get(language or "", known.root["en"])
    passages = [*(("", line) for line in words.instructions), (words.request, exchange.request)]
    for turn in exchange.turns:
        passages += [(words.asked, turn.question), (words.answered, turn.answer)]
    match path.suffix.lower():
        case ".txt":
            write_text(path, _as_text(words, passages))
        case ".xlsx":
            _write_workbook(path, words, passages)
        case _:
            raise InputError(f"{path}: an expert's sheet is .xlsx or .txt. Change --output.")


def _as_text(words: _Words, passages: list[Passage]) -> str:
    texts = (f"{label}: {text}" if label else text for label, text in passages)
    blocks = (
        textwrap.fill(text, LINE_CHARACTERS, initial_indent="# ", subsequent_indent="# ")
        for text in (words.title, *texts, f"{words.header}:")
    )
    return "\n#\n".join(blocks) + "\n\n"


def _write_workbook(path: Path, words: _Words, passages: list[Passage]) -> None:
    from openpyxl import Workbook

    book = Workbook()
    sheet = book.worksheets[0]
    sheet.title = "Questions"
    sheet.column_dimensions["A"].width = 14
    sheet.column_dimensions["B"].width = LINE_CHARACTERS
    _add_row(sheet, "", words.title, bold=True)
    for label, text in passages:
        for part in textwrap.wrap(text, ROW_CHARACTERS):
            _add_row(sheet, label, part)
    _add_row(sheet, "", "")
    _add_row(sheet, "", words.header, bold=True)
    for number in range(1, NUMBERED_ROWS + 1):
        _add_row(sheet, str(number), "")
    with replacing(path) as partial:
        book.save(partial)


def _add_row(sheet: Any, label: str, text: str, *, bold: bool = False) -> None:
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
    from openpyxl.styles import Alignment, Font

    sheet.append([label, ILLEGAL_CHARACTERS_RE.sub(" ", text)])
    for cell in sheet[sheet.max_row]:
        # Text stays text, even where it starts with `=`.
        cell.data_type, cell.number_format = "s", "@"
        cell.alignment, cell.font = Alignment(wrap_text=True, vertical="top"), Font(bold=bold)
    if text:
        lines = math.ceil(len(text) / LINE_CHARACTERS)
        sheet.row_dimensions[sheet.max_row].height = LINE_POINTS * (lines + 0.5)
