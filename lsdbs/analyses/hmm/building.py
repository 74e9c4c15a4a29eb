"""Reads query sequences, and builds their models as phmmer and jackhmmer do."""

import io
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsdbs.analyses.hmm.extra import AMINO, easel, path_to, plan7, without_denormals
from lsdbs.analyses.hmm.fasta_file import FastaFile
from lsdbs.analyses.hmm.flags import Flags
from lsdbs.analyses.hmm.hits import Label
from lsdbs.analyses.hmm.models import as_binary, from_binary, label_of
from lsdbs.analyses.hmm.options import Options
from lsdbs.errors import LsdbsError
from lsdbs.formats.files import (
    MemoryFile,
    PathLike,
    describe,
    open_plain,
    read_bytes,
    to_bytes,
    to_text,
)
from lsdbs.kernels.devices import Cpu
from lsdbs.kernels.hmm_filters.problem import LONGEST, SYMBOLS
from lsdbs.worker.items import Arrays

_AS_LETTERS = SYMBOLS.replace(".", "-").encode().ljust(256)
_WEIGHTINGS = {"--wgsc": "gsc", "--wblosum": "blosum", "--wnone": "none"}
_EFFECTIVE_NUMBERS = {"--eclust": "clust", "--enone": "none"}
_SINGLE = "--popen", "--pextend", "--EmL", "--EmN", "--EvL", "--EvN", "--EfL", "--EfN", "--Eft"
_ALIGNED = "--fragthresh", "--wid", "--ere", "--esigma", "--eid"


class Query(NamedTuple):
    label: Label
    letters: str


class Seed(NamedTuple):
    """Holds what a model is built from: a lone sequence, or an alignment."""

    rows: NDArray[np.uint8]  # in capitals, with `-` for a gap
    reference: str = ""  # marks an alignment's match columns


def read_queries(path: PathLike, query_format: str | None) -> list[Query]:
    """Reads FASTA or any other format of HMMER's. Like HMMER, it skips empty records."""
    text = b"".join(read_bytes(path))
    copy = MemoryFile(describe(path), to_text(text))  # the path may be a pipe's
    if text.lstrip()[:1] in b">" and (query_format or "fasta").lower() == "fasta":
        found = _read_fasta(FastaFile(copy))
    else:
        found = _read_with_easel(copy, query_format)
    queries = [query for query in found if query.letters]
    for (name, *_, length), _ in queries:
        if length > LONGEST:
            raise LsdbsError(f"{describe(path)}: {name[:80]} has over {LONGEST:,} residues")
    if not queries:
        raise LsdbsError(f"{describe(path)}: holds no sequences")
    return queries


def _read_fasta(file: FastaFile) -> Iterator[Query]:
    for _, records in file.stretches(0, file.size):
        for k in range(len(records.sequences)):
            yield Query(records.label(k), records.sequences[k].translate(_AS_LETTERS).decode())


def _read_with_easel(path: PathLike, query_format: str | None) -> Iterator[Query]:
    name, chosen = describe(path), query_format and query_format.lower()
    try:
        with (
            open_plain(path)[0] as source,
            easel.SequenceFile(path_to(source), chosen, digital=True, alphabet=AMINO) as file,
        ):
            for each in file:
                yield Query(label_of(each, len(each)), each.textize().sequence)
    except (ValueError, EOFError) as error:
        raise LsdbsError(f"{name}: cannot be read as sequences: {error}") from None


@without_denormals()
def build_model(options: Options, inputs: object, cpu: Cpu, seed: Seed) -> Arrays:
    """Returns the model in HMMER's binary format. Its name is a placeholder."""
    builder, background = _builder(options.chosen), plan7.Background(AMINO)
    try:
        if seed.reference:
            hmm, *_ = builder.build_msa(_as_alignment(seed), background)
        else:
            query = easel.TextSequence(name="0", sequence=seed.rows.tobytes().decode())
            hmm, *_ = builder.build(query.digitize(AMINO), background)
    except (ValueError, RuntimeError) as error:
        raise LsdbsError(f"HMMER cannot build a query's model: {error}") from None
    hmm.command_line = hmm.creation_time = None
    return [np.frombuffer(as_binary(hmm), np.uint8)]


def _as_alignment(seed: Seed) -> Any:
    """Goes by way of Stockholm, since pyhmmer's setter leaves the reference line a byte short."""
    text = io.BytesIO()
    text.write(b"# STOCKHOLM 1.0\n#=GF ID 0\n")
    text.writelines(b"%d %s\n" % (number, row.tobytes()) for number, row in enumerate(seed.rows))
    text.write(f"#=GC RF {seed.reference}\n//\n".encode())
    text.seek(0)
    with easel.MSAFile(text, "stockholm", digital=True, alphabet=AMINO) as file:
        return file.read()


def as_text(binary: bytes, label: Label) -> str:
    """Returns a model that was built here as a file of text, under a name."""
    (hmm,), file = from_binary(binary), io.BytesIO()
    hmm.write(file)
    named = {"NAME": label.name, "ACC": label.accession, "DESC": label.description}
    lines = "".join(f"{tag:6}{text}\n" for tag, text in named.items() if text)
    return to_text(file.getvalue().replace(b"NAME  0\n", to_bytes(lines), 1))


def _builder(flags: Flags) -> Any:
    def chosen(names: dict[str, str], default: str) -> str:
        return next((value for name, value in names.items() if flags[name]), default)

    numbers = {name[2:]: flags[name] for name in _SINGLE + _ALIGNED if flags[name] is not None}
    return plan7.Builder(
        AMINO,
        architecture="hand",
        weighting=chosen(_WEIGHTINGS, "pb"),
        effective_number=flags["--eset"] or chosen(_EFFECTIVE_NUMBERS, "entropy"),
        prior_scheme=None if flags["--pnone"] else chosen({"--plaplace": "laplace"}, "alphabet"),
        seed=flags["--seed"],
        score_matrix=flags["--mx"].upper(),
        **numbers,
    )
