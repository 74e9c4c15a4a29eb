"""Finds chains' rows by jackhmmer's iterations, and by hmmsearch with the last round's models."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from operator import eq

from lsdbs.analyses.a3m.blocks import Row, RowMaker, hit_header, letters_of
from lsdbs.analyses.a3m.options import Options
from lsdbs.analyses.a3m.sources import BATCH_CHAINS, Found, Source, most_rows
from lsdbs.analyses.hmm.analysis import HmmSearch
from lsdbs.analyses.hmm.hits import HitList
from lsdbs.analyses.hmm.options import Options as HmmOptions
from lsdbs.analyses.hmm.output.stockholm import a3m_row
from lsdbs.database.reader import Database
from lsdbs.formats import headers
from lsdbs.formats.fasta import clean_header
from lsdbs.formats.files import MemoryFile
from lsdbs.kernels.devices import Cpu
from lsdbs.master.master import Master
from lsdbs.master.progress import Progress

_CELL_SECONDS = 1e-7  # of thinning


def search(
    master: Master,
    source: Source,
    options: Options,
    chains: Sequence[bytes],
    profiles: Iterable[str] | None,
    progress: Progress,
) -> Iterator[list[Found]]:
    flags = f"--seq_limit {options.top} -E {options.evalue!r}"
    if profiles is None:
        chosen = HmmOptions(program="jackhmmer", flags=f"-N {options.iterations} {flags}")
        texts: Iterable[str] = (f">chain\n{letters_of(each).decode()}\n" for each in chains)
    else:
        chosen, texts = HmmOptions(program="hmmsearch", flags=flags), profiles
    queries = MemoryFile("the chains", "".join(texts))
    hit_lists = HmmSearch(master, chosen, queries, source.given).hit_lists(progress, True)
    finals = (each for each in hit_lists if each.summary.is_last)
    pending = (_found(*each, options.evalue) for each in zip(chains, finals, strict=True))
    while batch := list(islice(pending, BATCH_CHAINS)):
        yield batch


def _found(chain: bytes, hit_list: HitList, evalue: float) -> Found:
    def parcel() -> RowMaker:
        rows = islice(_rows(letters_of(chain).decode(), hit_list, evalue), most_rows(chain))
        return partial(_as_given, list(rows))

    seconds = (1 + hit_list.summary.listed) * len(chain) * _CELL_SECONDS
    return Found(chain, hit_list.summary.model_text, seconds, parcel)


def _rows(query: str, hit_list: HitList, most_evalue: float) -> Iterator[Row]:
    """Yields each domain that is significant by itself, and a subject's best one first."""
    for hit in hit_list.hits():
        taxon = hit.taxon or headers.taxon(hit.target.title)
        for domain in sorted(hit.domains, key=lambda each: -each.score):
            if (evalue := hit_list.summary.evalue(domain.log_p)) > most_evalue:
                break
            row = a3m_row(domain, len(query))
            identities = sum(map(eq, query, (each for each in row if not each.islower())))
            header = hit_header(
                clean_header(hit.target.name),
                (domain.score, identities / len(domain.model_row), evalue),
                (domain.model_from, domain.model_to, len(query)),
                (domain.sequence_from, domain.sequence_to, hit.target.length),
            )
            yield Row(header, row.encode(), taxon, domain.score)


def _as_given(rows: list[Row], database: Database, cpu: Cpu) -> list[Row]:
    return rows
