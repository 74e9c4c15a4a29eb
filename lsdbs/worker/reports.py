"""What a worker tells the master."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from lsdbs.kernels.gpu.discovery import GpuSize
from lsdbs.worker.job import Span


@dataclass
class Usage:
    """What a device has done in the jobs that are partitioned."""

    device: str
    work: int = 0
    busy_seconds: float = 0.0
    failed: bool = False


class Capacity(NamedTuple):
    """What the devices that work on a job can do together."""

    power: float  # units a second
    gpus: GpuSize


@dataclass(frozen=True)
class Started:
    capacity: Capacity


@dataclass(frozen=True)
class Done:
    span: Span
    result: object
    capacity: Capacity
    usage: list[Usage]


@dataclass(frozen=True)
class Examined:
    findings: list[Any]  # for each device that was examined


@dataclass(frozen=True)
class DeviceLost:
    """The rank goes on without this device."""

    index: int
    why: str


@dataclass(frozen=True)
class Failed:
    error: BaseException
