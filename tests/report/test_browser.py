import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

DISABLED_FEATURES = "gpu", "quic", "background-networking", "component-update", "sync"


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("No chromium on PATH: install it.")
    with sync_playwright() as driver:
        browser = driver.chromium.launch(
            executable_path=path, args=[f"--disable-{name}" for name in DISABLED_FEATURES]
        )
        yield browser
        browser.close()


def test_report_is_self_contained_and_fits_phone_and_print_widths(browser, report):
    with browser.new_context(viewport={"width": 360, "height": 740}, offline=True) as context:
        page = context.new_page()
        errors = []
        requests = []
        page.on("console", lambda message: errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(report.as_uri())
        assert not errors
        assert [url for url in requests if not url.startswith("data:")] == [report.as_uri()]
        assert page.locator("script").count() == 0
        images = page.evaluate("[...document.images].map(image => [image.naturalWidth, image.alt])")
        assert images
        assert all(width and alt for width, alt in images)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360

        page.emulate_media(media="print")
        page.set_viewport_size({"width": 680, "height": 1000})  # A4 within its margins.
        assert page.evaluate("document.documentElement.scrollWidth") <= 680
