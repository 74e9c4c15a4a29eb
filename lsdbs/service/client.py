"""Runs a job on a service. It talks to that address alone: no proxy, and no redirection."""

import json
import logging
import re
import ssl
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from math import isfinite
from pathlib import Path
from typing import Any

import httpx

from lsdbs.errors import LsdbsError, UsageError
from lsdbs.formats.files import writing
from lsdbs.master.progress import Progress

log = logging.getLogger("lsdbs")

_TIMEOUT = 120  # seconds, for any one answer
_RESTART_WAIT = 60  # seconds, for a service that has gone while it has our job
_ERRNO = re.compile(r"^\[Errno -?\d+\] ")


class _Unavailable(LsdbsError):
    """The service cannot be reached, or has started again and runs the job anew."""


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
        self._stream = partial(
            httpx.stream, headers=headers, verify=verify, trust_env=False, timeout=_TIMEOUT
        )

    def run(
        self, kind: str, request: Mapping[str, object], results: Path, progress: Progress
    ) -> None:
        """Runs a job and saves its results. If this call fails, the job is cancelled."""
        # JSON has no infinity or NaN, so they go as text.
        texts = {k: str(v) for k, v in request.items() if isinstance(v, float) and not isfinite(v)}
        body = json.dumps({**request, **texts}, default=int)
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
            except _Unavailable:
                if time.monotonic() - last_heard > _RESTART_WAIT:
                    raise
                time.sleep(1)

    def _fetch(self, route: str, path: Path) -> None:
        with writing(path), path.open("wb") as file, self._answer("GET", route) as answer:
            try:
                file.writelines(answer.iter_bytes())
            except httpx.RemoteProtocolError:
                raise _Unavailable(f"{self._name}: the results were cut off") from None

    def _ask(self, method: str, route: str, body: str | None = None) -> Any:
        with self._answer(method, route, body) as answer:
            return self._parse(answer)

    @contextmanager
    def _answer(self, method: str, route: str, body: str | None = None) -> Iterator[httpx.Response]:
        try:
            while True:
                with self._stream(method, f"{self._base}/api/{route}", content=body) as answer:
                    if answer.is_success:
                        yield answer
                        return
                    if answer.status_code != httpx.codes.TOO_MANY_REQUESTS:
                        raise self._refusal(answer)
                log.info("%s: its queue is full; waiting", self._name)
                time.sleep(int(answer.headers.get("Retry-After", "5")))
        except httpx.RequestError as error:
            raise _Unavailable(f"{self._name}: {_ERRNO.sub('', str(error))}") from None

    def _refusal(self, answer: httpx.Response) -> LsdbsError:
        said = self._parse(answer)
        if answer.status_code == httpx.codes.UNPROCESSABLE_ENTITY:
            return (UsageError if said.get("usage") else LsdbsError)(said["detail"])
        kind = _Unavailable if answer.status_code == httpx.codes.CONFLICT else LsdbsError
        return kind(f"{self._name}: {said.get('detail', answer.reason_phrase)}")

    def _parse(self, answer: httpx.Response) -> Any:
        try:
            return json.loads(answer.read())
        except ValueError:
            status = f"{answer.status_code} {answer.reason_phrase}"
            raise LsdbsError(f"{self._name}: is not lsdbs: it answers {status}") from None


def check_token(token: str) -> None:
    if not (token.isascii() and token.isprintable()) or " " in token:
        raise UsageError("a token takes only ASCII, without blanks")
