"""The aligner of reads, against the textbook and parasail."""

import re
from collections import defaultdict
from dataclasses import replace
from itertools import islice, product

import numpy as np
import parasail
import pytest
from sequences import AMINO_ACIDS, dna, mutated, protein, random_scoring, read_hits

from lsdbs.analyses.reads.options import choose_scoring
from lsdbs.formats.alphabet import encode
from lsdbs.kernels.devices import Cpu
from lsdbs.kernels.gpu import tuning
from lsdbs.kernels.gpu.teams import Teams
from lsdbs.kernels.reads import reference

PASWAS, AFFINE = choose_scoring("dna"), choose_scoring("dna", None, 2, -3, 5, 2)


def by_pair(hits):
    found = defaultdict(list)
    for hit, cigar in zip(hits.records, hits.alignments().cigars().tolist(), strict=True):
        columns = "".join(op * int(n) for n, op in re.findall(r"(\d+)(\D)", cigar))
        starts = hit["read_start"], hit["reference_start"]
        found[hit["read"], hit["reference"]].append((hit["score"], *starts, columns))
    return found


def check(device, scoring, reads, references, count):
    found = by_pair(read_hits(device, scoring, reads, references, count))
    for (a, read), (b, other) in product(enumerate(reads), enumerate(references)):
        wanted = islice(reference.hits(scoring, encode(read), encode(other)), count)
        assert found[a, b] == list(wanted), (read, other)


@pytest.mark.parametrize("letters", ["AC", "ACGT", AMINO_ACIDS])
def test_hits_are_the_textbooks_under_any_scoring(device, rng, letters):
    for scoring in [PASWAS, AFFINE, *(random_scoring(rng) for _ in range(5))]:
        if not scoring.gap_open + scoring.gap_extend:
            scoring = replace(scoring, gap_extend=1)
        references = [protein(rng, rng.randint(1, 30), letters) for _ in range(2)]
        reads = [mutated(rng, 2 * rng.choice(references), 0.3, letters) for _ in range(4)]
        check(device, scoring, [*reads, ""], references, 3)


def test_the_first_of_equal_ends_wins_across_chunks(device, rng):
    unit = dna(rng, 12)
    references = [dna(rng, 250) + unit + "T" * 260 + unit, "ACGT" * 150]
    check(device, PASWAS, [unit, unit + "GG" + unit, "CGTACG"], references, 2)


@pytest.mark.parametrize("scoring", [PASWAS, AFFINE], ids=["linear", "affine"])
def test_scores_are_parasails(device, rng, scoring):
    references = [dna(rng, length) for length in (20, 76, 300)]
    reads = [
        dna(rng, rng.randint(0, 60)) + mutated(rng, rng.choice(references), 0.1, "ACGT")
        for _ in range(70)
    ]
    scores = scoring.matrix.scores
    matrix = parasail.matrix_create("ACGT", int(scores[0, 0]), int(scores[0, 2]))
    gaps = scoring.gap_open + scoring.gap_extend, scoring.gap_extend
    for hit in (hits := read_hits(device, scoring, reads, references).records):
        pair = reads[hit["read"]], references[hit["reference"]]
        assert hit["score"] == parasail.sw(*pair, *gaps, matrix).score
    assert len(hits) == len(reads) * len(references)


@pytest.mark.parametrize(
    ("match", "length"), [(5, 50), (5, 51), (5, 52), (1, 254), (1, 256), (127, 257), (127, 259)]
)
def test_scores_are_exact_across_lane_limits(device, rng, match, length):
    sequence = dna(rng, length)
    hits = read_hits(
        device, choose_scoring("dna", None, match, -127, 50, 1), [sequence], [sequence]
    )
    assert by_pair(hits)[0, 0] == [(match * length, 1, 1, "M" * length)]


@pytest.mark.parametrize(
    "scoring", [PASWAS, AFFINE, replace(AFFINE, gap_extend=0)], ids=["linear", "affine", "flat"]
)
@pytest.mark.parametrize("room", [1, 100_000, 700_000, 2_000_000])
def test_little_scratch_changes_nothing(cpu, rng, scoring, room):
    root = dna(rng, 700)
    reads = [mutated(rng, root, rng.random() / 3, "ACGT")[rng.randint(0, 99) :] for _ in range(6)]
    reads += [root[:300] + root[420:], root[:300] + dna(rng, 120) + root[300:], root[500:540]]
    found, wanted = (
        by_pair(read_hits(device, scoring, reads, [root, root[:330] * 2], 3))
        for device in (replace(cpu, scratch_bytes=room), Cpu.choose())
    )
    assert found == wanted


@pytest.mark.parametrize("scoring", [PASWAS, AFFINE], ids=["linear", "affine"])
@pytest.mark.parametrize("occupancy", [0, 1], ids=["threads", "warps"])
def test_a_gpu_goes_in_slabs_pauses_and_makes_room_for_runs(
    gpu, rng, monkeypatch, scoring, occupancy
):
    monkeypatch.setattr("lsdbs.kernels.reads.gpu.LEAST_OCCUPANCY", occupancy)
    monkeypatch.setattr(tuning, "MOST_RESULT_BYTES", 1)
    monkeypatch.setattr("lsdbs.kernels.reads.gpu.LAUNCH_CELLS", 20_000)
    monkeypatch.setattr(Teams, "words_for_each", lambda teams, card: 120_000)
    root = dna(rng, 700)
    reads = [mutated(rng, root, rng.random() / 3, "ACGT")[rng.randint(0, 99) :] for _ in range(4)]
    reads += [root[:300] + root[420:], root[:300] + dna(rng, 120) + root[300:], root[500:520], ""]
    found, wanted = (
        by_pair(read_hits(device, scoring, reads, [root, root[:130] * 2], 2))
        for device in (gpu, Cpu.choose())
    )
    assert found == wanted


def test_counts_add_up(device, rng):
    root = dna(rng, 90)
    reads = [mutated(rng, root, 0.3, "ACGT") for _ in range(40)]
    hit = read_hits(device, PASWAS, reads, [root], 2).records
    assert np.array_equal(
        hit["score"], 5 * hit["matches"] - 3 * hit["mismatches"] - 5 * hit["gaps"]
    )
    spans = sum(hit[f"{side}_end"] - hit[f"{side}_start"] + 1 for side in ("read", "reference"))
    assert np.array_equal(spans, 2 * (hit["matches"] + hit["mismatches"]) + hit["gaps"])
