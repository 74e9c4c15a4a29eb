"""Converts between letters and the codes that stand for them in memory and in a database."""

import numpy as np
from numpy.typing import NDArray

ALPHABETS = ("auto", "protein", "dna")  # that a user may name
LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ*"  # a letter's code is its place here
STOP = LETTERS.index("*")
END = len(LETTERS)  # follows each stored sequence
CODES = 32  # the size of a table that is indexed by code
FOREIGN = 255
BASES = {  # IUPAC's codes
    "A": "A", "C": "C", "G": "G", "T": "T", "U": "T", "R": "AG", "Y": "CT", "S": "CG", "W": "AT",
    "K": "GT", "M": "AC", "B": "CGT", "D": "AGT", "H": "ACT", "V": "ACG", "N": "ACGT", "X": "ACGT",
}  # fmt: skip

_ONE_STRAND, _OTHER_STRAND = "ACGTURYKMBVDH", "TGCAAYRMKVBHD"
COMPLEMENTS = {  # of DNA, and of RNA
    is_rna: bytes.maketrans(
        (_ONE_STRAND + _ONE_STRAND.lower()).encode(), (other + other.lower()).encode()
    )
    for is_rna, other in ((False, _OTHER_STRAND), (True, _OTHER_STRAND.replace("T", "U")))
}

_ENCODING = bytes(LETTERS.encode().find(bytes([byte]).upper()) % 256 for byte in range(256))
_DECODING = LETTERS.encode().ljust(256, b"?")
_NUCLEOTIDES = b"ACGTUN".translate(_ENCODING)
_AMBIGUOUS = b"RYSWKMBDHV".translate(_ENCODING)
_BLANKS = b" \t\n\v\f\r0123456789"
_DROPPED = _BLANKS + b"-.~"


def encode(text: str) -> bytes:
    """Returns the codes of a sequence, without gaps or digits, and FOREIGN for any non-letter."""
    return _ascii(text).translate(_ENCODING, _DROPPED).removesuffix(bytes([STOP]))


def count_residues(text: str) -> int:
    return len(_ascii(text).translate(None, _DROPPED))


def as_written(text: str) -> bytes:
    """Returns the letters that `encode` keeps, in their own case."""
    return _ascii(text).translate(None, _DROPPED).removesuffix(b"*")


def as_aligned(text: str) -> bytes:
    """Returns the letters with their gaps, each as a `-`. A final stop counts as a gap."""
    row = _ascii(text).translate(None, _BLANKS).replace(b".", b"-").replace(b"~", b"-")
    body = row.rstrip(b"-")
    return body.removesuffix(b"*").ljust(len(row), b"-")


def aligned_codes(row: bytes) -> NDArray[np.uint8]:
    """Returns the codes of an aligned row, with END for each gap."""
    return np.frombuffer(row.translate(_ENCODING).replace(bytes([FOREIGN]), bytes([END])), np.uint8)


def reverse_complement(letters: str) -> str:
    """Returns the reverse complement in the same case, and as RNA if the sequence has a U."""
    is_rna = "U" in letters or "u" in letters
    return letters.encode()[::-1].translate(COMPLEMENTS[is_rna]).decode()


def looks_nucleic(codes: bytes) -> bool:
    others = codes.translate(None, _NUCLEOTIDES)
    most = 0.1 if others.translate(None, _AMBIGUOUS) else 0.25
    return len(codes) >= 12 and len(others) <= most * len(codes) and len(set(codes)) >= 3


def _ascii(text: str) -> bytes:
    if not text.isascii():
        text = "".join(text.split())  # no-break spaces and their like
    return text.encode("ascii", "replace")


def decode(codes: bytes) -> str:
    return codes.translate(_DECODING).decode()
