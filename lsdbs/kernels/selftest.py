"""Puts a device through every trial, and measures each kernel's rate on made-up sequences."""

from collections.abc import Callable, Iterator
from importlib import import_module
from typing import NamedTuple

from lsdbs.errors import DeviceError
from lsdbs.kernels.devices import Device, Gpu
from lsdbs.kernels.gpu.kernel import Kernel
from lsdbs.kernels.trials import Trial, Workload

# The register of families. Each has a module `trials` with its TRIALS, and `gpu` with `variants`.
_FAMILIES = [
    f"lsdbs.kernels.{name}" for name in ("pairwise", "reads", "pair_hmm", "hmm_filters", "snps")
]

TRIALS: list[Trial] = [
    trial for name in _FAMILIES for trial in import_module(f"{name}.trials").TRIALS
]

_COPIES = 10  # of a trial, which fill the lanes of any instruction set twice
_LEAST_SECONDS = 0.05  # of a run that is timed
_MOST_BUNDLES = 1 << 12


class Verdict(NamedTuple):
    device: str
    kernel: str
    rate: float  # billions of cells a second or, for SNPs, of a pair's samples; 0 after a fault
    fault: str  # empty if the results are right


def every_kernel(architecture: int, shared_bytes: int) -> Iterator[Kernel]:
    """Yields each variant that a card may run, given the shared memory that a block can have."""
    for name in _FAMILIES:
        yield from import_module(f"{name}.gpu").variants(architecture, shared_bytes)


def examine(device: Device) -> list[Verdict]:
    """Returns a verdict for each trial. On a GPU, a trial covers each variant of its kernel."""
    verdicts = []
    for trial in TRIALS:
        try:
            if isinstance(device, Gpu):
                card = device.card()
                for kernel in every_kernel(card.architecture, card.shared_bytes):
                    if kernel.trial is trial:
                        card.admit(kernel)
            if not trial.passes(device, _COPIES):
                raise DeviceError("it gives wrong results")
            verdicts.append(
                Verdict(device.name, trial.name, _rate(device, trial.workload) / 1e9, "")
            )
        except DeviceError as error:
            verdicts.append(Verdict(device.name, trial.name, 0.0, str(error)))
    return verdicts


def _rate(device: Device, workload: Callable[[Device, int], Workload]) -> float:
    bundles = 1
    while True:
        run, units = workload(device, bundles)
        seconds = _time(device, run)
        if seconds < 10 * _LEAST_SECONDS:  # the first run has also allocated and copied
            seconds = _time(device, run)
        if seconds >= _LEAST_SECONDS or bundles == _MOST_BUNDLES:
            return units / seconds
        bundles *= 4


def _time(device: Device, run: Callable[[], object]) -> float:
    start = device.clock()
    run()
    return device.clock() - start
