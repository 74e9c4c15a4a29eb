from typing import Any

import click

from lsdbs.analyses.epistasis.options import Options
from lsdbs.api.epistasis import epistasis
from lsdbs.cli.common import (
    checkpoint_option,
    declared_options,
    everywhere,
    output_options,
    path_argument,
    show_progress,
    tell,
)


@click.command("epistasis")
@path_argument("prefix")
@output_options("table or hdf5 (.h5). [by the extension, or table]")
@declared_options(Options)
@checkpoint_option
@everywhere
def command(quiet: bool, **options: Any) -> None:
    """Test each pair of SNPs for interaction, in cases and controls.

    PREFIX names PLINK's .bed, .bim and .fam, or its .ped and .map, or a VCF. The test is the
    likelihood ratio of a logistic regression with the SNPs' product, against one without.
    """
    with show_progress(quiet, options["output"]) as progress:
        results = epistasis(**options, progress=progress)
    tell(str(results), quiet)
