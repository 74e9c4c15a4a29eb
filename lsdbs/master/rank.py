"""What every rank, 0 too, does on the master's word."""

import pickle
import traceback
from typing import Any

from lsdbs.errors import LsdbsError
from lsdbs.master.hardware import Resources, open_devices, survey
from lsdbs.master.link import Link
from lsdbs.master.messages import Equip, Equipped, Examine, Hello, Load, Loaded, Share, Start, Work
from lsdbs.version import VERSION
from lsdbs.worker.job import Job
from lsdbs.worker.worker import Worker


class Rank:
    """Posts its answers to its own inbox. On a rank but 0, they are passed on from there."""

    inputs: Any
    _job: Job[Any]
    _memory: int

    def __init__(self, link: Link, resources: Resources) -> None:
        self._link, self._resources = link, resources
        self._worker: Worker | None = None

    def greet(self) -> None:
        self._link.post(Hello(VERSION, survey(self._resources)))

    def obey(self, order: object) -> None:
        match order, self._worker:
            case Equip(allotment), _:
                self.close()
                devices = open_devices(self._resources, allotment)
                policy = self._resources.cpu_policy
                self._worker = Worker(devices, policy, self._link.post)
                self._memory = allotment.memory
                self._link.post(Equipped(self._worker.usage()))
            case Load(open_inputs), _:
                with self._link.signals.held(False):  # this may take long
                    self.inputs = open_inputs(self._memory)
                self._link.post(Loaded(self.inputs.fingerprint))
            case Share(inputs), _:
                self.inputs = pickle.loads(inputs)
            case Start(make_job), Worker() as worker:
                self._job = pickle.loads(make_job)(self.inputs)
                worker.start(self._job, self._link.size)
            case Work(span, advice), Worker() as worker:
                if advice is not None:
                    self._job.heed(advice)
                worker.add(span)
            case Examine(examine), Worker() as worker:
                worker.examine(examine)
            case _:
                raise AssertionError(f"unexpected order: {order!r}")

    def close(self) -> None:
        if self._worker is not None:
            self._worker.close()


def portable(error: BaseException) -> BaseException:
    """The error as another rank can raise it. A bug takes its traceback along, as a note."""
    if isinstance(error, LsdbsError) or not isinstance(error, Exception):
        return error
    try:
        copy: BaseException = pickle.loads(pickle.dumps(error))
    except Exception:
        copy = RuntimeError(repr(error))
    copy.add_note("It was raised here:\n" + "".join(traceback.format_exception(error)))
    return copy
