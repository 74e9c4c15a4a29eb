"""Drives Chromium. With LSDBS_SCREENSHOTS, pictures go to that folder."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.common import StaleElementReferenceException
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.ui import WebDriverWait
from tools import needs

MARKUP = "<img/src=x/onerror=document.title='run'> </script><b>bold</b>"


class Browser(webdriver.Chrome):
    def all(self, selector):
        return self.find_elements("css selector", selector)

    def one(self, selector):
        """Waits until it shows."""
        shown = WebDriverWait(self, 60, 0.05).until
        return shown(lambda _: next((e for e in self.all(selector)[:1] if e.is_displayed()), None))

    def column(self, label):
        """The first line of each of the table's cells below that heading."""
        place = [head.text for head in self.all("th")].index(label)
        cells = f"[...document.querySelectorAll('.hit, .query')].map(row => row.cells[{place}])"
        return self.execute_script(f"return {cells}.map(cell => cell.innerText.split('\\n')[0])")

    def until(self, condition):
        WebDriverWait(self, 60, 0.05, [StaleElementReferenceException]).until(lambda _: condition())

    def open(self, path):
        self.get(Path(path).absolute().as_uri())

    def type(self, name, text):
        self.one(f"[name={name}]").send_keys(Keys.CONTROL, "a", Keys.NULL, Keys.DELETE, text)

    def download(self, selector, name):
        self.one(selector).click()
        self.until(lambda: Path(name).exists() and Path(name).stat().st_size)
        return Path(name).rename(f"saved.{name}")

    def tab_to(self, selector):
        for _ in range(60):
            if self.switch_to.active_element == self.one(selector):
                return
            self.press(Keys.TAB)
        pytest.fail(f"{selector} cannot be reached")

    def press(self, *keys):
        ActionChains(self).send_keys(*keys).perform()

    def fits_its_width(self):
        return self.execute_script("return document.documentElement.scrollWidth <= innerWidth")

    def paste(self, text):
        self.execute_script("arguments[0].value = arguments[1]", self.one("#fasta"), text)

    def resize(self, width, height):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)

    def picture(self, name):
        if folder := os.environ.get("LSDBS_SCREENSHOTS"):
            self.save_screenshot(f"{folder}/{name}.png")


@contextmanager
def browsing(downloads):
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
    options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    with Browser(options, webdriver.ChromeService(shutil.which("chromedriver"))) as browser:
        browser.resize(1100, 1000)
        yield browser
        faults = [entry["message"] for entry in browser.get_log("browser")]
        assert [text for text in faults if "status of 4" not in text] == []
