import json

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.gold_support import (  # noqa: F401
    corpus_fixture,
    make_set,
    news,
    post,
    serving,
)
from ugcmill.annotate.gold.load import gold_examples, read_study
from ugcmill.annotate.gold.raters import invite, revoke

FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
PHONE = {"viewport": {"width": 360, "height": 640}, "is_mobile": True, "has_touch": True}
MARKUP = "<img src=x onerror=\"document.title='run'\"><b>bold</b> &amp; שלום 😀 " + "w" * 200
KEYS = {"ugc": "1", "editorial": "2"}

expect.set_options(timeout=60_000)


@pytest.fixture
def visit(chromium):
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


def dismiss(page, dialog):
    expect(page.locator(dialog)).to_be_visible()
    page.keyboard.press("Enter")
    expect(page.locator(dialog)).to_be_hidden()


def on_show(page):
    return page.locator("#item").get_attribute("data-code")


def settled(page):
    page.wait_for_selector("#saved:text-is('Saved')")


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def test_three_raters_a_bar_a_tie_and_a_model(corpus, visit, ugcmill):
    truth = {f"u{n}": "ugc" for n in range(10)} | {f"e{n}": "editorial" for n in range(10)}
    rows = [{"id": id_, "text": (post if id_[0] == "u" else news)(int(id_[1]))} for id_ in truth]
    make_set(corpus, rows, gold=True)
    items = {item.code: item for item in read_study(corpus, "s").items}
    other = {"ugc": "editorial", "editorial": "ugc"}

    def work(page, choose, errs):
        dismiss(page, "#instructions")
        while page.locator("#item").is_visible():
            item = items[on_show(page)]
            right = item.key["ugc"] if item.key else truth[item.id]
            choose(page, other[right] if errs(item) else right)
            settled(page)
            if item.key and errs(item):
                expect(page.locator("#miss-why")).to_have_text(item.explanation)
                dismiss(page, "#miss")
        return page.locator("[data-state]:visible").get_attribute("data-state")

    def press(page, label):
        page.keyboard.press(KEYS[label])

    def tap(page, label):
        page.tap(f".choice[value={label}]")

    with serving(corpus.folder) as (_, owner_link):
        owner = visit(owner_link)
        owner.get_by_role("link", name="Gold sets").click()
        owner.click("a.card")
        links = []
        for name in ("Ann", "Bob", "Cem"):
            owner.get_by_label("A rater's name").fill(name)
            owner.keyboard.press("Enter")
            expect(owner.get_by_role("status")).to_contain_text(name)
            links.append(owner.locator("#link").text_content())

        assert work(visit(links[2]), press, lambda item: True) == "barred"
        assert work(visit(links[0]), press, lambda item: False) == "finished"
        assert work(visit(links[1], **PHONE), tap, lambda item: item.id == "u3") == "finished"

        owner.reload()
        expect(owner.locator("#raters tr", has_text="Cem")).to_contain_text("barred")
        expect(owner.locator(".figures")).to_contain_text("95.0%")
        expect(owner.get_by_text("19 of 20 items labelled")).to_be_visible()
        owner.get_by_role("link", name="Adjudicate").click()
        expect(owner.locator("#text")).to_have_text(post(3))
        owner.wait_for_load_state()
        owner.keyboard.press(KEYS["ugc"])
        owner.keyboard.press("Enter")
        expect(owner.get_by_text("Nothing to adjudicate")).to_be_visible()

    assert {example.id: example.label for example in gold_examples(corpus.folder, "s")} == truth
    ugcmill("train", "ugc", "s", "--output", "own.model")
    predicted = ugcmill("predict", "own.model", corpus.folder / "s.csv").stdout.splitlines()
    assert {row["id"]: row["label"] for row in map(json.loads, predicted)} == truth


def test_follow_ups_undo_skip_notes_and_markup(corpus, visit):
    rows = [{"text": f"{n} {MARKUP}", "parent_text": MARKUP} for n in range(3)]
    make_set(corpus, rows, codebook="insults")
    with serving(corpus.folder) as (_, owner_link):
        page = visit(invite(corpus, "s", ["<i>Ann"])["<i>Ann"], **PHONE)
        dismiss(page, "#instructions")
        first, prompt = on_show(page), page.locator("legend:visible")
        expect(page.locator("#text")).to_contain_text(MARKUP)
        expect(page.locator("#parent_text")).to_have_text(MARKUP)
        assert fits(page)

        page.keyboard.press("1")
        expect(prompt).to_have_text("Who is insulted?")
        page.keyboard.type("u2")
        expect(prompt).to_have_text("Does it contain profanity?")
        page.keyboard.type("n<i>sus 1\n2")
        page.keyboard.type("suu")  # skip the second, then take back both
        expect(page.locator("#note")).to_have_value("<i>sus 1")
        assert on_show(page) == first
        assert read_study(corpus, "s").votes == []
        page.keyboard.type("121s")
        expect(page.locator("#count")).to_have_text("2 done · 1 left")
        assert [(dict(vote.answers), vote.note) for vote in read_study(corpus, "s").votes] == [
            ({"insult": "yes", "object": "third_party", "profanity": "yes"}, "<i>sus 1"),
            ({}, ""),
        ]

        owner = visit(owner_link, **PHONE)
        for path in ("", "s/", "s/items", f"s/items/{first}"):
            owner.goto(f"{owner_link.partition('?')[0]}gold/{path}")
            assert fits(owner), path
            assert owner.locator("main :is(img, i)").count() == 0
        expect(owner.locator("#text")).to_contain_text(MARKUP)
        expect(owner.locator(".remark")).to_have_text("<i>Ann <i>sus 1")

        revoke(corpus, "s", "<i>Ann")
        page.keyboard.type("22")
        expect(page.get_by_text("This link no longer works")).to_be_visible()


def test_the_page_moves_on_without_the_server_and_saves_when_it_is_back(corpus, visit):
    make_set(corpus, 5)
    with serving(corpus.folder):
        link = invite(corpus, "s", ["Ann"])["Ann"]
        page = visit(link)
        dismiss(page, "#instructions")
    codes = []
    for key in "12":
        codes.append(on_show(page))
        page.keyboard.press(key)
    assert len({*codes, on_show(page)}) == 3
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    expect(page.locator("#saved")).to_have_text("2 unsaved")
    expect(page.locator("#count")).to_have_text("0 done · 5 left")
    with serving(corpus.folder, link.split(":")[2].partition("/")[0]):
        settled(page)
    stored = [(vote.item, vote.answers["ugc"]) for vote in read_study(corpus, "s").votes]
    assert stored == list(zip(codes, KEYS, strict=True))
