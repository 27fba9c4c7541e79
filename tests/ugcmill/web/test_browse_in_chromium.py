from playwright.sync_api import expect

from tests.gold_support import blog, harvesting, read_csv, serving
from tests.moderation_support import FORUM, forum_fixture, import_rows, models_fixture  # noqa: F401
from tests.ugcmill.web.checks import MARKUP, PHONE, fits, visit_fixture  # noqa: F401

ODD = f"=1+1 \x1b[31m \u202eodd {MARKUP}"
SOURCE = "http://forum.example/9"


def test_an_analyst_finds_reads_and_downloads(forum, visit):
    odd = {"id": 9, "thread_id": "x", "title": MARKUP, "permalink": SOURCE}
    import_rows(forum, [FORUM[0] | odd | {"text": f"{ODD}\0"}])
    with serving(forum) as (_, link):
        page = visit(link)
        page.get_by_role("link", name="Browse", exact=True).click()
        box = page.get_by_role("searchbox")

        def search(expression):
            box.fill(expression)
            with page.expect_navigation():
                box.press("Enter")

        expect(page.locator("#total")).to_have_text("9 posts")
        page.wait_for_load_state()
        page.keyboard.press("/")
        expect(box).to_be_focused()
        search("idiot (<img src=x>")
        expect(page.get_by_role("alert")).to_contain_text("idiot ▸(<img")
        expect(box).to_have_value("idiot (<img src=x>")

        search("idiot")
        page.get_by_role("link", name="English").click()
        page.get_by_text("Best match").first.click()
        page.get_by_role("link", name="Oldest").click()
        expect(page.locator("mark")).to_have_text(["idiot", "Idiot"])
        page.get_by_text("Download", exact=True).click()
        with page.expect_download() as download:
            page.get_by_role("link", name="CSV").click()
        rows = read_csv(download.value.path().read_text("utf-8"))
        assert [row["source_id"] for row in rows] == ["2", "4"]

        page.get_by_role("link", name="Kettle leaks").first.click()
        reply = page.locator("article[aria-current]")
        expect(reply.locator("mark")).to_have_text("idiot")
        assert reply.bounding_box()["x"] > page.locator("article").first.bounding_box()["x"]
        page.get_by_role("link", name="Back to the matches").click()
        expect(page.locator("#total")).to_have_text("2 posts")

        phone = visit(link, **PHONE)
        phone.get_by_role("link", name="Browse", exact=True).tap()
        phone.get_by_role("button", name="Filters").tap()
        phone.get_by_role("link", name="New since run 2").tap()
        expect(phone.locator("#total")).to_have_text("1 post")
        for _ in ("among the matches", "in its thread"):
            expect(phone.locator(".prose")).to_contain_text(ODD)
            assert phone.locator("main img, main .prose b").count() == 0
            assert fits(phone)
            if phone.locator("h3 a").count():
                phone.locator("h3 a").tap()
                expect(phone.locator("h1")).to_have_text(MARKUP)

        # The test answers in the site's place, so no request leaves the browser.
        phone.context.route(SOURCE, lambda route: route.fulfill(json=route.request.all_headers()))
        with phone.context.expect_page() as opened:
            phone.get_by_role("link", name="Source").tap()
        expect(opened.value.locator("body")).to_contain_text("user-agent")
        assert "referer" not in opened.value.content()
        assert opened.value.evaluate("[document.referrer, window.opener]") == ["", None]


def test_coverage_leads_to_the_urls_and_the_posts(tmp_path, visit):
    folder = tmp_path / "corpus"
    site = blog(headers=lambda story: {"TDM-Reservation": "1"} if story else {})
    with site as address, harvesting(folder, address, 2) as harvest:
        assert harvest.wait() == 0
    with serving(folder) as (_, link):
        page = visit(link, **PHONE)
        page.get_by_role("link", name="Coverage").tap()
        page.get_by_role("link", name="Run 1").tap()
        expect(page.locator(".notice")).to_contain_text("run 1")
        assert fits(page)
        page.get_by_role("link", name="reserves text and data mining").tap()
        expect(page.get_by_role("listitem")).to_contain_text([f"{address}/story/1"])
        assert fits(page)
        page.go_back()
        page.locator(".figures a").first.tap()
        expect(page.locator("#total")).to_have_text("8 posts")
        page.get_by_role("link", name="Story 0").first.tap()
        page.get_by_text("Main text").tap()
        expect(page.locator(".story .prose").first).to_be_visible()
        assert fits(page)
