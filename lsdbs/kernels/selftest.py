"""Puts a device through every trial, and measures each kernel's rate on made-up sequences."""

from collections.abc import Callable
from typing import NamedTuple

from lsdbs.errors import DeviceError
from lsdbs.kernels.devices import Device, Gpu
from lsdbs.kernels.pair_hmm import trials as pair_hmm
from lsdbs.kernels.pairwise import trials as pairwise
from lsdbs.kernels.reads import trials as reads
from lsdbs.kernels.snps import trials as snps
from lsdbs.kernels.trials import Workload

TRIALS = *pairwise.TRIALS, *reads.TRIALS, *pair_hmm.TRIALS, *snps.TRIALS

_COPIES = 10  # of a trial, which fill the lanes of any instruction set twice
_LEAST_SECONDS = 0.05  # of a run that is timed
_MOST_BUNDLES = 1 << 12


class Verdict(NamedTuple):
    device: str
    kernel: str
    rate: float  # billions of cells a second or, for SNPs, of a pair's samples; 0 after a fault
    fault: str  # empty if the results are right


def examine(device: Device) -> list[Verdict]:
    verdicts = []
    for trial in TRIALS:
        try:
            if isinstance(device, Gpu):
                device.verify_variants(trial.name)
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
