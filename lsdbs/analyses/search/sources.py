"""Reads queries, which are sequences, PSSMs or alignments."""

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Self

import numpy as np

from lsdbs.analyses.search.options import Options
from lsdbs.analyses.search.profiles.estimate import estimate
from lsdbs.analyses.search.profiles.pssm import read_pssms
from lsdbs.analyses.search.queries import Query
from lsdbs.analyses.search.query_types import QueryTypeSurvey
from lsdbs.database.reader import Database
from lsdbs.errors import LsdbsError
from lsdbs.formats.extensions import implied_format
from lsdbs.formats.fasta import Entry, check_records, split_records
from lsdbs.formats.fastq import split_fastq
from lsdbs.formats.files import (
    STANDARD,
    PathLike,
    describe,
    extension,
    read_pieces,
    reading,
    short_name,
)
from lsdbs.formats.wording import counted, some
from lsdbs.kernels.pairwise import lambda_of
from lsdbs.scoring.background import FREQUENCY_BY_CODE
from lsdbs.scoring.scheme import Scoring

log = logging.getLogger("lsdbs")

LONGEST_QUERY = 10_000_000  # keeps any local score within 32 bits

_ALIGNMENTS = ("a2m", "a3m", "clustal", "msf", "stockholm")
_IMPLIED = {"pssm": "pssm"} | dict.fromkeys(_ALIGNMENTS, "alignment")
_FASTQ = re.compile(r"\s*@(?!(HD|SQ|RG|PG)\t)")
_FARTHEST_SCALE = 1.5  # of a saved PSSM's scores, from the substitution matrix's


def are_models(path: PathLike, query_format: str | None) -> bool:
    """Tells whether the queries are profile HMMs, which are another analysis's."""
    return query_format == "hmm" if query_format else extension(path) in (".hmm", ".h3m")


@dataclass
class Sources:
    formats: dict[PathLike, str]  # of each file
    query_type: str = "protein"  # it is known once they have been read

    @classmethod
    def find(cls, path: PathLike, query_format: str | None) -> Self:
        """Finds the files of queries. A folder stands for the PSSMs and alignments in it."""

        def kind(file: PathLike) -> str:
            return query_format or _IMPLIED.get(implied_format(file) or "", "sequences")

        if path == STANDARD or not Path(path).is_dir():
            return cls({path: kind(path)})
        with reading(path):
            files = sorted(f for f in Path(path).iterdir() if f.is_file() and f.name[0] != ".")
        if found := [file for file in files if kind(file) != "sequences"]:
            if others := [file.name for file in files if kind(file) == "sequences"]:
                log.info("%s: by their extensions, these are not queries: %s", path, some(others))
            return cls({file: kind(file) for file in found})
        raise LsdbsError(f"{path}: is a folder without PSSMs or alignments; the queries come first")

    @classmethod
    def of_database(cls, path: PathLike, query_format: str | None) -> Self:
        """Describes queries that are a database's own sequences, which `read_stored` gives."""
        return cls({path: "sequences"}) if Path(path).is_dir() else cls.find(path, query_format)

    @property
    def have_profiles(self) -> bool:
        return "sequences" not in self.formats.values()

    def read(self, options: Options) -> Iterator[Query]:
        for path, kind in self.formats.items():
            if kind == "sequences":
                yield from self._read_sequences(path, options.query_type)
                continue
            read = _read_pssm_queries if kind == "pssm" else self._read_aligned
            for query in read(path, options.scoring):
                if len(query.codes) > LONGEST_QUERY:
                    raise LsdbsError(f"{describe(path)}: has over {LONGEST_QUERY:,} positions")
                yield query

    def read_stored(self, database: Database, options: Options) -> Iterator[Query]:
        """Yields a database's own sequences, in the order of its input."""
        (name,) = map(describe, self.formats)
        if database.manifest.longest > LONGEST_QUERY:
            raise LsdbsError(f"{name}: has a sequence of over {LONGEST_QUERY:,} residues")
        survey = QueryTypeSurvey(name, options.query_type)
        for ordinals in database.stretches():
            sequences = database.sequences(np.arange(ordinals.start, ordinals.stop))
            for k, title, codes in zip(
                ordinals, database.headers_in(ordinals), sequences, strict=True
            ):
                survey.add(Entry(k + 1, title, "", codes))
                yield Query(title, codes)
        self.query_type = survey.conclude()

    def _read_sequences(self, path: PathLike, query_type: str) -> Iterator[Query]:
        """Reads FASTA, or FASTQ, in which a dot is a base that was not called."""
        name, rest = describe(path), read_pieces(path)
        opening = next(filter(str.strip, rest), "")
        pieces, survey = chain([opening], rest), QueryTypeSurvey(name, query_type)
        records = split_records(pieces, name, LONGEST_QUERY)
        if _FASTQ.match(opening):
            reads = split_fastq(pieces, name, LONGEST_QUERY)
            records = ((header, letters.replace(".", "N")) for header, letters, _ in reads)
        for entry in check_records(records, name, LONGEST_QUERY):
            survey.add(entry)
            yield Query(entry.header, entry.codes)
        self.query_type = survey.conclude()

    def _read_aligned(self, path: PathLike, scoring: Scoring) -> Iterator[Query]:
        from lsdbs.analyses.search.profiles.alignment import read_alignment  # slow to import

        (title, codes), others = read_alignment(path, LONGEST_QUERY)
        if len(self.formats) == 1:
            rows = counted(len(others) + 1, "aligned sequence")
            log.info("%s: one PSSM from %s, with the first as the query", describe(path), rows)
        yield Query(title, codes, estimate(scoring, codes, others), others)


def _read_pssm_queries(path: PathLike, scoring: Scoring) -> Iterator[Query]:
    """Yields a file's PSSMs as queries. The format has no names, so they get the file's."""
    name = short_name(path)
    name = "_".join((name[: name.lower().rfind(extension(path))] or name).split())
    for number, (codes, profile) in enumerate(read_pssms(path, scoring), 1):
        if ungapped := scoring.ungapped():
            scale = lambda_of(profile.scores, FREQUENCY_BY_CODE) / ungapped.lambda_
            if not 1 / _FARTHEST_SCALE < scale < _FARTHEST_SCALE:
                names = describe(path), scoring.matrix.name
                log.warning("%s: is not on the scale of %s, so E-values do not hold", *names)
        yield Query(name if number == 1 else f"{name}_{number}", codes, profile)
