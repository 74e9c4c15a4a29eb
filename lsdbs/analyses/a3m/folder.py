"""Writes each complex's files, as ColabFold and Boltz read them, and a table of their depths."""

from collections.abc import Iterator, Sequence
from typing import Any

from lsdbs.analyses.a3m.analysis import Blocks
from lsdbs.analyses.a3m.blocks import Need, Purpose, Row, letters_of
from lsdbs.analyses.a3m.complexes import Complex
from lsdbs.analyses.a3m.options import Options
from lsdbs.analyses.a3m.pairing import pair
from lsdbs.formats.fasta import identifier
from lsdbs.formats.files import to_text
from lsdbs.formats.folders import Folder
from lsdbs.formats.headers import accession
from lsdbs.formats.wording import table_cell

_UNPAIRED = Purpose.MAIN, Purpose.ENVIRONMENTAL
_FIRST_NUMBER = 101  # ColabFold's name for a complex's first chain
_MOST_PAIRED, _MOST_ROWS = 8192, 16_384  # that Boltz takes from a server


def needs_of(entry: Complex, options: Options) -> Iterator[Need]:
    for chain in entry.copies:
        yield from (Need(chain, purpose, options.thinning) for purpose in _UNPAIRED)
        if _is_paired(entry, options):
            yield Need(chain, Purpose.PAIRING)


def write_folder(
    folder: Folder, entries: Sequence[Complex], blocks: Blocks, options: Options
) -> list[dict[str, Any]]:
    """Returns the lines of the table, one for each distinct chain of each entry."""
    _, add = folder.start("depths", ".tsv")
    lines = [line for entry in entries for line in _write(folder, entry, blocks, options)]
    add("\t".join(lines[0]) + "\n")
    cells = (map(str, line.values()) for line in lines)
    add("".join("\t".join(table_cell(cell, "\t") for cell in line) + "\n" for line in cells))
    return lines


def _is_paired(entry: Complex, options: Options) -> bool:
    return len(entry.copies) > 1 and options.pairing != "none"


def _write(
    folder: Folder, entry: Complex, blocks: Blocks, options: Options
) -> Iterator[dict[str, Any]]:
    chains = list(entry.copies)
    own = [[blocks[Need(chain, each, options.thinning)] for each in _UNPAIRED] for chain in chains]
    unpaired = [[row for block in both for row in block.rows()] for both in own]
    paired: list[list[Row]] = [[] for _ in chains]
    if _is_paired(entry, options):
        found = [blocks[Need(chain, Purpose.PAIRING)] for chain in chains]
        paired = pair(chains, found, options.pairing == "complete")

    name, add = folder.start(accession(entry.title))
    if entry.copies.total() == 1:
        query = Row(entry.title.encode(errors="replace"), letters_of(chains[0]))
        add(to_text(b"".join(map(bytes, [query, *unpaired[0]]))))
    else:
        add(to_text(b"".join(_as_colabfolds(entry, paired, unpaired))))
    for k, (chain, (main, environmental)) in enumerate(zip(chains, own, strict=True)):
        for_boltz = name
        if len(chains) > 1:
            for_boltz, add = folder.start(f"{name.removesuffix('.a3m')}_{k + 1}", ".csv")
            add(to_text(b"".join(_as_boltzs(chain, paired[k], unpaired[k]))))
        yield {
            "name": identifier(entry.title),
            "chain": k + 1,
            "copies": entry.copies[chain],
            "length": len(chain),
            **dict(zip(("rows", "effective"), main.depth, strict=True)),
            "environmental_rows": environmental.depth[0] - 1,
            "environmental_effective": environmental.depth[1] - 1,
            "paired_rows": sum(row.has_residues for row in paired[k]),
            "colabfold": name,
            "boltz": for_boltz,
        }


def _as_colabfolds(
    entry: Complex, paired: Sequence[Sequence[Row]], unpaired: Sequence[Sequence[Row]]
) -> Iterator[bytes]:
    """Yields the chains' lengths and copies, the paired rows, and each chain's own among gaps."""
    lengths = list(map(len, entry.copies))
    numbers = (",".join(map(str, each)) for each in (lengths, entry.copies.values()))
    yield "#{}\t{}\n".format(*numbers).encode()
    queries = [
        Row(b"%d" % number, letters_of(chain))
        for number, chain in enumerate(entry.copies, _FIRST_NUMBER)
    ]
    if len(queries) > 1:
        for rows in queries, *zip(*paired, strict=True):
            names = b"\t".join(row.header.partition(b"\t")[0] for row in rows)
            yield bytes(Row(names, b"".join(row.letters for row in rows)))
    for k, (query, own) in enumerate(zip(queries, unpaired, strict=True)):
        before, after = b"-" * sum(lengths[:k]), b"-" * sum(lengths[k + 1 :])
        yield from (bytes(Row(row.header, before + row.letters + after)) for row in (query, *own))


def _as_boltzs(chain: bytes, paired: Sequence[Row], unpaired: Sequence[Row]) -> Iterator[bytes]:
    """Yields a table in which the rows of different chains with the same key are a pair."""
    keyed = [(0, letters_of(chain))]
    keyed += [
        (k, row.letters) for k, row in enumerate(paired[: _MOST_PAIRED - 1], 1) if row.has_residues
    ]
    keyed += [(-1, row.letters) for row in unpaired]
    yield b"key,sequence\n"
    yield from (b"%d,%s\n" % each for each in keyed[:_MOST_ROWS])
