"""The pair HMM's posteriors are the textbook's, and the same bits on every device."""

import random
from collections import Counter
from functools import cache

import numpy as np
import pytest
from sequences import (
    all_posteriors,
    dna,
    hmm_problem,
    listed_matches,
    mutated,
    profile_problem,
    protein,
)
from tools import IS_THOROUGH

from lsdbs.kernels.devices import Cpu
from lsdbs.kernels.gpu import tuning
from lsdbs.kernels.pair_hmm.averaging import AveragingDecoder
from lsdbs.scoring.background import FREQUENCIES
from lsdbs.scoring.pair_model import PROFILE_ODDS, PairModel

PROTEINS = PairModel.of_proteins()
LEAST, ROUNDING = 1 / 32, 0.5 / 255 + 1e-4


def plain_posteriors(model, problem, a, b, frequencies=None):
    """Sums over each gap's length, in both directions, in numbers too wide to need scaling."""
    short, long, short_extension, long_extension = model.transitions
    down, across = (np.arange(*problem.offsets[k : k + 2]) for k in (a, b))
    down_open, across_open = problem.openness[down], problem.openness[across]
    down, across = down[:-1], across[:-1]
    if frequencies is None:
        odds = model.odds[np.ix_(problem.codes[down], problem.codes[across])]
    else:
        odds = PROFILE_ODDS * frequencies[down] / FREQUENCIES @ frequencies[across].T
    odds, (n, m) = odds.astype(np.longdouble), odds.shape
    further = np.arange(max(n, m))
    gaps = short * short_extension**further + long * long_extension**further  # of 1, 2... letters

    flanks = (model.flanks[0].take(np.arange(length), mode="clip") for length in (n, m))
    before = np.outer(*flanks).astype(np.longdouble)  # all but a match's own odds
    ends = before[::-1, ::-1].copy()
    after = ends.copy()
    for i, j in np.ndindex(n - 1, m - 1):
        steps = [
            ((i + 1, j + 1), 1),
            ((slice(i + 2, n), j + 1), gaps[: n - i - 2] * across_open[j + 1]),
            ((i + 1, slice(j + 2, m)), gaps[: m - j - 2] * down_open[i + 1]),
        ]
        for cells, weights in steps:
            before[cells] += before[i, j] * odds[i, j] * weights
    for i, j in reversed(list(np.ndindex(n - 1, m - 1))):
        after[i, j] += odds[i + 1, j + 1] * after[i + 1, j + 1]
        below, beside = np.s_[i + 2 :, j + 1], np.s_[i + 1, j + 2 :]
        after[i, j] += (odds[below] * after[below]) @ gaps[: n - i - 2] * across_open[j + 1]
        after[i, j] += (odds[beside] * after[beside]) @ gaps[: m - j - 2] * down_open[i + 1]
    return (before * odds * after / (before * odds * ends).sum()).astype(float)


@cache
def mixed_family():
    rng = random.Random(0)
    root = protein(rng, 90)
    members = [mutated(rng, root, rng.uniform(0.02, 0.8)) for _ in range(15)]
    members += [
        root[30:55],
        protein(rng, 40) + root[:60],
        protein(rng, 70),
        "W" * 99,
        "W" * 80,
        "A",
    ]
    problem = hmm_problem(PROTEINS, sorted(members, key=len, reverse=True))
    return problem, all_posteriors(Cpu("plain"), problem)


@cache
def profiles():
    rng = random.Random(1)
    root = protein(rng, 60)
    members = [mutated(rng, root, 0.5)[k:] for k in range(0, 36, 2)]
    problem, frequencies = profile_problem(rng, members)
    return problem, all_posteriors(Cpu("plain"), problem), frequencies


@cache
def anchored_family():
    rng = random.Random(2)
    root = dna(rng, 2300)
    members = [mutated(rng, root, 0.04, "ACGT") for _ in range(3)]
    problem = hmm_problem(PairModel.of_nucleotides(), members)
    return problem, all_posteriors(Cpu("plain"), problem)


def assert_as_in_the_textbook(model, problem, pair, matches, frequencies=None):
    wanted = plain_posteriors(model, problem, *pair, frequencies)
    found = np.zeros_like(wanted)
    for row, column, probability in matches:
        found[row, column] += probability
    assert found[found > 0] == pytest.approx(wanted[found > 0], abs=ROUNDING)
    assert found[found > 0].min(initial=1) > LEAST - ROUNDING
    assert wanted[found == 0].max(initial=0) < LEAST + 1e-4


