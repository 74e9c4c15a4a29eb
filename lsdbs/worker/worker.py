"""A thread for each of a rank's devices."""

import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from enum import Enum, auto
from functools import cache, partial
from queue import SimpleQueue
from typing import Any

from lsdbs.errors import DeviceError
from lsdbs.kernels.devices import Cpu, Device, Gpu
from lsdbs.worker import pacing
from lsdbs.worker.job import Job, Runner, Span, Unfinished
from lsdbs.worker.queue import Chore, TaskQueue
from lsdbs.worker.reports import DeviceLost, Done, Examined, Failed, Started, Usage


class CpuPolicy(Enum):
    """Which CPU threads take tasks beside GPUs. All take chores, and jobs that no GPU can do."""

    ALL = auto()
    ALL_BUT_FEEDERS = auto()  # leaves a core to feed each GPU, but has one thread at least
    NONE = auto()


class Worker:
    """Runs one job at a time, and tells `report`, from any thread, how it goes."""

    _queue: TaskQueue[Any]

    def __init__(
        self, devices: Sequence[Device], policy: CpuPolicy, report: Callable[[object], None]
    ) -> None:
        self._devices, self._policy, self._report = devices, policy, report
        self._cpus = [index for index, device in enumerate(devices) if isinstance(device, Cpu)]
        self._gpu_sizes = {i: d.info.size for i, d in enumerate(devices) if isinstance(d, Gpu)}
        self._gpus = list(self._gpu_sizes)  # that have not failed
        self._cpu_seconds = 0.0  # that CPUs alone would take for the jobs so far that GPUs can do
        self._usage = [Usage(device.name) for device in devices]
        self._rates: dict[type, dict[int, float]] = {}  # for each kind of job, and each device
        self._enlisted: set[int] = set()  # the devices that have been given the job
        self._unready: set[int] = set()  # those of them that Started waits for
        self._lock = threading.RLock()
        self._orders: list[SimpleQueue[Callable[[], None] | None]] = []
        self._threads = []
        for index in range(len(devices)):
            self._orders.append(SimpleQueue())
            self._threads.append(threading.Thread(target=self._serve, args=(index,), daemon=True))
            self._threads[-1].start()

    def usage(self) -> list[Usage]:
        return list(map(replace, self._usage))

    def start(self, job: Job[Any], ranks: int) -> None:
        """Reports Started. So many ranks may share the job.

        CPUs do not wait for a GPU. It joins them after its sample test, which compiles and tries
        its kernels.
        """
        self._end_job()

        def deliver(span: Span, result: object) -> None:
            self._report(Done(span, result, queue.capacity(), self.usage()))

        with self._lock:
            rates = self._rates.setdefault(type(job), {})
            gpus, cpus = self._choose_devices(job, job.size / ranks)
            self._queue = queue = TaskQueue(job, self._gpu_sizes, deliver)
            self._enlisted, self._unready = set(), set(cpus or gpus)
            if not job.partitioned or ranks == 1:  # no share depends on the rank's power
                rates.update((index, job.pace) for index in cpus if index not in rates)
            for index in rates.keys() & {*gpus, *cpus}:
                queue.join(index, rates[index])
            self._enlist(gpus + cpus, samples=True)

    def add(self, span: Span) -> None:
        """Reports Done."""
        self._queue.add(span)

    def examine(self, examine: Callable[[Device], object]) -> None:
        """Reports Examined, with what the function says of each GPU and of one CPU thread."""
        self._end_job()
        chosen, findings = self._gpus + self._cpus[:1], {}

        def visit(index: int) -> None:
            try:
                finding = examine(self._devices[index])
            except DeviceError as error:  # no other device can answer in its place
                return self._report(Failed(error))
            with self._lock:
                findings[index] = finding
                if len(findings) == len(chosen):
                    self._report(Examined([findings[each] for each in chosen]))

        for index in chosen:
            self._orders[index].put(partial(visit, index))

    def close(self) -> None:
        """Drops the tasks that have not started, and halts the others."""
        self._end_job()
        for device, orders in zip(self._devices, self._orders, strict=True):
            device.halt()
            orders.put(None)
        for thread in self._threads:
            thread.join()

    def _choose_devices(self, job: Job[Any], units: float) -> tuple[list[int], list[int]]:
        """Returns the GPUs and the CPUs that are to take tasks, of about so many units in all."""
        gpus, rates = self._gpus, self._rates[type(job)]
        if not job.uses_gpu or not gpus:
            return [], self._cpus
        if self._policy is CpuPolicy.NONE:
            return gpus, []
        self._cpu_seconds += units / job.pace / len(self._cpus)
        if self._cpu_seconds < pacing.GPU_START:
            return [], self._cpus

        if power := sum(rates.get(gpu, 0) for gpu in gpus):
            saved = units / power * rates.get(self._cpus[0], job.pace) / power  # by each CPU thread
            is_prompt = job.gpu_latency(Span(0, job.size)) < pacing.SHORTEST_TASK
            if is_prompt and saved < pacing.HELPER_COST:
                return gpus, []
        if self._policy is CpuPolicy.ALL:
            return gpus, self._cpus
        return gpus, self._cpus[: -len(gpus)] or self._cpus[:1]

    def _end_job(self) -> None:
        if self._rates:
            self._queue.close()

    def _enlist(self, devices: Iterable[int], samples: bool = False) -> None:
        """Gives devices the job. With `samples`, they measure their rate if need be, and join."""
        with self._lock:
            for index in set(devices) - self._enlisted:
                self._enlisted.add(index)
                self._orders[index].put(partial(self._work, index, self._queue, samples))

    def _serve(self, index: int) -> None:
        try:
            try:
                with closing(self._devices[index]):
                    while order := self._orders[index].get():
                        order()
            except DeviceError as error:
                self._retire(index, error)
        except BaseException as error:
            self._report(Failed(error))

    def _work(self, index: int, queue: TaskQueue[Any], samples: bool) -> None:
        if queue.is_closed:
            return
        job, device, rates = queue.job, self._devices[index], self._rates[type(queue.job)]
        runner = cache(partial(_runner, job, device))
        if samples and index not in rates:
            rates[index] = _sample(job, device, runner())
        if samples:
            queue.join(index, rates[index])
        self._ready(index, queue)
        while task := queue.take(index):
            if isinstance(task, Chore):
                assert isinstance(device, Cpu)
                queue.settle(task.lease, task.work(device))
                continue
            outcome, seconds = _timed(device, runner(), task.span)
            if job.reported:
                self._usage[index].work += task.span.size
                self._usage[index].busy_seconds += seconds
            if isinstance(outcome, Unfinished):
                self._enlist(self._cpus)
            rates[index] = queue.finish(index, outcome, seconds)

    def _ready(self, index: int, queue: TaskQueue[Any]) -> None:
        with self._lock:
            if queue is self._queue and index in self._unready:
                self._unready.remove(index)
                if not self._unready:
                    self._report(Started(queue.capacity()))

    def _retire(self, index: int, error: DeviceError) -> None:
        """Leaves a GPU's work to the other devices."""
        with self._lock:
            self._gpus.remove(index)
            queue, heirs = self._queue, [] if self._gpus else self._cpus
            self._usage[index].failed = True
            self._report(DeviceLost(index, str(error)))
            for heir in heirs:
                queue.join(heir, self._rates[type(queue.job)].get(heir, queue.job.pace))
            queue.leave(index)
            self._enlist(heirs)
            self._ready(index, queue)


