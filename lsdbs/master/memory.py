"""Finds how much memory a rank may use, and refuses work that needs more."""

import math
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from lsdbs.errors import LsdbsError, UsageError

# Batches, reports and a database's runs are cut to fit this, so that they are the same everywhere.
LEAST_MEMORY = 256 << 20
_RESERVED = 192 << 20  # for those, and for Python, MPI and HDF5 themselves

_SIZE = re.compile(r"\s*(\d+\.?\d*)\s*(?:([KMGT])i?)?B?\s*", re.IGNORECASE)


def parse_size(size: int | str, option: str) -> int:
    """Returns bytes, from a number or from text such as `4G`. As in Slurm, K is 1024."""
    match = _SIZE.fullmatch(str(size))
    if not match:
        raise UsageError(f"{option} must be a size such as 800M or 4G, not {size!r}")
    return int(float(match[1]) * 1024 ** " KMGT".index((match[2] or " ").upper()))


def parse_memory(size: int | str) -> int:
    if (count := parse_size(size, "--memory")) < LEAST_MEMORY:
        raise UsageError(f"--memory must be at least {LEAST_MEMORY >> 20}M, not {count:,} bytes")
    return count


def room_for_work(memory: int) -> int:
    """Returns the bytes that are left for the tasks that are under way."""
    return max(memory, LEAST_MEMORY) - _RESERVED


def require_memory(memory: int, needed: float, what: str, remedy: str = "") -> None:
    """Refuses work that would hold more than `memory` allows. `remedy` is another way out."""
    if needed > room_for_work(memory):
        megabytes = math.ceil((needed + _RESERVED) / (1 << 20))
        size = f"{megabytes}M" if megabytes < 10_000 else f"{math.ceil(megabytes / 1024)}G"
        raise LsdbsError(
            f"{what} needs --memory {size}, but has {memory >> 20}M"
            + (f"; or else {remedy}" if remedy else "")
        )


def job_memory(root: Path = Path("/")) -> int:
    """Returns the bytes that this job may use on this node, for all its ranks there."""
    node = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return min([node, *_cgroup_limits(root), *_slurm_limits()])


def _cgroup_limits(root: Path) -> Iterator[int]:
    """Yields the limits of this process's cgroup and of all above it, in version 1 or 2."""
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if controllers in ("", "memory"):
                name = "memory.limit_in_bytes" if controllers else "memory.max"
                group = Path(path.lstrip("/"))
                for folder in (group, *group.parents):
                    limit = root / "sys/fs/cgroup" / controllers / folder / name
                    with suppress(OSError, ValueError):  # no limit reads as `max`
                        yield int(limit.read_text())


def _slurm_limits() -> Iterator[int]:
    def number(name: str) -> int:
        text = os.environ.get(f"SLURM_{name}", "")
        return int(text) if text.isdecimal() else 0

    for megabytes in (number("MEM_PER_NODE"), number("MEM_PER_CPU") * number("CPUS_ON_NODE")):
        if megabytes:  # 0 is the whole node
            yield megabytes << 20
