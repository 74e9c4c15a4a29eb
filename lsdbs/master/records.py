"""Records a run's times and devices, which vary and so are kept apart from its results."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from lsdbs.formats.wording import counted
from lsdbs.worker.reports import Done, Usage


@dataclass
class RankRecord:
    """Records a rank's work and speed in the jobs that are reported."""

    restarts: int  # before it was started: each start of a run has ranks of its own
    rank: int
    host: str
    power: float = 0.0  # units per second, in the sample test or, if it had none, in the run
    share: float = 0.0  # of the work, as that power allots it at first; 0 in a pool
    seconds: float = 0.0  # that it has worked on them; time shared with other jobs counts in part
    lost: bool = False
    usage: list[Usage] = field(default_factory=list)

    @property
    def work(self) -> int:
        return sum(usage.work for usage in self.usage)


@dataclass(frozen=True)
class Run:
    """Records all the starts of a run, each up to its last checkpoint."""

    seconds: float = 0.0
    ranks: list[RankRecord] = field(default_factory=list)

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> Self:
        """Undoes `dataclasses.asdict`."""
        ranks = [
            RankRecord(**rank | {"usage": [Usage(**usage) for usage in rank["usage"]]})
            for rank in fields["ranks"]
        ]
        return cls(fields["seconds"], ranks)

    @property
    def starts(self) -> int:
        return self.ranks[-1].restarts + 1 if self.ranks else 0

    def summary(self, cells: int = 0) -> str:
        """Returns text such as `in 2.31 s, 8.3 GCUPS, on avx2`."""
        rate = f" {cells / self.seconds / 1e9:.1f} GCUPS," if cells else ""
        text = f"in {self.seconds:.2f} s,{rate} on {self.describe_hardware()}"
        return f"{text}, after {counted(self.starts - 1, 'restart')}" if self.starts > 1 else text

    def describe_hardware(self) -> str:
        """Describes the last start that did work, as `2 ranks with NVIDIA H100, 15 x avx2`."""
        last = max((rank.restarts for rank in self.ranks if rank.work), default=self.starts - 1)
        ranks = [rank for rank in self.ranks if rank.restarts == last]
        names = Counter(usage.device for rank in ranks for usage in rank.usage if usage.work)
        devices = ", ".join(f"{n} x {name}" if n > 1 else name for name, n in names.items())
        devices = devices or ("its checkpoint" if self.starts > 1 else "the CPU")
        return f"{len(ranks)} ranks with {devices}" if len(ranks) > 1 else devices


class Ledger:
    """Adds up what each rank does for one analysis."""

    def __init__(self, ranks: Sequence[RankRecord]) -> None:
        """`ranks` are the cluster's blank records, in which it notes what is lost or has failed."""
        self._blank = ranks
        self._records: dict[int, RankRecord] = {}  # only of the ranks that have taken part

    def allot(self, powers: Mapping[int, float]) -> None:
        """Notes the powers by which the analysis's first partitioned job is shared out."""
        total = sum(powers.values())
        for rank, power in powers.items():
            if not (record := self._record(rank)).share:
                record.power, record.share = power, power / total

    def add(self, rank: int, done: Done) -> None:
        record = self._record(rank)
        record.seconds += done.seconds
        for device, (units, seconds) in done.usage.items():
            record.usage[device].work += units
            record.usage[device].busy_seconds += seconds

    def records(self, restarts: int) -> list[RankRecord]:
        records = []
        for blank in self._blank:
            own = self._records.get(blank.rank, blank)
            usage = [
                replace(u, failed=b.failed) for u, b in zip(own.usage, blank.usage, strict=True)
            ]
            records.append(record := replace(own, restarts=restarts, lost=blank.lost, usage=usage))
            if record.seconds and not record.share:
                record.power = record.work / record.seconds
                record.share = float(len(self._blank) == 1)
        return records

    def _record(self, rank: int) -> RankRecord:
        if rank not in self._records:
            blank = self._blank[rank]
            self._records[rank] = replace(blank, usage=[Usage(u.device) for u in blank.usage])
        return self._records[rank]
