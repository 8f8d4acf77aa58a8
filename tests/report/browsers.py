"""Headless Chromium and Firefox, kept off the network, behind the same few calls.

Playwright cannot drive a stock Firefox, so Selenium does.
"""

import base64
import shutil
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

CHROMIUM_OFFLINE = (
    "--disable-background-networking --disable-component-update --disable-sync --no-first-run "
    "--disable-quic"
)
FIREFOX_OFFLINE = {
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
}
A4_CM = 21.0, 29.7


def program(*names):
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"needs {names[0]}")


@contextmanager
def chromium():
    playwright = pytest.importorskip("playwright.sync_api")
    path = program("chromium")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=path, args=CHROMIUM_OFFLINE.split())
        yield browser
        browser.close()


@contextmanager
def firefox():
    webdriver = pytest.importorskip("selenium.webdriver")
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr", "firefox")
    options.add_argument("-headless")
    options.enable_bidi = True
    for name, value in FIREFOX_OFFLINE.items():
        options.set_preference(name, value)
    with webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver"))) as driver:
        yield driver


class Tab:
    def open(self, path, anchor="", width=1280):
        self.go("about:blank")
        self.resize(width, 800)
        self.go(Path(path).as_uri() + anchor)

    def each(self, selector, expression="e.textContent"):
        """The value of a JavaScript expression for each element `e` that is displayed."""
        shown = f"[...document.querySelectorAll({selector!r})].filter((e) => e.checkVisibility())"
        return self.value(f"{shown}.map((e) => {expression})")

    def wait_for(self, condition):
        for _ in range(200):
            if self.value(condition):
                return
            time.sleep(0.05)
        pytest.fail(f"never true: {condition}")


class ChromiumTab(Tab):
    def __init__(self, page):
        self._page = page
        self.go, self.back, self.reload = page.goto, page.go_back, page.reload
        self.value, self.screenshot = page.evaluate, page.screenshot

    def resize(self, width, height):
        self._page.set_viewport_size({"width": width, "height": height})

    def click(self, selector):
        self._page.locator(selector).first.click()

    def pdf(self):
        return self._page.pdf(format="A4")


class FirefoxTab(Tab):
    def __init__(self, driver):
        self._driver = driver
        self.go, self.back, self.reload = driver.get, driver.back, driver.refresh
        self.screenshot = driver.get_screenshot_as_png

    def value(self, expression):
        return self._driver.execute_script(f"return ({expression})")

    def resize(self, width, height):
        self._driver.browsing_context.set_viewport(
            context=self._driver.current_window_handle, viewport={"width": width, "height": height}
        )

    def click(self, selector):
        self._driver.find_element("css selector", selector).click()

    def pdf(self):
        from selenium.webdriver.common.print_page_options import PrintOptions

        options = PrintOptions()
        options.page_width, options.page_height = A4_CM
        return base64.b64decode(self._driver.print_page(options))
