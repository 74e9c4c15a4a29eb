"""From `-o` and `--outfmt` to an output."""

from collections.abc import Iterator
from contextlib import contextmanager

from lsdbs.analyses.reads.output.sam import Sam, open_bam
from lsdbs.analyses.reads.output.text import Mutations, Profiles, Table
from lsdbs.analyses.reads.report import Origin, Output
from lsdbs.formats.choice import choose_format
from lsdbs.formats.files import PathLike
from lsdbs.formats.outputs import write_text

FORMATS = ("table", "profile", "mutations", "sam", "bam", "hdf5")
_TEXT = {"table": Table, "profile": Profiles, "mutations": Mutations, "sam": Sam}


def choose(path: PathLike, outfmt: str | int | None) -> str:
    return choose_format(path, outfmt, FORMATS)


@contextmanager
def open_output(path: PathLike, outfmt: str, origin: Origin) -> Iterator[Output]:
    if outfmt == "hdf5":
        from lsdbs.analyses.reads.output import stored  # h5py is slow to import

        with stored.create(path) as edit:
            yield stored.Stored(edit, origin)
    elif outfmt == "bam":
        with open_bam(path, origin) as write:
            yield Sam(write, origin)
    else:
        with write_text(path) as file:
            yield _TEXT[outfmt](file.write, origin)
