"""Sends work to a service, and fetches its results."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from lsdbs.errors import UsageError
from lsdbs.formats.files import PathLike, describe, read_bytes, read_text, to_text
from lsdbs.master.progress import Progress, unwatched
from lsdbs.options import Options, Scope
from lsdbs.scoring.matrix import is_built_in

if TYPE_CHECKING:
    from lsdbs.service.client import Client


@contextmanager
def run_remotely(
    kind: str, options: type[Options], arguments: Mapping[str, Any], **fields: Any
) -> Iterator[Path]:
    """Sends the request's `fields` and the options that are not at their defaults to the service.

    `arguments` are those of the public function. Yields the results, as a temporary HDF5 file.
    """
    client = connect(arguments["server"], arguments["token"])
    request = {name: value for name, value in fields.items() if value is not None}
    given, uploads = options.given(arguments), ["fasta"]
    for each in options.declared():
        if (value := given.get(each.name, each.default)) == each.default:
            continue
        if not each.scope.is_served:
            raise UsageError(f"{each.flag} cannot be used with --server")
        if each.scope is Scope.UPLOADED and not (each.name == "matrix" and is_built_in(value)):
            uploads.append(each.name)
        request[each.name] = value
    request["names"] = {name: describe(request[name]) for name in uploads}
    for name in uploads:
        if Path(request[name]).is_dir():
            raise UsageError(f"{request[name]}: is a folder, and --server takes only files")
        request[name] = "".join(read_text(request[name]))
    with fetch_results(client, kind, request, arguments["progress"] or unwatched) as results:
        yield results


def connect(url: str, token: str | None) -> "Client":
    from lsdbs.service.client import Client  # slow to import

    return Client(url, token or os.environ.get("LSDBS_TOKEN"))


@contextmanager
def fetch_results(
    client: "Client", kind: str, request: Mapping[str, object], progress: Progress
) -> Iterator[Path]:
    """Runs a job, and yields its results as a temporary HDF5 file."""
    with TemporaryDirectory(prefix="lsdbs-") as folder:
        client.run(kind, request, results := Path(folder, "results.h5"), progress)
        yield results


def hmmer_request(options: Options, queries: PathLike, database: str | None) -> dict[str, object]:
    """The queries go byte for byte, since HMMER would tidy nothing in them."""
    text, names = to_text(b"".join(read_bytes(queries))), {"fasta": describe(queries)}
    return {"fasta": text, "names": names, "database": database, **options.stored()}
