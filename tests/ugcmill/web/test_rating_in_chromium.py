import json

import pytest
from playwright.sync_api import expect

from tests.classify.topics import remarks
from tests.gold_support import (  # noqa: F401
    TOPICS,
    corpus_fixture,
    gold_examples,
    make_set,
    news,
    post,
    rate_all,
    running,
    serving,
    write_table,
)
from tests.moderation_support import FORUM, import_rows
from tests.servers import free_port
from tests.servers.https_proxy import https_proxy
from tests.ugcmill.web.checks import MARKUP, PHONE, fits, inspect, visit_fixture  # noqa: F401
from ugcmill import open_corpus
from ugcmill.annotate.gold.load import read_study
from ugcmill.annotate.gold.raters import invite, revoke

KEYS = {"ugc": "1", "editorial": "2"}


def ready(page):
    """The page ignores presses on what has only just appeared."""
    expect(page.locator("#skip")).to_have_attribute("aria-disabled", "false")


def press(page, keys):
    for key in keys:
        ready(page)
        page.keyboard.press(key)


def dismiss(page, dialog):
    expect(page.locator(dialog)).to_be_visible()
    press(page, ["Enter"])
    expect(page.locator(dialog)).to_be_hidden()


def start_rating(visit, corpus, name="Ann", **device):
    page = visit(invite(corpus, "s", [name])[name], **device)
    dismiss(page, "#instructions")
    return page


def stored(corpus):
    return [(vote.item, *vote.answers.values()) for vote in read_study(corpus, "s").votes]


def tap_twice(page, first, second):
    """Timers fire in order, so however slow the machine is, the second tap comes too soon."""
    page.evaluate(
        """async (targets) => {
          for (const target of targets) {
            document.querySelector(target).dispatchEvent(new MouseEvent("click", {detail: 1, bubbles: true}));
            await new Promise((done) => setTimeout(done, 120));
          }
        }""",
        [first, second],
    )


def on_show(page):
    return page.locator("#item").get_attribute("data-code")


def settled(page):
    page.wait_for_selector("#saved:text-is('Saved')")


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

    def key(page, label):
        press(page, KEYS[label])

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

        assert work(visit(links[2]), key, lambda item: True) == "barred"
        assert work(visit(links[0]), key, lambda item: False) == "finished"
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
        expect(owner.get_by_role("status")).to_contain_text("Decided “I bought my mattress")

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

        press(page, "1")
        expect(prompt).to_have_text("Who is insulted?")
        press(page, "u2")
        expect(prompt).to_have_text("Does it contain profanity?")
        page.keyboard.type("n<i>sus 1\n2")
        press(page, "suu")  # skip the second, then take back both
        expect(page.locator("#note")).to_have_value("<i>sus 1")
        assert on_show(page) == first
        expect(page.locator("#saved")).to_have_text("The note goes with your answer")
        assert read_study(corpus, "s").votes == []
        press(page, "121s")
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
        press(page, "22")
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
        press(page, key)
    assert len({*codes, on_show(page)}) == 3
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    expect(page.locator("#saved")).to_have_text("2 unsaved")
    expect(page.locator("#count")).to_have_text("0 done · 5 left")
    with serving(corpus.folder, link.split(":")[2].partition("/")[0]):
        settled(page)
    assert stored(corpus) == list(zip(codes, KEYS, strict=True))


def test_nothing_is_voted_on_unseen(corpus, visit):
    make_set(corpus, 5)
    with serving(corpus.folder):
        page = visit(invite(corpus, "s", ["Ann"])["Ann"], **PHONE)
        expect(page.locator("#instructions")).to_be_visible()
        ready(page)
        tap_twice(page, "#instructions button", ".choice")
        first = on_show(page)
        ready(page)
        tap_twice(page, ".choice", ".choice")
        second = on_show(page)
        ready(page)
        page.focus(".choice")
        for _ in range(3):  # all but the first are a held key's repeats
            page.keyboard.down("Enter")
            ready(page)
        settled(page)
    assert stored(corpus) == [(first, "ugc"), (second, "ugc")]


def test_a_note_outlasts_a_reload_and_an_undo(corpus, visit):
    make_set(corpus, 3)
    with serving(corpus.folder):
        page = start_rating(visit, corpus)
        press(page, "1n")
        page.keyboard.type("Hmm\n")
        page.reload()
        expect(page.locator("#note")).to_have_value("Hmm")
        press(page, "u")
        expect(page.locator("#count")).to_have_text("0 done · 3 left")
        press(page, "2")
        expect(page.locator("#note")).to_have_value("Hmm")
        press(page, "1")
        expect(page.locator("#count")).to_have_text("2 done · 1 left")
    assert [vote.note for vote in read_study(corpus, "s").votes] == ["", "Hmm"]


