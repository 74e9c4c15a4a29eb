"""Starts threads, and explains it when the system has no room for another."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from itertools import repeat
from typing import TypeVar

from lsdbs.errors import LsdbsError

RAISE_LIMITS = "raise the limit on memory (ulimit -v) or on processes (ulimit -u)"
_READ_AHEAD = 16  # items

Item = TypeVar("Item")
Value = TypeVar("Value")


def start_thread(work: Callable[..., object], *arguments: object) -> threading.Thread:
    """Runs the work on a new thread, which does not keep the process alive."""
    thread = threading.Thread(target=work, args=arguments, daemon=True)
    with _explaining_lack_of_room():
        thread.start()
    return thread


def map_ahead(
    work: Callable[[Item], Value], items: Iterable[Item], threads: int
) -> Generator[Value]:
    """Does as `map`, on several threads, each of which works on one item ahead of the caller."""
    yield from _ahead(work, items, threads, threads) if threads > 1 else map(work, items)


def read_ahead(items: Iterator[Item], has_helper: bool) -> Generator[Item]:
    """Yields the items, none of which may be None. A helper is a thread that makes them."""
    if not has_helper:
        yield from items
        return
    with closing(_ahead(lambda _: next(items, None), repeat(None), 1, _READ_AHEAD)) as made:
        while (item := next(made)) is not None:
            yield item


def _ahead(
    work: Callable[[Item], Value], items: Iterable[Item], threads: int, lead: int
) -> Generator[Value]:
    pool, begun = ThreadPoolExecutor(threads), deque[Future[Value]]()
    try:
        for item in items:
            with _explaining_lack_of_room():
                begun.append(pool.submit(work, item))
            if len(begun) > lead:
                yield begun.popleft().result()
        while begun:
            yield begun.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def _explaining_lack_of_room() -> Iterator[None]:
    try:
        yield
    except RuntimeError:
        raise LsdbsError(f"a thread could not start; {RAISE_LIMITS}") from None
