"""What the master and the ranks say to each other, beside a worker's own reports."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from lsdbs.kernels.devices import Device
from lsdbs.master.hardware import Allotment, Hardware
from lsdbs.worker.job import Span
from lsdbs.worker.reports import Usage


class Inputs(Protocol):
    """What every rank opens for itself and makes its jobs from, such as a database."""

    @property
    def fingerprint(self) -> str: ...


# From a rank.


@dataclass(frozen=True)
class Hello:
    version: str
    hardware: Hardware


@dataclass(frozen=True)
class Equipped:
    usage: list[Usage]


@dataclass(frozen=True)
class Loaded:
    fingerprint: str


@dataclass(frozen=True)
class Bye:
    """The last message from a rank."""


@dataclass(frozen=True)
class Lost:
    """Stands for the last message of a rank that has died."""


# From the master. What is called travels by pickle.


@dataclass(frozen=True)
class Equip:
    allotment: Allotment


@dataclass(frozen=True)
class Load:
    open_inputs: Callable[[int], Inputs]


@dataclass(frozen=True)
class Share:
    inputs: bytes  # pickled once for all ranks


@dataclass(frozen=True)
class Start:
    make_job: bytes  # pickled once for all ranks


@dataclass(frozen=True)
class Work:
    span: Span
    advice: object


@dataclass(frozen=True)
class Examine:
    examine: Callable[[Device], object]


@dataclass(frozen=True)
class Finish:
    """What every rank returns or raises."""

    value: object = None
    error: BaseException | None = None
