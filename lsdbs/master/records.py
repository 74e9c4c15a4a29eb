"""How a run went. This differs from run to run, so it is kept apart from the results."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Self

from lsdbs.formats.wording import counted
from lsdbs.worker.reports import Usage


@dataclass
class RankRecord:
    """How a rank did in the jobs that are reported."""

    restarts: int  # before it was started: each start of a run has ranks of its own
    rank: int
    host: str
    power: float = 0.0  # units a second, in the sample test or, if it had none, in the run
    share: float = 0.0  # of the work, as that power allots it at first; 0 in a pool
    seconds: float = 0.0  # from each job's start to the rank's last result
    lost: bool = False
    usage: list[Usage] = field(default_factory=list)

    @property
    def work(self) -> int:
        return sum(usage.work for usage in self.usage)


@dataclass(frozen=True)
class Run:
    """All the starts of a run, as far as each got before its last checkpoint."""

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
        """`in 2.31 s, 8.3 GCUPS, on avx2`"""
        rate = f" {cells / self.seconds / 1e9:.1f} GCUPS," if cells else ""
        text = f"in {self.seconds:.2f} s,{rate} on {self.describe_hardware()}"
        return f"{text}, after {counted(self.starts - 1, 'restart')}" if self.starts > 1 else text

    def describe_hardware(self) -> str:
        """`2 ranks with NVIDIA H100, 15 x avx2`, for the last start that did any work."""
        last = max((rank.restarts for rank in self.ranks if rank.work), default=self.starts - 1)
        ranks = [rank for rank in self.ranks if rank.restarts == last]
        names = Counter(usage.device for rank in ranks for usage in rank.usage if usage.work)
        devices = ", ".join(f"{n} x {name}" if n > 1 else name for name, n in names.items())
        devices = devices or ("its checkpoint" if self.starts > 1 else "the CPU")
        return f"{len(ranks)} ranks with {devices}" if len(ranks) > 1 else devices
