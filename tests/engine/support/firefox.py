"""A stock Firefox through Selenium, with those calls of Playwright's that the tests of marking use.

Playwright itself drives only its own build of Firefox.
"""

import re
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest
from selenium.webdriver import ActionChains, Firefox, FirefoxOptions, FirefoxService, Keys
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait


@contextmanager
def opened_in_firefox(path, width=1280):
    program, driver = shutil.which("firefox-esr") or shutil.which("firefox"), shutil.which("geckodriver")
    if not (program and driver):
        pytest.skip("Firefox or geckodriver is not on PATH")
    with tempfile.TemporaryDirectory() as downloads:
        options = FirefoxOptions()
        options.binary_location = program
        options.add_argument("--headless")
        options.set_preference("browser.download.folderList", 2)
        options.set_preference("browser.download.dir", downloads)
        options.set_preference("browser.download.alwaysOpenPanel", False)
        with Firefox(options, FirefoxService(driver)) as firefox:
            firefox.set_window_size(width, 900)
            firefox.get(path.as_uri())
            yield Tab(firefox, Path(downloads))


class Tab:
    def __init__(self, firefox, downloads):
        self.firefox, self.downloads, self.keyboard, self.reload = firefox, downloads, self, firefox.refresh

    def wait_for_selector(self, selector):
        css, text, within = re.fullmatch(r"(.*?)(?::has-text\('(.*)'\) ?(.*))?", selector).groups()

        def find(firefox):
            found = firefox.find_elements("css selector", css)
            return next((each for each in found if not text or text in each.text), None)

        found = WebDriverWait(self.firefox, 60).until(find)
        return found.find_element("css selector", within) if within else found

    def insert_text(self, text):
        ActionChains(self.firefox, duration=0).send_keys(text).perform()

    def press(self, key):
        self.insert_text(key if len(key) == 1 else getattr(Keys, key.upper().replace("ARROW", "")))

    def click(self, selector):
        self.wait_for_selector(selector).click()

    def focus(self, selector):
        self.firefox.execute_script("arguments[0].focus()", self.wait_for_selector(selector))

    def inner_text(self, selector):
        return self.wait_for_selector(selector).get_property("innerText")

    def input_value(self, selector):
        return self.wait_for_selector(selector).get_property("value")

    def is_visible(self, selector):
        return self.wait_for_selector(selector).is_displayed()

    def select_option(self, selector, index):
        Select(self.wait_for_selector(selector)).select_by_index(index)

    def set_input_files(self, selector, path):
        self.wait_for_selector(selector).send_keys(str(path))

    def evaluate(self, expression):
        return self.firefox.execute_script(f"return {expression}")

    def title(self):
        return self.firefox.title

    @contextmanager
    def expect_download(self):
        def whole(_):
            files = list(self.downloads.iterdir())
            return len(files) == 1 and files[0].suffix == ".json" and files[0].stat().st_size and files[0]

        download = SimpleNamespace()
        yield download
        file = WebDriverWait(self.firefox, 60).until(whole)
        download.value = SimpleNamespace(save_as=lambda path: shutil.move(file, path))
