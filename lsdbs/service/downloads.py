"""Sends a job's results as a file, in any of its command's formats."""

import asyncio
import shutil
import tempfile
from pathlib import Path

from starlette.responses import FileResponse, Response
from starlette.types import Receive, Scope, Send

from lsdbs.analyses.msa.results import Alignment
from lsdbs.errors import LsdbsError
from lsdbs.master.memory import require_memory
from lsdbs.service.archives import single_a3m
from lsdbs.service.manager import JobManager
from lsdbs.service.requests import Status
from lsdbs.trees.clustering import joining_bytes

_SENT_AT_ONCE = 64 << 10  # streaming a file would pass it between threads five times
_EXTENSIONS = {
    **dict.fromkeys(("6", "7", "table"), "tsv"),
    "0": "txt",
    "5": "xml",
    "10": "csv",
    "clustal": "aln",
    "hdf5": "h5",
    "newick": "nwk",
    "phylip": "phy",
    "stockholm": "sto",
}
MEDIA_TYPES = {
    "h5": "application/x-hdf5",
    "html": "text/html",
    "json": "application/json",
    "tar.gz": "application/gzip",
    "zip": "application/zip",
}


class _TemporaryFileResponse(FileResponse):
    """Sends a file that has a folder of its own, and removes that however the answer ends."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            await asyncio.to_thread(shutil.rmtree, Path(self.path).parent)


def download(manager: JobManager, status: Status, outfmt: str | None, is_ranged: bool) -> Response:
    """Returns a job's results. The a3m files of several queries come as a zip archive."""
    kept = manager.store.path(status.id, status.kind)
    if status.kind == "colabfold" and (outfmt or "").lower() == "a3m" and kept.exists():
        headers = {"Content-Disposition": 'attachment; filename="alignment.a3m"'}
        return Response(single_a3m(kept), headers=headers, media_type="text/plain")
    if status.kind == "colabfold":
        return _response(FileResponse, kept, "out", "tar.gz")
    stored = None if outfmt else manager.store.get(status.id)
    outfmt = outfmt or (stored and stored.outfmt) or ("fasta" if status.kind == "msa" else "6")
    name = (outfmt.lower().replace(",", " ").split() or [""])[0]
    extension = _EXTENSIONS.get(name, name)
    stem = "alignment" if status.kind == "msa" else "hits"
    if outfmt.strip().lower() == "hdf5":
        if ticket := manager.ticket(status.id):
            manager.save(ticket)
        return _response(FileResponse, kept, stem, extension)

    results, folder = manager.results(status), Path(tempfile.mkdtemp(dir=manager.store.scratch))
    try:
        if isinstance(results, Alignment) and name in ("html", "newick"):
            what = f"the tree of {len(results):,} sequences"
            require_memory(manager.master.memory, joining_bytes(len(results)), what)
        path = folder / stem
        if name == "a3m":  # this may make a folder
            results.write(path, outfmt)
        else:
            with path.open("wb") as file:  # as a stream, it is not locked or flushed to the disk
                results.write(f"/dev/fd/{file.fileno()}", outfmt)
        if path.is_dir():
            path, extension = Path(shutil.make_archive(str(path), "zip", path)), "zip"
    except BaseException as error:
        shutil.rmtree(folder)
        if isinstance(error.__context__, OSError):  # the disk's fault, and not the request's
            raise error.__context__ from None
        raise
    response = _response(_TemporaryFileResponse, path, stem, extension)
    if is_ranged or path.stat().st_size > _SENT_AT_ONCE:
        return response
    content = path.read_bytes()
    shutil.rmtree(folder)
    return Response(content, headers=response.headers)


def _response(kind: type[FileResponse], path: Path, stem: str, extension: str) -> FileResponse:
    if not path.exists():
        raise LsdbsError("the results are gone")
    media_type = MEDIA_TYPES.get(extension, "text/plain")
    return kind(path, media_type=media_type, filename=f"{stem}.{extension}")
