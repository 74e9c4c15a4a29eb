"""Defines the service's HTTP routes."""

import asyncio
import json
import logging
import math
import sqlite3
import time
from http import HTTPStatus
from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, FastAPI, Header, HTTPException, Query, Request, Security
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse, Response
from fastapi.security import HTTPBearer
from starlette.routing import Match

from lsdbs.database.reader import Database
from lsdbs.errors import LsdbsError, UsageError
from lsdbs.formats.alphabet import decode
from lsdbs.service import answers
from lsdbs.service.colabfold import colabfold_routes
from lsdbs.service.downloads import download
from lsdbs.service.manager import JobManager, QueueFull, Ticket
from lsdbs.service.pages import add_pages
from lsdbs.service.requests import (
    KINDS,
    AnyRequest,
    Health,
    HmmerRequest,
    MsaRequest,
    SearchRequest,
    Served,
    Status,
)
from lsdbs.service.settings import NO_DISK
from lsdbs.version import VERSION

log = logging.getLogger("lsdbs")

_RETRY_SECONDS = 5
_LONGEST_WAIT = 60
_POLL_SECONDS = 0.5  # how soon a waiting request sees that the service is stopping
_METHODS = "GET", "HEAD", "POST", "DELETE"
_Key = Annotated[
    str | None,
    Header(
        alias="Idempotency-Key",
        min_length=16,
        description="Random text. The same request with the same key gives the same job.",
    ),
]


class _Json(JSONResponse):
    """Renders JSON in ASCII, which can hold the escapes of bytes that are not UTF-8."""

    def __init__(self, content: Any, status_code: int = 200, **others: Any) -> None:
        super().__init__(content, status_code, **others)

    def render(self, content: Any) -> bytes:
        return json.dumps(content, default=dict).encode()


def create_app(manager: JobManager) -> FastAPI:
    app = answers.DescribedApp(title="lsdbs", version=VERSION, docs_url=None, redoc_url=None)
    api = APIRouter(
        prefix="/api",
        dependencies=[Security(HTTPBearer(auto_error=False))],
        responses=answers.GUARDED,
    )
    served = [_describe(*each) for each in manager.validator.databases.items()]

    def find(job: str) -> Status:
        if status := manager.status(job):
            return status
        raise HTTPException(HTTPStatus.NOT_FOUND, "there is no such job, or it has expired")

    def accept(request: AnyRequest, key: str | None) -> _Json:
        status = manager.submit(request, key)
        # A relative address stays right behind a proxy that adds a prefix.
        return _Json(status, 202, headers={"Location": f"jobs/{status.id}"})

    @api.post("/search", status_code=202, response_model=Status, responses=answers.SUBMITTED)
    def search(request: SearchRequest, key: _Key = None) -> _Json:
        """Queues a search, and answers with the job."""
        return accept(request, key)

    @api.post("/msa", status_code=202, response_model=Status, responses=answers.SUBMITTED)
    def msa(request: MsaRequest, key: _Key = None) -> _Json:
        """Queues a multiple alignment, and answers with the job."""
        return accept(request, key)

    @api.post("/hmmer", status_code=202, response_model=Status, responses=answers.SUBMITTED)
    def hmmer(request: HmmerRequest, key: _Key = None) -> _Json:
        """Queues a search by jackhmmer, phmmer or hmmsearch, and answers with the job."""
        return accept(request, key)

    @api.head("/jobs/{id}", include_in_schema=False)
    @api.get("/jobs/{id}", response_model=Status, responses=answers.OF_STATUS)
    async def job(id: str, wait: Annotated[float, Query(ge=0, le=_LONGEST_WAIT)] = 0) -> _Json:
        """Returns a job's state and progress. It waits up to `wait` seconds for the job to end."""
        if ticket := manager.ticket(id):
            if wait and not ticket.ended.done():
                await _await_end(manager, ticket, wait)
            return _Json(ticket.status)
        return _Json(await asyncio.to_thread(find, id))

    @api.delete("/jobs/{id}", response_model=Status, responses=answers.OF_JOB)
    def cancel(id: str) -> _Json:
        """Cancels a job that has not ended."""
        manager.cancel(id)
        return _Json(find(id))

    @api.head("/jobs/{id}/result", include_in_schema=False)
    @api.get("/jobs/{id}/result", response_class=FileResponse, responses=answers.OF_RESULT)
    def result(request: Request, id: str, outfmt: str | None = None) -> Response:
        """Returns results in any format of the job's command, or 409 unless the job is done."""
        if (status := find(id)).state != "done":
            raise HTTPException(HTTPStatus.CONFLICT, f"the job's state is {status.state}")
        return download(manager, status, outfmt, "range" in request.headers)

    @api.head("/jobs/{id}/request", include_in_schema=False)
    @api.get("/jobs/{id}/request", response_model=dict[str, Any], responses=answers.OF_JOB)
    def request_of(id: str) -> _Json:
        """Returns the fields of a job's request that are not at their defaults."""
        fields, request = KINDS[find(id).kind].model_fields, manager.store.request(id)
        if request is None:
            raise HTTPException(HTTPStatus.NOT_FOUND, "the job's request has not been kept")
        given = {k: v for k, v in request.items() if k in fields and v != fields[k].default}
        return _Json({name: "inf" if each == math.inf else each for name, each in given.items()})

    @api.head("/health", include_in_schema=False)
    @api.get("/health")
    async def health() -> Health:
        """Returns the version, the number of ranks, and the counts of queued and running jobs."""
        queued, running = map(manager.count, ("queued", "running"))
        return Health(version=VERSION, ranks=manager.master.ranks, queued=queued, running=running)

    @api.head("/databases", include_in_schema=False)
    @api.get("/databases", response_model=list[Served])
    async def databases() -> _Json:
        """Lists the databases that can be searched. The first is the default."""
        return _Json(served)

    app.include_router(api)
    app.include_router(colabfold_routes(manager))
    add_pages(app)
    for kind in (LsdbsError, QueueFull, RequestValidationError, OSError, sqlite3.Error):
        app.add_exception_handler(kind, _refuse)
    app.add_exception_handler(HTTPStatus.METHOD_NOT_ALLOWED, _refuse_method)
    return app


