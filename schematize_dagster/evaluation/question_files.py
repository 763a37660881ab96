"""Reading one expert's questions from YAML, text or a spreadsheet, as people save them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from pydantic import RootModel

from schematize_dagster.errors import InputError
from schematize_dagster.files.limits import UnreadableFile, check_file
from schematize_dagster.files.tables import is_table, read_rows
from schematize_dagster.files.text import read_text
from schematize_dagster.files.yaml_records import read_yaml
from schematize_dagster.progress import Progress, silent

MAX_FILE_BYTES = 5_000_000
MAX_QUESTIONS = 5000
MAX_QUESTION_CHARACTERS = 4000
MAX_HEADER_ROW = 500

_HEADER = re.compile(
    r"((your|my|expert'?s?|treść)[ _])?"
    r"(questions?|pytani[ae]|fragen?|preguntas?|domand[ae]|vra(ag|gen))([ _]text)?:?",
    re.IGNORECASE,
)
_MARKER = re.compile(
    r"[-*•–—·◦▪]\s+|[•·◦▪]|\(?[a-z]\)\s+|#\d+\s+|\d+\t"
    r"|\(?\d+(\.\d+)*(?:[.)]\s+|[.)](?=[^\W\d]))"
)
_COMMENT = re.compile(r"#(?!\d)|```|[-=_*]{3,}$")
_ABBREVIATION = re.compile(r"\(?(art|ust|pkt|np|tj|sec|para|s|v|e\.g|i\.e)\.")
_SENTENCE_ENDS = tuple("?.!:？")


def read_questions(path: Path, warn: Progress = silent) -> tuple[str, ...]:
    """The questions in order, without their numbers or bullets. Repeated ones are kept."""
    check_file(path, MAX_FILE_BYTES)
    suffix = path.suffix.lower()
    if suffix in (".yaml", ".yml", ".json"):
        entries = list(_from_yaml(path))
    elif suffix in (".txt", ".md"):
        entries = _without_headings(_from_text(read_text(path)), path, warn)
    elif is_table(path):
        entries = _from_table(path, warn)
    else:
        reason = "questions are not read from this kind of file"
        raise UnreadableFile(path, reason, "Save it as .yaml, .txt, .csv or .xlsx, or move it.")
    questions = tuple(filter(None, map(_bare, entries)))
    _check_limits(questions, path)
    return questions


def _bare(entry: str) -> str:
    text = entry.strip()
    if marker := _MARKER.match(f"{text} "):
        text = text[marker.end() :]
    return " ".join(text.split()) if any(map(str.isalpha, text)) else ""


def _check_limits(questions: tuple[str, ...], path: Path) -> None:
    if len(questions) > MAX_QUESTIONS:
        raise InputError(f"{path}: more than {MAX_QUESTIONS:,} questions; that is the limit.")
    for number, question in enumerate(questions, 1):
        if len(question) > MAX_QUESTION_CHARACTERS:
            raise InputError(
                f"{path}: question {number} is longer than {MAX_QUESTION_CHARACTERS:,} "
                "characters. Put each question on a line of its own."
            )


def _from_yaml(path: Path) -> Iterator[str]:
    content = read_yaml(path, RootModel[Any]).root
    if isinstance(content, dict) and content:
        keys = [key for key in content if _HEADER.fullmatch(key.strip())]
        if not keys:
            raise InputError(
                f"{path}: `questions` is missing. Write `questions:`, and under it a line "
                "`- ...` for each question."
            )
        content = content[keys[0]]
    if isinstance(content, str) and content.count("?") > 1 and "\n" not in content.strip():
        raise InputError(f"{path}: the questions run together. Start each line with `- `.")
    return iter(_from_text(content)) if isinstance(content, str) else _flatten(content)


def _flatten(node: Any) -> Iterator[str]:
    if isinstance(node, dict):
        yield from _flatten_mapping(node)
    elif isinstance(node, list):
        for item in node:
            yield from _flatten(item)
    elif node is not None:
        yield str(node)


def _flatten_mapping(node: dict[str, Any]) -> Iterator[str]:
    if named := [key for key in node if _HEADER.fullmatch(key) or key.lower() == "text"]:
        yield from _flatten(node[named[0]])
        return
    for key, value in node.items():
        if isinstance(value, list | dict):
            yield from _flatten(value)  # The key is a section's title.
        elif key.isdigit():
            yield str(value or "")
        else:
            # YAML takes an unquoted `- Penalty: how long?` for a key and its value.
            yield key if value is None else f"{key}: {value}"


def _from_text(text: str) -> list[str]:
    entries: list[str] = []
    previous = ""
    for line in map(str.strip, text.splitlines()):
        if not line or _COMMENT.match(line):
            previous = ""
            continue
        if _continues(previous, line):
            line = f"{entries.pop()} {line}"
        entries.append(line)
        # No question is this long, and joining on would take quadratic time.
        previous = line if len(line) <= MAX_QUESTION_CHARACTERS else ""
    return entries


def _continues(previous: str, line: str) -> bool:
    """Whether a line is the rest of a question that was wrapped, as in an email."""
    if not previous or _MARKER.match(f"{line} "):
        return False
    starts_small = line[0].islower() and not _bare(previous)[:1].islower()
    if previous.endswith(_SENTENCE_ENDS):
        return bool(_ABBREVIATION.fullmatch(previous.split()[-1]))
    return starts_small or bool(_MARKER.match(previous))


def _without_headings(entries: list[str], path: Path, warn: Progress) -> list[str]:
    """A heading ends in a colon, stands outside a marked list, or is a title above questions."""
    asking = [entry for entry in entries if "?" in entry] or entries
    is_marked_list = 2 * sum(bool(_MARKER.match(entry)) for entry in asking) > len(asking)
    title_count = next((place for place, entry in enumerate(entries) if "?" in entry), 0)
    below = [entry for entry in entries[title_count:] if not entry.endswith(":")]
    if title_count >= len(below) or not all("?" in entry for entry in below):
        title_count = 0
    kept = []
    for place, entry in enumerate(entries):
        is_outside = (is_marked_list or place < title_count) and not _MARKER.match(entry)
        if "?" not in entry and (is_outside or entry.endswith(":") or _HEADER.fullmatch(entry)):
            warn(f"{path}: took `{entry[:60]}` for a heading, not a question.")
        else:
            kept.append(entry)
    return kept


def _from_table(path: Path, warn: Progress) -> list[str]:
    rows = _rows(path)
    headers = [
        (place, column)
        for place, row in enumerate(rows[:MAX_HEADER_ROW])
        for column, cell in enumerate(row)
        if _HEADER.fullmatch(cell)
    ]
    if headers:
        columns = (_column(rows[place + 1 :], at, len(rows[place])) for place, at in headers[:20])
        return max(columns, key=_likeness)
    width = min(map(len, rows), default=0)
    columns = (_column(rows, at, width) for at in range(max(map(len, rows), default=0)))
    cells = max(columns, key=_likeness, default=[])
    is_only_numbering = 2 * sum(not _bare(cell) for cell in cells) > len(cells)
    return [] if is_only_numbering else _without_headings(cells, path, warn)


def _rows(path: Path) -> list[list[str]]:
    limit = MAX_HEADER_ROW + 2 * MAX_QUESTIONS
    if path.suffix.lower() == ".xlsx":
        with suppress(UnreadableFile):
            return [row.cells for row in islice(read_rows(path, sheet="Questions"), limit)]
    return [row.cells for row in islice(read_rows(path), limit)]


def _column(rows: list[list[str]], at: int, width: int) -> list[str]:
    """Cells past a last column's end are the rest of a question with unquoted commas."""
    cells = []
    for row in rows:
        if len(row) > at and row[at] and not _HEADER.fullmatch(row[at]):
            is_cut = at == width - 1 and " " in row[at] and "?" not in row[at]
            cells.append(", ".join(row[at:]) if is_cut and row[-1].endswith("?") else row[at])
    return cells


def _likeness(cells: list[str]) -> tuple[int, int]:
    """How much a column looks like the questions: by question marks, then by its words."""
    return sum("?" in cell for cell in cells), sum(len(cell.split()) - 1 for cell in cells)
