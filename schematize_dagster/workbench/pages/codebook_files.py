"""The codebook to Excel and back. An upload is shown as a difference before it is taken."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

from pydantic import ValidationError
from starlette.responses import Response

from schematize_dagster.errors import InputError
from schematize_dagster.schema.codebook import write_codebook
from schematize_dagster.schema.model import Schema
from schematize_dagster.schema.revisions import Revised
from schematize_dagster.workbench.page import NotFound, Page
from schematize_dagster.workbench.pages.codebook import ROUTE, render
from schematize_dagster.workbench.screens import Screen
from schematize_dagster.workflows.codebook import earlier_codebook, earlier_codebooks, save_codebook
from schematize_dagster.workflows.current_codebook import current_codebook, version_of
from schematize_dagster.workflows.uploads import CODEBOOK_ENDINGS, read_uploaded_codebook

_MEDIA_TYPES = {
    ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    ".csv": "text/csv",
}


def download(name: str, write: Callable[[Path], object]) -> Response:
    with TemporaryDirectory() as folder:
        write(path := Path(folder, name))
        headers = {"content-disposition": f"attachment; filename*=utf-8''{quote(name)}"}
        return Response(path.read_bytes(), headers=headers, media_type=_MEDIA_TYPES[path.suffix])


def uploaded(page: Page) -> tuple[str, bytes]:
    if (upload := page.files.get("file")) is None:
        raise InputError("Choose a file first.")
    return upload.filename or "", upload.file.read()


def _export(page: Page) -> Response:
    schema, ending = _to_export(page), "csv" if page.query.get("as") == "csv" else "xlsx"
    return download(f"{page.cell.problem}.{ending}", lambda path: write_codebook(path, schema))


def _to_export(page: Page) -> Schema:
    study, problem, earlier = page.study, page.cell.problem, page.query.get("earlier")
    if earlier == "draft":
        return page.results.load(page.cell, "revised_schema", Revised).result
    if earlier and (kept := earlier_codebooks(study, problem).get(earlier)):
        return earlier_codebook(study, problem, kept)
    if earlier or (book := current_codebook(study, page.cell)) is None:
        raise NotFound("There is no such codebook.")
    return book.schema


def _show(page: Page, offered: Schema | None = None, name: str = "") -> Response:
    if page.was_refused("take"):
        offered, name = _offered(page), page.form.get("name", "")
    book = current_codebook(page.study, page.cell)
    return render(
        page,
        "codebook_files.html",
        book,
        offered=offered,
        name=name,
        seen=version_of(book, "fields"),
        endings=CODEBOOK_ENDINGS,
        earlier=earlier_codebooks(page.study, page.cell.problem),
        has_draft=page.results.path(page.cell, "revised_schema").exists(),
    )


def _compare(page: Page) -> Response:
    name, content = uploaded(page)
    return _show(page, read_uploaded_codebook(name, content), name)


def _offered(page: Page) -> Schema:
    try:
        return Schema.model_validate_json(page.form.get("offered", ""))
    except ValidationError:
        raise InputError("The file did not arrive whole. Choose it again.") from None


def _take(page: Page) -> Response:
    return _save(page, _offered(page), page.form.get("name", ""))


def _fix(page: Page) -> Response:
    if (book := current_codebook(page.study, page.cell)) is None:
        raise InputError("There is no codebook yet.")
    return _save(page, book.schema, book.source)


def _save(page: Page, schema: Schema, source: str) -> Response:
    session, said = page.session(), list[str]()
    save_codebook(page.study, page.cell, schema, source, said.append, page.form.get("seen", ""))
    session.reload()
    session.cells([page.cell.problem], None, None)
    session.close()
    message = " ".join(["This is now the question's codebook, for every model.", *said])
    return page.done(message, page.url("codebook"))


SCREENS = [
    Screen(f"{ROUTE}/download", _export),
    Screen(f"{ROUTE}/files", _show, {"compare": _compare, "take": _take, "fix": _fix}),
]
