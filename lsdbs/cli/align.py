"""Align each read with each reference, in full detail.

Both are FASTA or FASTQ, of DNA, RNA or protein. The reads are streamed.
"""

from lsdbs.analyses.reads.options import Options
from lsdbs.api.align import align
from lsdbs.cli.common import analysis_command, path_argument

command = analysis_command(
    align,
    Options,
    path_argument("reads"),
    path_argument("references"),
    help=__doc__,
    formats="table, profile, mutations, sam, bam or hdf5 (.h5). [by the extension, or table]",
)
