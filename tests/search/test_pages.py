"""A search's text is the same however its hits are cut into pages."""

import random
from pathlib import Path

import pytest
from sequences import mutated, protein
from xopen import xopen

import lsdbs
from lsdbs.analyses.search import analysis, pages
from lsdbs.analyses.search.tracing import PageTracer

FORMATS = ["6 std stitle qseq sseq", "7", "0", "table", "json", "html", "a3m"]
COMPRESSIONS = ["gz", "bz2", "xz", "zst"]


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    """Queries without hits stand first, last and between the others. Some titles are not UTF-8."""
    rng, folder = random.Random(0), tmp_path_factory.mktemp("pages")
    many, one, few = (protein(rng, length) for length in (150, 70, 90))
    subjects = [one, *(mutated(rng, query) for query in [many] * 40 + [few] * 3)]
    queries = ["WW", many, "CC", "HH", one, few, "PP"]
    titles = [b"plain", "Müller's β <b>".encode(), b"caf\xe9 \xff", "🧬".encode()]
    for name, sequences in ("queries", queries), ("subjects", subjects):
        records = enumerate(map(str.encode, sequences))
        text = b"".join(b">s%d %s\n%s\n" % (k, titles[k % 4], letters) for k, letters in records)
        (folder / name).write_bytes(text)
    return folder / "queries", folder / "subjects"


@pytest.fixture
def searched(inputs, monkeypatch):
    """Searches with pages of so many cells, and returns how many pages there were."""
    traced, trace = [], PageTracer.__call__
    monkeypatch.setattr(PageTracer, "__call__", lambda *given: traced.append(1) or trace(*given))

    def searched(output, outfmt, cells):
        traced.clear()
        monkeypatch.setattr(analysis, "_PAGE_CELLS", (cells, cells))
        assert len(lsdbs.search(*inputs, output, outfmt=outfmt, evalue=1e-5)) == 44
        return len(traced)

    return searched


def content(path):
    if Path(path).is_dir():
        return {each.name: content(each) for each in Path(path).iterdir()}
    with xopen(path, "rb", threads=0) as file:
        return file.read()


@pytest.mark.parametrize("outfmt", FORMATS)
def test_pages_of_any_size(searched, monkeypatch, outfmt):
    assert searched("whole", outfmt, 10**12) == 1
    counts = []
    for cells in 10**4, 3 * 10**5, 10**6:
        counts.append(searched(f"{cells}", outfmt, cells))
        assert content(f"{cells}") == content("whole"), cells
    assert counts[0] >= 44 and len(set(counts) - {1}) == 3

    searched("hits.h5", "hdf5", 10**5)
    for size in 1, 3000:
        monkeypatch.setattr(pages, "_READ_BYTES", size)
        lsdbs.export("hits.h5", f"exported{size}", outfmt=outfmt)
        assert content(f"exported{size}") == content("whole"), size


@pytest.mark.parametrize("outfmt", FORMATS[:-1])
def test_compressed_pages(searched, outfmt):
    searched("whole", outfmt, 10**12)
    for compression in COMPRESSIONS:
        assert searched(name := f"hits.{compression}", outfmt, 3 * 10**5) > 3
        assert content(name) == content("whole") != Path(name).read_bytes()
