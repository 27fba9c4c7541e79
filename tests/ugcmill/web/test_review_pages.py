import csv
import io

import pytest
from playwright.sync_api import expect

from tests.gold_support import corpus_fixture, gold_examples, serving  # noqa: F401
from tests.moderation_support import (  # noqa: F401
    FORUM,
    by_number,
    forum_fixture,
    import_rows,
    models_fixture,
)
from tests.ugcmill.web.checks import MARKUP, PHONE, fits, visit_fixture  # noqa: F401
from tests.ugcmill.web.client import owner
from ugcmill.annotate.moderation.queue import PAGE
from ugcmill.annotate.run import annotate
from ugcmill.corpus import Corpus
from ugcmill.storage.store import open_store

PAGES = ("", "threads", "authors", "models")


def test_before_annotating_every_page_says_what_to_do(corpus):
    client = owner(corpus)
    assert all("Look for flags</button>" in client.get(f"/review/{page}").text for page in PAGES)


@pytest.mark.parametrize(
    ("address", "status", "words"),
    [
        ("?flag=insult", 200, "cem@mail.example"),
        ("?author=Eve&site=forum.example", 200, "posted 2 times"),
        ("?search=(lid", 200, "never closed"),
        ("?status=upheld", 200, "No such posts"),
        ("?status=unflagged", 200, "My kettle leaks"),
        ("?status=odd&skip=-3", 200, "Shut the lid"),
        ("?skip=" + "9" * 30, 200, "No such posts"),
        ("?flag=odd", 400, "has only"),
        ("threads?flag=spam", 200, "50%"),
        ("authors", 200, "Bob"),
        ("authors?sort=odd", 400, "has only"),
        ("models", 200, "insult@1"),
    ],
)
def test_pages(forum, address, status, words):
    with open_store(forum) as corpus:
        page = owner(corpus).get(f"/review/{address}")
    assert page.status_code == status
    assert words in page.text


def test_a_moderator_works_through_the_queue(forum, visit):
    hostile = {"id": 9, "title": MARKUP, "thread_id": "x", "author": MARKUP, "text": MARKUP}
    more = [FORUM[0] | {"id": 10 + n, "text": f"Casino {n}"} for n in range(PAGE)]
    import_rows(forum, [FORUM[0] | hostile | {"text": f"idiot moron {MARKUP}"}, *more])
    annotate(forum)
    with serving(forum) as (server, link):
        page = visit(link)
        page.get_by_role("link", name="Review", exact=True).click()
        first, second = page.locator(".case").nth(0), page.locator(".case").nth(1)
        waiting = page.locator("[data-count=open]")
        expect(first).to_have_class("card case current")
        expect(first.locator("mark")).to_have_text(["Idiot", "Moron", "casino"])
        expect(second.locator(".post")).to_have_text(f"idiot moron {MARKUP}")
        assert page.locator("main img").count() == 0

        first.get_by_role("checkbox", name="spam").uncheck()
        for key in "12":
            page.keyboard.press(key)
        expect(first.get_by_role("status")).to_have_text("insult upheldspam dismissed")
        expect(waiting).to_have_text("22")
        page.keyboard.press("u")
        expect(waiting).to_have_text("23")
        assert [one.label for one in gold_examples(forum, "review-insult")] == ["yes"]
        assert by_number(forum)[4].flags == ("insult",)

        seen = set(page.locator(".post").all_text_contents())
        page.locator("#more").click()
        expect(page.locator(".case")).to_have_count(4)  # none skipped, and none shown again
        assert seen.isdisjoint(page.locator(".post").all_text_contents())

        phone = visit(link, **PHONE)
        address = link.partition("?")[0] + "review/"
        for name in PAGES[::-1]:
            phone.goto(address + name)
            assert fits(phone), name
        phone.get_by_role("button", name="Dismiss").first.tap()
        expect(phone.locator("[data-count=dismissed]")).to_have_text("2")

        server.kill()
        server.wait()
        page.keyboard.press("1")
        expect(first.get_by_role("alert")).to_contain_text("Not saved")
        expect(first).to_have_attribute("data-state", "open")


def test_keys_decide_only_a_post_in_view(forum, visit):
    import_rows(forum, [FORUM[0] | {"id": 10 + n, "text": f"Casino {n}"} for n in range(PAGE)])
    annotate(forum)
    with serving(forum) as (_, link):
        page = visit(link)
        page.goto(link.partition("?")[0] + "review/")
        cases = page.locator(".case")
        cases.first.get_by_role("checkbox", name="insult").uncheck()
        cases.first.get_by_role("checkbox", name="spam").uncheck()
        page.keyboard.press("1")
        expect(cases.first.get_by_role("alert")).to_contain_text("No flag is ticked")

        cases.nth(12).scroll_into_view_if_needed()
        page.reload()
        expect(cases.first).not_to_be_in_viewport()
        expect(page.locator(".current .post")).to_be_in_viewport()
        at = page.locator(".current").get_attribute("data-url")
        page.keyboard.press("1")
        expect(page.locator(".case[data-state=decided]")).to_have_attribute("data-url", at)
        expect(cases.first).to_have_attribute("data-state", "open")


def test_authors_can_be_sorted_by_upheld_flags(forum):
    corpus = Corpus(forum, identify=True)
    corpus.review(by_number(forum)[2].id, {"insult": True})
    by_upheld, by_share = (corpus.flags("author", sort=sort) for sort in ("upheld", "share"))
    assert (by_upheld[0].name, by_upheld[0].upheld) == ("Bob", 1)
    corpus.review(by_number(forum)[2].id, {"insult": None})
    corpus.review(by_number(forum)[5].id, {"spam": True})
    with open_store(forum) as store:
        page = owner(store).get("/review/authors?sort=upheld").text
    assert by_share[0].name == "Bob"
    assert page.index(">Eve<") < page.index(">Bob<")


def test_the_upheld_posts_are_downloaded_with_their_writers_names(forum):
    with open_store(forum) as corpus:
        Corpus(forum, _held=corpus).review((upheld := by_number(forum)[4]).id, {"insult": True})
        client = owner(corpus)
        assert "/review/upheld.csv" in client.get("/review/?status=upheld").text
        with client.get("/review/upheld.csv") as file:
            (row,) = csv.DictReader(io.StringIO(file.data.decode("utf-8-sig")))
    assert (row["source_id"], row["author"]) == ("4", upheld.author)
