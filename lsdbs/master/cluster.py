"""Runs an analysis on however many ranks there are. Without a launcher, that is one."""

from collections.abc import Callable
from typing import TypeVar, cast

from lsdbs.errors import LsdbsError
from lsdbs.master.crew import Crew
from lsdbs.master.hardware import Resources
from lsdbs.master.link import Link
from lsdbs.master.master import Master
from lsdbs.master.messages import Bye, Finish, Lost
from lsdbs.master.rank import Rank, portable
from lsdbs.worker.reports import Failed

Value = TypeVar("Value")


def run_on_cluster(analysis: Callable[[Master], Value], resources: Resources) -> Value:
    """Every rank calls this. Rank 0 runs `analysis`; all return its value, or raise its error."""
    link = Link()
    rank = Rank(link, resources)
    try:
        return _lead(link, rank, analysis) if link.rank == 0 else cast(Value, _follow(link, rank))
    finally:
        rank.close()
        link.close()


def run_on_leader(work: Callable[[], Value]) -> Value:
    """Like `run_on_cluster`, for work that rank 0 does alone."""
    return run_on_cluster(lambda master: work(), Resources(threads=1, device="cpu"))


def _lead(link: Link, rank: Rank, analysis: Callable[[Master], Value]) -> Value:
    try:
        rank.greet()
        value = analysis(Master(Crew(link, rank)))
    except BaseException as error:
        _dismiss(link, Finish(error=portable(error)))
        raise
    _dismiss(link, Finish(value))
    return value


def _dismiss(link: Link, finish: Finish) -> None:
    """Reads whatever is still under way, so that no rank is left waiting to send."""
    link.signals.muted = True
    present = set(range(1, link.size))
    for other in present:
        link.send(other, finish)
    while not present <= link.lost:
        sender, message = link.receive()
        if isinstance(message, Bye):
            present.remove(sender)


def _follow(link: Link, rank: Rank) -> object:
    """No rank leaves before the master's word, since a launcher may then kill the others."""
    finish, greeted = None, False
    with link.signals.held():
        while finish is None:
            try:
                if not greeted:
                    greeted = True
                    rank.greet()
                finish = _attend(link, rank)
            except BaseException as error:
                link.post(Failed(error))
        link.signals.muted = True
    link.send(0, Bye())
    if finish.error is not None:
        raise finish.error
    return finish.value


def _attend(link: Link, rank: Rank) -> Finish | None:
    match link.receive():
        case 0, Finish() as finish:
            return finish
        case 0, Lost():
            return Finish(error=LsdbsError("rank 0 is lost"))
        case 0, order:
            rank.obey(order)
        case _, Failed(error):
            link.send(0, Failed(portable(error)))
        case sender, report if sender == link.rank:
            link.send(0, report)
    return None
