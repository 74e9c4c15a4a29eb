"""A job's results as a file, in any of its command's formats."""

import asyncio
import shutil
import tempfile
from pathlib import Path

from starlette.responses import FileResponse
from starlette.types import Receive, Scope, Send

from lsdbs.analyses.msa.results import Alignment
from lsdbs.errors import LsdbsError
from lsdbs.master.memory import require_memory
from lsdbs.service.desk import Desk
from lsdbs.service.requests import Status
from lsdbs.trees.clustering import joining_bytes

_ENDINGS = {
    **dict.fromkeys(("6", "7", "table"), "tsv"),
    "0": "txt",
    "clustal": "aln",
    "hdf5": "h5",
    "newick": "nwk",
    "phylip": "phy",
    "stockholm": "sto",
}
_TYPES = {
    "h5": "application/x-hdf5",
    "html": "text/html",
    "json": "application/json",
    "zip": "application/zip",
}


class _Passing(FileResponse):
    """A file in a folder of its own, which goes however the answer ends."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            await asyncio.to_thread(shutil.rmtree, Path(self.path).parent)


def download(desk: Desk, status: Status, outfmt: str | None) -> FileResponse:
    """The a3m files of several queries come as a zip archive."""
    stored = desk.store.get(status.id)
    outfmt = outfmt or (stored and stored.outfmt) or ("6" if status.kind == "search" else "fasta")
    name = (outfmt.lower().replace(",", " ").split() or [""])[0]
    ending, stem = _ENDINGS.get(name, name), "hits" if status.kind == "search" else "alignment"
    if outfmt.strip().lower() == "hdf5":
        if ticket := desk.ticket(status.id):
            desk.save(ticket)
        return _response(FileResponse, desk.store.path(status.id), stem, ending)

    results, folder = desk.results(status), Path(tempfile.mkdtemp(dir=desk.store.scratch))
    try:
        if isinstance(results, Alignment) and name in ("html", "newick"):
            what = f"the tree of {len(results):,} sequences"
            require_memory(desk.workshop.host.memory, joining_bytes(len(results)), what)
        results.write(path := folder / stem, outfmt)
        if path.is_dir():
            path, ending = Path(shutil.make_archive(str(path), "zip", path)), "zip"
    except BaseException as error:
        shutil.rmtree(folder)
        if isinstance(error.__context__, OSError):  # the disk's fault, and not the request's
            raise error.__context__ from None
        raise
    return _response(_Passing, path, stem, ending)


def _response(kind: type[FileResponse], path: Path, stem: str, ending: str) -> FileResponse:
    if not path.exists():
        raise LsdbsError("the results are gone")
    return kind(path, media_type=_TYPES.get(ending, "text/plain"), filename=f"{stem}.{ending}")
