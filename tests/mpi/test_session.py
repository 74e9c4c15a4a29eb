"""A session, which every rank opens, calls and closes."""

import pytest
from tools import FAMILY, PROTEINS, QUERIES, read_fasta

import lsdbs

pytestmark = pytest.mark.mpi(min_size=2)

BEST = ["O22042", "Q2YKX3", "Q9NJU9"]


def rows(results):
    return [(hit.qseqid, hit.sseqid, hit.score, hit.evalue, hit.qseq) for hit in results]


def test_many_searches_of_an_open_database(world):
    wanted, queries = rows(lsdbs.search(QUERIES, PROTEINS)), read_fasta(QUERIES)
    with lsdbs.Session(threads=1) as session:
        database = session.open(PROTEINS)
        results = session.search(QUERIES, database)
        assert rows(results) == wanted
        assert f"on {world.size} ranks with {world.size} x " in str(results)
        each = [session.search([query], database) for query in queries.items()]
        assert [row for results in each for row in rows(results)] == wanted
        alignment = session.msa(FAMILY).rows()
        assert session.search(queries, database, top=1)["sacc"] == BEST
    assert (wanted, alignment) == world.bcast((wanted, lsdbs.msa(FAMILY).rows()))


def test_an_error_ends_only_its_own_call(tmp_path):
    with lsdbs.Session(threads=1) as session:
        database = session.open(PROTEINS)
        for call, complaint in [
            (lambda: session.search({"bad": "MK?W"}, database), r"record 1 \(bad\)"),
            (lambda: session.search(QUERIES, database, window=(90, 110)), "window needs mode"),
            (lambda: session.open(tmp_path / "missing"), "missing"),
        ]:
            with pytest.raises(lsdbs.LsdbsError, match=complaint):
                call()
            assert session.search(QUERIES, database, top=1)["sacc"] == BEST


def test_the_sequences_of_rank_0_count(world):
    queries, proteins = (
        read_fasta(path) if world.rank == 0 else {"other": "MKW"} for path in (QUERIES, PROTEINS)
    )
    with lsdbs.Session(threads=1) as session:
        wanted = rows(session.search(QUERIES, PROTEINS))
        assert rows(session.search(queries, session.open(proteins))) == wanted != []


def test_what_is_closed_is_refused_on_every_rank():
    with lsdbs.Session(threads=1) as session:
        closed, kept = session.open(FAMILY), session.open(PROTEINS)
        session.close(closed)
        with pytest.raises(lsdbs.LsdbsError, match="closed"):
            session.search(QUERIES, closed)
        assert session.search(QUERIES, kept, top=1)["sacc"] == BEST
    with pytest.raises(lsdbs.LsdbsError, match="closed"):
        session.search(QUERIES, PROTEINS)
    assert lsdbs.search(QUERIES, PROTEINS, top=1)["sacc"] == BEST
