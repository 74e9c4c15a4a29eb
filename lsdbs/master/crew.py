"""The ranks, as the master sees them: those that are alive, and what they say."""

import logging
import math
from collections.abc import Collection
from typing import TypeVar

from lsdbs.errors import DeviceError, LsdbsError, Stopped
from lsdbs.master.hardware import allot, binding_complaint, gpu_complaints
from lsdbs.master.link import Link
from lsdbs.master.messages import Equip, Equipped, Hello, Lost
from lsdbs.master.rank import Rank
from lsdbs.master.records import RankRecord
from lsdbs.version import VERSION
from lsdbs.worker.reports import DeviceLost, Done, Failed

log = logging.getLogger("lsdbs")

Answer = TypeVar("Answer")


class Crew:
    def __init__(self, link: Link, own: Rank) -> None:
        """Greets the ranks, and shares out each node's cores, GPUs and memory."""
        self.link, self.own = link, own
        self.records = [RankRecord(0, rank, "") for rank in range(link.size)]
        hellos = self.answers(Hello, self.alive)
        for rank, hello in hellos.items():
            self.records[rank].host = hello.hardware.host
            if hello.version != VERSION:
                raise LsdbsError(
                    f"{self.name(rank)} runs lsdbs {hello.version}, but rank 0 runs {VERSION}"
                )
        hardware = [hello.hardware for hello in hellos.values()]
        for complaint in filter(None, [binding_complaint(hardware), *gpu_complaints(hardware)]):
            log.warning("%s", complaint)
        self._insists_on_gpu = hardware[0].resources.device == "gpu"
        self.allotments = dict(zip(hellos, allot(hardware), strict=True))
        for rank, allotment in self.allotments.items():
            self.order(rank, Equip(allotment))
        for rank, equipped in self.answers(Equipped, self.alive).items():
            self.records[rank].usage = equipped.usage

    def reequip(self) -> None:
        """Gives each rank new devices, and drops all that is under way."""
        self.link.signals.muted = False
        awaited = set(self.alive)
        for rank in awaited:
            self.order(rank, Equip(self.allotments[rank]))
        while awaited:
            rank, message = self.link.receive()
            if isinstance(message, Failed) and isinstance(message.error, Stopped):
                raise message.error
            if isinstance(message, Equipped | Lost):
                awaited.discard(rank)
                self.records[rank].lost = isinstance(message, Lost)

    @property
    def alive(self) -> list[int]:
        return [record.rank for record in self.records if not record.lost]

    def name(self, rank: int) -> str:
        host = self.records[rank].host
        return f"rank {rank} on {host}" if host else f"rank {rank}"

    def order(self, rank: int, order: object) -> None:
        if rank == 0:
            self.own.obey(order)
        else:
            self.link.send(rank, order)

    def ask(self, ranks: Collection[int], order: object, kind: type[Answer]) -> dict[int, Answer]:
        for rank in sorted(ranks, reverse=True):  # rank 0 last, since it obeys on this thread
            self.order(rank, order)
        return self.answers(kind, ranks)

    def answers(self, kind: type[Answer], ranks: Collection[int]) -> dict[int, Answer]:
        """One from each of these ranks that stays alive, in their order."""
        awaited, answers = set(ranks), {}
        while awaited:
            rank, message = self.hear()
            if message is None:
                continue
            awaited.discard(rank)
            if not isinstance(message, Lost):
                assert isinstance(message, kind), f"rank {rank} sent {message!r}"
                answers[rank] = message
        return {rank: answers[rank] for rank in sorted(answers) if not self.records[rank].lost}

    def hear(self, seconds: float = math.inf) -> tuple[int, object]:
        """The next message, or None if there is none for the caller. A rank's failure is raised."""
        rank, message = self.link.receive(seconds)
        if isinstance(message, Failed):  # a signal that stopped that rank may reach this one, too
            self.link.signals.muted = True
        match message:
            case Failed(LsdbsError() as error) if rank:
                raise type(error)(f"{self.name(rank)}: {error}")
            case Failed(error):
                raise error
            case Lost():
                self.records[rank].lost = True
                log.warning("%s is lost; its work goes to the others", self.name(rank))
            case Done():
                self._insists_on_gpu = False
            case DeviceLost(index, why):
                self._lose_gpu(rank, index, why)
                return rank, None
        return rank, message

    def _lose_gpu(self, rank: int, index: int, why: str) -> None:
        """Warns, unless --device gpu has lost every GPU of every rank before any work is done."""
        usage = self.records[rank].usage[index]
        usage.failed, where = True, f"{self.name(rank)}: {usage.device}"
        failed = sum(each.failed for record in self.records for each in record.usage)
        if self._insists_on_gpu and failed == sum(len(a.gpus) for a in self.allotments.values()):
            self.link.signals.muted = True
            raise DeviceError(f"{where} has failed, and --device gpu has no other: {why}")
        log.warning("%s has failed, and its work goes to other devices: %s", where, why)