def test_proteins_as_in_the_textbook(rng):
    sequences, posteriors = mixed_family()
    for pair in rng.sample(sorted(posteriors), 25 if IS_THOROUGH else 4):
        assert_as_in_the_textbook(PROTEINS, sequences, pair, posteriors[pair])


def test_nucleotides_as_in_the_textbook(rng):
    model, root = PairModel.of_nucleotides(), protein(rng, 80, "ACGT")
    sequences = hmm_problem(model, [root, mutated(rng, root, 0.3, "ACGTN"), root[20:50]])
    for pair, matches in all_posteriors(Cpu.choose(), sequences).items():
        assert_as_in_the_textbook(model, sequences, pair, matches)


def test_profiles_as_in_the_textbook(rng):
    problem, posteriors, frequencies = profiles()
    for pair in rng.sample(sorted(posteriors), 10 if IS_THOROUGH else 2):
        assert_as_in_the_textbook(PROTEINS, problem, pair, posteriors[pair], frequencies)


@pytest.mark.parametrize("family", [mixed_family, profiles, anchored_family])
def test_the_same_bits_on_every_device(device, family):
    problem, wanted, *_ = family()
    assert all_posteriors(device, problem) == wanted


@pytest.mark.parametrize("room", [1, 200_000])
def test_the_same_bits_in_slabs(cpu, room):
    sequences, wanted = mixed_family()
    assert all_posteriors(Cpu(cpu.instruction_set, room), sequences) == wanted


def test_the_same_bits_on_a_small_card(emulated_gpu):
    sequences, wanted = mixed_family()
    assert all_posteriors(emulated_gpu(memory=16_000_000), sequences) == wanted


def test_the_same_bits_with_pauses_and_too_little_room_for_them(gpu, monkeypatch):
    monkeypatch.setattr(tuning, "MOST_RESULT_BYTES", 1)
    monkeypatch.setattr("lsdbs.kernels.pair_hmm.gpu.LAUNCH_CELLS", 5000)
    sequences, wanted = mixed_family()
    assert all_posteriors(gpu, sequences) == wanted


def test_odds_far_past_the_range_of_a_float(rng):
    """The weight of these alignments is above 10^1000."""
    whole = protein(rng, 2500)
    sequences = hmm_problem(PROTEINS, [whole, whole[:1200] + whole[1300:], whole[2000:2100]])
    for (a, b), matches in all_posteriors(Cpu.choose(), sequences).items():
        sure = {column: row for row, column, probability in matches if probability > 0.5}
        shift = {(0, 1): 100, (0, 2): 2000, (1, 2): 1900}[a, b]
        length = sequences.sequences.lengths()[b]
        right = [
            row - column == (shift if b == 2 or column > 1200 else 0)
            for column, row in sure.items()
        ]
        assert sum(right) > 0.95 * length


def test_a_match_after_a_long_unrelated_stretch_is_not_lost(rng):
    first, second = protein(rng, 300), protein(rng, 300)
    sequences = hmm_problem(PROTEINS, [first + protein(rng, 3000) + second, first + second])
    (matches,) = all_posteriors(Cpu.choose(), sequences).values()
    sure = {(row, column) for row, column, probability in matches if probability > 0.5}
    assert {(k, k) for k in range(290)} | {(3000 + k, k) for k in range(310, 600)} <= sure


def test_positions_beyond_16_bits(rng):
    whole = protein(rng, 70_000)
    for pair, (down, across) in {(0, 1): (69_000, 0), (1, 0): (0, 69_000)}.items():
        members = [[whole, whole[69_000:69_040]][k] for k in pair]
        (matches,) = all_posteriors(Cpu.choose(), hmm_problem(PROTEINS, members)).values()
        sure = [(row, column) for row, column, probability in matches if probability > 0.5]
        assert sure == [(down + k, across + k) for k in range(40)]


def test_profiles_are_averaged_with_their_sequences(device):
    problem, of_profiles, _ = profiles()
    of_letters = all_posteriors(device, problem._replace(profiles=problem.profiles[:0]))
    found = AveragingDecoder(device, problem).posteriors(*np.array([*of_profiles]).T.copy())
    for number, pair in enumerate(of_profiles):
        sums = Counter()
        for row, column, probability in of_profiles[pair] + of_letters[pair]:
            sums[row, column] += round(255 * probability)
        wanted = [(*cell, total // 2 / 255) for cell, total in sorted(sums.items()) if total >= 16]
        assert listed_matches(found, number) == wanted
