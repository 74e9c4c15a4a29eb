import os
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from lsdbs.analyses.a3m.analysis import load_method
from lsdbs.analyses.a3m.options import METHODS
from lsdbs.errors import LsdbsError, UsageError
from lsdbs.formats.files import STANDARD, PathLike, short_name
from lsdbs.formats.taxonomy import Taxonomy, find_nodes
from lsdbs.master.cluster import run_on_cluster
from lsdbs.master.hardware import Resources
from lsdbs.master.master import Master
from lsdbs.master.memory import parse_size
from lsdbs.options import Option, naming_keywords
from lsdbs.service.client import check_token
from lsdbs.service.settings import HOST, JOBS, KEEP_DAYS, MAX_QUEUE, MAX_REQUEST, PORT, Settings


@naming_keywords()
def serve(
    databases: PathLike | Sequence[PathLike],
    *,
    host: str = HOST,
    port: int = PORT,
    token: str | None = None,
    jobs: PathLike = JOBS,
    max_queue: int = MAX_QUEUE,
    max_request: int | str = MAX_REQUEST,
    keep_days: float = KEEP_DAYS,
    taxonomy: PathLike | None = None,
    environmental: PathLike | None = None,
    pairing_database: PathLike | None = None,
    a3m_method: str = "pssms",
    threads: int | None = None,
    device: str = "auto",
    memory: int | str | None = None,
) -> None:
    """Serves searches of some databases, and alignments, over HTTP, until it is interrupted.

    The options are those of `lsdbs serve`. Under MPI every rank makes this call.
    """

    def lead(master: Master) -> None:
        if not (find_spec("fastapi") and find_spec("uvicorn")):
            raise LsdbsError("the service needs FastAPI and Uvicorn; install lsdbs[serve]")
        from lsdbs.service.server import run_service

        paths = [databases] if isinstance(databases, str | os.PathLike) else list(databases)
        roles = environmental, pairing_database
        for path in filter(None, roles):
            if paths and Path(path).resolve() not in [Path(each).resolve() for each in paths]:
                paths.append(path)
        named = {short_name(path): path for path in paths}
        if not paths or STANDARD in paths or len(named) < len(paths):
            raise UsageError("give one or more databases, each with a name of its own")
        if secret := token or os.environ.get("LSDBS_TOKEN") or None:
            check_token(secret)
        if taxonomy is not None:
            Taxonomy(find_nodes(taxonomy))  # a bad file should not wait for the first search
        load_method(Option("", choices=METHODS, name="a3m_method").parse(a3m_method))
        size = parse_size(max_request, "--max-request")
        by_place = {Path(path).resolve(): name for name, path in named.items()}
        other, pairing = (by_place[Path(path).resolve()] if path else None for path in roles)
        settings = Settings(
            host,
            port,
            secret,
            jobs,
            max_queue,
            size,
            keep_days,
            taxonomy,
            other,
            pairing,
            a3m_method,
        )
        run_service(master, named, settings)

    run_on_cluster(lead, Resources(threads, device, memory))
