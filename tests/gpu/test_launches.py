"""How the host uses a card: its memory, its slots and its time."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from emulator import read_log
from numpy.testing import assert_array_equal
from sequences import (
    all_posteriors,
    dna,
    hmm_problem,
    mutated,
    parasail_scores,
    problem_of,
    protein,
    read_hits,
    read_problem,
    scan,
)
from tools import PROTEINS, read_fasta, thorough

from lsdbs.analyses.reads.options import choose_scoring
from lsdbs.errors import DeviceError
from lsdbs.kernels import pairwise
from lsdbs.kernels.devices import Cpu
from lsdbs.kernels.gpu import tuning
from lsdbs.kernels.gpu.context import Context
from lsdbs.kernels.pairwise import SKIPPED, Floors, count_identities
from lsdbs.kernels.reads import BAN, read_aligner
from lsdbs.scoring.pair_model import PairModel
from lsdbs.scoring.scheme import load_scoring

CPU, BLOSUM62 = Cpu.choose(), load_scoring()


def logged(kind, work):
    """The events of the work's second run, whose kernels have been through their trials."""
    work()
    Path("log").unlink()
    work()
    return read_log("log", kind)


def total(events, field):
    return sum(getattr(event, field) for event in events)


def slots_in_a_step(launch):
    settings = dict(word.split("=") for word in launch.kernel.split(",")[1:])
    return 32 * int(settings["ROWS"]) * (1 if settings["NUMBER"] == "Ints" else 2)


@pytest.fixture
def problem(rng):
    subjects = [protein(rng, rng.randint(50, 150)) for _ in range(300)]
    return problem_of(BLOSUM62, [protein(rng, 40), protein(rng, 70)], subjects)


def test_a_database_that_fits_is_copied_once(emulated_gpu, problem):
    gpu = emulated_gpu()
    assert logged("streaming", lambda: scan(gpu, problem)) == []


def test_the_host_sends_a_byte_for_each_subject(emulated_gpu, rng):
    gpu, query = emulated_gpu(), protein(rng, 20)
    few, many = (problem_of(BLOSUM62, [query], ["ACDEFG"] * count) for count in (2000, 22_000))
    sent = [total(logged("upload", lambda p=p: scan(gpu, p, 99)), "bytes") for p in (few, many)]
    assert sent[1] - sent[0] < 1.1 * 20_000


def test_a_database_larger_than_the_card_goes_in_segments(emulated_gpu, problem, monkeypatch):
    monkeypatch.setattr(tuning, "DATABASE_SHARE", 0.001)
    gpu, size = emulated_gpu(memory=16_000_000), len(problem.subjects.codes) + 4 * 300
    streamed = logged("streaming", lambda: scan(gpu, problem, 25))
    assert size / 2 < total(streamed, "bytes") < size  # some segments stay for the second scan


@pytest.mark.parametrize("floor", [1, 25])
def test_segments_change_no_score(gpu, problem, monkeypatch, floor):
    monkeypatch.setattr(tuning, "LONGEST_SEGMENT", 3000)
    assert_array_equal(scan(gpu, problem, floor), scan(CPU, problem, floor))


def test_ranks_that_share_a_card_plan_for_their_part_of_it(emulated_gpu, rng):
    sequences = hmm_problem(PairModel.of_proteins(), [protein(rng, 150) for _ in range(24)])
    for sharers in 1, 4:
        gpu = emulated_gpu(sharers, memory=120_000_000)
        all_posteriors(gpu, sequences)
        largest = max(event.bytes for event in read_log("log", "allocation"))
        assert 0.1 < largest / (120_000_000 / sharers) < 0.22
        Path("log").unlink()


