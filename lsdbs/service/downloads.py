"""A job's results as a file, in any of its command's formats."""

import shutil
import tempfile
from pathlib import Path

from starlette.background import BackgroundTask
from starlette.responses import FileResponse

from lsdbs.errors import LsdbsError
from lsdbs.master.memory import require_memory
from lsdbs.msa.results import Alignment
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


def download(desk: Desk, status: Status, outfmt: str | None) -> FileResponse:
    """The a3m files of several queries come as a zip archive."""
    stored = desk.store.get(status.id)
    outfmt = outfmt or (stored and stored.outfmt) or ("6" if status.kind == "search" else "fasta")
    name = (outfmt.lower().replace(",", " ").split() or [""])[0]
    ending, stem = _ENDINGS.get(name, name), "hits" if status.kind == "search" else "alignment"
    if outfmt.strip().lower() == "hdf5":
        if ticket := desk.ticket(status.id):
            desk.save(ticket)
        return _response(desk.store.path(status.id), stem, ending, None)

    results, folder = desk.results(status), Path(tempfile.mkdtemp(dir=desk.store.scratch))
    try:
        if isinstance(results, Alignment) and name in ("html", "newick"):
            what = f"the tree of {len(results):,} sequences"
            require_memory(desk.workshop.host.memory, joining_bytes(len(results)), what)
        results.write(path := folder / stem, outfmt)
        if path.is_dir():
            path, ending = Path(shutil.make_archive(str(path), "zip", path)), "zip"
    except BaseException:
        shutil.rmtree(folder)
        raise
    return _response(path, stem, ending, BackgroundTask(shutil.rmtree, folder))


def _response(path: Path, stem: str, ending: str, then: BackgroundTask | None) -> FileResponse:
    if not path.exists():
        raise LsdbsError("the results are gone")
    kind = _TYPES.get(ending, "text/plain")
    return FileResponse(path, media_type=kind, filename=f"{stem}.{ending}", background=then)
