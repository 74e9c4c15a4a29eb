"""The service's page, in Chromium."""

from pathlib import Path

import pytest
from browsing import MARKUP
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.ui import Select, WebDriverWait
from serving import free_port, nginx, serving
from tools import FAMILY, QUERIES, ROOT, read_fasta, thorough, write_fasta

import lsdbs

TITLE, LETTERS = next(iter(read_fasta(QUERIES).items()))
MODEL, CONTIG = ROOT / "examples/atpase.hmm", ROOT / "examples/contig.fasta"


def search_for(browser, service, text, button="#search", **options):
    browser.get(service.url)
    browser.one("[name=database] option")
    browser.paste(text)
    browser.one("summary").click()
    for name, value in options.items():
        browser.type(name, value)
    browser.one(button).click()


def value(browser, selector):
    return browser.one(selector).get_attribute("value")


@thorough
def test_search_unfold_align_download_and_come_back(service, database, browser):
    hits = lsdbs.search(write_fasta("q.fa", {TITLE: LETTERS}), database, "hits.h5")
    browser.get(service.url)
    browser.one("#upload").send_keys(str(Path("q.fa").absolute()))
    browser.until(lambda: value(browser, "#fasta"))
    browser.one("#search").click()
    browser.one(".hit .unfold").click()
    assert browser.column("Subject") == hits["sacc"]
    assert browser.one(".hit a").get_attribute("href").endswith(f"uniprotkb/{hits['sacc'][0]}")
    assert f"Sbjct {hits['sstart'][0]} " in browser.one(".unfolded pre").text
    assert "GCUPS" not in browser.one("main").text and "Done in" in browser.one(".status").text
    browser.execute_script("scrollTo(0, 0)")
    browser.picture("page")

    hits.write("wanted")
    assert browser.download("#hits .download", "hits.tsv").read_text() == Path("wanted").read_text()

    for box in browser.all(".hit input")[:5]:
        box.click()
    browser.one("#align-ticked").click()
    browser.one("iframe")
    browser.refresh()
    browser.one(".hit")
    browser.switch_to.frame(browser.one("iframe"))
    assert "6 proteins" in browser.one("h1").text and browser.one("code i.K")
    organisms = [each.get_attribute("textContent") for each in browser.all("#tree .organism")]
    assert organisms == ["Homo sapiens", *hits["ssciname"][:5]]
    browser.switch_to.default_content()
    browser.picture("alignment")


@thorough
def test_a_link_brings_back_the_form_and_the_query_and_runs_again(service, database, browser):
    options = {"top": 7, "matrix": "PAM70", "composition": False, "min_identity": 28}
    browser.get(f"{service.url}/#hits={service.submit('search', QUERIES, **options)}")
    browser.one(".query:nth-child(2) a").click()
    browser.one(".hit")
    link = browser.one(".link").get_attribute("href")
    browser.get("about:blank")
    browser.get(link)
    assert browser.one("h2").text == [*read_fasta(QUERIES)][1]
    browser.until(lambda: value(browser, "#fasta") == QUERIES.read_text())
    assert [value(browser, f"[name={name}]") for name in [*options][:3]] == ["7", "PAM70", "false"]
    assert "min_identity: 28" in browser.one("#carried").text

    for changes in {"top": 3}, {"top": 3, "min_identity": 0}:
        browser.type("top", "3")
        browser.one("#search").click()
        browser.until(lambda: "query=" not in browser.current_url)
        browser.one(".query a").click()
        browser.one(".hit")
        wanted = lsdbs.search({TITLE: LETTERS}, database, **options | changes)
        assert browser.column("Subject") == wanted["sacc"]
        browser.execute_script("arguments[0].click()", browser.all("#carried button")[0])


@thorough
def test_a_contig_with_the_best_hits_of_each_gene(service, database, browser):
    search_for(browser, service, CONTIG.read_text(), "[name=top_per_region]", top=2, max_hsps=2)
    browser.type("genetic_code", "11")
    Select(browser.one("[name=query_type]")).select_by_value("dna")
    browser.one("#search").click()
    browser.one(".hit")
    wanted = lsdbs.search(CONTIG, database, top=2, max_hsps=2, top_per_region=True, genetic_code=11)
    assert browser.column("Subject") == [hit.sacc for hit in wanted if hit.hsp == 1]
    assert len(browser.all(".bar.minus")) == sum(wanted["qframe"] < 0) > 0
    assert len(browser.all(".bar.plus")) == sum(wanted["qframe"] > 0) > 0


@thorough
def test_profile_hmms_go_to_hmmsearch(service, database, browser):
    search_for(browser, service, MODEL.read_text(), iterations=2)
    assert "iterations does not apply to profile HMMs" in browser.one("#error").text
    search_for(browser, service, MODEL.read_text(), top=5, evalue="1e-9", flags="--nobias")
    browser.one(".hit")
    wanted = lsdbs.search(MODEL, database, top=5, evalue=1e-9)
    assert browser.column("Subject") == [domain.sacc for domain in wanted if domain.hsp == 1]
    browser.refresh()
    browser.until(lambda: value(browser, "#fasta") == MODEL.read_text())
    fields = [value(browser, f"[name={name}]") for name in ("top", "evalue", "flags")]
    assert fields == ["5", "1e-9", "--nobias"]
    browser.one("#by-protein").click()
    assert "Some domains are missing" in browser.one(".warning").text


