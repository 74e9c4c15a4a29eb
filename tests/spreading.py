"""A program of lsdbs, made to share even a small job among all its ranks and devices.

Left to itself, it gives such a job to whichever device comes first. These rules do not go by the
clock, so they hold on a busy machine too.
"""

import sys

from lsdbs import cli
from lsdbs.analyses.hmm.flags import PROGRAMS
from lsdbs.master.records import Ledger
from lsdbs.master.shares import Shares, Window
from lsdbs.worker import pacing
from lsdbs.worker.queue import TaskQueue

LEASES = 24  # of a job that can be cut so finely
WORKERS = set()  # the rank and the number of each device whose results have reached rank 0


def share_in_small_leases(self, job, *others, share=Shares.__init__):
    job.largest_piece = min(job.largest_piece, max(job.size // LEASES, 1))
    share(self, job, *others)


def lease_an_item_for_each_thread(self, seconds, first, threads, _, start=Window.__init__):
    start(self, seconds, first, threads, 1e-9)


def take_in_turn(self, device, elsewhere=(), take=TaskQueue.take):
    """No device gets a second task before each has had its first."""
    served = vars(self).setdefault("served", set())
    unserved = {*self.rates, *(self._gpus if self.job.uses_gpu else ())} - served
    if not unserved or device not in self.rates or (self._chores and device not in self._gpus):
        return take(self, device, elsewhere)
    if device in served:
        return None
    served.add(device)
    rates, self.rates = self.rates, {device: self.rates[device]}  # so that it cannot be too slow
    task, self.rates = take(self, device), rates
    return task


def note_the_devices(self, rank, done, add=Ledger.add):
    WORKERS.update((rank, device) for device, (units, _) in done.usage.items() if units)
    add(self, rank, done)


if __name__ == "__main__":
    Shares.__init__, Window.__init__ = share_in_small_leases, lease_an_item_for_each_thread
    TaskQueue.take, Ledger.add = take_in_turn, note_the_devices
    pacing.useful_ranks = lambda seconds: 1000
    pacing.GPU_START = pacing.HELPER_COST = 0
    try:
        getattr(cli, sys.argv.pop(1) if sys.argv[1] in PROGRAMS else "main")()
    finally:
        if WORKERS:
            print("devices that did work:", len(WORKERS), file=sys.stderr)
