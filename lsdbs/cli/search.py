"""Search a protein database for each query.

QUERIES is a FASTA or FASTQ file of proteins or DNA, or - for standard input; or a PSSM, an
alignment, or a folder of those; or HMMER's profile HMMs, as a .hmm file. DATABASE is from makedb or
makeblastdb, or a FASTA file. With --server it is the name of one there, and may be left out.
With --all-against-all there is only QUERIES, which may be a database too.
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
    formats='6, 7, 10 or table, each with any columns, as in "6 std qlen"; 0, 5, fasta, a3m, html,'
    " json or hdf5. With profile HMMs: 6, 10, table, 0, tblout,"
    " domtblout, stockholm, a3m, html, json or hdf5. [6]",
    served=True,
    epilog=f"Columns: std (BLAST's twelve) {' '.join(COLUMNS)}",
)
