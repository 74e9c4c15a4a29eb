"""Describes one compiled variant of a CUDA kernel, and how it is tried before it is trusted."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any, NamedTuple

from lsdbs.kernels.gpu.structs import Struct
from lsdbs.kernels.trials import Trial


class Limits(NamedTuple):
    """Limits make a trial's small problem take the paths that otherwise only large ones would."""

    variant: Any = None  # what a family's host code must choose, where it has a choice
    strips: int = 1 << 30  # that a team sweeps in a launch
    words: int = 1 << 40  # of a team's scratch


UNLIMITED = Limits()


@dataclass(frozen=True)
class Kernel:
    source: str  # a path in lsdbs/kernels, whose stem is the name of the function
    arguments: Struct
    shared_bytes: int
    trial: Trial
    macros: Mapping[str, int | str] = field(default_factory=dict, hash=False)
    conditions: tuple[Limits, ...] = (UNLIMITED,)  # the trial is run under each
    # The copies of the trial that fill a block, given the most warps that a block has on the card.
    copies: Callable[[int], float] = field(default=lambda warps: 1, compare=False)

    @property
    def name(self) -> str:
        return PurePath(self.source).stem

    def __str__(self) -> str:
        """Names the variant, as in `read_pairs (trace 1, team 32)`."""
        settings = ", ".join(f"{name.lower()} {value}" for name, value in self.macros.items())
        return f"{self.name} ({settings})" if settings else self.name
