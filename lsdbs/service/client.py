"""Runs a job on a service. It talks to that address alone: no proxy, and no redirection."""

import json
import logging
import math
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from lsdbs.errors import LsdbsError, UsageError
from lsdbs.formats.files import writing
from lsdbs.master.progress import Progress

log = logging.getLogger("lsdbs")

_TIMEOUT = 120  # seconds, for any one answer
_PATIENCE = 60  # with a service that has gone while it has our job, and may be restarted


class _Away(LsdbsError):
    """The service cannot be reached, or has started again and runs the job anew."""


class Client:
    def __init__(self, url: str, token: str | None) -> None:
        try:
            self._url = urlsplit(url if "://" in url else f"http://{url}")
            self._address = self._url.hostname or "", self._url.port
            if self._url.scheme not in ("http", "https") or not self._url.hostname:
                raise ValueError
        except ValueError:
            raise UsageError(
                f"--server must be a URL such as http://localhost:8000, not {url!r}"
            ) from None
        self._name, self._headers = url, {"Content-Type": "application/json"}
        if token:
            check_token(token)
            self._headers["Authorization"] = f"Bearer {token}"

    def run(
        self, kind: str, request: Mapping[str, object], results: Path, progress: Progress
    ) -> None:
        """A job that is given up here is cancelled there."""
        body = json.dumps({name: _plain(value) for name, value in request.items()}, default=int)
        route = f"jobs/{self._ask('POST', kind, body)['id']}"
        try:
            job = self._follow(route, results, progress)
        except BaseException:
            with suppress(LsdbsError):
                self._ask("DELETE", route)
            raise
        for warning in job["warnings"]:
            log.warning("%s", warning)
        if job["state"] != "done":
            raise LsdbsError(job["error"] or f"{self._name}: the job was cancelled")

    def _follow(self, route: str, results: Path, progress: Progress) -> Any:
        """Returns the job once it has ended, and its results, if any, have come."""
        last_heard = time.monotonic()
        while True:
            try:
                job, last_heard = self._ask("GET", f"{route}?wait=1"), time.monotonic()
                progress(job["progress"])
                if job["state"] == "done":
                    self._fetch(f"{route}/result?outfmt=hdf5", results)
                if job["state"] not in ("queued", "running"):
                    return job
            except _Away:
                if time.monotonic() - last_heard > _PATIENCE:
                    raise
                time.sleep(1)

    def _fetch(self, route: str, path: Path) -> None:
        with writing(path), path.open("wb") as file, self._answer("GET", route) as answer:
            while data := answer.read(1 << 20):
                with writing(path):  # or a full disk would pass for a lost connection
                    file.write(data)
            if answer.length:
                raise ConnectionError("the results were cut off")

    def _ask(self, method: str, route: str, body: str | None = None) -> Any:
        with self._answer(method, route, body) as answer:
            return self._parse(answer)

    @contextmanager
    def _answer(self, method: str, route: str, body: str | None = None) -> Iterator[HTTPResponse]:
        kind = HTTPSConnection if self._url.scheme == "https" else HTTPConnection
        try:
            while True:
                with closing(kind(*self._address, timeout=_TIMEOUT)) as connection:
                    with suppress(BrokenPipeError):  # a refusal may come before all is sent
                        connection.request(
                            method, f"{self._url.path.rstrip('/')}/api/{route}", body, self._headers
                        )
                    answer = connection.getresponse()
                    if answer.status < HTTPStatus.MULTIPLE_CHOICES:
                        yield answer
                        return
                    if answer.status != HTTPStatus.TOO_MANY_REQUESTS:
                        raise self._refusal(answer)
                log.info("%s: its queue is full; waiting", self._name)
                time.sleep(int(answer.getheader("Retry-After", "5")))
        except (OSError, HTTPException) as error:
            raise _Away(f"{self._name}: {getattr(error, 'strerror', None) or error}") from None

    def _refusal(self, answer: HTTPResponse) -> LsdbsError:
        said = self._parse(answer)
        if answer.status == HTTPStatus.UNPROCESSABLE_ENTITY:
            return (UsageError if said.get("usage") else LsdbsError)(said["detail"])
        kind = _Away if answer.status == HTTPStatus.CONFLICT else LsdbsError
        return kind(f"{self._name}: {said.get('detail', answer.reason)}")

    def _parse(self, answer: HTTPResponse) -> Any:
        try:
            return json.load(answer)
        except ValueError:
            raise LsdbsError(
                f"{self._name}: is not lsdbs: it answers {answer.status} {answer.reason}"
            ) from None


def check_token(token: str) -> None:
    if not (token.isascii() and token.isprintable()) or " " in token:
        raise UsageError("a token takes only ASCII, without blanks")


def _plain(value: object) -> object:
    """JSON has no infinity."""
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value
