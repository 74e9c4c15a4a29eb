"""Decides which subjects share their work: copies a score, and relatives a lane of the sieve."""

from dataclasses import dataclass
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsdbs.analyses.search.ranking import Hits
from lsdbs.database.reader import Database
from lsdbs.database.sequences import Kinship

_BUNDLE = 64  # lanes that stay in one task, to fill the vectors of any instruction set...
_LONGEST_LANE = 1 << 12  # ...unless their subjects are longer than this
_SECTION = 1 << 14  # subjects that are planned together
_PLANS_KEPT = 64


@dataclass(frozen=True, eq=False)
class Stretch:
    """Some consecutive subjects. Of those that are wanted and identical, one is scored."""

    subjects: range
    is_scored: NDArray[np.bool_]
    kinship: NDArray[np.uint8]
    copies: NDArray[np.int64]  # the other subjects that are wanted, in their order
    originals: NDArray[np.int64]  # for each of those, the one that is scored
    ordinals: NDArray[np.int64]  # of the whole database

    def with_copies(self, hits: Hits) -> Hits:
        """Adds to the hits of the subjects that were scored those of their copies."""
        firsts = self.originals.searchsorted(hits["subject"])
        counts = self.originals.searchsorted(hits["subject"], "right") - firsts
        if not (total := counts.sum()):
            return hits
        own = np.arange(len(hits))
        hits = hits.take(np.append(own, own.repeat(counts)))
        subjects = self.copies[
            np.arange(total) + (firsts - np.cumsum(counts) + counts).repeat(counts)
        ]
        hits["subject"][len(own) :], hits["ordinal"][len(own) :] = subjects, self.ordinals[subjects]
        return hits


class _Plan(NamedTuple):
    kinship: NDArray[np.uint8]  # without relatives, if envelopes would not pay
    cuts: NDArray[np.int64]  # the first subject of each bundle, and the section's end


class Sharing:
    def __init__(self, database: Database, envelope_cost: float) -> None:
        """A bundle with envelopes takes longer by the share `envelope_cost`."""
        self._database = database
        self._plan = lru_cache(_PLANS_KEPT)(partial(_plan, database, envelope_cost))

    def next_cut(self, subject: int) -> int:
        """Returns the first subject from this one on with which a task may start."""
        if not subject % _SECTION or subject == len(self._database.subjects):
            return subject
        cuts = self._plan(subject // _SECTION).cuts
        place = int(cuts.searchsorted(subject))
        first, end = cuts[max(place - 1, 0)], cuts[place]
        self._database.verify_offsets(first, end)
        lengths = self._database.subjects.part(first, end).lengths()
        return subject if lengths.sum() > _LONGEST_LANE * len(lengths) else int(end)

    def stretch(self, subjects: range, admitted: NDArray[np.bool_], skips_copies: bool) -> Stretch:
        sections = range(subjects.start // _SECTION, -(-subjects.stop // _SECTION))
        kinship = np.concatenate([self._plan(section).kinship for section in sections])
        kinship = kinship[subjects.start % _SECTION :][: len(subjects)]
        copies = originals = np.empty(0, np.int64)
        if skips_copies and kinship.max() == Kinship.COPY:
            copies, originals = _find_copies(kinship, admitted)
            admitted = admitted.copy()
            admitted[copies] = False
        copies, originals = subjects.start + copies, subjects.start + originals
        return Stretch(subjects, admitted, kinship, copies, originals, self._database.ordinals)


def _plan(database: Database, envelope_cost: float, section: int) -> _Plan:
    subjects = range(len(database.subjects))[section * _SECTION :][:_SECTION]
    kinship = database.kinship(subjects)
    kinship[0] = Kinship.STRANGER
    is_relative = kinship == Kinship.RELATIVE
    firsts = np.flatnonzero(kinship == Kinship.STRANGER)[::_BUNDLE]
    bundles_with_envelopes = int(np.logical_or.reduceat(is_relative, firsts).sum())
    if is_relative.sum() < _BUNDLE * bundles_with_envelopes * envelope_cost:
        kinship[is_relative] = Kinship.STRANGER
        firsts = np.flatnonzero(kinship == Kinship.STRANGER)[::_BUNDLE]
    return _Plan(kinship, np.append(subjects.start + firsts, subjects.stop))


def _find_copies(
    kinship: NDArray[np.uint8], admitted: NDArray[np.bool_]
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Returns the admitted subjects that repeat an earlier one, and the first that each repeats."""
    is_copy = kinship == Kinship.COPY
    is_copy[0] = False
    involved = np.flatnonzero(is_copy | np.append(is_copy[1:], False))
    families = np.cumsum(~is_copy[involved])[admitted[involved]]
    involved = involved[admitted[involved]]
    is_first = np.diff(families, prepend=0) > 0
    return involved[~is_first], involved[is_first][np.cumsum(is_first)[~is_first] - 1]
