"""Who gets which work. Time is simulated, so that these do not depend on the machine."""

import heapq
from itertools import count, takewhile

import pytest
from fake_jobs import Line
from hypothesis import given
from hypothesis import strategies as st
from sequences import hmm_problem

from lsdbs.analyses.msa.posteriors import PosteriorJob
from lsdbs.kernels.gpu.discovery import GpuInfo, GpuSize
from lsdbs.master.hardware import Hardware, Resources, allot, binding_complaint, gpu_complaints
from lsdbs.master.shares import Shares, partition
from lsdbs.scoring.pair_model import PairModel
from lsdbs.worker import pacing
from lsdbs.worker.job import Span
from lsdbs.worker.queue import TaskQueue

CARD = GpuSize(threads=6400, memory=16 << 30)


def simulate(job, measured, speeds, left=None, room=10**9, lost_after=None):
    """Returns the spans that were done, and when each rank finished. The last rank may be lost."""
    shares, spans = Shares(job, left or [Span(0, job.size)], measured, 1.0), []
    clocks, finished = [(0.0, rank) for rank in range(len(speeds))], [0.0] * len(speeds)
    while span := shares.lease(clocks[0][1], room):
        now, rank = heapq.heappop(clocks)
        if lost_after is not None and len(spans) >= lost_after and rank == len(speeds) - 1 > 0:
            shares.lose(rank, [span])
            continue
        finished[rank] = now + span.size / speeds[rank]
        shares.powers[rank] = speeds[rank]
        heapq.heappush(clocks, (finished[rank], rank))
        spans.append(span)
    return spans, finished


def test_shares_are_in_proportion_to_power():
    shares = partition(Line(900), [Span(0, 200), Span(300, 900)], [1, 3, 0, 4])
    assert list(map(list, shares)) == [[(0, 100)], [(100, 200), (300, 500)], [], [(500, 900)]]


@given(
    job=st.builds(Line, st.integers(1, 10_000), st.integers(1, 500), st.booleans()),
    powers=st.lists(st.floats(1, 1e4), min_size=1, max_size=9),
    cuts=st.lists(st.integers(1, 10_000)),
    room=st.integers(1, 5000),
    lost_after=st.none() | st.integers(0, 20),
)
def test_leases_cover_what_is_left_once(job, powers, cuts, room, lost_after):
    edges = sorted({0, job.size, *map(job.boundary, cuts)})
    left = list(map(Span, edges[::2], edges[1::2]))
    spans = sorted(simulate(job, powers, powers[::-1], left, room, lost_after)[0])
    assert [k for span in spans for k in range(*span)] == [k for span in left for k in range(*span)]
    assert all(0 < span.size <= max(room + job.grain, job.grain) for span in spans)
    assert all(job.boundary(span.start) == span.start for span in spans)


@pytest.mark.parametrize("speeds", [(1000, 500), (1000, 100), (500, *[1000] * 99)])
def test_the_end_of_a_stragglers_share_is_taken_over(speeds):
    job = Line(10 * sum(speeds))
    finished = simulate(job, [1000] * len(speeds), speeds)[1]
    assert max(finished) < 10.5


@pytest.mark.parametrize("ranks", [2, 100, 5000])
def test_more_ranks_do_not_mean_more_leases_than_the_master_can_answer(ranks):
    shares = Shares(Line(20_000 * ranks), [Span(0, 20_000 * ranks)], [1000] * ranks, 15)
    leases = sum(1 for _ in takewhile(bool, (shares.lease(k % ranks, 10**9) for k in count())))
    assert leases * pacing._MASTER_SECONDS < 20  # the job's own seconds


@pytest.mark.parametrize("is_followed", [False, True])
def test_leases_start_short_and_shrink_again_only_if_no_job_follows(is_followed):
    shares = Shares(Line(80_000), [Span(0, 80_000)], [10_000] * 2, 15)
    leases = (shares.lease(k % 2, 10**9, is_followed) for k in count())
    seconds = [span.size / 10_000 for span in takewhile(bool, leases)]
    assert seconds[:4] == [pacing.SHORTEST_LEASE] * 4 and seconds[4] > 0.9
    assert (seconds[-3] == 1) == is_followed


def queue_of(job, rates, gpus=None):
    queue = TaskQueue(job, gpus or {})
    queue.rates.update(enumerate(rates))
    queue.add(Span(0, job.size))
    return queue


def offer(queue, device):
    """The span that a device would take now."""
    task = queue.take(device)
    return task and task.span


