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
    formats="table or hdf5 (.h5). [by the extension, or table]",
)
