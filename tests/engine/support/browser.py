"""Real browsers, for the tests of pages."""

import shutil
from contextlib import contextmanager
from functools import partial

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if path is None:
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, timeout=180_000)


@pytest.fixture(params=["chromium", pytest.param("firefox", marks=pytest.mark.long)])
def open_page(request):
    """As `opened`, in each browser."""
    if request.param == "chromium":
        return partial(opened, request.getfixturevalue("browser"))
    from .firefox import opened_in_firefox

    return opened_in_firefox


@contextmanager
def opened(browser, path, width=1280):
    """A page in a browser of its own, with nothing stored. It must fetch nothing, and raise no error."""
    faults = []
    with browser.new_context(viewport={"width": width, "height": 800}) as context:
        context.set_default_timeout(120_000)
        tab = context.new_page()
        tab.on("pageerror", faults.append)
        tab.on("console", lambda message: message.type == "error" and faults.append(message.text))
        tab.on(
            "request", lambda sent: sent.url.startswith((path.as_uri(), "blob:")) or faults.append(sent.url)
        )
        tab.goto(path.as_uri())
        yield tab
    assert faults == []


def press(tab, *keys):
    for key in keys:
        tab.keyboard.press(key)


def save_marks(tab, path):
    """Press S on a marking page, and put the download at `path`."""
    with tab.expect_download() as download:
        press(tab, "s")
    download.value.save_as(path)


def clipped(tab):
    """The elements that stick out of the page's width."""
    return tab.evaluate(
        """[...document.body.querySelectorAll("*")]
            .filter(node => !node.closest("#answers") && node.checkVisibility())
            .filter(node => node.getBoundingClientRect().right > innerWidth + 0.5)
            .map(node => node.outerHTML.slice(0, 80))"""
    )