def test_a_slow_device_does_not_take_the_last_large_task():
    queue = queue_of(Line(1000, grain=100), [1000, 10])
    assert offer(queue, 1) is None and offer(queue, 0) == Span(0, 100)


def test_a_cpu_leaves_a_gpu_the_job_that_it_does_in_the_time_of_a_task():
    queue = queue_of(Line(8000), [1000, 1_000_000], {1: CARD})
    assert offer(queue, 0) is None and offer(queue, 1) == Span(0, 8000)


class Pairs(Line):
    """Bundles of 64 pairs, each of which takes a GPU's thread 1.28 s."""

    def __init__(self, pairs):
        super().__init__(10 * pairs, grain=640, partitioned=False)

    def thread_work(self, span):
        return 10


def test_a_gpu_gets_a_pair_for_each_thread_however_long_one_takes():
    job, rate_of_one_bundle = Pairs(64_000), 640 / 1.28
    shares = Shares(job, [Span(0, job.size)], [rate_of_one_bundle, 1000], 1.0)
    shares.gpus[0] = CARD
    assert [shares.lease(rank, 10**9).size for rank in (0, 1)] == [64_000, 1280]
    assert offer(queue_of(job, [1000, rate_of_one_bundle], {1: CARD}), 1) == Span(0, 64_000)


def test_a_full_gpu_that_was_slow_gets_only_its_part_of_the_rest():
    queue = queue_of(Pairs(12_800), [10_000, 10_000], {1: CARD})
    task = queue.take(1)
    assert task.span == Span(0, 64_000)
    queue.measure(1, task, seconds=25.6)  # a quarter of the CPU's rate
    assert 12_000 < offer(queue, 1).size < 14_000


def test_a_gpu_gets_no_more_long_proteins_than_its_memory_holds():
    def pairs(length):
        job = PosteriorJob(hmm_problem(PairModel.of_proteins(), ["A" * length] * 2))
        return job.gpu_fill(Span(0, job.size), CARD) / length**2

    assert pairs(200) == CARD.threads and 100 < pairs(10_000) < 300


def test_gpus_share_a_job_that_would_fill_only_one():
    job = Pairs(6400)
    shares = Shares(job, [Span(0, job.size)], [500, 500], 1.0)
    shares.gpus[:] = CARD
    assert [shares.lease(rank, 10**9).size for rank in (0, 1)] == [32_000, 32_000]


def test_a_gpu_leaves_the_cpus_what_they_do_before_it_has_done_one_pair():
    queue = queue_of(Pairs(64), [1000, 10**6], {1: CARD})
    assert offer(queue, 1) is None and offer(queue, 0) == Span(0, 640)


def rank(host, cores, gpus="", obstacles=(), **resources):
    seen = [GpuInfo("H100", ordinal, uuid, CARD) for ordinal, uuid in enumerate(gpus)]
    return Hardware(host, list(cores), seen, Resources(**resources), 8, 4 << 30, obstacles)


def sharers(allotment):
    return {gpu.uuid: count for gpu, count in allotment.gpus.items()}


def test_ranks_of_a_node_share_out_its_cores_gpus_and_memory():
    ranks = [rank("a", range(8), "xyz")] * 2 + [
        rank("b", range(4), "x"),
        rank("b", [0], memory="1G"),
    ]
    found = [(each.cores, list(sharers(each)), each.memory >> 30) for each in allot(ranks)]
    assert found == [(4, ["x", "z"], 2), (4, ["y"], 2), (3, ["x"], 2), (1, [], 1)]


def test_ranks_that_must_share_a_gpu_know_how_many_they_are():
    ranks = [rank("a", [0], "xy", device="gpu"), rank("b", [0], "z", device="gpu")]
    found = list(map(sharers, allot([ranks[0], ranks[0], ranks[1], ranks[0]])))
    assert found == [{"x": 2}, {"y": 1}, {"z": 1}, {"x": 2}]


def test_a_reason_for_an_unused_gpu_is_given_once():
    ranks = [rank(host, [0], obstacles=["it is too old"]) for host in "aabcde"]
    assert gpu_complaints(ranks[:2]) == ["it is too old"]
    assert gpu_complaints([*ranks, rank("f", [0])]) == ["on a, b, c and 2 more, it is too old"]


def test_binding_that_wastes_cores_gets_a_complaint():
    assert "on a are bound to 2 of its 8" in binding_complaint([rank("a", [0]), rank("a", [1])])
    assert not binding_complaint([rank("a", [core]) for core in range(8)])
    assert not binding_complaint([rank("a", [0], threads=1)])