@pytest.mark.parametrize("lengths", [[9], [75], [300], [520], [1100], [40, 200], [60] * 5])
def test_few_queries_score_each_subject_once_in_any_group_and_tape(gpu, rng, lengths):
    """The subjects are unsorted, and some are skipped, so that neighbours end at other columns."""
    queries = [protein(rng, length) for length in lengths]
    subjects = [protein(rng, rng.randint(0, 60)) for _ in range(150)]
    subjects += [mutated(rng, rng.choice(queries)[-rng.randint(5, 90) :]) for _ in range(31)]
    rng.shuffle(subjects)
    problem = problem_of(BLOSUM62, queries, subjects)
    for kinds in [0, 1], [0, 1, SKIPPED]:
        classes = np.array(rng.choices(kinds, k=len(subjects) - 4), np.uint8)
        floors = Floors(3, classes, np.array([[2, 22]] * len(queries), np.int32))
        found, wanted = (
            sorted(pairwise.scanner(d, problem, True).scan(floors).tolist()) for d in (gpu, CPU)
        )
        assert found == wanted != []


def test_a_card_with_little_shared_memory_takes_more_passes(emulated_gpu, rng):
    queries = [protein(rng, 1000)]
    subjects = [mutated(rng, queries[0], rate) for rate in (0.1, 0.7, 1)]
    found = scan(emulated_gpu(capability=75), problem_of(BLOSUM62, queries, subjects))
    assert_array_equal(found, parasail_scores(queries, subjects))
    assert all("NUMBER=Ints" in launch.kernel for launch in read_log("log", "launch"))


def sieved(gpu, query, subjects):
    """Returns the launch that sieves the subjects, and their cells."""
    problem = problem_of(BLOSUM62, [query], sorted(subjects, key=len, reverse=True))
    scan(gpu, replace(problem, subjects=problem.subjects.part(0, 1)), 10_000)
    Path("log").unlink()
    scan(gpu, problem, 10_000)
    (launch,) = read_log("log", "launch")
    return launch, len(query) * problem.subjects.residues


def test_one_query_of_300_residues_fills_the_slots(emulated_gpu, rng):
    """Warps that wait for their block, or for the last block, count as empty."""
    launch, cells = sieved(emulated_gpu(), protein(rng, 300), [*read_fasta(PROTEINS).values()] * 4)
    assert cells / (launch.time * 3 * 2 * slots_in_a_step(launch)) >= 0.85


@thorough
def test_a_long_query_keeps_all_multiprocessors_busy(emulated_gpu, rng):
    subjects = [protein(rng, rng.randint(100, 200)) for _ in range(1000)]
    launch, _ = sieved(emulated_gpu(multiprocessors=7), protein(rng, 5478), subjects)
    assert launch.steps / (launch.time * 7 * 2) >= 0.95


def test_the_sieve_steps_aside_among_relatives(emulated_gpu, rng):
    query, gpu = protein(rng, 50), emulated_gpu()
    problem = problem_of(BLOSUM62, [query], [mutated(rng, query) for _ in range(200)])

    def scan_in_parts():
        scanner = pairwise.scanner(gpu, problem, True)
        for first in range(0, 200, 20):
            floors = Floors(first, np.zeros(20, np.uint8), np.array([[40]], np.int32))
            assert len(scanner.scan(floors)) == 20

    assert len(logged("launch", scan_in_parts)) == 11  # the exact kernel ten times, the sieve once


def test_more_hits_than_there_is_room_for(gpu, problem, monkeypatch):
    monkeypatch.setattr(tuning, "MOST_RESULT_BYTES", 100)
    assert_array_equal(scan(gpu, problem), scan(CPU, problem))


def test_room_that_was_needed_once_is_kept(emulated_gpu, problem, rng, monkeypatch):
    monkeypatch.setattr(tuning, "MOST_RESULT_BYTES", 1)
    root = dna(rng, 60)
    family = [mutated(rng, root, 0.1, "ACGT") for _ in range(6)]
    sequences, scoring = hmm_problem(PairModel.of_nucleotides(), family[:2]), choose_scoring("dna")
    gpu = emulated_gpu()
    assert len(logged("launch", lambda: all_posteriors(gpu, sequences))) == 1
    gpu = emulated_gpu()
    assert len(logged("launch", lambda: read_hits(gpu, scoring, family[:1], [root]))) == 2
    gpu = emulated_gpu()
    assert len(logged("launch", lambda: scan(gpu, problem))) == 1


