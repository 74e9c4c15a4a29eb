"""Jobs and inputs without biology, whose every step a test can watch or hold."""

import os
import threading
from typing import NamedTuple

import numpy as np

from lsdbs.worker.job import Job

TIMEOUT = 60  # only a broken test waits this long


class Line(Job):
    """It can be cut at every multiple of `grain`. A result lists the spans that were done."""

    pace = 1000

    def __init__(self, size, grain=1, partitioned=True, on_task=lambda device, span: None):
        self.size, self.grain, self.partitioned, self._on_task = size, grain, partitioned, on_task

    def boundary(self, position):
        return min(-(-position // self.grain) * self.grain, self.size)

    def runner(self, device):
        def run(span):
            self._on_task(device, span)
            return np.array([span])

        return run

    def merge(self, results):
        return np.concatenate(results)

    def to_arrays(self, result):
        return [result]

    def from_arrays(self, arrays):
        return arrays[0]

    def footprint(self, span):
        return span.size


class Steps(Line):
    """Each of its units is a lease and a task of its own."""

    largest_piece = 1

    def __init__(self, inputs, size, on_task=lambda device, span: None):
        super().__init__(size, partitioned=False, on_task=on_task)


def units(results):
    """Returns the units that the results of a Line cover."""
    return sorted(k for result in results for span in result for k in range(*span))


class Gate:
    """Holds the tasks that come to it until it is opened, or their device is halted."""

    def __init__(self):
        self.reached, self.opened, self.halted = (threading.Event() for _ in range(3))

    def __call__(self, device, span):
        self.reached.set()
        for _ in range(100 * TIMEOUT):  # like a kernel, it has to look at the flag
            if device.halted[0]:
                self.halted.set()
                raise RuntimeError("halted")
            if self.opened.wait(0.01):
                return
        raise TimeoutError


class Opened(NamedTuple):
    """Inputs that know which process has opened them."""

    fingerprint: str
    process: int

    @classmethod
    def open(cls, memory):
        return cls("same everywhere", os.getpid())
