"""Search a protein database for each query.

QUERIES is a FASTA or FASTQ file of proteins or DNA, or - for standard input. It may also be a file
of profile HMMs (.hmm), a PSSM, an alignment, or a folder of PSSMs and alignments.

DATABASE is from makedb or makeblastdb, or a FASTA file. With --server it is the name of one there,
and may be left out. With --all-against-all there is only QUERIES, which may be a database too.
"""

from lsdbs.analyses.search.columns import COLUMNS
from lsdbs.analyses.search.options import Options
from lsdbs.api.search import search
from lsdbs.cli.common import analysis_command, path_argument

command = analysis_command(
    search,
    Options,
    path_argument("queries"),
    path_argument("database", required=False),
    help=__doc__,
    topics={
        "Output": "output outfmt plot save_pssm",
        "Queries": "query_type genetic_code query_format",
        "Which hits to report": "evalue top keep_ties top_per_region max_hsps rank_by cutoffs",
        "Filters": "min_identity min_query_coverage min_subject_coverage filter_hsps no_self",
        "Part of the database": "taxids exclude_taxids taxonomy ids",
        "Both directions from one pass": "all_against_all reciprocal",
        "Iterations and a3m files": "iterations inclusion_evalue max_identity diversity",
        "Scoring": "matrix gap_open gap_extend composition db_size mode window sieve",
    },
    examples=[
        "lsdbs search queries.fasta swissprot --evalue 1e-5 -o hits.tsv",
        "lsdbs search queries.fasta swissprot --iterations 3 -o report.html",
    ],
    formats='6, 7, 10 or table, each with any columns, as in "6 std qlen"; 0, 5, fasta, a3m, html,'
    " json or hdf5. With profile HMMs: 6, 10, table, 0, tblout,"
    " domtblout, stockholm, a3m, html, json or hdf5. [6]",
    served=True,
    epilog=f"Columns: std (BLAST's twelve) {' '.join(COLUMNS)}",
)