def _runner(job: Job[Any], device: Device) -> Runner[Any]:
    """Returns the job's runner for a device. A CPU does its own chores at once."""
    run = job.runner(device)

    def run_to_the_end(span: Span) -> object:
        outcome = run(span)
        if isinstance(outcome, Unfinished) and isinstance(device, Cpu):
            return job.merge([chore(device) for chore in outcome.chores])
        return outcome

    return run_to_the_end


def _timed(device: Device, run: Runner[Any], span: Span) -> tuple[object, float]:
    start = device.clock()
    return run(span), device.clock() - start


def _sample(job: Job[Any], device: Device, run: Runner[Any]) -> float:
    """The sample test: the rate on ever larger tasks from the middle of the job."""
    middle = job.boundary(job.size // 2)
    part = Span(middle if middle < job.size else 0, job.size)
    if isinstance(device, Gpu) and job.gpu_latency(part) > pacing.SAMPLE_SECONDS:
        return job.pace  # a sample would take as long as a task that fills the card
    run(job.cut(part, 1)[0])  # the first call allocates and pages in
    size = job.pace * pacing.SAMPLE_SECONDS / 4
    while True:
        span, rest = job.cut(part, size)
        seconds = _timed(device, run, span)[1]
        if seconds >= pacing.SAMPLE_SECONDS or not rest.size:
            return span.size / seconds
        size = span.size * min(1.2 * pacing.SAMPLE_SECONDS / seconds, 16)
