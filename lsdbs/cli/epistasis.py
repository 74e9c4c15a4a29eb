"""Test each pair of SNPs for interaction, in cases and controls.

PREFIX names PLINK's .bed, .bim and .fam, or its .ped and .map, or a VCF. The test is the
likelihood ratio of a logistic regression with the SNPs' product, against one without.
"""

from lsdbs.analyses.epistasis.options import Options
from lsdbs.api.epistasis import epistasis
from lsdbs.cli.common import analysis_command, path_argument

command = analysis_command(
    epistasis,
    Options,
    path_argument("prefix"),
    help=__doc__,
    topics={
        "Output": "output outfmt plot p_value top",
        "Which pairs to test": "maf geno all_chromosomes min_distance snps against pairs screen",
        "Phenotypes and covariates": "pheno pheno_name covar covar_name",
    },
    examples=[
        "lsdbs epistasis study --maf 0.05 -o pairs.h5",
        "lsdbs epistasis study --pairs pairs.h5 --covar study.csv",
    ],
    formats="table or hdf5 (.h5). [by the extension, or table]",
)
