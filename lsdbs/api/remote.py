"""What `search` and `msa` do with `--server`."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from lsdbs.errors import UsageError
from lsdbs.formats.files import describe, read_text
from lsdbs.master.progress import unwatched
from lsdbs.options import Options, Scope
from lsdbs.scoring.matrix import is_built_in


@contextmanager
def run_remotely(
    kind: str, options: type[Options], arguments: Mapping[str, Any], **fields: Any
) -> Iterator[Path]:
    """Sends the request's `fields` and the options that are not at their defaults to the service.

    `arguments` are those of the public function. Yields the results, as a temporary HDF5 file.
    """
    from lsdbs.service.client import Client  # slow to import

    client = Client(arguments["server"], arguments["token"] or os.environ.get("LSDBS_TOKEN"))
    request = {name: value for name, value in fields.items() if value is not None}
    given, uploads = options.given(arguments), ["fasta"]
    for each in options.declared():
        if (value := given.get(each.name, each.default)) == each.default:
            continue
        if each.scope is Scope.LOCAL:
            raise UsageError(f"{each.flag} cannot be used with --server")
        if each.scope is Scope.UPLOADED and not (each.name == "matrix" and is_built_in(value)):
            uploads.append(each.name)
        request[each.name] = value
    request["names"] = {name: describe(request[name]) for name in uploads}
    for name in uploads:
        if Path(request[name]).is_dir():
            raise UsageError(f"{request[name]}: is a folder, and --server takes only files")
        request[name] = "".join(read_text(request[name]))
    with TemporaryDirectory(prefix="lsdbs-") as folder:
        results = Path(folder, "results.h5")
        client.run(kind, request, results, arguments["progress"] or unwatched)
        yield results
