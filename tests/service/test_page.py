"""The page and the report, in Chromium. With LSDBS_SCREENSHOTS, pictures go to that folder."""

import os
import shutil
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.ui import Select, WebDriverWait
from sequences import other_strand, reverse_translated
from serving import free_port, nginx, serving
from tools import FAMILY, PROTEINS, QUERIES, needs, read_fasta, thorough, write_fasta

import lsdbs

TITLE, LETTERS = next(iter(read_fasta(QUERIES).items()))
MARKUP = "<img/src=x/onerror=document.title='run'> </script><b>bold</b>"


class Browser(webdriver.Chrome):
    def all(self, selector):
        return self.find_elements("css selector", selector)

    def one(self, selector):
        """Waits until it shows."""
        shown = WebDriverWait(self, 60, 0.05).until
        return shown(lambda _: next((e for e in self.all(selector)[:1] if e.is_displayed()), None))

    def column(self, number):
        cells = f"[...document.querySelectorAll('.hit')].map(row => row.cells[{number}])"
        return self.execute_script(f"return {cells}.map(cell => cell.textContent)")

    def paste(self, text):
        self.execute_script("arguments[0].value = arguments[1]", self.one("#fasta"), text)

    def resize(self, width, height):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)

    def picture(self, name):
        if folder := os.environ.get("LSDBS_SCREENSHOTS"):
            self.save_screenshot(f"{folder}/{name}.png")


@pytest.fixture
def browser(tmp_path):
    needs(shutil.which("chromium") and shutil.which("chromedriver"), "chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in (
        "headless",
        "no-sandbox",
        "disable-dev-shm-usage",
        "disable-background-networking",
    ):
        options.add_argument(f"--{flag}")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    options.add_experimental_option("prefs", {"download.default_directory": str(tmp_path)})
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    with Browser(options, webdriver.ChromeService(shutil.which("chromedriver"))) as browser:
        browser.resize(1100, 1000)
        yield browser
        faults = [entry["message"] for entry in browser.get_log("browser")]
        assert [text for text in faults if "status of 4" not in text] == []


@thorough
def test_search_unfold_sort_align_download_and_come_back(service, database, browser):
    hits = lsdbs.search(write_fasta("q.fa", {TITLE: LETTERS}), database, "hits.h5")
    browser.get(service.url)
    browser.one("#upload").send_keys(str(Path("q.fa").absolute()))
    WebDriverWait(browser, 10).until(lambda _: browser.one("#fasta").get_attribute("value"))
    browser.one("#search").click()
    browser.one(".hit .unfold").click()
    assert browser.column(2) == hits["sacc"]
    assert browser.one(".hit a").get_attribute("href").endswith(f"uniprotkb/{hits['sacc'][0]}")
    assert f"Sbjct {hits['sstart'][0]} " in browser.one(".unfolded pre").text
    browser.execute_script("scrollTo(0, 0)")
    browser.picture("wide")
    browser.all("th button")[-1].click()
    assert list(map(int, browser.column(-1 + len(browser.all("th"))))) == sorted(
        hits["slen"], reverse=True
    )
    browser.all("th button")[2].click()

    browser.one("#hits .download").click()
    hits.write("wanted")
    WebDriverWait(browser, 30).until(lambda _: Path("hits.tsv").exists())
    assert Path("hits.tsv").read_text() == Path("wanted").read_text()

    for box in browser.all(".hit input")[:5]:
        box.click()
    browser.one("#align-ticked").click()
    browser.one("iframe")
    browser.refresh()
    browser.one(".hit")
    browser.switch_to.frame(browser.one("iframe"))
    assert (
        "6 proteins" in browser.one("h1").text
        and browser.one("code i.K")
        and browser.one("#tree svg")
    )
    browser.switch_to.default_content()
    browser.picture("alignment")


@thorough
def test_by_keyboard_on_a_narrow_screen_with_a_token(database, browser):
    def press(*keys):
        ActionChains(browser).send_keys(*keys).perform()

    def tab_to(selector):
        for _ in range(40):
            if browser.switch_to.active_element == browser.one(selector):
                return
            press(Keys.TAB)
        pytest.fail(f"{selector} cannot be reached")

    with serving(database, "--token", "secret") as service:
        browser.resize(375, 1100)
        browser.get(service.url)
        browser.one("#token")
        press("secret", Keys.ENTER)
        browser.one("[name=database] option")
        tab_to("#example")
        press(Keys.ENTER, Keys.ENTER)
        tab_to(".hit .unfold")
        press(Keys.SPACE)
        assert "Query 1 " in browser.one(".unfolded pre").text
        assert browser.execute_script("return document.documentElement.scrollWidth") <= 375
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
    assert browser.column(2) == lsdbs.search("family.a3m", database)["sacc"]
    posts = "performance.getEntriesByType('resource').filter(each => each.name.endsWith('/search'))"
    assert browser.execute_script(f"return {posts}.length") == 1


@thorough
@pytest.mark.parametrize("is_dna", [True, False])
def test_a_query_is_drawn_in_its_own_positions(browser, rng, is_dna):
    query = other_strand(reverse_translated(rng, LETTERS)) if is_dna else LETTERS
    (hit,) = hits = lsdbs.search({"query": query}, PROTEINS, top=1)
    hits.write("report.html")
    browser.get(Path("report.html").absolute().as_uri())
    browser.one(".hit .unfold").click()
    lines = [line.split() for line in browser.one("pre").text.splitlines() if "Query" in line]
    assert (int(lines[0][1]), int(lines[-1][3])) == (hit.qstart, hit.qend)
    assert ("frame" in browser.one(".unfolded").text) == (hit.qframe < 0) == is_dna
    assert browser.one(".bar").size["width"] > 300


@thorough
def test_an_alignment_fades_its_doubtful_residues(browser):
    alignment = lsdbs.msa(FAMILY, "family.html")
    browser.get(Path("family.html").absolute().as_uri())
    doubtful = browser.one("#rows > .row .doubtful")
    count = "return document.querySelector('#rows > .row').querySelectorAll('.doubtful').length"
    assert browser.execute_script(count) == (alignment.confidence(0) < 45).sum()
    faded = doubtful.value_of_css_property("color")
    browser.one("#fade").click()
    assert doubtful.value_of_css_property("color") != faded


@thorough
def test_the_report_is_one_file(browser):
    subjects = write_fasta("db.fa", read_fasta(PROTEINS) | {MARKUP: LETTERS})
    hits = lsdbs.search(QUERIES, subjects, "hits.h5", mode="hybrid")
    hits.write("report.html")
    browser.get(Path("report.html").absolute().as_uri())
    browser.one(".bar").click()
    assert MARKUP in browser.one(".unfolded").text and browser.title == "lsdbs search"
    Select(browser.one("select")).select_by_index(2)
    table = hits.to_dataframe()
    assert browser.column(1) == list(table.sacc[table.qacc == table.qacc.iloc[-1]])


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
            browser.one(".hit")
    assert all("status of 502" in entry["message"] for entry in browser.get_log("browser"))
