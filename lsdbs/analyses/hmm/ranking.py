"""Keeps the hits of some queries, and ranks and thresholds them by HMMER's rules."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsdbs.analyses.hmm.flags import Flags
from lsdbs.analyses.hmm.hits import Domain, Hit, HitList, Label, Summary, p_value
from lsdbs.analyses.hmm.options import Options
from lsdbs.analyses.hmm.serialized import read_hit
from lsdbs.formats.files import to_bytes, to_text
from lsdbs.formats.spool import Spool

if TYPE_CHECKING:
    from lsdbs.analyses.hmm.models import Model

ENTRY = np.dtype(
    [
        *((name, "i8") for name in ("key", "record", "taxon", "place")),
        ("log_p", "f8"),
        ("score", "f4"),
        *((name, "i4") for name in ("model", "length", "start", "size")),
    ]
)
Integers = NDArray[np.int64]


class Finished(NamedTuple):
    """Holds some hits as they come from a rank."""

    entries: NDArray[np.void]
    names: NDArray[np.bytes_]  # of their sequences
    texts: NDArray[np.uint8]  # of each: its sequence's header, a newline, and HMMER's own record
    tallies: Integers  # a row for each query: its number or key, and what passed the four filters


class Thresholds(NamedTuple):
    """Says whether a score or its E-value is good enough. A score decides, where one is given."""

    evalue: float
    score: float | None

    @classmethod
    def of(cls, flags: Flags, prefix: str, cutoff: float | None) -> "Thresholds":
        return cls(flags[f"{prefix}E"], flags[f"{prefix}T"] if cutoff is None else cutoff)

    def admit(self, score: float, log_p: float, db_size: float) -> bool:
        if self.score is None:
            return p_value(log_p) * db_size <= self.evalue
        return score >= self.score


class _Rules(NamedTuple):
    reporting: Thresholds
    inclusion: Thresholds
    domain_reporting: Thresholds
    domain_inclusion: Thresholds

    @classmethod
    def of(cls, flags: Flags, cutoffs: tuple[float, float] | None) -> "_Rules":
        whole, domain = cutoffs or (None, None)
        given = {"-": whole, "--inc": whole, "--dom": domain, "--incdom": domain}
        return cls(*(Thresholds.of(flags, prefix, cutoff) for prefix, cutoff in given.items()))


class Ranking:
    """Collects hits in any order. Their text goes to a temporary file, once there is much."""

    def __init__(
        self, options: Options, models: Sequence["Model"], keys: Integers, scratch: Path | None
    ) -> None:
        """The queries are the models or, in a scan, the sequences with these rising keys."""
        self._options, self._models, self._keys = options, models, keys
        self._spool = Spool(scratch)
        self._entries, self._names = [np.empty(0, ENTRY)], [np.empty(0, bytes)]
        self._passed = np.zeros((len(keys), 4), np.int64)
        distinct = {model.cutoffs for model in models}
        rules = {cutoffs: _Rules.of(options.chosen, cutoffs) for cutoffs in distinct}
        self._rules = [rules[model.cutoffs] for model in models]
        self.count = 0

    def tally(self, tallies: Integers) -> None:
        columns = self._passed[:, : tallies.shape[1] - 1]
        np.add.at(columns, self._keys.searchsorted(tallies[:, 0]), tallies[:, 1:])

    def add(self, finished: Finished, first_model: int) -> None:
        """Keeps what HMMER would, which judges a hit at first by the targets that it has read."""
        entries, fixed = finished.entries.copy(), self._options.chosen["-Z"]
        entries["model"] += first_model
        entries["place"] = (
            self._spool.append(finished.texts.data) + entries["size"].cumsum() - entries["size"]
        )
        seen = 1 + entries["model" if self._options.scans else "record"]
        is_kept = self._are_reported(entries, [fixed] * len(entries) if fixed else seen.tolist())
        self._entries.append(entries[is_kept])
        self._names.append(finished.names[is_kept])
        self.tally(finished.tallies)
        self.count += int(is_kept.sum())

    def hit_lists(self, queries: Sequence[Label], targets: int, size: int) -> Iterator[HitList]:
        """Yields each query's list, once all hits are there. `size` is that of all targets."""
        entries, names = np.concatenate(self._entries), np.concatenate(self._names)
        self._entries, self._names, flags = [], [], self._options.chosen
        owners, met = ("key", "model") if self._options.scans else ("model", "record")
        if self._options.scans:
            labels = [model.label for model in self._models]
            names = np.array([to_bytes(label.name) for label in labels])[entries["model"]]
            accessions = np.array([len(to_bytes(label.accession)) for label in labels])
        order = np.lexsort([entries[met], entries[owners]])  # as HMMER would have met them
        entries, names = entries[order], names[order]
        edges = np.append(entries[owners].searchsorted(self._keys), len(entries)).tolist()
        db_size, limit = flags["-Z"] or targets, flags["--seq_limit"]
        by_score = flags["--incT"] is not None or self._options.cutoffs
        for number, query in enumerate(queries):
            part = slice(*edges[number : number + 2])
            own, own_names = entries[part], names[part]
            widths = np.zeros((3, len(own[:limit])), np.int64)
            widths[0] = np.char.str_len(own_names[:limit])
            if self._options.scans:
                widths[1] = accessions[own["model"]]
            widths[2] = np.where(widths[1], widths[1], widths[0])
            own = own[
                np.lexsort([own["start"], own_names, -own["score"] if by_score else own["log_p"]])
            ]
            is_reported = self._are_reported(own, [db_size] * len(own))
            listed, reported = own[:limit][is_reported[:limit]], int(is_reported.sum())
            figures: list[Any] = [targets, size, *self._passed[number].tolist()]
            figures += db_size, flags["--domZ"] or reported, reported, len(listed)
            figures += widths.max(axis=1, initial=0).tolist()
            summary = Summary(query, *figures)
            yield HitList(summary, partial(self._read, listed, summary))

    def _are_reported(self, entries: NDArray[np.void], sizes: Sequence[float]) -> NDArray[np.bool_]:
        rows = zip(entries[["model", "score", "log_p"]].tolist(), sizes, strict=True)
        verdicts = (self._rules[m].reporting.admit(s, p, size) for (m, s, p), size in rows)
        return np.fromiter(verdicts, bool, len(entries))

    def _read(self, entries: NDArray[np.void], summary: Summary) -> Iterator[Hit]:
        for entry in entries[["model", "length", "taxon", "place", "size"]]:
            model, length, taxon, place, size = entry.item()
            header, _, data = self._spool.read(place, size).partition(b"\n")
            if self._options.scans:
                target = self._models[model].label
            else:
                target = Label.of_header(to_text(header), length)
            yield _judged(read_hit(data, target), self._rules[model], summary, taxon)


def _judged(hit: Hit, rules: _Rules, summary: Summary, taxon: int) -> Hit:
    """Marks what is included, and drops the domains that are neither that nor reported."""
    is_included = rules.inclusion.admit(hit.score, hit.log_p, summary.db_size)
    domains = []
    for domain in _without_repeats(hit.domains) if hit.overlaps else hit.domains:
        figures = domain.score, domain.log_p, summary.domain_db_size
        reported = rules.domain_reporting.admit(*figures)
        included = is_included and rules.domain_inclusion.admit(*figures)
        if reported or included:
            domains.append(domain._replace(is_reported=reported, is_included=included))
    return hit._replace(domains=domains, taxon=taxon, is_included=is_included)


def _without_repeats(domains: list[Domain]) -> list[Domain]:
    """Of two envelopes that give the same stretch of the sequence, the better one stays."""
    repeats = {
        second if a.score >= b.score else first
        for (first, a), (second, b) in combinations(enumerate(domains), 2)
        if (a.sequence_from, a.sequence_to) == (b.sequence_from, b.sequence_to)
    }
    return [domain for number, domain in enumerate(domains) if number not in repeats]
