"""A cluster of several ranks, from one analysis to the next."""

import os
import time
from contextlib import closing
from functools import partial

import numpy as np
import pytest
from fake_jobs import Line, Opened, units

from lsdbs.errors import LsdbsError
from lsdbs.master.cluster import Cluster
from lsdbs.master.hardware import Resources
from lsdbs.master.messages import Bye

pytestmark = pytest.mark.mpi(min_size=2)

UNPACKED = []  # the parcels that have reached this rank


@pytest.fixture
def cluster():
    with closing(Cluster(Resources(threads=1, device="cpu"))) as cluster:
        yield cluster


def line(inputs, size=1000, spared=None):
    """It fails in every process but `spared`, if one is given."""
    if spared not in (None, os.getpid()):
        raise LsdbsError("a planted fault")
    assert inputs.process == os.getpid()
    return Line(size)


def unpack(item):
    UNPACKED.append(item)
    return item


class Parcel(int):
    def __reduce__(self):
        return unpack, (int(self),)


def sign(inputs, cpu, parcel):
    return [np.array([inputs + parcel, os.getpid()])]


def test_resident_inputs_outlive_a_failure_on_other_ranks(cluster):
    def analysis(master, fails=False):
        master.use(resident)
        results = [[], []]
        jobs = partial(line, spared=os.getpid() if fails else None), partial(line, size=500)
        pending = [master.submit(job, own.append) for job, own in zip(jobs, results, strict=True)]
        for each in pending[::-1]:
            each.wait()
        return list(map(units, results)), [rank.work for rank in master.report().ranks]

    resident = cluster.run(lambda master: master.keep(Opened.open, "db"))
    (own,) = cluster._rank.inputs.values()
    with pytest.raises(LsdbsError, match=r"rank \d+ on .*: a planted fault"):
        cluster.run(partial(analysis, fails=True))
    found, work = cluster.run(analysis)
    assert found == [list(range(1000)), list(range(500))] and all(work) and sum(work) == 1500
    assert cluster._rank.inputs[resident.number] is own
    cluster.release(resident)
    assert not cluster._rank.inputs


def test_a_parcel_reaches_only_the_rank_that_does_its_item(cluster):
    def analysis(master):
        master.share(1000)
        rows = []
        master.map(sign, Parcel, [1.0] * 40, lambda k, arrays: rows.append(arrays[0])).wait()
        return np.array(rows), master.ranks, os.getpid()

    rows, ranks, leader = cluster.run(analysis)
    assert rows[:, 0].tolist() == list(range(1000, 1040)) and len(set(rows[:, 1])) == ranks
    own = np.flatnonzero(rows[:, 1] == os.getpid()).tolist()
    assert ([] if os.getpid() == leader else own) == UNPACKED
    assert not cluster._rank.inputs and not cluster._rank._worker._jobs


def test_a_start_that_failed_on_one_rank_can_be_tried_again(cluster, monkeypatch):
    with monkeypatch.context() as patch:
        if cluster._link.rank == 1:
            patch.setenv("LSDBS_SIMD", "mmx")
        if cluster._link.rank == 2:  # rank 1 greets again before this one has taken its leave

            def send_late(rank, message, send=cluster._link.send):
                time.sleep(0.3 * isinstance(message, Bye))
                send(rank, message)

            patch.setattr(cluster._link, "send", send_late)
        with pytest.raises(LsdbsError, match="mmx"):
            cluster.run(lambda master: None)
    assert cluster.run(lambda master: len(master.examine(type))) == cluster._link.size
