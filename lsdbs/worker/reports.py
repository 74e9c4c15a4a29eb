"""What a worker tells the master. `number` is that of the job or the question that it is about."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from lsdbs.kernels.gpu.discovery import GpuSize
from lsdbs.worker.job import Span


@dataclass
class Usage:
    """What a device has done in the jobs that are reported."""

    device: str
    work: int = 0
    busy_seconds: float = 0.0
    failed: bool = False


class Capacity(NamedTuple):
    """What the devices that work on a job can do together."""

    power: float  # units per second
    gpus: GpuSize


class Answer(NamedTuple):
    number: int
    value: Any


class Done(NamedTuple):
    """The result of a lease."""

    number: int
    span: Span
    result: Any
    capacity: Capacity
    seconds: float  # of the rank's time, which tasks that run together share equally
    usage: dict[int, tuple[int, float]]  # the units and the seconds of each device that took part


class DeviceLost(NamedTuple):
    """The rank goes on without this device."""

    device: int
    why: str


@dataclass(frozen=True)
class Failed:
    error: BaseException
    number: int | None = None  # without one, the error ends the analysis
