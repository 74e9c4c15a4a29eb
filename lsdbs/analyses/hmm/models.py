"""Reads profile HMMs, and keeps them in batches that travel to the ranks."""

import io
import math
import os
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import xxhash
from numpy.typing import NDArray

from lsdbs.analyses.hmm.extra import AMINO, errors, path_to, plan7
from lsdbs.analyses.hmm.hits import Label
from lsdbs.analyses.hmm.options import Options
from lsdbs.errors import LsdbsError
from lsdbs.formats.files import STANDARD, MemoryFile, PathLike, describe, open_plain, to_text
from lsdbs.formats.spool import Spool
from lsdbs.kernels.hmm_filters import Filters
from lsdbs.kernels.hmm_filters.problem import LONGEST, SYMBOLS, FilterModel

DIGITS = np.array([AMINO.symbols.index(each.replace(".", "-")) for each in SYMBOLS], np.uint8)

_WORD_SCALE = 500 / math.log(2)
_MOST_ROUNDING = 0.02  # of a sum of probabilities in a file
_SLACK = 0.51  # rounds up wherever HMMER's own floats may
_AMBIGUOUS = {"B": "DN", "J": "IL", "Z": "EQ", "O": "K", "U": "C", "X": AMINO.symbols[: AMINO.K]}
# [code, amino acid]: whether the one may stand for the other.
_MEANINGS = np.array(
    [[acid in _AMBIGUOUS.get(each, each) for acid in AMINO.symbols[: AMINO.K]] for each in SYMBOLS],
    np.float32,
)


class Model(NamedTuple):
    """Holds what rank 0 needs to know of a profile HMM."""

    label: Label
    consensus: str
    cutoffs: tuple[float, float] | None = None  # of a target and of a domain, if they apply


def label_of(named: Any, length: int) -> Label:
    """Describes a model or a sequence of pyhmmer's, which itself decodes only UTF-8."""

    def text(attribute: str) -> str:
        try:
            return getattr(named, attribute) or ""
        except UnicodeDecodeError as error:
            return to_text(error.object)

    return Label(text("name"), text("accession"), text("description"), length)


def as_binary(hmm: Any) -> bytes:
    hmm.write(file := io.BytesIO(), binary=True)
    return file.getvalue()


def from_binary(data: bytes) -> list[Any]:
    with plan7.HMMFile(io.BytesIO(data)) as file:
        return list(file)


class Library:
    """Holds all the models of a file, which are checked before any is used."""

    def __init__(self, path: PathLike, options: Options, scratch: Path | None) -> None:
        self.models, self._ends, digest = list[Model](), [0], xxhash.xxh3_128()
        self._spool = Spool(scratch)
        for hmm in _read_hmms(path):
            self.models.append(_describe(hmm, options.cutoffs, describe(path)))
            digest.update(data := as_binary(hmm))
            self._ends.append(self._spool.append(data) + len(data))
        self.checksum = digest.hexdigest()

    def binary(self, models: range) -> bytes:
        start = self._ends[models.start]
        return self._spool.read(start, self._ends[models.stop] - start)


def _read_hmms(path: PathLike) -> Iterator[Any]:
    """Yields a file's models. As in HMMER, what hmmpress has made of it comes first."""
    name, last = describe(path), None
    if path != STANDARD and not isinstance(path, MemoryFile) and Path(f"{path}.h3m").is_file():
        path = f"{path}.h3m"
    with open_plain(path)[0] as source:
        is_text = source.read(1 << 12).lstrip().startswith(b"HMMER")
        source.seek(max(source.seek(0, os.SEEK_END) - (1 << 12), 0))
        try:
            with plan7.HMMFile(path_to(source), db=False) as file:
                for last in file:
                    yield last
            if last is None or (is_text and not source.read().rstrip().endswith(b"//")):
                raise EOFError("it ends too early")  # which HMMER may not notice
        except errors.AlphabetMismatch:
            raise LsdbsError(
                f"{name}: has models of nucleotides, and not only of proteins"
            ) from None
        except (ValueError, EOFError, errors.UnexpectedError, errors.EaselError) as error:
            why = " ".join(str(error).replace(path_to(source), name).split())
            if last is None:
                raise LsdbsError(
                    f"{name}: does not start with a whole profile HMM: {why}"
                ) from None
            before = label_of(last, last.M).name
            raise LsdbsError(f"{name}: is damaged after the model {before}: {why}") from None


