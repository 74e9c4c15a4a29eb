from lsdbs.analyses.distances.results import Distances
from lsdbs.analyses.epistasis.results import Interactions
from lsdbs.analyses.msa.results import Alignment
from lsdbs.analyses.reads.results import ReadHits
from lsdbs.analyses.search.results import SearchResults
from lsdbs.formats.files import STANDARD, PathLike
from lsdbs.formats.outputs import refuse_overwriting
from lsdbs.master.cluster import run_on_leader
from lsdbs.results.seal import Sealed


def read_results(path: PathLike) -> SearchResults | Distances | Alignment | ReadHits | Interactions:
    """Opens the HDF5 output of any command. Its inputs are not needed."""
    from lsdbs.analyses.distances import stored as distances  # h5py is slow to import
    from lsdbs.analyses.epistasis import stored as pairs
    from lsdbs.analyses.msa.output import stored as alignment
    from lsdbs.analyses.reads.output import stored as reads
    from lsdbs.analyses.search.output import stored as hits
    from lsdbs.results.hdf5 import kind_of

    match kind_of(path):
        case distances.KIND:
            return Distances(*distances.read_summary(path), Sealed.of(path))
        case alignment.KIND:
            return Alignment(*alignment.read(path))
        case reads.KIND:
            return ReadHits(*reads.read_summary(path), Sealed.of(path))
        case pairs.KIND:
            return Interactions(*pairs.read_summary(path), Sealed.of(path))
    return SearchResults(*hits.read_summary(path), Sealed.of(path))


def export(
    results: PathLike, output: PathLike = STANDARD, *, outfmt: str | int | None = None
) -> None:
    """Writes such an HDF5 output in another of its command's formats."""

    def write() -> None:
        refuse_overwriting(output, [results])
        read_results(results).write(output, None if outfmt is None else str(outfmt))

    run_on_leader(write)