@thorough
def test_an_a3m_for_a_predictor(service, database, browser):
    search_for(browser, service, QUERIES.read_text(), "#predict")
    assert "one protein at a time" in browser.one("#error").text
    search_for(browser, service, f"1 {LETTERS[:60]}\n61 {LETTERS[60:]}", "#predict")
    (depth,) = lsdbs.a3m({"query": LETTERS}, database, "made")
    saved = browser.download("#a3m .download", "alignment.a3m")
    assert [*read_fasta(saved).values()] == [*read_fasta("made/query.a3m").values()]
    assert f"{depth['rows']} rows" in browser.one("#a3m .status").text


@thorough
def test_a_linked_ticket_keeps_its_mode_and_can_be_sent_again(service, browser):
    form = {"Content_Type": "application/x-www-form-urlencoded"}
    job = service.call("POST", "/ticket/msa", f"q=>a%0A{LETTERS}&mode=nofilter", **form).json["id"]
    browser.get(f"{service.url}/#a3m={job}")
    assert "nofilter" in browser.one("#carried").text
    first = browser.one("#a3m .download")
    browser.one("#predict").click()
    browser.until(lambda: browser.one("#a3m .download") != first)
    assert browser.current_url.endswith(job)


@thorough
def test_the_next_query_keeps_the_alignment(service, browser):
    browser.get(f"{service.url}/#hits={service.submit('search', QUERIES, top=2)}&query=1")
    browser.one("th input").click()
    browser.one("#align-ticked").click()
    browser.one("iframe")
    before = browser.current_url
    browser.one("#next").click()
    assert browser.current_url == before.replace("query=1", "query=2") and "alignment=" in before


@thorough
def test_by_keyboard_on_a_narrow_screen_with_a_token(database, browser):
    with serving(database, "--token", "secret") as service:
        browser.resize(375, 1100)
        browser.get(service.url)
        browser.one("#token")
        browser.press("secret", Keys.ENTER)
        browser.one("[name=database] option")
        browser.tab_to("#example")
        browser.press(Keys.ENTER, Keys.ENTER)
        browser.tab_to("[name=identity]")
        browser.press("100", Keys.ENTER)
        browser.tab_to(".hit .unfold")
        browser.press(Keys.SPACE)
        assert "Query 1 " in browser.one(".unfolded pre").text
        assert browser.one(".passing").text.startswith("1 of ") and browser.fits_its_width()
        browser.picture("narrow")


def test_errors_and_markup_show_as_text(service, browser):
    browser.get(service.url)
    browser.one("[name=database] option")
    browser.paste(">a\nMKW<b>")
    browser.one("#search").click()
    assert (
        browser.one("#error").text == "fasta: record 1 (a): '<' at position 4 is not an amino acid"
    )
    browser.paste("P01308")
    browser.one("#search").click()
    assert browser.one("#error").text == "P01308 is an accession; paste its sequence"
    browser.paste(f">{MARKUP}\n{LETTERS}")
    browser.one("#search").click()
    assert browser.one("#hits h2").text == MARKUP and browser.title == "lsdbs"
    browser.get(f"{service.url}/#hits=gone")
    assert "no such job" in browser.one("#error").text


@thorough
def test_an_upload_has_the_format_of_its_ending(service, database, browser):
    lsdbs.msa(FAMILY, "family.a3m")
    browser.get(service.url)
    browser.one("#upload").send_keys(str(Path("family.a3m").absolute()))
    WebDriverWait(browser, 10).until(lambda _: browser.one("#fasta").get_attribute("value"))
    ActionChains(browser).double_click(browser.one("#search")).perform()
    browser.one(".hit")
    assert browser.column("Subject") == lsdbs.search("family.a3m", database)["sacc"]
    posts = "performance.getEntriesByType('resource').filter(each => each.name.endsWith('/search'))"
    assert browser.execute_script(f"return {posts}.length") == 1


@thorough
@pytest.mark.parametrize("host_line", ["proxy_set_header Host $host;", ""])
def test_the_page_outlives_a_restart_behind_nginx(database, browser, host_line):
    with nginx(port := free_port(), host_line) as url:
        with serving(database, port=port, env={"LSDBS_SIMD": "plain"}):
            browser.get(f"{url}/")
            browser.paste(QUERIES.read_text() * 30)
            browser.one("#search").click()
            browser.one("#hits progress")
        WebDriverWait(browser, 30).until(lambda _: "trying again" in browser.one(".status").text)
        with serving(database, port=port):
            browser.one(".query")
    assert all("status of 502" in entry["message"] for entry in browser.get_log("browser"))
