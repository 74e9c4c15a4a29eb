"""Pairs the rows of a complex's chains by their taxa."""

from collections.abc import Sequence

from lsdbs.analyses.a3m.blocks import Block, Row


def pair(chains: Sequence[bytes], blocks: Sequence[Block], is_complete: bool) -> list[list[Row]]:
    """Returns each chain's rows, in step. A chain that lacks a taxon has a row of gaps there.

    Predictors keep only the first rows, so the taxa with the most chains and bits come first.
    """
    by_chain = [{row.taxon: row for row in block.rows()} for block in blocks]
    by_taxon: dict[int, list[float]] = {}
    for rows in by_chain:
        for taxon, row in rows.items():
            by_taxon.setdefault(taxon, []).append(row.bits)
    least = max(len(chains) * is_complete, 2)
    ranked = sorted((-len(bits), -sum(bits), taxon) for taxon, bits in by_taxon.items())
    taxa = [taxon for count, _, taxon in ranked if -count >= least]
    return [
        # Protenix merges the rows that have one header.
        [rows.get(taxon) or Row(b"none_%d" % taxon, b"-" * len(chain), taxon) for taxon in taxa]
        for chain, rows in zip(chains, by_chain, strict=True)
    ]
