"""Find the distance between each pair of sequences.

It is 1 - identities / the shorter length, in their best local alignment.
"""

from lsdbs.analyses.distances.options import Options
from lsdbs.api.distance import distance
from lsdbs.cli.common import analysis_command, path_argument

command = analysis_command(
    distance,
    Options,
    path_argument("fasta"),
    help=__doc__,
    topics={
        "Output": "output outfmt tree correct_distances",
        "Scoring": "alphabet matrix gap_open gap_extend",
    },
    examples=[
        "lsdbs distance family.fasta -o family.phy --tree family.nwk",
    ],
    formats="phylip, table (.tsv), hdf5 (.h5) or newick (.nwk). [by the extension, or phylip]",
)
