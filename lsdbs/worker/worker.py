"""A thread for each of a rank's devices."""

import threading
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from queue import SimpleQueue
from typing import Any

from lsdbs.errors import DeviceError
from lsdbs.kernels.devices import Device
from lsdbs.kernels.simd import Cpu
from lsdbs.worker import pacing
from lsdbs.worker.job import Job, Span
from lsdbs.worker.queue import TaskQueue
from lsdbs.worker.reports import DeviceLost, Done, Failed, Started, Usage


class Worker:
    """Runs one job at a time, and tells `report`, from any thread, how it goes."""

    _queue: TaskQueue[Any]

    def __init__(
        self, devices: Sequence[Device], only_gpus: bool, report: Callable[[object], None]
    ) -> None:
        """With `only_gpus`, CPU threads keep to the jobs that no GPU can do."""
        self._devices, self._only_gpus, self._report = devices, only_gpus, report
        self._cpus = [index for index, device in enumerate(devices) if isinstance(device, Cpu)]
        self._gpus = [index for index in range(len(devices)) if index not in self._cpus]
        self._usage = [Usage(device.name) for device in devices]
        self._rates: dict[type, dict[int, float]] = {}  # for each kind of job, and each device
        self._unready: set[int] = set()  # the devices that Started waits for
        self._lock = threading.Lock()
        self._orders: list[SimpleQueue[tuple[TaskQueue[Any], bool] | None]] = []
        self._threads = []
        for index in range(len(devices)):
            self._orders.append(SimpleQueue())
            self._threads.append(threading.Thread(target=self._serve, args=(index,), daemon=True))
            self._threads[-1].start()

    def usage(self) -> list[Usage]:
        return list(map(replace, self._usage))

    def start(self, job: Job[Any], compared: bool) -> None:
        """Reports Started. `compared` says that the rank's power decides its share."""
        self._end_job()

        def deliver(span: Span, result: object) -> None:
            self._report(Done(span, result, sum(rates.values()), self.usage()))

        with self._lock:
            gpus = self._gpus if job.uses_gpu else []
            able = gpus if gpus and self._only_gpus else gpus + self._cpus
            known = self._rates.get(type(job), {})
            rates = self._rates[type(job)] = {index: known.get(index, job.pace) for index in able}
            self._queue, self._unready = TaskQueue(job, rates, deliver), set(able)
            self._enlist(able, self._queue, sample=not known and (compared or bool(gpus)))

    def add(self, span: Span) -> None:
        """Reports Done."""
        self._queue.add(span)

    def close(self) -> None:
        """Drops the tasks that have not started, halts those on CPUs, and waits for the others."""
        self._end_job()
        for device in self._devices:
            if isinstance(device, Cpu):
                device.halt()
        for orders in self._orders:
            orders.put(None)
        for thread in self._threads:
            thread.join()

    def _end_job(self) -> None:
        if self._rates:
            self._queue.close()

    def _enlist(self, devices: Iterable[int], queue: TaskQueue[Any], sample: bool) -> None:
        for index in devices:
            self._orders[index].put((queue, sample))

    def _serve(self, index: int) -> None:
        try:
            with closing(self._devices[index]):
                while order := self._orders[index].get():
                    try:
                        self._work(index, *order)
                    except DeviceError as error:
                        self._retire(index, order[0], error)
        except BaseException as error:
            self._report(Failed(error))

    def _work(self, index: int, queue: TaskQueue[Any], sample: bool) -> None:
        job = queue.job
        run = job.runner(self._devices[index])
        if sample:
            queue.rates[index] = _sample(job, run)
        self._ready(index, queue)
        while task := queue.take(index):
            result, seconds = _timed(run, task.span)
            if job.reported:
                self._usage[index].work += task.span.size
                self._usage[index].busy_seconds += seconds
            queue.finish(index, result, seconds)

    def _ready(self, index: int, queue: TaskQueue[Any]) -> None:
        with self._lock:
            if queue is self._queue and index in self._unready:
                self._unready.remove(index)
                if not self._unready:
                    self._report(Started(sum(queue.rates.values())))

    def _retire(self, index: int, queue: TaskQueue[Any], error: DeviceError) -> None:
        """Leaves a GPU's work to the other devices, unless --device gpu never had a usable one."""
        with self._lock:
            self._gpus.remove(index)
            heirs = self._cpus if self._only_gpus and not self._gpus else []
            if heirs and not any(usage.work for usage in self._usage):
                raise error
            self._usage[index].failed = True
            self._report(DeviceLost(index, str(error)))
            queue.replace(index, heirs)
            self._enlist(heirs, queue, sample=False)
        self._ready(index, queue)


def _timed(run: Callable[[Span], object], span: Span) -> tuple[object, float]:
    start = time.perf_counter()
    return run(span), time.perf_counter() - start


def _sample(job: Job[Any], run: Callable[[Span], object]) -> float:
    """The sample test: the rate on ever larger tasks from the middle of the job."""
    middle = job.boundary(job.size // 2)
    part = Span(middle if middle < job.size else 0, job.size)
    run(job.cut(part, 1)[0])  # the first call compiles, allocates and pages in
    size = job.pace * pacing.SAMPLE_SECONDS / 4
    while True:
        span, rest = job.cut(part, size)
        seconds = _timed(run, span)[1]
        if seconds >= pacing.SAMPLE_SECONDS or not rest.size:
            return span.size / seconds
        size = span.size * min(1.2 * pacing.SAMPLE_SECONDS / seconds, 16)
