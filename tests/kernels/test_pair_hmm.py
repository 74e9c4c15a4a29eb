"""The pair HMM's posteriors are the textbook's, and the same bits on every device."""

import random
from functools import cache

import numpy as np
import pytest
from sequences import all_posteriors, capped, mutated, protein
from tools import IS_THOROUGH

from lsdbs.kernels.devices import Cpu
from lsdbs.kernels.gpu import tuning
from lsdbs.kernels.pair_hmm import CERTAIN
from lsdbs.scoring.pair_model import PairModel

PROTEINS = PairModel.of_proteins()
LEAST = 1 / 32


def plain_posteriors(model, sequences, a, b):
    """Sums over each gap's length, in both directions, in numbers too wide to need scaling."""
    short, long, short_extension, long_extension, loose = model.transitions
    (down, down_open), (across, across_open) = (
        (sequences.codes[start : end - 1], sequences.openness[start:end])
        for start, end in (sequences.offsets[k : k + 2] for k in (a, b))
    )
    odds = model.odds[np.ix_(down, across)].astype(np.longdouble)
    n, m = odds.shape
    further = np.arange(max(n, m))
    gaps = short * short_extension**further + long * long_extension**further  # of 1, 2... letters

    before, after = np.full((2, n, m), loose, np.longdouble)  # all but a match's own odds
    before[0, 0] += 1
    after[-1, -1] += 1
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
    total = (before * odds).sum() * loose + before[-1, -1] * odds[-1, -1]
    return (before * odds * after / total)[1:-1, 1:-1].astype(float)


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
    sequences = capped(PROTEINS, sorted(members, key=len, reverse=True))
    return sequences, all_posteriors(Cpu("plain"), sequences)


def assert_as_in_the_textbook(model, sequences, pair, matches):
    wanted = plain_posteriors(model, sequences, *pair)
    found = np.zeros_like(wanted)
    for row, column, probability in matches:
        found[row, column] += probability / CERTAIN
    assert found[found > 0] == pytest.approx(wanted[found > 0], abs=1e-4)
    assert found[found > 0].min(initial=1) > LEAST - 1e-4
    assert wanted[found == 0].max(initial=0) < LEAST + 1e-4


def test_proteins_as_in_the_textbook(rng):
    sequences, posteriors = mixed_family()
    for pair in rng.sample(sorted(posteriors), 25 if IS_THOROUGH else 4):
        assert_as_in_the_textbook(PROTEINS, sequences, pair, posteriors[pair])


def test_nucleotides_as_in_the_textbook(rng):
    model, root = PairModel.of_nucleotides(), protein(rng, 80, "ACGT")
    sequences = capped(model, [root, mutated(rng, root, 0.3, "ACGTN"), root[20:50]])
    for pair, matches in all_posteriors(Cpu.choose(), sequences).items():
        assert_as_in_the_textbook(model, sequences, pair, matches)


def test_the_same_bits_on_every_device(device):
    sequences, wanted = mixed_family()
    assert all_posteriors(device, sequences) == wanted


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
    sequences = capped(PROTEINS, [whole, whole[:1200] + whole[1300:], whole[2000:2100]])
    for (a, b), matches in all_posteriors(Cpu.choose(), sequences).items():
        sure = {column: row for row, column, probability in matches if probability > CERTAIN / 2}
        shift = {(0, 1): 100, (0, 2): 2000, (1, 2): 1900}[a, b]
        length = sequences.lengths()[b] - 2
        right = [
            row - column == (shift if b == 2 or column > 1200 else 0)
            for column, row in sure.items()
        ]
        assert sum(right) > 0.95 * length


def test_a_match_after_a_long_unrelated_stretch_is_not_lost(rng):
    first, second = protein(rng, 300), protein(rng, 300)
    sequences = capped(PROTEINS, [first + protein(rng, 3000) + second, first + second])
    (matches,) = all_posteriors(Cpu.choose(), sequences).values()
    sure = {(row, column) for row, column, probability in matches if probability > CERTAIN / 2}
    assert {(k, k) for k in range(290)} | {(3000 + k, k) for k in range(310, 600)} <= sure
