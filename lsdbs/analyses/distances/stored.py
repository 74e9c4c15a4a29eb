"""Distances in HDF5. docs/reference.md describes the layout."""

from collections.abc import Callable
from dataclasses import replace

from lsdbs.analyses.distances.bands import Stream, stream_from
from lsdbs.analyses.distances.origin import Origin
from lsdbs.formats.files import PathLike
from lsdbs.master.records import Run
from lsdbs.results import hdf5
from lsdbs.results.run import read_run, write_run
from lsdbs.results.scoring import read_scoring, write_scoring

KIND = "lsdbs distances"
_VERSION = 1


def write(path: PathLike, origin: Origin, stream: Stream, report: Callable[[], Run]) -> None:
    count = len(origin.titles)
    with hdf5.create(path, KIND, _VERSION) as edit:
        with edit() as file:
            file.attrs.update(lsdbs_version=origin.version, input_checksum=origin.checksum)
            file.create_group("options").attrs["alphabet"] = origin.alphabet
            write_scoring(file, replace(origin.scoring, statistics=None))
            hdf5.append_rows(file, "sequences", {"title": origin.titles, "length": origin.lengths})
            file.create_dataset("distances", (count * (count - 1) // 2,), "<f8")
        for band, distances in stream:
            with edit() as file:
                file["distances"][band.pairs] = distances
        with edit() as file:
            write_run(file, report())


def read_summary(path: PathLike) -> tuple[Origin, Run]:
    with hdf5.open_existing(path, KIND, _VERSION) as file, hdf5.reading_from(path):
        origin = Origin(
            file.attrs["lsdbs_version"],
            hdf5.read_rows(file["sequences/title"]),
            hdf5.read_rows(file["sequences/length"]),
            file.attrs["input_checksum"],
            file["options"].attrs["alphabet"],
            read_scoring(file),
        )
        return origin, read_run(file)


def read_distances(path: PathLike) -> Stream:
    with hdf5.open_existing(path, KIND, _VERSION) as file, hdf5.reading_from(path):
        yield from stream_from(file["distances"], len(file["sequences/length"]))
