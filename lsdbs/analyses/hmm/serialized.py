"""Reads a hit in the form that HMMER sends between machines, and pyhmmer pickles.

It is the only way to some of a hit's figures. HMMER's p7_hit.c defines it.
"""

import math
import struct
from typing import NamedTuple

from lsdbs.analyses.hmm.hits import Domain, Hit, Label

# Each part starts with its size, without the parts that it holds. The rest of it is text.
_HIT = struct.Struct(">I12xff4xd16xf5i12xi17x")
_DOMAIN = struct.Struct(">I2q32x8x3fd")
_ALIGNMENT = struct.Struct(">I4x2i4x2q8xB")
_HAS_REFERENCE, _HAS_MASK, _HAS_STRUCTURE = 1, 2, 4
_FLOAT = struct.Struct("f")
_BITS_PER_NAT = 1 / math.log(2)


class Glimpse(NamedTuple):
    """Holds what is needed to rank a hit."""

    number: int  # its name
    score: float
    log_p: float
    start: int  # of its first domain, and after any other if that has one residue


def glimpse(data: bytes) -> Glimpse:
    size, score, _, log_p, *_ = _HIT.unpack_from(data)
    *_, start, end, _ = _ALIGNMENT.unpack_from(data, size + _DOMAIN.unpack_from(data, size)[0])
    name = data[_HIT.size : data.index(0, _HIT.size)]
    return Glimpse(int(name), score, log_p, start + (start == end) * 2**30)


def read_hit(data: bytes, target: Label) -> Hit:
    """Returns a hit with all of its domains, none of which is marked as reported yet."""
    place, score, raw_score, log_p, expected, *counts, best = _HIT.unpack_from(data)
    domains = []
    for _ in range(counts[-1]):
        domain, place = _read_domain(data, place)
        domains.append(domain)
    (bias,) = _FLOAT.unpack(_FLOAT.pack(raw_score - score))
    figures = [score, bias, log_p, *domains[best][:3], expected, *counts]
    return Hit(target, domains, *figures)


def _read_domain(data: bytes, place: int) -> tuple[Domain, int]:
    """Also returns where the next starts."""
    size, first, last, bias, posteriors, score, log_p = _DOMAIN.unpack_from(data, place)
    place += size
    size, *ends, present = _ALIGNMENT.unpack_from(data, place)
    texts = iter(data[place + _ALIGNMENT.size : place + size].decode("latin-1").split("\0"))
    reference, mask, structure = (
        next(texts) if present & bit else "" for bit in (_HAS_REFERENCE, _HAS_MASK, _HAS_STRUCTURE)
    )
    scores = score, bias * _BITS_PER_NAT, log_p, posteriors / (1 + last - first)
    rows = next(texts), next(texts), next(texts), next(texts), structure, reference, mask
    return Domain._make([*scores, *ends, first, last, *rows, False, False]), place + size