def _describe(hmm: Any, cutoffs: str | None, source: str) -> Model:
    label = label_of(hmm, hmm.M)
    what = f"{source}: the model {label.name}"
    if not hmm.alphabet.is_amino():
        raise LsdbsError(f"{what} is of nucleotides, but lsdbs searches proteins")
    if hmm.evalue_parameters.m_lambda is None or hmm.consensus is None:
        raise LsdbsError(f"{what} is not calibrated for HMMER 3; make it again with hmmbuild")
    if not _adds_up(hmm):
        raise LsdbsError(f"{what} is damaged: its probabilities do not add up to 1")
    if hmm.M > LONGEST:
        raise LsdbsError(f"{what} has over {LONGEST:,} nodes")
    if cutoffs and getattr(hmm.cutoffs, cutoffs) is None:
        raise LsdbsError(f"{what} has no {cutoffs} cut-offs")
    return Model(label, hmm.consensus, getattr(hmm.cutoffs, cutoffs) if cutoffs else None)


def _adds_up(hmm: Any) -> bool:
    """Notices a number that is none, which HMMER would read as a probability of 1."""
    sums = [
        np.asarray(hmm.match_emissions).sum(axis=1)[1:],
        np.asarray(hmm.insert_emissions).sum(axis=1),
        np.add.reduceat(hmm.transition_probabilities, [0, 3, 5], axis=1).ravel(),
    ]
    return bool((np.abs(np.concatenate(sums) - 1) < _MOST_ROUNDING).all())


class Batch:
    """Holds models that pass over the sequences together. Each rank prepares them once."""

    def __init__(self, binary: bytes, nodes: int, options: Options) -> None:
        self._binary, self.nodes, self.options = binary, nodes, options
        self._preparing = threading.Lock()
        self._prepared: tuple[list[Any], Filters] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Batch, (self._binary, self.nodes, self.options)

    def filters(self) -> Filters:
        return self._prepare()[1]

    def profile(self, model: int) -> Any:
        """Returns a copy for one thread, since a search changes it."""
        return self._prepare()[0][model].copy()

    def _prepare(self) -> tuple[list[Any], Filters]:
        with self._preparing:
            if self._prepared is None:
                hmms, background = from_binary(self._binary), plan7.Background(AMINO)
                profiles = [hmm.to_profile(background).to_optimized() for hmm in hmms]
                models = [filter_model(profile, self.options) for profile in profiles]
                self._prepared = profiles, Filters(models)
            return self._prepared


def filter_model(profile: Any, options: Options) -> FilterModel:
    """Returns the scores of a model's OptimizedProfile, node by node."""
    nodes, (f1, f2, _) = profile.M, options.filter_thresholds
    msv, viterbi, _ = np.reshape(profile.evalue_parameters.as_vector(), (3, 2)).tolist()
    costs = _unstriped(np.asarray(profile.rbv)[DIGITS], 16)[:nodes]
    ungapped = (profile.bias_b - costs.astype(np.int16)).clip(-128, 127).astype(np.int8)
    moves = np.asarray(profile.tfv).reshape(-1, 4)  # seven for each stripe, and then the eighths
    stripes = len(moves) // 8
    moves = np.hstack([moves[:-stripes].reshape(stripes, 7, 4), moves[-stripes:, None]])
    return FilterModel(
        ungapped,
        profile.tbm,
        profile.bias_b,
        _as_words(_unstriped(np.asarray(profile.rfv)[DIGITS], 4)[:nodes]),
        _as_words(moves.transpose(2, 0, 1).reshape(-1, 8)[:nodes]),
        _bias_odds(np.asarray(profile.compositions)) if options.has_bias_filter else None,
        _least_nats(f1, *msv),
        _least_nats(f2, *msv),
        _least_nats(f2, *viterbi),
    )


def _unstriped(by_code: NDArray[Any], lanes: int) -> NDArray[Any]:
    """Turns [code, stripe and lane] into [node, code]."""
    return by_code.reshape(len(by_code), -1, lanes).transpose(2, 1, 0).reshape(-1, len(by_code))


def _as_words(odds: NDArray[np.float32]) -> NDArray[np.int16]:
    scores = np.log(np.maximum(odds, np.float32(1e-18))) * np.float32(_WORD_SCALE)
    return np.asarray(np.floor(scores + np.float32(_SLACK)), np.int16)


def _bias_odds(composition: NDArray[np.float32]) -> NDArray[np.float32]:
    """A model without a composition gets NaN, with which only HMMER's own code rejects anything."""
    if not (composition[: AMINO.K] > 0).all():
        return np.full(len(SYMBOLS), np.nan, np.float32)
    own, usual = _MEANINGS @ composition[: AMINO.K], _MEANINGS @ _BACKGROUND
    return np.asarray(np.divide(own, usual, out=np.ones_like(own), where=usual > 0))


def _least_nats(p_value: float, mu: float, lambda_: float) -> float:
    """Returns the score at which a Gumbel distribution of bits has this tail."""
    if p_value >= 1 - 1e-6 or not lambda_ > 0:  # nearer to 1, HMMER's own tail is rounded
        return -math.inf
    return math.log(2) * (mu - math.log(-math.log1p(-max(p_value, 1e-300))) / lambda_)


_BACKGROUND = np.array(plan7.Background(AMINO).residue_frequencies)