def test_no_launch_for_distances_is_repeated(emulated_gpu, rng, monkeypatch):
    """Each task has more pairs than the one before, and the last over 65,536."""
    monkeypatch.setattr(tuning, "MOST_RESULT_BYTES", 1)
    gpu, sequences = emulated_gpu(), [protein(rng, 8) for _ in range(300)]
    for count in 2, 20, 150, 300:
        Path("log").write_text("")
        problem, stops = problem_of(BLOSUM62, sequences[:count], sequences), np.full(count, 300)
        found, wanted = (count_identities(d, problem, 0 * stops, stops) for d in (gpu, CPU))
        assert_array_equal(found, wanted)
        assert len(read_log("log", "launch")) == 1 or count == 2  # that one includes the trial


def test_few_long_pairs_of_reads_get_a_warp_each(emulated_gpu, rng):
    gpu, root = emulated_gpu(), dna(rng, 600)
    launches = logged("launch", lambda: read_hits(gpu, choose_scoring("dna"), [root] * 6, [root]))
    assert [launch.blocks * launch.threads for launch in launches] == [6 * 32] * 2


def test_many_short_references_do_not_take_the_warps_from_a_long_one(emulated_gpu, rng):
    references = [dna(rng, 3000), *(dna(rng, 260) for _ in range(100))]
    problem, pairs = read_problem(choose_scoring("dna"), [dna(rng, 20)] * 4, references)
    aligner = read_aligner(emulated_gpu(), problem)
    launches = logged("launch", lambda: aligner.find(pairs, np.empty(0, BAN)))
    assert [launch.kernel.split("=")[-1] for launch in launches] == ["1", "32"]


@pytest.mark.parametrize("kernel", ["reads", "pair_hmm"])
def test_long_pairs_pause_before_a_watchdog_ends_them(emulated_gpu, rng, monkeypatch, kernel):
    reference = protein(rng, 60_000 if kernel == "reads" else 1500)
    read = mutated(rng, reference[-150:])

    def align(device):
        if kernel == "pair_hmm":
            return all_posteriors(device, hmm_problem(PairModel.of_proteins(), [reference, read]))
        problem, pairs = read_problem(BLOSUM62, [read], [reference])
        read_aligner(device, problem).find(pairs, np.empty(0, BAN))
        return pairs.tolist()

    monkeypatch.setattr(f"lsdbs.kernels.{kernel}.gpu.LAUNCH_CELLS", 10**9)
    with pytest.raises(DeviceError, match="the launch timed out"):
        align(emulated_gpu(watchdog=600_000))
    monkeypatch.setattr(f"lsdbs.kernels.{kernel}.gpu.LAUNCH_CELLS", 10_000)
    assert align(emulated_gpu(watchdog=600_000)) == align(CPU)


def test_a_halted_card_launches_no_more(gpu, problem, request):
    request.addfinalizer(gpu.resume)
    gpu.halt()
    with pytest.raises(RuntimeError, match="halted"):
        scan(gpu, problem)


def test_a_halted_cpu_resumes(problem):
    cpu = Cpu.choose()
    cpu.halt()
    with pytest.raises(RuntimeError, match="halted"):
        scan(cpu, problem)
    cpu.resume()
    assert_array_equal(scan(cpu, problem), scan(CPU, problem))


@pytest.mark.parametrize("is_warm", [False, True], ids=["in a trial", "in a scan"])
def test_a_halted_card_resumes_with_its_database(emulated_gpu, problem, monkeypatch, is_warm):
    gpu, wait = emulated_gpu(), Context.wait
    if is_warm:
        scan(gpu, problem, floor=20)
    with monkeypatch.context() as patch, pytest.raises(RuntimeError, match="halted"):
        patch.setattr(Context, "wait", lambda context: (gpu.halt(), wait(context)))
        scan(gpu, problem, floor=20)
    gpu.resume()
    Path("log").unlink()
    assert_array_equal(scan(gpu, problem, floor=20), scan(CPU, problem, floor=20))
    assert not (is_warm and read_log("log", "streaming"))


def test_a_failure_is_named(emulated_gpu, problem):
    with pytest.raises(DeviceError, match="uncorrectable ECC error"):
        scan(emulated_gpu(launches=0), problem)
