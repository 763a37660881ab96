"""Serving a page and the forms on it. A form is posted to the page that holds it."""

import asyncio
import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData, ImmutableMultiDict, UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from schematize_dagster.errors import InputError, SchematizeError, plain_error
from schematize_dagster.records import digest
from schematize_dagster.workbench.actions import UNFORESEEN
from schematize_dagster.workbench.page import Desk, NotFound, Page
from schematize_dagster.workbench.rendering import fill

Handler = Callable[[Page], Response]
MAX_POST_BYTES = 20 * 2**20
MAX_INPUTS = 5000
REMEMBERED_POSTS = 200
# Inputs that nobody types in.
_OUR_INPUTS = ("do", "once", "seen")


@dataclass(frozen=True)
class Screen:
    route: str
    show: Handler
    # By the value of the button named `do`. One that raises has the page shown with the cause.
    buttons: Mapping[str, Handler] = field(default_factory=dict)


class Server:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._posts: dict[str, asyncio.Future[Response]] = {}

    async def answer(self, screen: Screen, request: Request) -> Response:
        if request.method != "POST":
            return await run_in_threadpool(_shown, screen, Page(self._desk, request))
        try:
            form = await _read_form(request)
        except InputError as error:
            return await run_in_threadpool(_shown, screen, Page(self._desk, request, error=error))
        return await self._once(screen, request, form)

    async def _once(self, screen: Screen, request: Request, form: FormData) -> Response:
        """A double click posts one form twice. The second gets the first one's answer."""
        given = form.multi_items()
        typed = [(name, v.replace("\r\n", "\n")) for name, v in given if isinstance(v, str)]
        files = {name: v for name, v in given if isinstance(v, UploadFile) and v.filename}
        key = digest(str(request.url), typed, [(f.filename, f.size) for f in files.values()])
        if not (form.get("once") and key in self._posts):
            page = Page(self._desk, request, ImmutableMultiDict(typed), files)
            self._posts[key] = asyncio.ensure_future(run_in_threadpool(_posted, screen, page))
        response = await asyncio.shield(self._posts[key])
        if response.status_code != 303:
            self._posts.pop(key, None)
        for old in list(self._posts)[:-REMEMBERED_POSTS]:
            del self._posts[old]
        return response


async def _read_form(request: Request) -> FormData:
    if not 0 <= int(request.headers.get("content-length", -1)) <= MAX_POST_BYTES:
        raise InputError(f"A form or a file may hold {MAX_POST_BYTES // 2**20} MB at most.")
    try:
        return await request.form(max_fields=MAX_INPUTS, max_part_size=MAX_POST_BYTES)
    except HTTPException as error:
        raise InputError(f"The form could not be read: {error.detail}") from None


def _posted(screen: Screen, page: Page) -> Response:
    try:
        if (handler := screen.buttons.get(page.form.get("do", ""))) is None:
            raise InputError("This page has no such button. Try again.")
        return handler(page)
    except Exception as error:
        # A new page, since the study is not what the handler took it for.
        return _shown(screen, Page(page.desk, page.request, page.form, error=_told(error)))


def _shown(screen: Screen, page: Page) -> Response:
    try:
        return screen.show(page)
    except Exception as error:
        typed = [text for name, text in page.form.multi_items() if text and name not in _OUR_INPUTS]
        causes = dict.fromkeys(str(cause) for cause in (page.error, _told(error)) if cause)
        status = 404 if isinstance(error, NotFound) else 400 if plain_error(error) else 500
        return HTMLResponse(fill("fault.html", causes=causes, typed=typed, status=status), status)


def _told(error: Exception) -> SchematizeError:
    if (plain := plain_error(error)) is None:
        logging.error("A page failed.", exc_info=error)
    return plain or SchematizeError(UNFORESEEN)