def test_offline_undo_shows_its_item_and_votes_outlive_the_tab(corpus, visit):
    make_set(corpus, 5)
    with serving(corpus.folder):
        page = start_rating(visit, corpus)
        first = on_show(page)
        press(page, "1")
        settled(page)
        page.reload()
        expect(page.locator("#count")).to_have_text("1 done · 4 left")
        second = on_show(page)
        page.context.set_offline(True)
        press(page, "1u")
        assert on_show(page) == second
        expect(page.locator("#undo")).to_be_disabled()  # the first cannot be shown
        press(page, "uu2")
        context, address = page.context, page.url
        page.close()
        context.set_offline(False)
        (page := context.new_page()).goto(address)
        settled(page)
    assert stored(corpus) == [(first, "ugc"), (second, "editorial")]


def test_a_second_window_overwrites_no_vote(corpus, visit):
    make_set(corpus, 3)
    with serving(corpus.folder):
        link = invite(corpus, "s", ["Ann"])["Ann"]
        old, phone = visit(link), visit(link)
        (new := old.context.new_page()).goto(link)
        expect(old.get_by_text("Rating goes on in another tab")).to_be_visible()
        for page in (new, phone):
            dismiss(page, "#instructions")
        code = on_show(new)
        press(new, "1")
        settled(new)
        press(phone, "2")
        expect(phone.get_by_role("alert")).to_contain_text("Your first answer stands")
    assert stored(corpus) == [(code, "ugc")]


def test_a_small_screen_shows_the_text_and_a_late_rater_is_told_to_wait(corpus, visit):
    make_set(corpus, [{"text": "Rate me", "article": "Long " * 300, "parent_text": "Long " * 300}], codebook="insults", votes=1)  # fmt: skip
    with serving(corpus.folder):
        page = start_rating(visit, corpus, viewport={"width": 375, "height": 600})
        text, panel = (page.locator(part).bounding_box() for part in ("#text", ".panel"))
        assert 0 < text["y"] + text["height"] < panel["y"]
        late = start_rating(visit, corpus, "Bob")
        expect(late.get_by_text("Others have the remaining items")).to_be_visible()


def test_the_owner_makes_a_set_with_several_answers_and_rates_it(tmp_path, visit):
    import_rows(folder := tmp_path / "corpus", FORUM)
    with serving(folder) as (_, link):
        owner = visit(link)
        owner.goto(link.partition("?")[0] + "gold/new?search=lid")
        fields = {"Name of": "Topics", "Votes on": "1", "Kept for": "0", "Question": "About?", "Answers,": "lid"}  # fmt: skip
        for label, value in fields.items():
            owner.locator(f"label.field:has-text('{label}') > :not(small)").fill(value)
        owner.get_by_label("Several answers").check()
        owner.get_by_role("button", name="Draw").click()
        expect(owner.get_by_role("alert")).to_contain_text("two or more answers")
        owner.get_by_label("Answers, one").fill("lid\nleak\nprice")
        owner.get_by_role("button", name="Draw").click()
        expect(owner.get_by_role("status")).to_contain_text("Drew 2 texts")
        owner.get_by_label("A rater's name").fill("Lea")
        owner.keyboard.press("Enter")
        expect(owner.get_by_role("status")).to_contain_text("works only on this machine")
        page = visit(owner.locator("#link").text_content())
        owner.get_by_label("A rater's name").fill("lea")
        owner.keyboard.press("Enter")
        expect(owner.get_by_text("already has a rater Lea")).to_be_visible()
        dismiss(page, "#instructions")
        for _ in range(2):
            press(page, [*("2313" if "leaks" in page.inner_text("#text") else ""), "Enter"])
        expect(page.get_by_text("All done")).to_be_visible()
    (post,) = open_corpus(folder).blocks(tag="topics")
    assert list(map(str, post.tags)) == ["topics=lid", "topics=leak"]


def test_the_owners_keys_answer_the_marked_question(corpus, visit):
    (ann,) = make_set(corpus, 1, ["Ann"], codebook="insults", gold=True, votes=1)
    gold = open_corpus(corpus.folder).gold
    keys = gold.study("s").keys
    gold.vote(ann, next(iter(keys)), {}, "The key is wrong")
    rate_all(corpus, ann, lambda card: keys.get(card.code, {"insult": "no", "profanity": "no"}))
    (case,) = gold.cases("s")
    with serving(corpus.folder) as (_, link):
        owner = visit(link)
        owner.goto(link.partition("?")[0] + "gold/s/")
        expect(owner.locator("#gold-notes")).to_contain_text("Ann The key is wrong")
        owner.goto(f"{owner.url}items/{case.item.code}")
        owner.keyboard.type("121")
        owner.keyboard.press("Enter")
        expect(owner.get_by_role("status")).to_contain_text("Decided")
        assert owner.url.endswith(case.item.code)
    assert gold.cases("s")[0].labels == {
        "insult": "yes",
        "object": "third_party",
        "profanity": "yes",
    }


