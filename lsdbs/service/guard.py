"""Refuses requests that come from other sites, lack the token, or are too large."""

import secrets
from contextlib import suppress
from http import HTTPStatus
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_SECURITY_HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host.lower() == "localhost"


class Guard:
    def __init__(self, app: ASGIApp, token: str | None, most_bytes: int) -> None:
        self._app, self._token, self._most_bytes = app, token, most_bytes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_SECURITY_HEADERS)
            await send(message)

        async def replay() -> Message:
            return body.pop(0) if body else await receive()

        headers = Headers(scope=scope)
        refusal = self._refusal(headers, scope["path"].startswith("/api/"))
        body: list[Message] = []
        size = 0
        while not refusal and (not body or body[-1].get("more_body")):
            body.append(await receive())
            if (size := size + len(body[-1].get("body", b""))) > self._most_bytes:
                refusal = self._too_large()
        await (refusal or self._app)(scope, replay, send_with_headers)

    def _refusal(self, headers: Headers, is_api: bool) -> JSONResponse | None:
        host = headers.get("host", "")
        try:
            name = urlsplit(f"//{host}").hostname
            origin = urlsplit(headers.get("origin", f"//{host}"))
        except ValueError:
            return _refuse(HTTPStatus.BAD_REQUEST, "the request's Host or Origin is malformed")
        # Another site can point its own name at loopback, and is then its own origin.
        if self._token is None and not is_loopback(name or ""):
            return _refuse(
                HTTPStatus.FORBIDDEN, "without a token, this service answers only to localhost"
            )
        if not is_api:
            return None
        is_own = headers.get("sec-fetch-site", "none") in ("none", "same-origin")
        if not is_own or origin.netloc.lower() != host.lower():
            return _refuse(HTTPStatus.FORBIDDEN, "pages of other sites may not use this service")
        scheme, _, token = headers.get("authorization", "").partition(" ")
        if self._token is not None and not (
            scheme.lower() == "bearer"
            and secrets.compare_digest(token.encode(), self._token.encode())
        ):
            refusal = _refuse(HTTPStatus.UNAUTHORIZED, "the token is missing or wrong")
            refusal.headers["WWW-Authenticate"] = "Bearer"
            return refusal
        size = int(headers.get("content-length", 0))
        return self._too_large() if size > self._most_bytes else None

    def _too_large(self) -> JSONResponse:
        limit = f"at most {self._most_bytes:,} bytes, by the service's --max-request"
        return _refuse(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"a request may have {limit}")


def _refuse(status: HTTPStatus, why: str) -> JSONResponse:
    return JSONResponse({"detail": why}, status)
