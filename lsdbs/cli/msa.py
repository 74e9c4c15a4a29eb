"""Align proteins, DNA or RNA with each other."""

from lsdbs.analyses.msa.options import Options
from lsdbs.api.msa import msa
from lsdbs.cli.common import analysis_command, path_argument

command = analysis_command(
    msa,
    Options,
    path_argument("fasta"),
    help=__doc__,
    topics={
        "Output": "output outfmt min_confidence",
        "Method": "method homologues guide_tree",
        "Input": "alphabet adjust_direction",
        "Adding to an alignment": "add keep_length",
        "Tree": "tree correct_distances bootstrap",
    },
    examples=[
        "lsdbs msa family.fasta -o family.afa",
        "lsdbs msa family.fasta -o family.html --tree family.nwk --bootstrap 100",
    ],
    formats="fasta, clustal (.aln), stockholm (.sto), phylip (.phy), a3m, html, json,"
    " hdf5 (.h5) or newick (.nwk). [by the extension, or fasta]",
    served=True,
)
