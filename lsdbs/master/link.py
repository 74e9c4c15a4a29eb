"""Messages between the master and the ranks. Only the main thread calls MPI."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from queue import Empty, Queue
from typing import Any

from lsdbs.master.launch import world
from lsdbs.master.messages import Lost
from lsdbs.signals import Signals

# MPI's own waiting spins a core, so we poll, and sleep longer the longer nothing has come.
_FIRST_PAUSE = 50e-6
_LONGEST_PAUSE = 4e-3
_IDLE_PAUSE, _IDLE_AFTER = 12e-3, 2.0  # as in a service that has nothing to do
_PAUSE_WITHOUT_MPI = 0.1  # only signals need looking for


class Link:
    """A rank's inbox. Its own threads post to it, and with MPI other ranks send to it."""

    signals: Signals  # those of the analysis that is running

    def __init__(self) -> None:
        # Before Python 3.13, a SimpleQueue that is woken just as its time is up waits for ever.
        self._inbox: Queue[tuple[int, object]] = Queue()
        self._sending: deque[Any] = deque()
        self._comm: Any = None
        self.rank, self.size = 0, 1
        self.lost: set[int] = set()
        if ranks := world():
            from mpi4py.util import pkl5  # sends arrays without a copy, and past 2 GiB in pieces

            self.rank, self.size = ranks.rank, ranks.size
            private, request = ranks.Idup()  # the caller may have messages of its own under way
            _wait_for(request.Test)
            self._comm = pkl5.Intracomm(private)

    def post(self, message: object, sender: int | None = None) -> None:
        self._inbox.put((self.rank if sender is None else sender, message))

    def send(self, rank: int, message: object) -> None:
        if rank not in self.lost:
            with self.signals.held(), self._noting_losses():
                self._sending.append(self._comm.isend((self.rank, message), rank))

    def receive(self, seconds: float = math.inf) -> tuple[int, object]:
        """Waits for a message, and returns its sender with it. After `seconds`, it is None."""
        began, pause = time.monotonic(), 0.0
        with self.signals.held():
            while True:
                self.signals.deliver()
                with suppress(Empty):
                    return self._inbox.get(timeout=pause)
                if self._comm and (arrival := self._poll()):
                    return arrival
                if (waited := time.monotonic() - began) >= seconds:
                    return self.rank, None
                longest = _IDLE_PAUSE if waited > _IDLE_AFTER else _LONGEST_PAUSE
                pause = min(max(2 * pause, _FIRST_PAUSE), longest)
                pause = pause if self._comm else min(_PAUSE_WITHOUT_MPI, seconds - waited)

    def flush(self) -> None:
        """Waits until all that was sent has left this rank."""
        _wait_for(self._is_flushed)

    def close(self) -> None:
        if self._comm is not None:
            self._comm.Free()
        self._comm = None

    def _poll(self) -> tuple[int, object] | None:
        self._is_flushed()
        with self._noting_losses():
            # A probe may only set a transfer going that the next one finds.
            if arrived := self._comm.improbe() or self._comm.improbe():
                sender, message = arrived.recv()
                return None if sender in self.lost else (sender, message)
        return None

    def _is_flushed(self) -> bool:
        """Tests the sends up to the first that is unfinished, so that a call stays cheap."""
        while self._sending:
            request = self._sending.popleft()
            with self._noting_losses():
                if not request.test()[0]:
                    self._sending.append(request)
                    return False
        return True

    @contextmanager
    def _noting_losses(self) -> Iterator[None]:
        """Only an MPI with ULFM gets here after a rank has died. Any other ends the job."""
        try:
            yield
        except RuntimeError as error:
            from mpi4py import MPI

            losses = (MPI.ERR_PROC_FAILED, MPI.ERR_PROC_FAILED_PENDING)
            if not isinstance(error, MPI.Exception) or error.Get_error_class() not in losses:
                raise
            self._comm.Ack_failed()
            for rank in set(self._comm.Get_failed().Translate_ranks()) - self.lost:
                self.lost.add(rank)
                self.post(Lost(), rank)


def _wait_for(is_ready: Callable[[], bool]) -> None:
    pause = _FIRST_PAUSE
    while not is_ready():
        time.sleep(pause)
        pause = min(2 * pause, _LONGEST_PAUSE)
