"""Chromium and Firefox behind the few calls that the tests of both need."""

import os
import shutil
import time
from base64 import b64decode
from contextlib import contextmanager

import pytest

# Otherwise Chromium calls home, whatever the page does.
_QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
_QUIET += ["--disable-component-update", "--disable-sync"]
_PATIENCE = 120


def _find(module, *programs):
    path = next(filter(None, map(shutil.which, programs)), None)
    if path is None:
        assert "TIMEARROW_SERVICES" not in os.environ, f"{programs[0]} is not installed"
        pytest.skip(f"needs {programs[0]} on PATH")
    return pytest.importorskip(module), path


@contextmanager
def start_chromium():
    sync_api, path = _find("playwright.sync_api", "chromium", "chromium-browser")
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=path, args=_QUIET, chromium_sandbox=not is_root
        )


@contextmanager
def start_firefox(folder):
    marionette, path = _find("marionette_driver.marionette", "firefox-esr", "firefox")
    preferences = {
        "network.dns.disabled": True,
        "browser.download.folderList": 2,
        "browser.download.dir": str(folder / "saved"),
        "browser.download.alwaysOpenPanel": False,
    }
    (folder / "saved").mkdir()
    options = {"workspace": str(folder), "gecko_log": str(folder / "log"), "prefs": preferences}
    client = marionette.Marionette(bin=path, app="fxdesktop", port=0, headless=True, **options)
    try:
        client.start_session()
        client.timeout.implicit = _PATIENCE
        yield Firefox(client, folder / "saved")
    finally:
        client.cleanup()


class Chromium:
    def __init__(self, visit):
        self._visit = visit

    def open(self, path):
        self.page = self._visit(path)

    def type(self, selector, text):
        self.page.locator(selector).press_sequentially(text)

    def text(self, selector):
        return self.page.locator(selector).first.text_content()

    def save(self, selector):
        """The name and content of the file that a click saves."""
        with self.page.expect_download() as download:
            self.page.locator(selector).first.click()
        return download.value.suggested_filename, download.value.path().read_bytes()

    def print_a4(self):
        return self.page.pdf(format="A4")


class Firefox:
    def __init__(self, client, saved):
        self._client, self._saved = client, saved

    def open(self, path):
        self._client.navigate(f"file://{path}")
        self._find(".recording h3")

    def _find(self, selector):
        return self._client.find_element("css selector", selector)

    def type(self, selector, text):
        self._find(selector).send_keys(text)

    def text(self, selector):
        return self._find(selector).get_property("textContent")

    def save(self, selector):
        button = self._find(selector)
        self._client.execute_script("arguments[0].scrollIntoView({block: 'center'})", [button])
        button.click()
        for _ in range(10 * _PATIENCE):
            # While it is being saved, the file is empty and has a .part beside it.
            files = list(self._saved.iterdir())
            if (
                len(files) == 1
                and files[0].suffix != ".part"
                and (content := files[0].read_bytes())
            ):
                files[0].unlink()
                return files[0].name, content
            time.sleep(0.1)
        raise TimeoutError("nothing was saved")

    def print_a4(self):
        # The client has no method for this command of WebDriver's.
        page = {"page": {"width": 21.0, "height": 29.7}, "shrinkToFit": False}
        return b64decode(self._client._send_message("WebDriver:Print", page, key="value"))
