"""Saves a plot, without dates, so that the same drawing gives the same bytes."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from lsdbs.errors import UsageError
from lsdbs.formats.files import PathLike, writing
from lsdbs.formats.outputs import claim, whole_or_nothing
from lsdbs.formats.wording import either

_UNDATED = {".png": {}, ".svg": {"Date": None}, ".pdf": {"CreationDate": None}}


@contextmanager
def drawing(path: PathLike) -> Iterator[Any]:
    """Yields a Matplotlib figure, which is saved unless the block raises."""
    if (kind := Path(path).suffix.lower()) not in _UNDATED:
        raise UsageError(f"{path}: a plot's name must end in {either([*_UNDATED])}")
    from matplotlib import rc_context  # slow to import
    from matplotlib.figure import Figure

    with claim(path), whole_or_nothing(path) as draft:
        yield (figure := Figure(layout="constrained", dpi=150))
        with writing(path), rc_context({"svg.hashsalt": "lsdbs"}):
            figure.savefig(draft, format=kind[1:], metadata=_UNDATED[kind])
