"""No pair that HMMER's own filters pass is ruled out, and few others are let through."""

import random
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from profile_hmms import (
    digital,
    family_model,
    filter_models,
    hard_subjects,
    sequence_model,
    subjects_of,
)
from sequences import background, mutated, protein
from tools import PROTEINS, read_fasta

from lsdbs.analyses.hmm.extra import AMINO, plan7
from lsdbs.analyses.hmm.models import filter_model
from lsdbs.analyses.hmm.options import Options
from lsdbs.formats.alphabet import LETTERS
from lsdbs.kernels import _native
from lsdbs.kernels.devices import Cpu
from lsdbs.kernels.hmm_filters import Filters
from lsdbs.kernels.hmm_filters.problem import LONGEST, PAIR, Stage, Subjects

LENGTH_TERMS = np.frombuffer(_native.length_terms(), np.int16).reshape(-1, 2)


def filters_of(profiles, flags=""):
    return Filters(filter_models(profiles, flags))


def hmmers_stages(profile, texts, f1, f2, has_bias):
    pipeline, stages = plan7.Pipeline(AMINO, F1=f1, F2=f2, F3=-1, bias_filter=has_bias), []
    for text in texts:
        pipeline.clear()
        counts = pipeline.search_hmm(profile, digital([text])).__getstate__()["pipeline"]
        stages.append(counts["n_past_msv"] + counts["n_past_bias"] + counts["n_past_vit"])
    return np.array(stages)


def our_stages(cpu, filters, models, texts):
    subjects, stages = subjects_of(texts), np.zeros((models, len(texts)), int)
    pairs = filters.candidates(cpu, subjects)
    stages[pairs["model"], pairs["subject"]] = filters.stages(cpu, subjects, pairs)
    return stages


def best_segment(model, text):
    cells, best = np.zeros(len(model.ungapped) + 1, int), 0
    for letter in text:
        cells[1:] = np.maximum(cells[:-1] + model.ungapped[:, LETTERS.index(letter)], 0)
        best = max(best, cells.max())
    return best


@cache
def library():
    rng = random.Random(0)
    roots = [background(rng, length) for length in (1, 7, 64, 200, 1500)] + ["GPP" * 30, "W" * 40]
    texts = [text for root in roots for text in hard_subjects(rng, root, 12)]
    return [sequence_model(root) for root in roots], texts


@given(
    seed=st.integers(0, 2**32),
    length=st.sampled_from([1, 2, 15, 33, 64, 65, 130, 300]),
    kind=st.sampled_from(["sequence", "family", "repeat", "biased"]),
    f1=st.sampled_from([1, 0.5, 0.1, 0.02, 5e-4, 1e-6, 1e-30]),
    f2=st.sampled_from([1, 0.1, 1e-3, 5e-5, 1e-12]),
    has_bias=st.booleans(),
)
def test_nothing_that_hmmer_passes_is_dropped(seed, length, kind, f1, f2, has_bias):
    rng = random.Random(seed)
    root = protein(rng, length, "KEEQS") if kind == "biased" else background(rng, length)
    root = (root[: rng.randint(1, 9)] * length)[:length] if kind == "repeat" else root
    profile = family_model(rng, root) if kind == "family" else sequence_model(root)
    texts = hard_subjects(rng, root, 60)
    filters = filters_of([profile], f"--F1 {f1} --F2 {f2}{' --nobias' * (not has_bias)}")
    ours = our_stages(Cpu.choose(), filters, 1, texts)[0]
    assert (ours[hmmers_stages(profile, texts, f1, f2, has_bias) == Stage.NONE] == Stage.NONE).all()
    without_the_rest = filters_of([profile], f"--F1 {f1} --F2 1 --nobias")
    passes_msv = hmmers_stages(profile, texts, f1, 1, False) > Stage.MSV
    assert our_stages(Cpu.choose(), without_the_rest, 1, texts)[0][passes_msv].all()


def test_real_proteins_fail_where_they_do_in_hmmer(cpu):
    texts = list(read_fasta(PROTEINS).values())
    profiles = [sequence_model(text) for text in texts[:4]]
    ours = our_stages(cpu, filters_of(profiles, "--F1 0.3 --F2 0.02"), len(profiles), texts)
    theirs = np.array([hmmers_stages(profile, texts, 0.3, 0.02, True) for profile in profiles])
    assert min(np.bincount(theirs.ravel())) > 20
    assert (ours >= theirs).all() and (ours > theirs).mean() < 0.005


def test_candidates_are_those_of_the_plain_recurrence():
    profiles, texts = library()
    filters, wanted = filters_of(profiles), []
    for number, profile in enumerate(profiles):
        model, layout = filter_model(profile, Options()), filters.layout(16, (8,))
        lane = layout.models == number
        own = layout.significant[lane][0], layout.chained[lane][0]
        for subject, text in enumerate(texts):
            significant, chained = LENGTH_TERMS[len(text)].astype(int) + own
            if best_segment(model, text) >= min(-(-significant // 64), chained):
                wanted.append((number, subject))
    assert filters.candidates(Cpu("plain"), subjects_of(texts)).tolist() == wanted
    assert 30 < len(wanted) < 300


@pytest.mark.parametrize("models", [slice(None), slice(2, 3), slice(3, 4)])
def test_the_same_candidates_on_every_device(device, models):
    profiles, texts = library()
    filters, subjects = filters_of(profiles[models]), subjects_of(texts)
    some = Subjects(
        subjects.sequences, subjects.indices[1::2].copy(), subjects.lengths[1::2].copy()
    )
    for each in subjects, some:
        assert (
            filters.candidates(device, each).tolist()
            == filters.candidates(Cpu("plain"), each).tolist()
        )


def test_the_same_candidates_on_a_small_card(emulated_gpu, monkeypatch):
    monkeypatch.setattr("lsdbs.kernels.gpu.tuning.LONGEST_SEGMENT", 3000)
    monkeypatch.setattr("lsdbs.kernels.gpu.tuning.SCRATCH_SHARE", 1e-4)
    profiles, texts = library()
    filters, subjects = filters_of(profiles), subjects_of(texts)
    found = filters.candidates(emulated_gpu(memory=16_000_000), subjects)
    assert found.tolist() == filters.candidates(Cpu("plain"), subjects).tolist()


def test_the_same_stages_in_every_instruction_set(cpu):
    profiles, texts = library()
    filters, subjects = filters_of(profiles, "--F1 0.5"), subjects_of(texts)
    pairs = np.array(list(np.ndindex(len(profiles), len(texts))), PAIR)
    stages = filters.stages(cpu, subjects, pairs)
    assert stages.tolist() == filters.stages(Cpu("plain"), subjects, pairs).tolist()
    assert set(stages) == set(Stage)


def test_a_length_costs_what_it_does_in_hmmer():
    profile, costs = sequence_model("MKW"), []
    for length in range(1, LONGEST + 1):
        profile.L = length
        costs.append(profile.tjb)
    assert LENGTH_TERMS[1:, 1].tolist() == costs


def test_the_longest_subjects(rng):
    root = background(rng, 50)
    texts = [(unit * LONGEST)[:LONGEST] for unit in (root[:9], root[::-1], "KE")]
    texts += [background(rng, LONGEST - 80) + mutated(rng, root, k / 10)[:80] for k in range(3, 9)]
    theirs = hmmers_stages(profile := sequence_model(root), texts, 0.3, 0.05, True)
    ours = our_stages(Cpu.choose(), filters_of([profile], "--F1 0.3 --F2 0.05"), 1, texts)[0]
    assert (ours >= theirs).all() and ours.min() < Stage.NONE == theirs.max()