@pytest.mark.parametrize("keeps_host", [True, False])
def test_raters_behind_an_https_proxy(corpus, visit, keeps_host):
    make_set(corpus, 1)
    port = free_port()
    with (
        https_proxy(port, keeps_host=keeps_host) as url,
        running(corpus.folder, "serve", "--port", port, "--url", url) as server,
    ):
        assert server.stdout.readline().startswith(url)
        page = start_rating(visit, corpus, ignore_https_errors=True)
        assert page.url.startswith(url)
        press(page, "2")
        settled(page)
    assert [label for _, label in stored(corpus)] == ["editorial"]


def test_a_model_is_tested_trained_and_applied_and_every_page_is_accessible(tmp_path, visit):
    truth = dict(zip(*remarks(100, 2), strict=True))
    import_rows(folder := tmp_path / "corpus", [{"text": text} for text in truth])
    gold = open_corpus(folder).gold
    gold.new("s", toml=TOPICS, size=60, votes=2)
    names = {"billing": "price", "quality": "quality"}
    answers = [
        (c.item.id, [names[n] for n in truth[c.item.text] if n in names]) for c in gold.cases("s")
    ]
    votes = [
        {"task": id_, "worker": rater, "label": "; ".join(ticks * (rater == "Ann" or at > 12)) or "none"}
        for at, (id_, ticks) in enumerate(answers[:57])
        for rater in ("Ann", "Bob")
    ]  # fmt: skip
    gold.import_votes("s", write_table(tmp_path / "votes.csv", votes))
    with serving(folder) as (_, link):
        page = visit(gold.invite("s", "Cem")["Cem"])
        dismiss(page, "#instructions")
        press(page, "13")
        inspect(page, "gold-rating")
        owner = visit(link)
        for name, path in {"list": "", "new": "new", "items": "s/items", "tie": "s/adjudicate", "set": "s/"}.items():  # fmt: skip
            owner.goto(f"{link.partition('?')[0]}gold/{path}")
            inspect(owner, f"gold-{name}")
        for button in ("Test", "Train", "Tag all posts"):
            owner.get_by_role("button", name=button, exact=True).first.click()
            owner.get_by_role("link", name="See the result").click()
            if button == "Test":
                with owner.expect_download() as report:
                    owner.get_by_role("link", name="Download the test report").click()
                assert "macro F1" in report.value.path().read_text("utf-8")
    origins = [tag.origin for post in open_corpus(folder).blocks(tag="price") for tag in post.tags]
    assert set(origins) == {"gold", "model"}


def test_a_reinstated_rater_still_gets_gold_questions_and_can_be_barred_by_them(corpus, visit):
    make_set(corpus, 20, gold=True)
    keys = {item.code: item.key for item in read_study(corpus, "s").items}
    with serving(corpus.folder) as (_, link):
        page, owner = start_rating(visit, corpus), visit(link)
        owner.goto(f"{link.partition('?')[0]}gold/s/")
        owner.on("dialog", lambda dialog: dialog.accept())
        for button, standing in (("Bar", "barred"), ("Reinstate", "reinstated")):
            owner.get_by_role("button", name=button, exact=True).click()
            expect(owner.get_by_role("status")).to_contain_text(f"Ann is {standing}")
        page.reload()
        dismiss(page, "#instructions")
        item = page.locator("#item")
        expect(item).to_be_visible()
        while item.is_visible():
            key = keys[on_show(page)]
            press(page, "2" if key and key["ugc"] == "ugc" else "1")
            settled(page)
            if key:
                dismiss(page, "#miss")
        expect(page.locator("[data-state=barred]")).to_be_visible()
        owner.reload()
        expect(owner.locator("#raters tr", has_text="Ann")).to_contain_text("0 of 3")


def test_a_lone_raters_items_are_not_disputed_and_split_votes_can_be_found(corpus, visit):
    (ann,) = make_set(corpus, 3, ["Ann"])
    split, *_ = rate_all(corpus, ann, {"ugc": "ugc"})
    with serving(corpus.folder) as (_, link):
        owner = visit(link)
        owner.goto(f"{link.partition('?')[0]}gold/s/items")
        views = owner.get_by_label("Show only").get_by_role("link")
        expect(views).to_have_text(["All 3", "Open 3"])
        owner.get_by_role("link", name="Adjudicate").click()
        expect(owner.get_by_text("Nothing to adjudicate")).to_be_visible()

        invite(corpus, "s", ["Bob", "Cem"])
        _, bob, cem = read_study(corpus, "s").raters
        rate_all(corpus, bob, {"ugc": "ugc"})
        rate_all(
            corpus, cem, lambda card: {"ugc": "editorial" if card.code == split.code else "ugc"}
        )
        owner.get_by_role("link", name="Items", exact=True).click()
        expect(views).to_have_text(["All 3", "Resolved 3", "Split 1"])
        views.last.click()
        owner.locator(".list a").click()
        expect(owner.locator("#text")).to_have_text(split.text)
        expect(owner.locator("label", has_text="Cem")).to_contain_text("Editorial")
