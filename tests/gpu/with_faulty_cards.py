"""Searches beside a card that is wrong, and then beside one that fails at each call in turn.

It goes on until the card has been through its set-up and a trial, and prints the calls that failed.
"""

import logging
import os
import sys
import time
from itertools import count
from logging.handlers import BufferingHandler
from pathlib import Path

import lsdbs
from lsdbs.worker import pacing

LOG, CARD = Path(os.environ["EMULATED_LOG"]), os.environ["EMULATED_GPUS"]
pacing.GPU_START = 0  # or so small a search would not start the card
warnings = BufferingHandler(100)
logging.getLogger("lsdbs").addHandler(warnings)


def search(settings=None):
    """Rank 0 holds the run up until the fault has come, or else the CPU might finish before it."""

    def wait_for_the_fault(done):
        deadline = time.monotonic() + 60
        while not (
            "detach" in (log := LOG.read_text()) or ("refusal" in log and "context" not in log)
        ):
            assert time.monotonic() < deadline, log
            time.sleep(0.002)

    LOG.write_text("")
    warnings.flush()
    os.environ["EMULATED_GPUS"] = f"{CARD} {settings}" if settings else ""
    lsdbs.search(*sys.argv[1:], "hits.tsv", progress=settings and wait_for_the_fault)
    return Path("hits.tsv").read_text()


wanted = search()
assert search("wrong WIDTH=1") == wanted and "miscount" in LOG.read_text()
assert "gives wrong results" in warnings.buffer[0].getMessage()
for call in count(1):
    assert search(f"refused_call {call}") == wanted
    log = LOG.read_text()
    print(log.split("refusal call=")[1].split()[0])
    if log.count("launch ") == 2:
        break
