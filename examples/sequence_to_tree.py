"""Goes from one protein to its hits, their alignment and a tree.

    python examples/sequence_to_tree.py [QUERY.fasta DATABASE]

It writes hits.html, family.html and family.nwk in the current folder.
"""

import sys
from pathlib import Path

from Bio import Phylo, SeqIO

import lsdbs

HERE = Path(__file__).parent
queries, database = sys.argv[1:] or (HERE / "queries.fasta", HERE / "proteins.fasta")
query = next(SeqIO.parse(queries, "fasta"))

# 1. Search. Each hit has an attribute for each column of BLAST's table, and more.
hits = lsdbs.search(query, database, evalue=1e-5, top=12, min_query_coverage=50, no_self=True)
hits.write("hits.html")
for hit in hits:
    print(f"{hit.sacc:12}{hit.evalue:9.1e}{hit.pident:5.0f}%  {hit.sdescription}")
if len(hits) < 2:
    sys.exit("a tree needs at least two hits")

# 2. Align the query with the stretches that match it.
family = [(query.description, str(query.seq))]
family += [(f"{hit.sacc} OS={hit.ssciname}", hit.sseq.replace("-", "")) for hit in hits]
alignment = lsdbs.msa(family, correct_distances=True, bootstrap=100)
alignment.write("family.html")

# 3. Draw their neighbour-joining tree.
alignment.write("family.nwk")
Phylo.draw_ascii(Phylo.read("family.nwk", "newick"))
