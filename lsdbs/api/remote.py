"""What `search` and `msa` do with `--server`."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from lsdbs.errors import UsageError
from lsdbs.formats.files import PathLike, describe, read_text
from lsdbs.master.progress import Progress, unwatched


@contextmanager
def run_remotely(
    url: str,
    token: str | None,
    kind: str,
    files: Mapping[str, PathLike | None],
    options: Mapping[str, object],
    progress: Progress | None,
) -> Iterator[Path]:
    """Sends the files' texts and the options that are set, and gives the results as HDF5."""
    from lsdbs.service.client import Client  # slow to import

    client = Client(url, token or os.environ.get("LSDBS_TOKEN"))
    request = {name: value for name, value in options.items() if value is not None}
    paths = {name: path for name, path in files.items() if path is not None}
    for name, path in paths.items():
        if Path(path).is_dir():
            raise UsageError(f"{path}: is a folder, and --server takes only files")
        request[name] = "".join(read_text(path))
    request["names"] = {name: describe(path) for name, path in paths.items()}
    with TemporaryDirectory(prefix="lsdbs-") as folder:
        client.run(kind, request, results := Path(folder, "results.h5"), progress or unwatched)
        yield results
