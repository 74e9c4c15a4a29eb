"""The native thinning keeps the rows that the plain rules do."""

import random

from hypothesis import given
from hypothesis import strategies as st
from sequences import AMINO_ACIDS, protein

from lsdbs.kernels.devices import Cpu
from lsdbs.kernels.thinning import Thinning, effective_depth


def plainly(query, rows, max_identity, diversity):
    def positions(row):
        return [k for k, letter in enumerate(row) if letter != "-"]

    def shared(row, other):
        return sum(row[k] == other[k] for k in positions(row))

    def band(row):
        return min(5 * shared(row, query) // len(positions(row)), 4)

    def is_wanted(row):
        peers = [rows[k] for k in kept if band(rows[k]) == band(row)]
        return any(sum(peer[k] != "-" for peer in peers) < diversity for k in positions(row))

    kept = []
    for level in [*range(20, max_identity, 5)] * bool(diversity) + [max_identity]:
        for k, row in enumerate(rows):
            nearest = max(shared(row, other) for other in (query, *(rows[j] for j in kept)))
            is_distinct = 100 * nearest <= level * len(positions(row))
            if k not in kept and is_distinct and (not diversity or is_wanted(row)):
                kept.append(k)
    return sorted(kept)


@given(
    seed=st.integers(0, 2**32),
    length=st.sampled_from([1, 17, 60, 300]),
    max_identity=st.sampled_from([0, 33, 80, 95, 100]),
    diversity=st.sampled_from([0, 1, 3]),
)
def test_the_plain_rules(seed, length, max_identity, diversity):
    rng = random.Random(seed)
    wholes, rows = [query := protein(rng, length)], []
    for _ in range(12):
        rate, start = rng.random() ** 2, rng.randrange(length) * rng.randint(0, 1)
        wholes.append(
            [rng.choice(AMINO_ACIDS) if rng.random() < rate else a for a in rng.choice(wholes)]
        )
        stop = rng.choice([length, rng.randint(start + 1, length)])
        is_kept = [k == start or (start < k < stop and rng.random() > 0.05) for k in range(length)]
        rows.append("".join(a if b else "-" for a, b in zip(wholes[-1], is_kept, strict=True)))
    inserted = [(row[:5] + "ak" * rng.randint(0, 1) + row[5:]).encode() for row in rows]
    found = Thinning(max_identity, diversity).choose(Cpu.choose(), query.encode(), inserted)
    assert found == plainly(query, rows, max_identity, diversity)


def test_the_effective_depth_counts_clusters():
    rows = [b"ACDEFGHIKW", b"ACDEFGHIWW", b"ACDEFGHIWW", b"---EFGH---", b"WWWWW-----"]
    assert effective_depth(Cpu.choose(), b"ACDEFGHIKL", rows) == 3
    assert effective_depth(Cpu.choose(), b"A", []) == 1
