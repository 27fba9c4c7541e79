from playwright.sync_api import sync_playwright

from tests.moderation_support import import_rows
from tests.review_support import GOOD, saying
from ugcmill.core.settings import save_settings
from ugcmill.corpus import Corpus

MARKUP = "<img src=x onerror=alert(1)></style><script>alert(2)</script>"
ODD = f" {MARKUP} =1+1 {{{{ 7*7 }}}} \x1b[31m \u202e שלום 😀 \0 " + "w" * 50
LINK = 'https://forum.example/t?a="><b>1'


def test_the_page_keeps_text_as_text_asks_for_nothing_fits_a_phone_and_prints(chromium, tmp_path):
    folder, path = tmp_path / "corpus", tmp_path / "report.html"
    rows = saying("lid", GOOD, 10, permalink="", rating=5, date="2026-03-01")
    rows += saying("handle", GOOD, 10, 20, permalink=LINK, rating=5, date="2026-07-01")
    for row in rows:
        row |= {
            "text": row["text"].partition(",")[0] + ODD + f" {row['id']}",
            "odd": MARKUP,
            "title": "Acme",
        }
    import_rows(folder, rows)
    save_settings(folder, {"queries": ["acme", MARKUP]})
    Corpus(folder).report(path, by="odd")
    assert not {"\x1b", "\u202e", "\0"} & set(path.read_text("utf-8"))

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
        page = browser.new_page(viewport={"width": 360, "height": 640})
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri(), timeout=120_000)
        assert requests == [path.as_uri()] and page.locator("img, script").count() == 0
        assert MARKUP in page.title() and MARKUP in page.inner_text("h1")
        quote = page.locator(".finding blockquote").first.inner_text()
        assert all(part in quote for part in (MARKUP, "=1+1 {{ 7*7 }}", "שלום 😀"))
        links = page.eval_on_selector_all(".quote a", "links => links.map(a => a.protocol)")
        assert set(links) == {"https:"} and len(links) < page.locator(".quote").count()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        bars = [bar.bounding_box()["height"] for bar in page.locator(".stack rect").all()]
        assert len(bars) == 2 and min(bars) > 50
        assert page.locator("section").last.get_attribute("id") == "coverage"
        assert page.pdf().startswith(b"%PDF")
        browser.close()
