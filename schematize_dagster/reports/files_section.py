"""The report's list of files: each is linked, with what it is for."""

from collections import defaultdict
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from urllib.parse import quote

from markupsafe import Markup

from schematize_dagster.reports.rendering import render

# In the order shown. The first pattern that fits a file describes it.
_PURPOSES = {
    "findings.json": "Every finding's estimates, sentence and notes",
    "methods.md": "How the study was done, as a draft for a paper's methods section",
    "joined.csv": "For R's dsl or Python's ppi_py: the model's values beside people's",
    "table.xlsx": "To read in Excel: the values, their quotes and the codebook",
    "analysis.*": "For R, Stata or pandas: a row for each document, with its metadata and statuses",
    "analysis_*": "The same, with a row for each record of this group",
    "table.*": "The values alone, a row for each document",
    "table_*": "The values alone, a row for each record of this group",
    "evidence.*": "Each value's status, quote, page and paragraph",
    "documents.*": "What became of each document",
    "review.*": "The values most worth a look, to confirm or correct in Excel",
    "corrections.csv": "People's corrections, and what became of each",
    "uncorrected.parquet": "What the model gave before people's corrections",
    "codebook.*": "The codebook",
    "accuracy.*": "The table's accuracy against people's coding",
    "coverage.*": "Which of the experts' questions the schema covers",
    "fit.json": "How the draft and the final schema fit unseen documents",
    "schema.*": "The generated schema",
    "tun*": "The tuning of the descriptions",
    "extraction.json": "The model, the settings and the schema that made the table",
    "record.*": "The schema for programs, in JSON and as a Pydantic class",
    "preview.json": "The values and quotes that the report shows",
    "steps/*": "The steps from the request to the schema",
    "*": "Other files",
}
_LEFT_OUT = ("report.html", ".*", "~$*", "*/.*")


def files_section(folder: Path) -> Markup | None:
    rows = by_purpose(folder, [*folder.glob("*"), *folder.glob("steps/*")])
    return render("files.html", rows=rows) if rows else None


def by_purpose(folder: Path, paths: Iterable[Path]) -> list[tuple[list[tuple[str, str]], str]]:
    """Each purpose follows its files, which have a name and a link from the folder."""
    links: dict[tuple[int, str], list[tuple[str, str]]] = defaultdict(list)
    patterns = list(_PURPOSES)
    for path in sorted(paths):
        name = path.relative_to(folder).as_posix()
        if path.is_file() and not any(fnmatchcase(name, each) for each in _LEFT_OUT):
            place = next(n for n, pattern in enumerate(patterns) if fnmatchcase(name, pattern))
            group = PurePosixPath(name).stem if patterns[place].endswith("_*") else ""
            links[place, group].append((path.name, quote(name, errors="replace")))
    return [(links[key], _PURPOSES[patterns[key[0]]]) for key in sorted(links)]
