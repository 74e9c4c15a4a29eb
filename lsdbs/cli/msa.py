"""Align proteins, DNA or RNA with each other."""

from lsdbs.analyses.msa.options import Options
from lsdbs.api.msa import msa
from lsdbs.cli.common import analysis_command, path_argument

command = analysis_command(
    msa,
    Options,
    path_argument("fasta"),
    help=__doc__,
    formats="fasta, clustal (.aln), stockholm (.sto), phylip (.phy), a3m, html, json,"
    " hdf5 (.h5) or newick (.nwk). [by the extension, or fasta]",
    served=True,
)
