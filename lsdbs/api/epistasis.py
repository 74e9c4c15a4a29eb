from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial

from lsdbs.analyses.epistasis.analysis import run_tests
from lsdbs.analyses.epistasis.inputs.choice import find_genotypes
from lsdbs.analyses.epistasis.inputs.traits import Traits
from lsdbs.analyses.epistasis.lists import check_choice, choose_pairs
from lsdbs.analyses.epistasis.options import DEFAULT_P_VALUE, Options
from lsdbs.analyses.epistasis.output import choose, open_output
from lsdbs.analyses.epistasis.plot import Plot
from lsdbs.analyses.epistasis.report import Origin, Output
from lsdbs.analyses.epistasis.results import Interactions
from lsdbs.analyses.epistasis.study import Study
from lsdbs.formats.choice import check_outputs
from lsdbs.formats.figures import drawing
from lsdbs.formats.files import PathLike
from lsdbs.kernels.snps import Records
from lsdbs.master.cluster import run_on_cluster
from lsdbs.master.hardware import Resources
from lsdbs.master.master import CHECKPOINT_SECONDS, Master
from lsdbs.master.memory import require_memory
from lsdbs.master.progress import unwatched
from lsdbs.results.base import Kept
from lsdbs.results.seal import Sealed


def epistasis(
    prefix: PathLike,
    output: PathLike | None = None,
    *,
    outfmt: str | None = None,
    p_value: float = DEFAULT_P_VALUE,
    top: int = 0,
    maf: float = 0.0,
    geno: float = 1.0,
    min_distance: int = 0,
    all_chromosomes: bool = False,
    pheno: PathLike | None = None,
    pheno_name: str | None = None,
    covar: PathLike | None = None,
    covar_name: str | Sequence[str] | None = None,
    snps: PathLike | None = None,
    against: PathLike | None = None,
    pairs: PathLike | None = None,
    plot: PathLike | None = None,
    screen: bool = True,
    checkpoint_every: float = CHECKPOINT_SECONDS,
    threads: int | None = None,
    device: str = "auto",
    memory: int | str | None = None,
    progress: Callable[[float], None] | None = None,
) -> Interactions:
    """Tests each pair of SNPs for interaction, by logistic regression and a likelihood ratio.

    The options are those of `lsdbs epistasis`. `output`, `progress` and MPI work as in `search`.
    """

    def lead(master: Master) -> Interactions:
        options = Options(p_value, top, maf, geno, min_distance, all_chromosomes)
        traits = Traits(pheno, pheno_name, covar, covar_name)
        choice = check_choice(snps, against, pairs)
        chosen = "" if output is None else choose(output, outfmt)
        read, files = find_genotypes(prefix)
        inputs = [*files, *filter(None, [pheno, covar, snps, against, pairs])]
        check_outputs(output, outfmt, inputs, plot=plot)

        kept = Kept[Records]()
        with master.producing(output, checkpoint_every), ExitStack() as outputs:
            figure = None if plot is None else outputs.enter_context(drawing(plot))
            study = Study.read(
                read(*files), traits, options, partial(require_memory, master.memory)
            )
            wanted = choose_pairs(study, snps, against, pairs)
            origin = Origin.of(study, options, choice)
            master.resume(
                {"study": origin.checksum, "set of pairs": wanted.checksum}
                | options.identity()
                | {"--plot": "off" if plot is None else "on"}
            )
            sink: Output = (
                kept
                if output is None
                else outputs.enter_context(open_output(output, chosen, origin))
            )
            picture = None if plot is None else Plot(origin)
            sinks = [sink.write, *([picture.add] if picture else [])]
            totals, histogram = run_tests(
                master,
                study.genotypes,
                wanted,
                options,
                screen,
                bool(picture),
                sinks,
                progress or unwatched,
            )
            if picture:
                picture.draw(figure, histogram, totals)
            sink.end(totals, run := master.report())
        stored = Sealed.of(output) if output is not None and chosen == "hdf5" else None
        return Interactions(origin, totals, run, kept if output is None else stored)

    return run_on_cluster(lead, Resources(threads, device, memory))
