"""Which of a rank's jobs a device serves. The tests say what time it is."""

import pytest
from fake_jobs import Line

from lsdbs.worker.agenda import Agenda, LiveJob, Priority
from lsdbs.worker.job import Span, Unfinished
from lsdbs.worker.pacing import GRACE, PATIENCE, TURN
from lsdbs.worker.queue import TaskQueue


def agenda_of(*priorities, tasks=1, rates=(1000, 1000)):
    """Each job has so many tasks, which cannot be cut."""
    agenda = Agenda(list(range(len(rates))))
    for number, priority in enumerate(priorities):
        queue = TaskQueue(Line(1000 * tasks, grain=1000), {})
        queue.rates.update(enumerate(rates))
        queue.add(Span(0, 1000 * tasks))
        agenda.add(LiveJob(number, Priority(*priority), queue))
    return agenda


def serve(agenda, now=0.0):
    """Has device 0 do a task at once, and returns the number of its job."""
    assignment = agenda.assign(0, now)
    agenda.release(0, now)
    assignment.live.queue.settle(assignment.work.lease, [])
    return assignment.live.number


def test_jobs_go_by_their_analysis_then_their_own_priority_then_their_age():
    agenda = agenda_of((0, 0), (0, 0), (0, 1), (1, -5), (-1, 9))
    assert [serve(agenda) for _ in range(5)] == [3, 2, 0, 1, 4]
    assert agenda.assign(0, 0) is None


def test_the_next_job_fills_the_tail_of_the_first():
    agenda = agenda_of((0, 0), (0, 0))
    assert [agenda.assign(device, 0).live.number for device in (0, 1)] == [0, 1]


def test_a_slow_thread_does_not_leave_a_task_to_one_that_another_job_occupies():
    agenda = agenda_of((0, 0), (0, 0), rates=(1000, 10))
    assert agenda.assign(1, 0) is None
    assert [agenda.assign(device, 0).live.number for device in (0, 1)] == [0, 1]


def test_a_dear_analysis_gets_a_turn_when_it_has_waited_too_long():
    agenda, late = agenda_of((0, 0), (-1, 0), tasks=9), PATIENCE + 0.1
    times = 1, PATIENCE, late, late + TURN / 2, late + TURN, late + PATIENCE
    assert [serve(agenda, now) for now in times] == [0, 0, 1, 1, 0, 0]


def test_the_jobs_of_one_analysis_keep_their_order_however_long_they_wait():
    agenda = agenda_of((0, 0), (0, 1), tasks=9)
    assert [serve(agenda, now) for now in range(9)] == [1] * 9


def overtaken(priority):
    """Device 0 began a task at time 0, and a job of this priority has waited since time 10."""
    agenda = agenda_of((0, 0), rates=[1000])
    agenda.assign(0, 0)
    (rival,) = agenda_of(priority, rates=[1000]).jobs
    rival.number, rival.waiting_since = 1, 10
    agenda.add(rival)
    return agenda


def test_a_long_task_gives_way_and_gets_twice_as_long_the_next_time():
    agenda = overtaken((1, 0))
    found = [agenda.overstaying(10 + GRACE * part) for part in (0.9, 1.1, 1.9, 2.1)]
    assert found == [[], [0], [], [0]]


@pytest.mark.parametrize("priority", [(0, 1), (-1, 0)])
def test_a_task_gives_way_only_to_a_more_urgent_analysis(priority):
    assert overtaken(priority).overstaying(1000) == []


def test_a_chore_is_never_halted_to_be_done_again():
    agenda = overtaken((1, 0))
    task, rival = agenda.running[0], agenda.jobs.pop(0)
    agenda.release(0, 1)
    task.live.queue.settle(task.work.lease, Unfinished([print]))
    assert agenda.assign(0, 1).work.work is print
    agenda.add(rival)
    assert agenda.overstaying(1000) == []


def test_tasks_that_overlap_share_the_ranks_time():
    agenda = agenda_of((0, 0), (0, 0))
    agenda.assign(0, now=10)
    agenda.assign(1, now=12)
    assert [agenda.release(0, now=16), agenda.release(1, now=17)] == [2 + 2, 2 + 1]
