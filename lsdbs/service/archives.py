"""Does the work of the ColabFold server's tickets, and packs each one's archive."""

import io
import tarfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from gzip import GzipFile
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple, Self

from lsdbs.analyses.a3m.analysis import Blocks, Databases, searching
from lsdbs.analyses.a3m.blocks import Need, Purpose, Row, letters_of
from lsdbs.analyses.a3m.complexes import LONGEST
from lsdbs.analyses.a3m.options import Options
from lsdbs.analyses.a3m.pairing import pair
from lsdbs.errors import LsdbsError, UsageError
from lsdbs.formats.fasta import Record, check_records, name_record, split_records
from lsdbs.formats.files import MemoryFile, read_pieces, to_bytes, writing
from lsdbs.formats.outputs import whole_or_nothing
from lsdbs.formats.wording import counted, some
from lsdbs.kernels.thinning import Thinning
from lsdbs.master.master import Master
from lsdbs.master.progress import Progress

MOST_CHAINS = 1000

_MEMBERS = {Purpose.MAIN: "uniref.a3m", Purpose.ENVIRONMENTAL: "bfd.mgnify30.metaeuk30.smag30.a3m"}
_WORDS = {"all", "env", "nofilter", "notemplates", "pairgreedy", "paircomplete"}


@dataclass(frozen=True)
class Order:
    """Holds what a ticket asks for."""

    records: list[Record]
    purposes: list[Purpose]
    thinning: Thinning
    is_complete: bool

    @classmethod
    def read(cls, fasta: MemoryFile, mode: str, pairs: bool) -> Self:
        words = {*mode.lower().split("-")} - {""}
        if unknown := sorted(words - _WORDS):
            raise UsageError(f"the mode {unknown[0][:40]!r} is not supported")
        records = _read_chains(fasta)
        if pairs:
            return cls(records, [Purpose.PAIRING], Thinning(), "paircomplete" in words)
        thinning = Thinning() if "nofilter" in words else Options().thinning
        return cls(records, [*_MEMBERS][: 1 + ("env" in words)], thinning, False)

    def needs(self, purpose: Purpose) -> list[Need]:
        return [Need(record.codes, purpose, self.thinning) for record in self.records]


class Archive(NamedTuple):
    """Stands for one that has been written."""

    depths: list[str]

    def __str__(self) -> str:
        return f"{counted(len(self.depths), 'alignment')}: {some(self.depths)}"


def make_archives(
    master: Master,
    databases: Databases,
    method: str,
    orders: Sequence[Order],
    paths: Sequence[Path],
    progress: Progress,
) -> list[Archive]:
    """All the tickets' chains share each pass over a database."""
    with searching(master, databases, Options(method=method)) as blocks:
        needs = (need for each in orders for p in each.purposes for need in each.needs(p))
        blocks.find(needs, progress)
    return [_pack(order, blocks, path) for order, path in zip(orders, paths, strict=True)]


def single_a3m(path: Path) -> bytes:
    """Returns the rows of all databases for a ticket's one sequence, which itself comes once."""
    with tarfile.open(path) as archive:
        files = [archive.extractfile(each) for each in archive if each.name in _MEMBERS.values()]
        blocks = [file.read().removesuffix(b"\0") for file in files if file]
    if not blocks or b"\0" in blocks[0]:
        raise UsageError("only a ticket of /ticket/msa with one sequence can be given as an a3m")
    return b"".join([blocks[0], *(block.split(b"\n", 2)[2] for block in blocks[1:])])


def _read_chains(fasta: MemoryFile) -> list[Record]:
    """Refuses what would leave a client without a block, or with rows of another length."""
    given, records = list(split_records(read_pieces(fasta), fasta.name, LONGEST)), []
    if len(given) > MOST_CHAINS:
        raise LsdbsError(f"{fasta.name}: has over {MOST_CHAINS:,} sequences")
    for number, header, body, codes in check_records(given, fasta.name, LONGEST):
        if len(codes) != len("".join(body.split())):
            raise LsdbsError(f"{fasta.name}: {name_record(number, header)}: has more than letters")
        records.append(Record(header, codes))
    if len(records) < len(given):
        raise LsdbsError(f"{fasta.name}: has a record without a sequence")
    return records


def _pack(order: Order, blocks: Blocks, path: Path) -> Archive:
    depths: list[str] = []

    def unpaired(purpose: Purpose) -> Iterator[bytes]:
        for block in map(blocks.__getitem__, order.needs(purpose)):
            depths.append("{:,} rows ({:,} effective)".format(*block.depth))
            yield block.text.tobytes()

    def paired() -> Iterator[bytes]:
        found = [blocks[need] for need in order.needs(Purpose.PAIRING)]
        for rows in pair([each.codes for each in order.records], found, order.is_complete):
            depths.append(counted(len(rows), "paired row"))
            yield b"".join(map(bytes, rows))

    with (
        whole_or_nothing(path) as draft,
        writing(path),
        draft.open("wb") as file,
        GzipFile("", "wb", 1, file, mtime=0) as packed,
        tarfile.open(fileobj=packed, mode="w") as archive,
    ):
        if Purpose.PAIRING in order.purposes:
            _add(archive, "pair.a3m", _as_a3m(order.records, paired()), path.parent)
        else:
            for purpose in order.purposes:
                texts = _as_a3m(order.records, unpaired(purpose))
                _add(archive, _MEMBERS[purpose], texts, path.parent)
            archive.addfile(tarfile.TarInfo("pdb70.m8"), io.BytesIO())  # of templates
    return Archive(depths)


def _as_a3m(records: Sequence[Record], texts: Iterable[bytes]) -> Iterator[bytes]:
    for (header, chain), text in zip(records, texts, strict=True):
        yield from (bytes(Row(to_bytes(header), letters_of(chain))), text, b"\0")


def _add(archive: tarfile.TarFile, name: str, texts: Iterable[bytes], folder: Path) -> None:
    with TemporaryFile(dir=folder) as file:
        file.writelines(texts)
        member = tarfile.TarInfo(name)
        member.size = file.tell()
        file.seek(0)
        archive.addfile(member, file)
