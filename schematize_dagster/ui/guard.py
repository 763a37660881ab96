"""Keeping other web pages away from the UI, which has no login and can spend money."""

from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LOOPBACK_NAMES = ("127.0.0.1", "localhost", "::1")
# Beside Dagster's own policy: whatever a page comes to hold, it fetches from no other site.
POLICY = "img-src 'self' data: blob:; connect-src 'self'; frame-ancestors 'self'"
REFUSAL = "The UI answers only its own pages, at 127.0.0.1 or localhost."


def guarded(app: ASGIApp) -> ASGIApp:
    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).append("Content-Security-Policy", POLICY)
            await send(message)

        if scope["type"] == "lifespan" or _is_welcome(scope):
            await app(scope, receive, send_with_policy)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        else:
            await PlainTextResponse(REFUSAL, status_code=403)(scope, receive, send)

    return serve


def _is_welcome(scope: Scope) -> bool:
    headers = Headers(scope=scope)
    host = headers.get("host", "")
    if host.rsplit(":", 1)[0].strip("[]") not in LOOPBACK_NAMES:
        return False
    if origin := headers.get("origin"):
        return urlsplit(origin).netloc == host
    # Links and images send no origin, and Dagster takes a mutation by GET too.
    is_foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site")
    return not (is_foreign and scope["path"].startswith("/graphql"))
