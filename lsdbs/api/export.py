from typing import get_args

from lsdbs.analyses.distances.results import Distances
from lsdbs.analyses.epistasis.results import Interactions
from lsdbs.analyses.hmm.results import DomainHits
from lsdbs.analyses.msa.results import Alignment
from lsdbs.analyses.reads.results import ReadHits
from lsdbs.analyses.search.results import SearchResults
from lsdbs.api.calls import run_alone
from lsdbs.formats.files import STANDARD, PathLike
from lsdbs.formats.outputs import refuse_overwriting
from lsdbs.options import naming_keywords
from lsdbs.results.base import read_file

AnyResults = SearchResults | Distances | Alignment | ReadHits | Interactions | DomainHits


def read_results(path: PathLike) -> AnyResults:
    """Opens the HDF5 output of any command. Its inputs are not needed."""
    results: AnyResults = read_file(path, *get_args(AnyResults))
    return results


@naming_keywords()
def export(
    results: PathLike, output: PathLike = STANDARD, *, outfmt: str | int | None = None
) -> None:
    """Writes such an HDF5 output in another of its command's formats."""

    def write() -> None:
        refuse_overwriting(output, [results])
        read_results(results).write(output, None if outfmt is None else str(outfmt))

    run_alone(write, {"results": results, "outfmt": outfmt})
