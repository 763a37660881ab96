"""Keeping other web pages away from the UI, which has no login and can spend money."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from schematize_dagster.workbench.addresses import ROOT

# Any port, so that an SSH tunnel works.
_LOOPBACK_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?")
# Beside Dagster's own policy: whatever a page comes to hold, it fetches from no other site.
POLICY = "img-src 'self' data: blob:; connect-src 'self'; frame-ancestors 'self'"
RESULTS_PATH = "/results"
# A result file is only to be read, whoever wrote it.
RESULTS_POLICY = f"{POLICY}; sandbox allow-downloads"
# The workbench runs its own script files, and nothing that a page holds.
WORKBENCH_POLICY = (
    f"{POLICY}; default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; "
    "form-action 'self'; base-uri 'none'"
)
_PRIVATE = {"Cross-Origin-Resource-Policy": "same-origin", "X-Content-Type-Options": "nosniff"}
REFUSAL = "The UI answers only its own pages, at 127.0.0.1 or localhost."


def guarded(app: ASGIApp) -> ASGIApp:
    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                _protect(scope["path"], MutableHeaders(scope=message))
            await send(message)

        if scope["type"] == "lifespan" or _is_welcome(scope):
            await app(scope, receive, send_with_policy)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        else:
            await PlainTextResponse(REFUSAL, status_code=403)(scope, receive, send)

    return serve


def _protect(path: str, headers: MutableHeaders) -> None:
    policy = POLICY
    if path.startswith(RESULTS_PATH):
        policy = RESULTS_POLICY
        headers.update(_PRIVATE)
    elif path.startswith(ROOT):
        policy = WORKBENCH_POLICY
        # A page that a browser kept would show values that have since changed.
        kept = "no-cache" if path.startswith(f"{ROOT}/static/") else "no-store"
        headers.update(_PRIVATE | {"Cache-Control": kept})
    headers.append("Content-Security-Policy", policy)


def _is_welcome(scope: Scope) -> bool:
    headers = Headers(scope=scope)
    host = headers.get("host", "")
    if not _LOOPBACK_HOST.fullmatch(host):
        return False
    if origin := headers.get("origin"):
        return origin.partition("://")[2] == host
    # Links and images send no origin, and Dagster takes a mutation by GET too.
    is_foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site")
    is_link = scope.get("method") == "GET" and headers.get("sec-fetch-dest") == "document"
    path = scope["path"]
    return not is_foreign or not (
        path.startswith("/graphql") or (path.startswith(ROOT) and not is_link)
    )
