"""A database's groups of relatives change no byte of any search."""

import random
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sequences import mutated, protein, redundant
from tools import PROTEINS, STORED, read_fasta, write_fasta

import lsdbs
from lsdbs.analyses.search import sharing
from lsdbs.analyses.search.mirrored_scan import AllAgainstAllScan
from lsdbs.analyses.search.options import Options
from lsdbs.database.reader import Database

COLUMNS = "6 std score qseq sseq staxids"

OPTIONS = st.fixed_dictionaries(
    {"evalue": st.sampled_from([1e-6, 0.1, 30]), "top": st.sampled_from([0, 1, 3, 500])},
    optional={
        "matrix": st.sampled_from(["BLOSUM45", "BLOSUM90", "PAM30", "PAM250"]),
        "composition": st.booleans(),
        "keep_ties": st.booleans(),
        "no_self": st.booleans(),
        "rank_by": st.sampled_from(["evalue", "raw"]),
        "iterations": st.just(2),
        "max_hsps": st.just(3),
        "min_identity": st.just(45),
        "taxids": st.sampled_from([1, [2, 3]]),
        "ids": st.just("ids"),
    },
)


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    """Queries, the ids of some subjects, and a database of relatives that has been appended to."""
    rng, folder = random.Random(0), tmp_path_factory.mktemp("relatives")
    queries = [protein(rng, 150), protein(rng, 90) + "QPQQ" * 9, protein(rng, 25)]
    roots = [mutated(rng, rng.choice(queries), rng.uniform(0.2, 0.9)) for _ in range(60)]
    roots += [protein(rng, rng.randint(60, 80)) for _ in range(300)]
    members = queries + redundant(rng, queries + roots)
    records = [(f"s{k} OX={rng.randint(1, 4)}", letters) for k, letters in enumerate(members)]
    lsdbs.makedb(write_fasta(folder / "a.fa", dict(records[:-300])), folder / "db")
    facts = lsdbs.makedb(
        write_fasta(folder / "b.fa", dict(records[-300:])), folder / "db", append=True
    )
    assert facts["saved_by_groups"] > 0.5 > facts["saved_by_copies"] > 0.1
    (folder / "ids").write_text("".join(f"s{k}\n" for k in range(0, len(members), 2)))
    return write_fasta(folder / "queries.fa", queries), folder / "db"


def with_and_without_groups(inputs, outfmt, section, **options):
    shutil.copy(inputs[1].with_name("ids"), "ids")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sharing, "_SECTION", section)  # which cuts groups in two
        lsdbs.search(*inputs, "with", outfmt=outfmt, **options)
        patch.setattr(Database, "kinship", lambda _, own: np.zeros(len(own), np.uint8))
        lsdbs.search(*inputs, "without", outfmt=outfmt, sieve=False, **options)
    return Path("with").read_text(), Path("without").read_text()


@settings(max_examples=40)
@given(OPTIONS, st.sampled_from([97, 1 << 14]))
def test_local_searches(inputs, options, section):
    found, wanted = with_and_without_groups(inputs, COLUMNS, section, **options)
    assert found == wanted != ""


@pytest.mark.parametrize("options", [{"mode": "global"}, {"mode": "hybrid", "rank_by": "global"}])
def test_global_searches(inputs, options):
    outfmt = "6 qseqid sseqid global_score qseq sseq"
    found, wanted = with_and_without_groups(inputs, outfmt, 97, taxids=[1, 2], top=9, **options)
    assert found == wanted != ""


def test_a_stored_database_with_groups():
    """It has the example proteins of under 150 residues, and then the first five again."""
    short = [
        (name, letters) for name, letters in read_fasta(PROTEINS).items() if len(letters) < 150
    ]
    stored = STORED / "database-1-groups"
    facts = lsdbs.info(stored)
    assert facts["saved_by_groups"] > facts["saved_by_copies"] > 0
    found, wanted = (
        lsdbs.search(short, subjects).to_dataframe() for subjects in (stored, short + short[:5])
    )
    assert found.equals(wanted) and len(found) > len(short)


def test_the_work_is_cut_alike_with_and_without_the_sieve(inputs):
    """A run may resume with the other choice, from spans that were cut under the first."""
    database, cuts = Database(inputs[1]), []
    for sieve in True, False:
        job = AllAgainstAllScan(database, Options.choose({"sieve": sieve, "db_size": 10**6}))
        cuts.append([job.boundary(job.size * k // 200) for k in range(201)])
    assert cuts[0] == cuts[1] and len(set(cuts[0])) > 10
