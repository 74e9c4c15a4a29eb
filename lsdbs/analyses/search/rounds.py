"""Takes a batch of queries through its rounds. A plain search has one."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from lsdbs.analyses.search.engine import Engine
from lsdbs.analyses.search.hit_lists import HitLists
from lsdbs.analyses.search.options import Options
from lsdbs.analyses.search.queries import Query
from lsdbs.analyses.search.ranking import Hits
from lsdbs.master.progress import Progress, stage

MOST_INCLUDED = 2000  # of a query's best hits; more would hardly change its matrix


class Track:
    """A query with the matrix of its latest round, and that round's hits."""

    _lists: HitLists
    _index: int  # of the query, in those

    def __init__(self, query: Query) -> None:
        self.query, self.rounds = query, 0
        self._earlier: list[NDArray[np.int64]] = []  # the subjects that each round before had hit
        self._included: set[int] = set()

    def begin_round(self, lists: HitLists, index: int) -> None:
        if self.rounds:
            self._earlier.append(self.hits(range(self.reported()[0]))["subject"].copy())
        self._lists, self._index = lists, index
        self.rounds += 1

    def reported(self, top: int | None = None) -> tuple[int, bool]:
        return self._lists.reported(self._index, top)

    def hits(self, places: range) -> Hits:
        return self._lists.read(self._index, places)

    def first_rounds(self, subjects: NDArray[np.int64]) -> NDArray[np.int32]:
        rounds = np.full(len(subjects), self.rounds, np.int32)
        for number, earlier in reversed(list(enumerate(self._earlier, 1))):
            rounds[np.isin(subjects, earlier)] = number
        return rounds

    def include(self, evalue: float) -> Hits | None:
        """The hits to make the next matrix of, if any is new."""
        hits = self.hits(range(min(self.reported()[0], MOST_INCLUDED)))
        hits, before = hits[hits["evalue"] <= evalue], len(self._included)
        self._included.update(hits["subject"].tolist())
        return hits if len(self._included) > before else None


def run_rounds(
    engine: Engine, queries: Sequence[Query], options: Options, progress: Progress
) -> list[Track]:
    tracks = going = [Track(query) for query in queries]
    last = options.iterations
    wide = replace(options, top=options.top and max(options.top, MOST_INCLUDED))
    for number in range(1, last + 1):
        lists = engine.scan(
            [track.query for track in going],
            options if number == last else wide,
            stage(progress, (number - 1) / last, number / last),
        )
        for index, track in enumerate(going):
            track.begin_round(lists, index)
        if number == last or not (going := _learn(engine, going, options.inclusion_evalue)):
            break
    return tracks


def _learn(engine: Engine, tracks: list[Track], evalue: float) -> list[Track]:
    """Gives the queries their next matrices, and returns those whose matrix has changed."""
    news = {track: hits for track in tracks if (hits := track.include(evalue)) is not None}
    profiles = engine.profiles([track.query for track in news], list(news.values()))
    changed = []
    for track, profile in zip(news, profiles, strict=True):
        if not np.array_equal(profile.scores, track.query.profile_under(engine.scoring).scores):
            track.query = track.query._replace(profile=profile)
            changed.append(track)
    return changed
