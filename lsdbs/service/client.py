"""Runs a job on a service. It talks to that address alone: no proxy, and no redirection."""

import json
import logging
import re
import secrets
import ssl
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC
from email.utils import parsedate_to_datetime
from functools import partial
from math import isfinite
from pathlib import Path
from typing import Any
from urllib.parse import quote

import httpx

from lsdbs.errors import LsdbsError, UsageError
from lsdbs.formats.files import writing
from lsdbs.master.progress import Progress
from lsdbs.service.settings import NO_DISK

log = logging.getLogger("lsdbs")

_TIMEOUT = 120  # seconds, for any one answer
_CANCEL_TIMEOUT = 5
_OUTAGE_SECONDS = 60  # a service that is out of reach for longer is given up
_LONGEST_PAUSE = 600  # seconds, whatever Retry-After asks for
# A proxy gives these while the service is away. The service gives 409 if it runs a job anew.
_TEMPORARY = {408, 409, 502, 503, 504}
_ERRNO = re.compile(r"^\[Errno -?\d+\] ")


class _Unavailable(LsdbsError):
    """A request has failed in a way that may pass, and can be made again after `pause` seconds."""

    def __init__(self, message: str, pause: float = 1) -> None:
        super().__init__(message)
        self.pause = pause


class _QueueFull(_Unavailable):
    """The service is there, and asks its client to wait."""


@dataclass
class _Download:
    path: Path
    etag: str | None = None  # of the results whose start the file holds
    most_bytes: int = 0  # that any attempt has reached


