"""Keeps the SAM tags of base modifications, MM, ML and MN, true when a read is trimmed or turned.

MM lists the modified bases of a kind by how many of that kind lie between them, from the read's
start. ML has their probabilities in the same order, and MN the read's length.
"""

import re
from collections.abc import Iterator

import numpy as np

from lsdbs.formats.alphabet import reverse_complement
from lsdbs.formats.sam_tags import split_at_tags

_ENTRY = re.compile(r"([ACGTUN])([-+])([a-zA-Z]+|[0-9]+)([.?]?)((?:,[0-9]{1,9})*)")
_CALLS, _PROBABILITIES, _LENGTH = ("MM:Z:", "Mm:Z:"), ("ML:B:C", "Ml:B:C"), "MN:i:"
# These hold a value for each base or step of the signal: Nanopore's moves, PacBio's kinetics and
# pileups, and SAM's other qualities and calls.
_OTHERS_BY_POSITION = re.compile(
    r"[\t ]((?:mv|ip|pw|fi|fp|ri|rp|sa|sm|sx)(?=:B:)|(?:OQ|BQ|E2|U2)(?=:Z:))"
)
_MODIFICATION_TAGS = re.compile(r"[\t ](M[MmLl]):[ZB]:")


def trimmed_header(
    header: str, letters: str, turned: bool, start: int, stop: int
) -> tuple[str, set[str]]:
    """Returns the header for a stretch of the read, or of its reverse complement if `turned`.

    Also returns the names of the tags that still describe the whole read.
    """
    if ":B:" not in header and ":Z:" not in header:
        return header, set()
    stale = set(_OTHERS_BY_POSITION.findall(header))
    if not (names := _MODIFICATION_TAGS.findall(header)):
        return header, stale
    if turned:
        start, stop = len(letters) - stop, len(letters) - start
    try:
        return "".join(_shifted(split_at_tags(header), letters, turned, start, stop)), stale
    except ValueError:
        return header, stale.union(names)


def _shifted(fields: list[str], letters: str, turned: bool, start: int, stop: int) -> Iterator[str]:
    """Yields a header's fields for letters[start:stop]. Tags that do not fit are a ValueError."""
    (calls,) = (field for field in fields if field.startswith(_CALLS))
    scores = next((f.split(",")[1:] for f in fields if f.startswith(_PROBABILITIES)), None)
    if any(int(f[len(_LENGTH) :]) != len(letters) for f in fields if f.startswith(_LENGTH)):
        raise ValueError("the read has been trimmed before")
    text, kept, count = _shifted_calls(calls[len(_CALLS[0]) :], letters, turned, start, stop)
    if scores is not None and len(scores) != count:
        raise ValueError("the probabilities do not fit the calls")
    for field in fields:
        if field.startswith(_CALLS):
            yield field[: len(_CALLS[0])] + text
        elif field.startswith(_PROBABILITIES) and scores is not None:
            yield ",".join([field[: len(_PROBABILITIES[0])], *(scores[k] for k in kept)])
        else:
            yield f"{_LENGTH}{stop - start}" if field.startswith(_LENGTH) else field


def _shifted_calls(
    calls: str, letters: str, turned: bool, start: int, stop: int
) -> tuple[str, list[int], int]:
    """Returns the new MM, the places in ML of its probabilities, and how many ML had."""
    plain, entries, kept, count = letters.upper().replace("U", "T"), [], [], 0
    for entry in filter(None, calls.split(";")):
        if not (match := _ENTRY.fullmatch(entry)):
            raise ValueError("an entry is malformed")
        base, strand, codes, mode, skips = match.groups()
        counted = base.replace("U", "T")
        before, inside, total = (
            b - a if base == "N" else plain.count(counted, a, b)
            for a, b in ((0, start), (start, stop), (0, len(plain)))
        )
        ranks = np.cumsum(np.array(skips.split(",")[1:], np.int64) + 1) - 1 - before
        if ranks.max(initial=-1) >= total - before:
            raise ValueError("a call lies past the read's end")
        chosen = np.flatnonzero((ranks >= 0) & (ranks < inside))
        new_ranks, width = ranks[chosen], 1 if codes.isdigit() else len(codes)
        if turned:
            chosen, new_ranks = chosen[::-1], inside - 1 - new_ranks[::-1]
            base, strand = reverse_complement(counted), "-" if strand == "+" else "+"
        new_skips = map(str, (np.diff(new_ranks, prepend=-1) - 1).tolist())
        entries.append(",".join([f"{base}{strand}{codes}{mode}", *new_skips]) + ";")
        kept += (count + width * chosen[:, None] + np.arange(width)).ravel().tolist()
        count += width * len(ranks)
    return "".join(entries), kept, count
