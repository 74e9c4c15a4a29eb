"""What decides the results of a study, beside its files, checked."""

from dataclasses import asdict, dataclass

import numpy as np

from lsdbs.errors import UsageError
from lsdbs.kernels.snps import PValues

DEFAULT_P_VALUE = 1e-4
LEAST_P_VALUE = 1e-290


@dataclass(frozen=True)
class Options:
    p_value: float = DEFAULT_P_VALUE
    top: int = 0
    maf: float = 0.0
    geno: float = 1.0
    min_distance: int = 0
    all_chromosomes: bool = False

    def __post_init__(self) -> None:
        ranges = {
            "p_value": (LEAST_P_VALUE, 1),
            "top": (0, 10**7),
            "maf": (0, 0.5),
            "geno": (0, 1),
            "min_distance": (0, 10**10),
        }
        for name, (low, high) in ranges.items():
            if not low <= (value := getattr(self, name)) <= high:
                raise UsageError(f"{_flag(name)} must be from {low:,} to {high:,}, not {value}")
        for name in ("top", "min_distance"):  # 1e3 will do
            if (value := getattr(self, name)) != int(value):
                raise UsageError(f"{_flag(name)} must be a whole number, not {value}")
            object.__setattr__(self, name, int(value))

    def floor(self) -> float:
        """The least statistic whose P-value passes."""
        low, high = 0.0, 2000.0 * (self.p_value < 1)
        while low < (middle := (low + high) / 2) < high:
            passes = PValues.of(np.array([middle])).floats()[0] <= self.p_value
            low, high = (low, middle) if passes else (middle, high)
        return high

    def identity(self) -> dict[str, object]:
        """For a checkpoint."""
        return {_flag(name): value for name, value in asdict(self).items()}


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"
