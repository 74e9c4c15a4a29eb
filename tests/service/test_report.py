"""The one-file reports, in Chromium. The service's page has the same view."""

import re
from collections import Counter
from pathlib import Path

import pytest
from browsing import MARKUP
from profile_hmms import family_hmm, write_models
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.ui import Select
from sequences import mutated, other_strand, protein, reverse_translated
from tools import FAMILY, PROTEINS, QUERIES, STORED, read_fasta, thorough, write_fasta

import lsdbs

TITLE, LETTERS = next(iter(read_fasta(QUERIES).items()))

pytestmark = thorough


@pytest.fixture
def hits(browser, database):
    """Those of a kinase, whose report is open."""
    hits = lsdbs.search({TITLE: LETTERS}, database, composition=False)
    hits.write("report.html")
    browser.open("report.html")
    return list(hits)


def test_each_filter_and_clearing_them(browser, hits):
    for name, text, passes in [
        ("text", "KINASE serine", lambda hit: re.search("(?i)serine.*kinase", hit.stitle)),
        ("organism", "homo sap", lambda hit: hit.ssciname == "Homo sapiens"),
        ("identity", "27,5 %", lambda hit: hit.pident >= 27.5),
        ("coverage", "60", lambda hit: hit.qcovhsp >= 60),
        ("evalue", "1E-10", lambda hit: hit.evalue <= 1e-10),
    ]:
        browser.type(name, text)
        wanted = [hit.sacc for hit in hits if passes(hit)]
        assert browser.column("Subject") == wanted != []
        assert browser.one(".passing").text == f"{len(wanted)} of {len(hits)} hits"
        browser.one(".clear").click()
    browser.type("evalue", "low")
    assert browser.one("[name=evalue]").get_attribute("aria-invalid") == "true"
    assert len(browser.column("Subject")) == len(hits)


