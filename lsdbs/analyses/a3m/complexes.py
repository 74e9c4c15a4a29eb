"""Reads a FASTA file of proteins, and of complexes whose chains are joined by `:`."""

import logging
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from lsdbs.errors import LsdbsError
from lsdbs.formats.alphabet import encode, looks_nucleic
from lsdbs.formats.fasta import check_records, name_record, split_records
from lsdbs.formats.files import PathLike, describe, read_pieces

log = logging.getLogger("lsdbs")

LONGEST = 100_000  # residues of a record


class Complex(NamedTuple):
    """Holds one record. A lone protein is a complex of one chain."""

    title: str
    copies: Counter[bytes]  # of each distinct chain, in their order


def read_complexes(path: PathLike) -> Iterator[Complex]:
    name, latest, seen_dna = describe(path), "", False

    def joined() -> Iterator[tuple[str, str]]:
        nonlocal latest
        for header, body in split_records(read_pieces(path), name, LONGEST):
            latest = body
            yield header, body.replace(":", "")

    for number, header, *_ in check_records(joined(), name, LONGEST):
        chains, where = list(map(encode, latest.split(":"))), name_record(number, header)
        if not all(chains):
            raise LsdbsError(f"{name}: {where}: chain {chains.index(b'') + 1} is empty")
        if not seen_dna and (seen_dna := any(looks_nucleic(chain[:200]) for chain in chains)):
            log.warning("%s: %s looks like DNA or RNA, but is read as protein", name, where)
        yield Complex(header, Counter(chains))
