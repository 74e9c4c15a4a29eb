"""Defines the routes of the ColabFold server, which structure predictors call.

Their clients ignore the HTTP status, and poll for ever on UNKNOWN. So every fault is an ERROR.
"""

import asyncio
import logging
import sqlite3
from http import HTTPStatus
from urllib.parse import parse_qsl

from fastapi import APIRouter, Request
from fastapi.responses import FileResponse, JSONResponse, Response

from lsdbs.errors import LsdbsError
from lsdbs.formats.files import to_text
from lsdbs.service.manager import JobManager, QueueFull
from lsdbs.service.requests import ColabFoldRequest, Status
from lsdbs.service.settings import NO_DISK

log = logging.getLogger("lsdbs")

_STATUSES = {"queued": "PENDING", "running": "RUNNING", "done": "COMPLETE"}


def colabfold_routes(manager: JobManager) -> APIRouter:
    routes = APIRouter(include_in_schema=False)

    def submit(body: bytes, pairs: bool) -> Response:
        """Reads a form whatever its Content-Type, since Boltz may call it JSON."""
        try:
            form = dict(parse_qsl(to_text(body), keep_blank_values=True))
            if "q" not in form:
                raise LsdbsError("the body must be a URL-encoded form with the field q")
            request = ColabFoldRequest(
                fasta=form["q"], mode=form.get("mode", "env"), pairs=pairs, names={"fasta": "q"}
            )
            key = manager.validator.colabfold_fingerprint()
            return _ticket(manager.submit(request, key, retries=True))
        except QueueFull:
            answer = {"status": "RATELIMIT", "reason": "the queue is full"}
            return JSONResponse(answer, HTTPStatus.TOO_MANY_REQUESTS)
        except (OSError, sqlite3.Error) as error:
            log.error("the jobs' folder cannot be used: %s", error)
            return _error(NO_DISK, HTTPStatus.SERVICE_UNAVAILABLE)
        except LsdbsError as error:
            return _error(str(error), HTTPStatus.BAD_REQUEST)

    def find(job: str) -> Status | None:
        status = manager.status(job)
        return status if status and status.kind == "colabfold" else None

    @routes.post("/ticket/msa")
    async def align(request: Request) -> Response:
        return await asyncio.to_thread(submit, await request.body(), False)

    @routes.post("/ticket/pair")
    async def pair(request: Request) -> Response:
        return await asyncio.to_thread(submit, await request.body(), True)

    @routes.get("/ticket/{id}")
    def ticket(id: str) -> Response:
        if status := find(id):
            return _ticket(status)
        return _error("there is no such ticket, or it has expired", HTTPStatus.NOT_FOUND)

    @routes.get("/result/download/{id}")
    def download(id: str) -> Response:
        if not (status := find(id)) or status.state != "done":
            return _error("there is no such ticket that is complete", HTTPStatus.BAD_REQUEST)
        path = manager.store.path(id, status.kind)
        return FileResponse(path, media_type="application/octet-stream", filename="out.tar.gz")

    @routes.get("/queue")
    async def queue() -> dict[str, int]:
        return {"queued": manager.count("queued")}

    return routes


def _ticket(status: Status) -> Response:
    if status.state not in _STATUSES:
        return _error(status.error or f"the job was {status.state}", HTTPStatus.OK, id=status.id)
    summary = {"summary": status.summary, "warnings": status.warnings} if status.summary else {}
    return JSONResponse({"id": status.id, "status": _STATUSES[status.state], **summary})


def _error(reason: str, code: HTTPStatus, **more: str) -> Response:
    """Logs the reason too, since no client shows it."""
    log.warning("a predictor's request has failed: %s", reason)
    return JSONResponse({**more, "status": "ERROR", "reason": reason}, code)
