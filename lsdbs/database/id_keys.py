"""Hashes ids into the keys of the index. docs/formats.md defines them, as part of the format.

A key stands for a piece of an id, without what may be left out of it. So the keys of any name in
`headers.names` are among those of its header, and the index need not know what the pieces mean.
"""

import re
from collections.abc import Sequence

import numpy as np
import xxhash
from numpy.typing import NDArray

from lsdbs.formats.files import to_bytes

Entries = NDArray[np.uint64]  # each has a key in its high half, and a number in its low half

NUMBER_MASK = np.uint64(0xFFFFFFFF)

_LATER_ID = re.compile(r" (?:>|RepID=)(?=(\S+))")
# In the text that these edit, each word has a line, and a bar stands before each of its pieces.
_EDITS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (rb"\n\|[a-z]{2,3}(?=\|+[^|\n])", b"\n"),  # the tag of a Seq-id, which too many share
        (rb"\|uniref[0-9]+_(?:uniref[0-9]+_)*", b"|"),
        (rb"\.[0-9]{1,3}(?=[|\n])", b""),  # a version
        (rb"_(?<=\|[0-9][a-z0-9]{3}_)[a-z0-9]{1,4}(?=[|\n])", b""),  # a chain of the PDB
        (rb"\n\|\|+(?=[^|\n])", b"\n|"),  # an empty piece counts only if there is no other
    )
]
_EMPTY = xxhash.xxh3_64_intdigest(b"")


def word_entries(words: Sequence[str], numbers: NDArray[np.int64]) -> Entries:
    """Returns an entry for each piece of each word, with that word's number. Each has some."""
    text = to_bytes("\n|".join(["", *words]).casefold() + "\n").replace(b":", b"|")
    for pattern, replacement in _EDITS:
        text = pattern.sub(replacement, text)
    pieces = text.replace(b"\n", b"").split(b"|")[1:]
    hashes = np.fromiter(map(xxhash.xxh3_64_intdigest, pieces), np.uint64, len(pieces))
    characters = np.frombuffer(text, np.uint8)
    is_first = characters[np.flatnonzero(characters == ord("|")) - 1] == ord("\n")
    entries = hashes & ~NUMBER_MASK | numbers[np.cumsum(is_first) - 1].astype(np.uint64)
    return np.asarray(entries[is_first | (hashes != _EMPTY)])


def header_entries(headers: Sequence[str], first: int) -> Entries:
    """Returns the sorted entries of all ids in some headers, which are numbered from `first`."""
    words = [header.split(None, 1)[0] for header in headers]
    numbers = list(range(first, first + len(headers)))
    for number, header in enumerate(headers, first):
        if ">" in header or "RepID=" in header:
            later = _LATER_ID.findall(header)
            words += later
            numbers += [number] * len(later)
    return np.sort(word_entries(words, np.array(numbers, np.int64)))