def test_a_stretch_of_the_query_chooses_hits(browser, hits):
    depths = [sum(hit.qstart <= k <= hit.qend for hit in hits) for k in range(len(LETTERS) + 1)]
    assert f"up to {max(depths)}" in browser.one(".overview").text
    depth = browser.one(".depth")
    drag = ActionChains(browser).move_to_element_with_offset(depth, -150, 0).click_and_hold()
    drag.move_by_offset(-depth.size["width"] // 2 + 145, 0).release().perform()
    start, end = (int(browser.one(f"[name={k}]").get_attribute("value")) for k in ("start", "end"))
    assert start == 1 and 130 < end < 155
    within = [hit.sacc for hit in hits if 2 * (end - hit.qstart + 1) > hit.qend - hit.qstart + 1]
    assert browser.column("Subject") == within and len(browser.all(".bar")) == len(within) > 0

    Select(browser.one("[name=overlap]")).select_by_visible_text("overlap")
    browser.type("end", "90")
    assert browser.column("Subject") == [hit.sacc for hit in hits if hit.qstart <= 90]
    depth.click()
    assert len(browser.column("Subject")) == len(hits)


def test_the_summary_by_organism(browser, hits):
    def counts():
        return {name: int(n) for name, n in (e.text.split("\n") for e in browser.all(".taxon"))}

    browser.one(".organisms summary").click()
    browser.one(".more-taxa").click()
    assert counts()["Homo sapiens"] == sum(hit.ssciname == "Homo sapiens" for hit in hits)
    assert sum(counts().values()) == len(hits)
    Select(browser.one("[name=rank]")).select_by_visible_text("genus")
    ((genus, count),) = Counter(hit.ssciname.split()[0] for hit in hits).most_common(1)
    browser.one(".taxon").send_keys(Keys.ENTER)
    assert browser.column("Subject") == [hit.sacc for hit in hits if hit.ssciname.startswith(genus)]
    assert counts()[genus] == count
    browser.press(Keys.ENTER)
    assert len(browser.column("Subject")) == len(hits)


def test_fasta_of_the_hits_that_pass_or_are_ticked(browser, hits):
    browser.type("evalue", "1e-10")
    strong, proteins = [hit for hit in hits if hit.evalue <= 1e-10], read_fasta(PROTEINS)
    saved = read_fasta(browser.download(".save-fasta", "hits.fasta"))
    assert saved == {hit.stitle: proteins[hit.stitle] for hit in strong}
    browser.one("th input").click()
    browser.one(".hit input").click()
    browser.one(".clear").click()
    Select(browser.one("[name=fasta]")).select_by_value("parts")
    saved = read_fasta(browser.download(".save-fasta", "hits.fasta"))
    assert {title.split()[0]: letters for title, letters in saved.items()} == {
        f"{hit.sacc}/{hit.sstart}-{hit.send}": hit.sseq.replace("-", "") for hit in strong[1:]
    }


def test_sorting_and_more_rows(browser, database):
    hits = lsdbs.search({TITLE: LETTERS}, database, evalue=1e9, top=250)
    hits.write("report.html")
    browser.open("report.html")
    browser.all("th button")[-1].click()
    longest = sorted(hits["slen"], reverse=True)
    assert list(map(int, browser.column("Length"))) == longest[:100]
    browser.one(".more").click()
    browser.all("th button")[-1].click()
    browser.one(".more").click()
    assert list(map(int, browser.column("Length"))) == longest[::-1]


def test_many_queries_open_with_the_best_hit_of_each(browser):
    queries = {MARKUP: "WWCC", **read_fasta(QUERIES)}
    subjects = write_fasta("db.fa", read_fasta(PROTEINS) | {MARKUP: LETTERS})
    hits = lsdbs.search(queries, subjects, mode="hybrid", evalue=0.001)
    hits.write("report.html")
    lists = [own for _, own in hits.by_query()]
    browser.open("report.html")
    assert browser.column("Best hit") == [own[0].sacc if own else "" for own in lists]
    assert browser.column("Hits") == [str(len(own)) for own in lists]
    browser.one("#find").send_keys("mp2k4")
    browser.one(".query a").click()
    browser.one(".bar").click()
    assert MARKUP in browser.one(".unfolded").text and browser.title == "lsdbs search"
    for selector, number in ("#next", 2), ("#next", 3), ("#previous", 2):
        browser.one(selector).click()
        browser.until(lambda number=number: browser.one("h2").text == [*queries][number])
    browser.refresh()
    assert browser.column("Subject") == [hit.sacc for hit in lists[2]]
    browser.one("#all-queries").click()
    browser.one(".query")
    browser.resize(375, 800)
    assert browser.fits_its_width()


def test_a_subjects_hsps_share_its_row(browser, rng):
    first, second = protein(rng, 60), protein(rng, 50)
    query, subject = first + protein(rng, 90) + second, second + protein(rng, 30) + first
    hits = lsdbs.search({"q": query}, {"s": subject}, max_hsps=0, evalue=1e-10)
    hits.write("report.html")
    browser.open("report.html")
    browser.one(".unfold").click()
    assert (browser.column("HSPs"), browser.column("Cover")) == (["2"], [f"{hits[0].qcovs}%"])
    assert len(browser.all("pre")) == len(browser.all(".bar")) == 2 and browser.one(".joint")


def test_domains_along_each_protein(browser, rng):
    head, tail = protein(rng, 50), protein(rng, 70)
    models = [family_hmm(rng, *each) for each in ((tail, "tail"), (head, "head"))]
    both = protein(rng, 20).join(mutated(rng, each, 0.1) for each in (head, tail, head))
    proteins = {"both": both, "other": protein(rng, 99), MARKUP: tail}
    domains = lsdbs.search(write_models("two.hmm", models), proteins, evalue=1e-5)
    domains.write("report.html")
    browser.open("report.html")
    assert sorted(browser.column("Domains")) == ["head · tail · head", "tail"]
    browser.one("#find").send_keys("both")
    browser.one(".query a").click()
    browser.one(".bar").click()
    bars = sorted(browser.all(".bar"), key=lambda bar: bar.location["x"])
    assert [bar.text for bar in bars] == ["head", "tail", "head"]
    shown = browser.one(".unfolded").text
    assert "Conf. " in shown and "\nModel " in shown
    assert any(f"Query {each.sstart} " in shown for each in domains if each.sseqid == "both")
    browser.one("#by-model").click()
    browser.until(lambda: "2 models" in browser.one("h2").text)
    assert browser.column("Hits") == ["2", "1"]


@pytest.mark.parametrize("name", ["results-1.h5", "results-1-translated.h5", "domain-hits-1.h5"])
def test_stored_results(browser, name):
    lsdbs.export(STORED / name, "report.html")
    browser.get(f"{Path('report.html').absolute().as_uri()}#query=1&by=model")
    browser.one(".hit .unfold").click()
    assert browser.column("Subject")[0] == lsdbs.read_results(STORED / name)[0].sacc


def test_a_search_without_evalues(browser, database):
    hits = lsdbs.search({TITLE: LETTERS}, database, mode="global", top=5)
    hits.write("report.html")
    browser.open("report.html")
    browser.one(".unfold").click()
    assert browser.column("Score") == list(map(str, hits["score"]))
    assert not browser.all("[name=evalue]") and "E-value" not in browser.one("table").text


@pytest.mark.parametrize("is_dna", [True, False])
def test_a_query_is_drawn_in_its_own_positions(browser, rng, is_dna):
    query = other_strand(reverse_translated(rng, LETTERS)) if is_dna else LETTERS
    (hit,) = hits = lsdbs.search({"query": query}, PROTEINS, top=1)
    hits.write("report.html")
    browser.open("report.html")
    browser.one(".hit .unfold").click()
    lines = [line.split() for line in browser.one("pre").text.splitlines() if "Query" in line]
    assert (int(lines[0][1]), int(lines[-1][3])) == (hit.qstart, hit.qend)
    assert ("frame" in browser.one(".unfolded").text) == (hit.qframe < 0) == is_dna
    assert browser.one(".bar").size["width"] > 300


def test_an_alignment_fades_its_doubtful_residues(browser):
    alignment = lsdbs.msa(FAMILY, "family.html")
    browser.open("family.html")
    doubtful = browser.one("#rows > .row .doubtful")
    count = "return document.querySelector('#rows > .row').querySelectorAll('.doubtful').length"
    assert browser.execute_script(count) == (alignment.confidence(0) < 45).sum()
    faded = doubtful.value_of_css_property("color")
    browser.one("#fade").click()
    assert doubtful.value_of_css_property("color") != faded


def test_an_empty_alignment_adds_no_depth(browser):
    subjects = {"same": "WWWWCCCCHHHH", "none": "GGGGDDDDGGGG"}
    lsdbs.search({"q": subjects["same"]}, subjects, "report.html", mode="hybrid", rank_by="global")
    browser.open("report.html")
    assert browser.column("On query") == ["1\N{EN DASH}12", ""] and len(browser.all(".bar")) == 1
    assert browser.one(".depth .all").get_attribute("d") == f"M0 1{'V0h1' * 12}V1z"
