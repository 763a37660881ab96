"""A judgment's text alone, and the file that it was read from."""

from collections.abc import Iterable
from contextlib import closing
from typing import Any
from urllib.parse import quote

from starlette.responses import Response

from schematize_dagster.corpus.originals import has_original, read_original
from schematize_dagster.corpus.retriever import Document, Skipped
from schematize_dagster.errors import InputError
from schematize_dagster.study.services import indexed_document, open_retriever
from schematize_dagster.workbench.addresses import address
from schematize_dagster.workbench.page import NotFound, Page
from schematize_dagster.workbench.reader import Highlight, reader_html
from schematize_dagster.workbench.screens import Screen
from schematize_dagster.workflows.documents import find_document

NO_ORIGINAL = "This judgment has no file of its own: its text came from a table or a server."


def about_text(
    page: Page,
    corpus: str | None,
    document: Document | None,
    highlights: Iterable[Highlight] = (),
    chosen: str | None = None,
) -> dict[str, Any]:
    """What templates/judgment_parts.html shows of the text."""
    settings, original = page.study.corpus(corpus), None
    if document and has_original(settings, page.study.root, document):
        original = address("corpus/original", corpus=corpus, id=document.id)
    return {
        "document": document,
        "html": document and reader_html(document, highlights, [chosen or ""]),
        "language": settings.language,
        "original": original,
    }


def _asked_for(page: Page) -> tuple[str | None, Document, list[Skipped]]:
    name = page.query.get("corpus") or None
    if name and name not in page.study.settings.corpora:
        raise NotFound(f"The study has no corpus named `{name[:60]}`.")
    if document := indexed_document(page.study, name, page.query.get("id", "")):
        return name, document, []
    with closing(open_retriever(page.study, name)) as corpus:
        try:
            return name, *find_document(corpus, page.query.get("id", ""))
        except InputError as fault:
            raise NotFound(str(fault).partition(" `schematize search`")[0]) from None


def show(page: Page) -> Response:
    corpus, document, gaps = _asked_for(page)
    shown = about_text(page, corpus, document)
    return page.render("judgment_text.html", **shown, corpus=corpus, gaps=gaps)


def original(page: Page) -> Response:
    """A PDF is shown. Any other file is only saved, so that nothing in it can run or load here."""
    corpus, document, _ = _asked_for(page)
    content = read_original(page.study.corpus(corpus), page.study.root, document)
    if content is None:
        raise NotFound(NO_ORIGINAL)
    name = f"filename*=UTF-8''{quote(document.id.rpartition('/')[2], safe='')}"
    if content.startswith(b"%PDF-"):
        return Response(content, 200, {"Content-Disposition": f"inline; {name}"}, "application/pdf")
    headers = {"Content-Disposition": f"attachment; {name}", "Content-Security-Policy": "sandbox"}
    return Response(content, 200, headers, "application/octet-stream")


SCREENS = [Screen("/corpus/judgment", show), Screen("/corpus/original", original)]
