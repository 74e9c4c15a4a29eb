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
    topics={
        "Output": "output outfmt supplementary copy_tags",
        "Which hits to report": "strand hits best rank_by",
        "Filters on hits": "min_score min_base_score min_relative_score min_identity"
        " min_read_coverage min_reference_coverage",
        "Scoring": "alphabet match mismatch matrix gap_open gap_extend",
    },
    examples=[
        "lsdbs align reads.fastq.gz amplicons.fasta --best -o hits.bam",
        "lsdbs align reads.fastq.gz primers.fasta --hits 3 --min-identity 90",
    ],
    formats="table, profile, mutations, sam, bam or hdf5 (.h5). [by the extension, or table]",
)
