"""Encodes and complements the residues of reads and references, and says which match."""

from collections.abc import Callable
from functools import cache
from itertools import product

import numpy as np
from numpy.typing import NDArray

from lsdbs.analyses.reads.batch import Batch
from lsdbs.database.sequences import Sequences
from lsdbs.errors import LsdbsError
from lsdbs.formats.alphabet import BASES, CODES, COMPLEMENTS, END, FOREIGN, LETTERS, looks_nucleic
from lsdbs.formats.wording import quoted

PLAIN_DNA = str.maketrans("UX", "TN")  # for capitals


def _encoding(meanings: dict[str, str]) -> bytes:
    table = bytearray([FOREIGN] * 256)
    for letter, meaning in meanings.items():
        table[ord(letter)] = table[ord(letter.lower())] = LETTERS.index(meaning)
    table[ord("\n")] = END
    return bytes(table)


_ENCODINGS = {
    "protein": _encoding({letter: letter for letter in LETTERS}),
    "dna": _encoding({letter: letter.translate(PLAIN_DNA) for letter in BASES}),
}


def guess_alphabet(references: Batch) -> str:
    """Tells `dna` from `protein`, allowing for short primers that are half ambiguity codes."""
    sample = _as_bytes("".join(letters[:10_000] for letters in references.letters[:1000]))
    is_iupac = FOREIGN not in sample.translate(_ENCODINGS["dna"])
    is_half_bases = 2 * len(sample.upper().translate(None, b"ACGTUN")) <= len(sample)
    is_dna = (is_iupac and is_half_bases) or looks_nucleic(sample.translate(_ENCODINGS["protein"]))
    return "dna" if is_dna else "protein"


def encode(batch: Batch, alphabet: str, source: str, both_strands: bool = False) -> Sequences:
    """Encodes a batch. With both strands, sequence 2n - 1 - k is the reverse complement of k."""
    text, lengths = _as_bytes("\n".join([*batch.letters, ""])), batch.lengths
    if both_strands:
        text += text[-2::-1].translate(COMPLEMENTS[False]) + b"\n"
        lengths = np.append(lengths, lengths[::-1])
    codes, offsets = text.translate(_ENCODINGS[alphabet]), np.append(0, np.cumsum(lengths + 1))
    if (place := codes.find(FOREIGN)) >= 0:
        index = int(offsets.searchsorted(place, "right")) - 1
        character = batch.letters[index][position := place - offsets[index]]
        kind = "a nucleotide" if alphabet == "dna" else "an amino acid"
        raise LsdbsError(
            f"{source}: {batch.record(index)}: {quoted(character)} at position {position + 1}"
            f" is not {kind}"
        )
    return Sequences(np.frombuffer(codes, np.uint8), offsets)


def codes_of(text: bytes, alphabet: str) -> NDArray[np.uint8]:
    """Returns the code of each character, or FOREIGN if it is not in the alphabet."""
    return np.frombuffer(text.translate(_ENCODINGS[alphabet]), np.uint8)


@cache
def matching(alphabet: str) -> NDArray[np.bool_]:
    """Returns which [code, code] match. Nucleotides do if they share a base and neither is N."""
    if alphabet == "protein":
        return np.diag(np.arange(CODES) < END)
    return relation(lambda these, those: bool(these & those) and max(len(these), len(those)) < 4)


def relation(holds: Callable[[set[str], set[str]], bool]) -> NDArray[np.bool_]:
    """Returns a [code, code] table of `holds`, given the bases that each code stands for."""
    table = np.zeros((CODES, CODES), bool)
    for (a, these), (b, those) in product(BASES.items(), repeat=2):
        table[LETTERS.index(a), LETTERS.index(b)] = holds(set(these), set(those))
    return table


def _as_bytes(text: str) -> bytes:
    return text.encode("ascii", "replace")
