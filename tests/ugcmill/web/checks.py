"""A real browser, and what every page must pass in it."""

import os
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.conftest import need

AXE = Path(__file__).parents[3] / "build/axe/node_modules/axe-core/axe.min.js"
SIZES = {"phone": {"width": 375, "height": 667}, "desktop": {"width": 1280, "height": 850}}
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
PHONE = {"viewport": {"width": 360, "height": 640}, "is_mobile": True, "has_touch": True}
MARKUP = "<img src=x onerror=\"document.title='run'\"><b>bold</b> &amp; שלום 😀 " + "w" * 200

expect.set_options(timeout=60_000)


def need_axe():
    need(AXE.exists(), "axe-core: npm install --prefix build/axe axe-core")


def inspect(page, name):
    """At both widths, the page fits and axe-core finds nothing serious.

    With UGCMILL_SCREENSHOTS set to a folder, it leaves pictures there.
    """
    need_axe()
    page.wait_for_load_state()
    page.evaluate(AXE.read_text("utf-8") + ";null")
    for device, size in SIZES.items():
        page.set_viewport_size(size)
        if folder := os.environ.get("UGCMILL_SCREENSHOTS"):
            page.screenshot(path=Path(folder, f"{name}-{device}.png"), full_page=True)
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"], (
            name,
            device,
        )
        found = page.evaluate("axe.run({resultTypes: ['violations'], preload: false})")[
            "violations"
        ]
        serious = {
            rule["id"]: [node["html"][:150] for node in rule["nodes"][:3]]
            for rule in found
            if rule["impact"] in ("serious", "critical")
        }
        assert not serious, f"{name} on a {device}: {serious}"


@pytest.fixture(name="visit")
def visit_fixture(chromium):
    """Opens a link in a new browser context. Any script error or policy breach fails the test."""
    faults = []

    def open_page(link, **device):
        page = browser.new_context(**device).new_page()
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Policy" in line.text and faults.append(line.text))
        page.goto(link)
        return page

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=FLAGS)
        yield open_page
        browser.close()
    assert faults == []


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
