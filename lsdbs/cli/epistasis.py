from typing import Any

import click

from lsdbs.analyses.epistasis.options import DEFAULT_P_VALUE
from lsdbs.api.epistasis import epistasis
from lsdbs.cli.common import checkpoint_option, everywhere, output_options, show_progress, tell


@click.command("epistasis")
@click.argument("prefix")
@output_options("table or hdf5 (.h5). [by the ending, or table]")
@click.option(
    "--p-value", default=DEFAULT_P_VALUE, metavar="X", help="The highest P; 1 for all. [1e-4]"
)
@click.option("--top", default=0, metavar="N", help="Keep only the best N of those. [0: all]")
@click.option("--maf", default=0.0, metavar="X", help="The least frequency of a minor allele. [0]")
@click.option(
    "--geno", default=1.0, metavar="X", help="The most of a SNP's calls that may be missing. [1]"
)
@click.option("--min-distance", default=0, metavar="BASES", help="Skip pairs that lie nearer. [0]")
@click.option("--all-chromosomes", is_flag=True, help="Keep X, Y and MT (23, 24 and 26).")
@click.option("--pheno", metavar="FILE", help="A table of ids and phenotypes. [the .fam's]")
@click.option("--pheno-name", metavar="NAME", help="Which of its columns.")
@click.option("--covar", metavar="FILE", help="A table of ids and covariates. It is far slower.")
@click.option("--covar-name", multiple=True, metavar="NAME,...", help="Which of its columns. [all]")
@click.option("--snps", metavar="FILE", help="Test only the listed SNPs, against all others...")
@click.option("--against", metavar="FILE", help="...or against these.")
@click.option("--pairs", metavar="FILE", help="Test only the pairs of an earlier result.")
@click.option(
    "--plot", metavar="FILE", help="Draw the best pairs and a QQ plot: .png, .svg or .pdf."
)
@click.option(
    "--screen/--no-screen",
    default=True,
    help="Rule pairs out by a quick bound. The output is the same.",
)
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
