from typing import Any

from lsdbs.kernels.selftest import examine
from lsdbs.master.cluster import run_on_cluster
from lsdbs.master.hardware import Resources
from lsdbs.master.master import Master
from lsdbs.options import naming_keywords


@naming_keywords()
def selftest(*, device: str = "auto") -> list[dict[str, Any]]:
    """Tests every kernel on every device of every rank, and returns a row for each.

    A row has the `rank`, `host`, `device` and `kernel`, whether it has `passed`, its rate as
    `gcups`, and the `fault` that was found, or "".
    """

    def lead(master: Master) -> list[dict[str, Any]]:
        return [
            {
                "rank": record.rank,
                "host": record.host,
                "device": verdict.device,
                "kernel": verdict.kernel,
                "gcups": verdict.rate,
                "passed": not verdict.fault,
                "fault": verdict.fault,
            }
            for record, verdicts in master.examine(examine)
            for verdict in verdicts
        ]

    return run_on_cluster(lead, Resources(threads=1, device=device))