class Client:
    def __init__(self, url: str, token: str | None) -> None:
        try:
            base = httpx.URL(url if "://" in url else f"http://{url}")
            has_address = base.host and (base.port or 0) in range(1 << 16)
            if base.scheme not in ("http", "https") or not has_address:
                raise ValueError
        except (ValueError, httpx.InvalidURL):
            example = "such as http://localhost:8000"
            raise UsageError(f"--server must be a URL {example}, not {url!r}") from None
        self._base = str(base.copy_with(userinfo=b"", query=None, fragment=None)).rstrip("/")
        self._name, headers = url, {"Content-Type": "application/json"}
        if token:
            check_token(token)
            headers["Authorization"] = f"Bearer {token}"
        # Python's own context trusts the system's authorities, and those of SSL_CERT_FILE.
        verify = base.scheme == "https" and ssl.create_default_context()
        self._stream = partial(httpx.stream, verify=verify, trust_env=False, timeout=_TIMEOUT)
        self._headers, self._has_connected = headers, False
        self._failing_since: float | None = None

    def run(
        self, kind: str, request: Mapping[str, object], results: Path, progress: Progress
    ) -> None:
        """Runs a job and saves its results. If this call fails, the job is cancelled."""
        # JSON has no infinity or NaN, so they go as text.
        texts = {k: str(v) for k, v in request.items() if isinstance(v, float) and not isfinite(v)}
        body = json.dumps({**request, **texts}, default=int)
        key = {"Idempotency-Key": f'"{secrets.token_hex(16)}"'}  # a repeat finds the same job
        job = self._persist(lambda: self._ask("POST", kind, ["id"], key, content=body))
        route, download = f"jobs/{quote(str(job['id']), safe='')}", _Download(results)
        try:
            while True:
                job = self._persist(lambda: self._poll(route, download, progress))
                if job["state"] not in ("queued", "running"):
                    break
        except BaseException:
            with suppress(LsdbsError):
                self._ask("DELETE", route, timeout=_CANCEL_TIMEOUT)
            raise
        for warning in job["warnings"]:
            log.warning("%s", warning)
        if job["state"] != "done":
            raise LsdbsError(job["error"] or f"{self._name}: the job was cancelled")

    def databases(self) -> list[dict[str, object]]:
        """Returns what the service says of each of its databases."""

        def ask() -> list[dict[str, object]]:
            with self._answer("GET", "databases", {}) as answer, suppress(ValueError, TypeError):
                return [dict(each) for each in json.loads(answer.read())]
            raise LsdbsError(self._describe_foreign(answer))

        found: list[dict[str, object]] = self._persist(ask)
        return found

    def _persist(self, attempt: Callable[[], Any]) -> Any:
        """Repeats an attempt while the queue is full, and through an outage."""
        self._failing_since = None
        while True:
            try:
                return attempt()
            except _QueueFull as error:
                log.info("%s; waiting", error)
                self._failing_since = None
                time.sleep(error.pause)
            except _Unavailable as error:
                if self._failing_since is None:
                    log.info("%s; trying again for %d s", error, _OUTAGE_SECONDS)
                    self._failing_since = time.monotonic()
                if time.monotonic() - self._failing_since > _OUTAGE_SECONDS:
                    raise LsdbsError(str(error)) from None
                time.sleep(error.pause)

    def _poll(self, route: str, download: _Download, progress: Progress) -> Any:
        """Returns the job's status, and if it is done, only once its results have come."""
        job = self._ask("GET", f"{route}?wait=1", ["state", "progress", "warnings"])
        progress(job["progress"])
        if job["state"] == "done":
            self._fetch(f"{route}/result?outfmt=hdf5", download)
        return job

    def _fetch(self, route: str, download: _Download) -> None:
        """Downloads the results, or their rest if an earlier attempt was cut off."""
        headers = {"Accept-Encoding": "identity"}
        with writing(download.path), download.path.open("ab") as file:
            if download.etag and file.tell():  # one byte again, so that the range is never empty
                headers |= {"Range": f"bytes={file.tell() - 1}-", "If-Range": download.etag}
            with self._answer("GET", route, headers) as answer:
                if answer.headers.get("Content-Type", "").startswith("text/html"):
                    raise LsdbsError(self._describe_foreign(answer))
                is_rest = "Range" in headers and answer.status_code == httpx.codes.PARTIAL_CONTENT
                file.truncate(file.seek(file.tell() - 1 if is_rest else 0))
                download.etag = answer.headers.get("ETag")
                try:
                    file.writelines(answer.iter_bytes())
                except httpx.TransportError:
                    if file.tell() > download.most_bytes:  # it gains ground, so this is no outage
                        download.most_bytes, self._failing_since = file.tell(), None
                    raise _Unavailable(f"{self._name}: the results were cut off") from None

    def _ask(
        self,
        method: str,
        route: str,
        fields: Sequence[str] = (),
        headers: Mapping[str, str] | None = None,
        **options: Any,
    ) -> Any:
        """Returns the answer's JSON object, which must have these fields."""
        with self._answer(method, route, headers or {}, **options) as answer:
            said = _json_object(answer)
            if not all(field in said for field in fields):
                raise LsdbsError(self._describe_foreign(answer))
            return said

    @contextmanager
    def _answer(
        self, method: str, route: str, headers: Mapping[str, str], **options: Any
    ) -> Iterator[httpx.Response]:
        url, headers = f"{self._base}/api/{route}", {**self._headers, **headers}
        try:
            with self._stream(method, url, headers=headers, **options) as answer:
                self._has_connected = True
                if not answer.is_success:
                    raise self._refusal(answer)
                yield answer
        except httpx.RequestError as error:
            self._has_connected |= not isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
            kind = _Unavailable if self._has_connected else LsdbsError  # the address may be wrong
            raise kind(f"{self._name}: {_ERRNO.sub('', str(error))}") from None

    def _refusal(self, answer: httpx.Response) -> LsdbsError:
        said, status = _json_object(answer), answer.status_code
        if not isinstance(detail := said.get("detail"), str):
            message = self._describe_foreign(answer)
        elif status == httpx.codes.UNPROCESSABLE_ENTITY:
            return (UsageError if said.get("usage") else LsdbsError)(detail)
        else:
            message = f"{self._name}: {detail}"
        if status == httpx.codes.TOO_MANY_REQUESTS:
            return _QueueFull(message, _pause(answer.headers, 5))
        if status in _TEMPORARY and detail != NO_DISK:
            return _Unavailable(message, _pause(answer.headers, 1))
        return LsdbsError(message)

    def _describe_foreign(self, answer: httpx.Response) -> str:
        """Describes in a line an answer that is not the service's, such as a proxy's error page."""
        status = f"{answer.status_code} {httpx.codes.get_reason_phrase(answer.status_code)}".strip()
        if answer.has_redirect_location:
            place = answer.headers["Location"][:200]
            return f"{self._name}: redirects to {place!r} ({status}), and --server does not follow"
        if answer.status_code == httpx.codes.REQUEST_ENTITY_TOO_LARGE:
            return f"{self._name}: the request is too large for a proxy on the way ({status})"
        return f"{self._name}: the answer is {status}, from a proxy or another server than lsdbs"


def _json_object(answer: httpx.Response) -> dict[str, Any]:
    """Returns the body if it is a JSON object, and otherwise an empty one."""
    with suppress(ValueError):
        if isinstance(said := json.loads(answer.read()), dict):
            return said
    return {}


def _pause(headers: httpx.Headers, default: float) -> float:
    """Returns the seconds that Retry-After asks for. A date is read by the server's own clock."""
    asked, seconds = headers.get("Retry-After", ""), default
    if asked.isdecimal():
        seconds = float(asked)
    elif then := _timestamp(asked):
        seconds = then - (_timestamp(headers.get("Date", "")) or time.time())
    return min(max(seconds, 1), _LONGEST_PAUSE)


def _timestamp(http_date: str) -> float | None:
    with suppress(ValueError, OverflowError):
        date = parsedate_to_datetime(http_date)
        return date.replace(tzinfo=date.tzinfo or UTC).timestamp()
    return None


def check_token(token: str) -> None:
    if not (token.isascii() and token.isprintable()) or " " in token:
        raise UsageError("a token takes only ASCII, without blanks")
