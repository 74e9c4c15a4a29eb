"""Runs the service on rank 0: HTTP on a thread of its own, and the ranks on the main one."""

import logging
import socket
import sys
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from ipaddress import ip_address

import uvicorn
from starlette.types import ASGIApp

from lsdbs.analyses.a3m.blocks import Purpose
from lsdbs.analyses.search.subjects import OpenDatabase
from lsdbs.errors import LsdbsError, Stopped, UsageError
from lsdbs.formats.files import PathLike
from lsdbs.formats.wording import counted
from lsdbs.master.master import Master
from lsdbs.service.api import create_app
from lsdbs.service.guard import Guard, is_loopback
from lsdbs.service.manager import JobManager
from lsdbs.service.settings import Settings
from lsdbs.service.store import Store
from lsdbs.service.work import RequestValidator
from lsdbs.threads import start_thread

log = logging.getLogger("lsdbs")

_SWITCH_SECONDS = 1e-3  # a request passes through several threads, and each waits this for its turn
_CLOSING_SECONDS = 2


def run_service(master: Master, databases: Mapping[str, PathLike], settings: Settings) -> None:
    """Serves until a signal stops it."""
    if settings.token is None and not is_loopback(settings.host):
        raise UsageError(
            f"--host {settings.host} is open to others, so it needs a token: set LSDBS_TOKEN"
        )
    with (
        suppress(Stopped, KeyboardInterrupt),
        _bound(settings.host, settings.port) as listener,
        closing(Store(settings.jobs)) as store,
    ):
        kept = {name: OpenDatabase._open(master, path) for name, path in databases.items()}
        main = next(iter(databases))
        roles = {Purpose.MAIN: main, Purpose.PAIRING: settings.pairing_database or main}
        if settings.environmental:
            roles[Purpose.ENVIRONMENTAL] = settings.environmental
        validator = RequestValidator(master, kept, settings.taxonomy, roles, settings.a3m_method)
        sys.setswitchinterval(_SWITCH_SECONDS)
        manager = JobManager(
            master, validator, store, settings.max_queue, settings.keep_days * 86400
        )
        with (
            closing(manager),
            _answering(Guard(create_app(manager), settings.token, settings.max_request), listener),
        ):
            url, ranks = _url(settings.host, listener), counted(master.ranks, "rank")
            log.info("serving %s with %s at %s", ", ".join(databases), ranks, url)
            master.serve(until=lambda: store.folder_lock.is_lost)
            store.folder_lock.confirm()


def _url(host: str, listener: socket.socket) -> str:
    address, port, *_ = listener.getsockname()
    if ip_address(address).is_unspecified:
        host = socket.gethostname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _bound(host: str, port: int) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        # asyncio skips Nagle's delay only if the protocol is named.
        listener = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
        listener.listen()
    except (OSError, UnicodeError) as error:
        why = getattr(error, "strerror", error)
        raise LsdbsError(f"cannot listen on {host}, port {port}: {why}") from None
    return listener


@contextmanager
def _answering(app: ASGIApp, listener: socket.socket) -> Iterator[None]:
    """Answers HTTP during the block. Requests are not logged, as a job's id guards its results."""
    config = uvicorn.Config(
        app,
        lifespan="off",
        ws="none",
        log_level="error",
        proxy_headers=False,
        timeout_graceful_shutdown=_CLOSING_SECONDS,
    )
    server = uvicorn.Server(config)
    thread = start_thread(server.run, [listener])
    try:
        yield
    finally:
        server.should_exit = True
        thread.join()
