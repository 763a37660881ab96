"""Where the judgments are, what could be read of them, and a search."""

from contextlib import closing
from math import ceil
from typing import Any

from starlette.responses import Response

from schematize_dagster.corpus.passages import snippet
from schematize_dagster.corpus.sources import locate
from schematize_dagster.errors import InputError, SchematizeError
from schematize_dagster.progress import silent
from schematize_dagster.study import configuring
from schematize_dagster.study.services import open_retriever
from schematize_dagster.workbench.addresses import address
from schematize_dagster.workbench.page import NotFound, Page
from schematize_dagster.workbench.screens import Screen
from schematize_dagster.workflows import corpora
from schematize_dagster.workflows.session import Session, run_config

HITS, SKIPPED_ON_A_PAGE, MAX_QUERY_CHARACTERS = 20, 50, 1000


def _chosen(page: Page) -> str | None:
    names = page.study.settings.corpora
    if (name := page.query.get("corpus")) and name not in names:
        raise NotFound(f"The study has no corpus named `{name[:60]}`.")
    return name or ("default" if "default" in names else next(iter(names), None))


def _show(page: Page) -> Response:
    study, name, query = page.study, _chosen(page), page.query.get("q", "").strip()
    corpus = study.corpus(name) if name else None
    has_files = corpora.has_documents(study, name)
    contents, hits, fault = None, None, ""
    try:
        if name and has_files:
            contents = _contents(page, name)
        if name and contents and query:
            hits = _search(page, name, query)
    except SchematizeError as error:
        fault = str(error)
    skipped = contents.skipped if contents else ()
    pages = ceil(len(skipped) / SKIPPED_ON_A_PAGE)
    number = min(page.number("page", 1), max(pages, 1))
    return page.render(
        "corpus.html",
        name=name,
        corpus=corpus,
        location=corpus and corpus.path and locate(corpus.path, study.root),
        seen=configuring.version_of(corpus),
        has_files=has_files,
        contents=contents,
        fault=fault,
        query=query,
        hits=hits,
        most_hits=HITS,
        skipped=skipped[(number - 1) * SKIPPED_ON_A_PAGE : number * SKIPPED_ON_A_PAGE],
        number=number,
        pages=pages,
    )


def _contents(page: Page, name: str) -> corpora.Contents | None:
    known = corpora.known_contents(page.study, name)
    if known is None and corpora.is_quick_to_read(page.study, name):
        return corpora.read_corpus(page.study, name, silent)
    return known


def _search(page: Page, name: str, query: str) -> list[tuple[str, str]]:
    if len(query) > MAX_QUERY_CHARACTERS:
        raise InputError(f"A search may have {MAX_QUERY_CHARACTERS:,} characters at most.")
    with closing(open_retriever(page.study, name)) as corpus:
        found = [hit.document for hit in corpus.search(query, HITS)]
    return [(document.id, snippet(document.text, query)) for document in found]


def _entry(page: Page) -> dict[str, Any]:
    columns = {key: page.form.get(key, "").strip() or None for key in ("text_column", "id_column")}
    return {"path": corpora.checked_path(page.form.get("path", ""), page.desk.root), **columns}


def _point(page: Page) -> Response:
    if name := _chosen(page):
        configuring.change_corpus(page.desk.root, name, _entry(page), page.form.get("seen", ""))
    else:
        configuring.add_corpus(page.desk.root, name := "default", _entry(page))
    return _read_or_show(page, name)


def _add(page: Page) -> Response:
    name = page.form.get("name", "").strip()
    configuring.add_corpus(page.desk.root, name, _entry(page))
    return _read_or_show(page, name)


def _read_or_show(page: Page, name: str) -> Response:
    saved = Page(page.desk, page.request)
    if corpora.is_quick_to_read(saved.study, name):
        return page.done("The corpus is saved.", address("corpus", corpus=name))
    return _start_reading(saved, name)


def _read(page: Page) -> Response:
    if (name := _chosen(page)) is None:
        raise InputError("Point to the judgments first.")
    return _start_reading(page, name)


def _start_reading(page: Page, name: str) -> Response:
    def read(session: Session) -> None:
        session.run("read_corpus", [None], run_config(index_corpora={"names": [name]}))

    return page.start("Reading the judgments", read, to=address("corpus", corpus=name))


SCREENS = [Screen("/corpus", _show, {"point": _point, "add": _add, "read": _read})]
