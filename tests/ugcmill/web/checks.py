"""What every page must pass in a real browser."""

import os
from pathlib import Path

from tests.conftest import need

AXE = Path(__file__).parents[3] / "build/axe/node_modules/axe-core/axe.min.js"
SIZES = {"phone": {"width": 375, "height": 667}, "desktop": {"width": 1280, "height": 850}}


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
