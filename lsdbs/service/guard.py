"""Refuses requests that come from other sites, lack the token, or are too large."""

import logging
import re
import secrets
from base64 import b64decode
from contextlib import suppress
from http import HTTPStatus
from ipaddress import ip_address
from typing import NamedTuple
from urllib.parse import SplitResult, urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

log = logging.getLogger("lsdbs")

# Some clients of these routes double the first slash, and Protenix can put a token only there.
_COLABFOLD = re.compile(r"(?:/token/([^/]+))?/+((?:ticket/|result/download/|queue).*)", re.DOTALL)
_DEFAULT_PORTS = {"http": 80, "https": 443}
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


class _Refusal(NamedTuple):
    status: HTTPStatus
    why: str

    def response(self, is_colabfold: bool) -> JSONResponse:
        answer = {"detail": self.why}
        if is_colabfold:
            log.warning("a predictor's request is refused: %s", self.why)
            answer = {"status": "ERROR", "reason": self.why}
        is_unknown = self.status is HTTPStatus.UNAUTHORIZED
        return JSONResponse(
            answer, self.status, {"WWW-Authenticate": "Bearer"} if is_unknown else {}
        )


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
        tokens = [_credentials(headers, "bearer").encode()]
        if colabfold := _COLABFOLD.fullmatch(scope["path"]):
            scope = {**scope, "path": f"/{colabfold[2]}"}
            tokens += _other_tokens(headers, colabfold[1] or "")
        is_guarded = bool(colabfold) or scope["path"].startswith("/api/")
        refusal = self._refusal(headers, is_guarded, tokens)
        body: list[Message] = []
        size = 0
        while not refusal and (not body or body[-1].get("more_body")):
            body.append(await receive())
            if (size := size + len(body[-1].get("body", b""))) > self._most_bytes:
                refusal = self._too_large()
        answer = refusal.response(bool(colabfold)) if refusal else self._app
        await answer(scope, replay, send_with_headers)

    def _refusal(self, headers: Headers, is_guarded: bool, tokens: list[bytes]) -> _Refusal | None:
        host = headers.get("host", "")
        try:
            target = urlsplit(f"//{host}")
            origin = urlsplit(headers.get("origin", f"//{host}"))
            is_own = self._is_own_page(headers, target, origin)
        except ValueError:
            return _Refusal(HTTPStatus.BAD_REQUEST, "the request's Host or Origin is malformed")
        # Another site can point its own name at loopback, and is then its own origin.
        if self._token is None and not is_loopback(target.hostname or ""):
            return _Refusal(
                HTTPStatus.FORBIDDEN, "without a token, this service answers only to localhost"
            )
        if not is_guarded:
            return None
        if not is_own:
            return _Refusal(HTTPStatus.FORBIDDEN, "pages of other sites may not use this service")
        if self._token is not None and not any(
            secrets.compare_digest(token, self._token.encode()) for token in tokens
        ):
            return _Refusal(HTTPStatus.UNAUTHORIZED, "the token is missing or wrong")
        size = int(headers.get("content-length", 0))
        return self._too_large() if size > self._most_bytes else None

    def _is_own_page(self, headers: Headers, target: SplitResult, origin: SplitResult) -> bool:
        """Tells whether a request is from no page, or from ours. A proxy may have changed Host."""
        site = headers.get("sec-fetch-site", "none")
        if site not in ("none", "same-origin"):
            return False
        if origin.netloc.lower() == target.netloc.lower():
            return True
        if not origin.hostname:
            return False
        if site == "same-origin":  # the browser vouches for it, and no page can set this header
            return self._token is not None or is_loopback(origin.hostname)
        if origin.hostname != target.hostname:
            return False
        if target.port is not None:
            return target.port == (origin.port or _DEFAULT_PORTS.get(origin.scheme))
        # The port is unknown. But before a page on another port may send JSON or a token, its
        # browser asks for leave, which this service never gives.
        media_type = headers.get("content-type", "").partition(";")[0].strip().lower()
        return self._token is not None or media_type == "application/json"

    def _too_large(self) -> _Refusal:
        limit = f"at most {self._most_bytes:,} bytes, by the service's --max-request"
        return _Refusal(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"a request may have {limit}")


def _credentials(headers: Headers, wanted: str) -> str:
    scheme, _, credentials = headers.get("authorization", "").partition(" ")
    return credentials if scheme.lower() == wanted else ""


def _other_tokens(headers: Headers, in_path: str) -> list[bytes]:
    """Returns what may be the token in the ways that predictors can send one."""
    tokens = [in_path.encode(), headers.get("x-api-key", "").encode()]
    with suppress(ValueError):
        tokens.append(b64decode(_credentials(headers, "basic")).partition(b":")[2])
    return tokens