async def _await_end(manager: JobManager, ticket: Ticket, seconds: float) -> None:
    """Waits at most so long for the job to end, or for the service to stop."""
    ended, deadline = asyncio.wrap_future(ticket.ended), time.monotonic() + seconds
    while not (ended.done() or manager.master.is_stopped):
        if (left := deadline - time.monotonic()) <= 0:
            return
        await asyncio.wait([ended], timeout=min(left, _POLL_SECONDS))


async def _refuse(request: Request, error: Exception) -> _Json:
    if isinstance(error, QueueFull):
        headers = {"Retry-After": str(_RETRY_SECONDS)}
        return _Json({"detail": "the queue is full"}, 429, headers=headers)
    if isinstance(error, OSError | sqlite3.Error):
        log.error("the jobs' folder cannot be used: %s", error)
        return _Json({"detail": NO_DISK}, 503)
    if isinstance(error, RequestValidationError):
        return _Json({"detail": _explain(error.errors()[0]), "usage": True}, 422)
    return _Json({"detail": str(error), "usage": isinstance(error, UsageError)}, 422)


async def _refuse_method(request: Request, error: Exception) -> _Json:
    """Lists the methods of every route with this path, where Starlette lists the first one's."""
    allowed = ", ".join(
        method
        for method in _METHODS
        if any(
            route.matches({**request.scope, "method": method})[0] is Match.FULL
            for route in request.app.routes
        )
    )
    return _Json({"detail": f"this route takes only {allowed}"}, 405, headers={"Allow": allowed})


def _explain(fault: Any) -> str:
    field = fault["loc"][1] if fault["loc"][1:] else None
    if not isinstance(field, str):
        return "the body must be a JSON object, with Content-Type: application/json"
    if fault["type"] == "extra_forbidden":
        return f"there is no option {field[:40]!r} here"
    return f"{field}: {fault['msg'].removeprefix('Value error, ')}"


def _describe(name: str, database: Database) -> Served:
    """Describes a database. Its example is the middle subject, and so of an ordinary length."""
    manifest, middle = database.manifest, len(database.subjects) // 2
    (header,) = database.headers(database.ordinals[np.array([middle])])
    return Served.model_construct(
        name=name,
        sequences=manifest.sequences,
        residues=manifest.residues,
        checksum=manifest.checksum,
        fingerprint=database.fingerprint,
        example=f">{header}\n{decode(database.subjects[middle][:5000])}\n",
    )
