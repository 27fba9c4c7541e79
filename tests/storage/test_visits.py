"""What storage makes of pages as they come, change and come again."""

import json
from datetime import timedelta

import pytest
import sqlalchemy as sa

from tests.servers.forum import page, post, posts
from tests.storage_support import URL, Mill
from ugcmill.core.extraction import Rules
from ugcmill.core.links import Link, LinkRole
from ugcmill.core.records import Page, now
from ugcmill.core.runs import RunKind
from ugcmill.core.settings import save_settings
from ugcmill.crawler.worker import read_and_pack
from ugcmill.storage import schema
from ugcmill.storage.crawl import frontier, revisits, runs
from ugcmill.storage.crawl.visits import Visit, store_visit
from ugcmill.storage.stats.coverage import collapsed_sites, measure
from ugcmill.storage.store import open_store
from ugcmill.upkeep.forget import forget

pytestmark = pytest.mark.usefixtures("database")


@pytest.fixture
def mill(tmp_path):
    return Mill(tmp_path)


def anonymous(first, last):
    """With neither an id nor a date, so that the text is the key."""
    return [shown | {"id": None, "date": None} for shown in posts(first, last)]


def test_an_edited_post_keeps_its_id_and_its_earlier_text_and_is_found_by_its_new_words(mill):
    thread = anonymous(1, 4)
    mill.run({URL: page(thread)})
    before = mill.blocks()
    thread[1]["text"] += " EDIT: fixed with a paperclip."
    mill.run({URL: page([*thread, *anonymous(8, 8)])})
    after = mill.blocks()
    assert [block.id for block in after[:4]] == [block.id for block in before]
    assert [bool(block.edited_at) for block in after] == [False, True, False, False, False]
    assert mill.ask(lambda db: db.scalars(sa.select(schema.versions.c.text)).all()) == [
        before[1].text
    ]
    assert [block.id for block in mill.blocks(search="paperclip")] == [before[1].id]


def test_a_post_keeps_its_id_when_the_site_begins_to_show_ids(mill):
    mill.run({URL: page(anonymous(1, 4))})
    before = [block.id for block in mill.blocks()]
    mill.run({URL: page(posts(1, 4))})
    assert [block.id for block in mill.blocks()] == before
    assert all(block.date for block in mill.blocks())


def test_the_same_short_words_again_are_a_new_post(mill):
    first = [*posts(1, 2), post(3, "Thanks!", author="ann")]
    mill.run({URL: page(first)})
    mill.run({f"{URL}?page=2": page([*posts(4, 5), post(6, "Thanks!", author="ann")])})
    assert [(block.position, block.duplicate_of) for block in mill.blocks()] == [
        (n, None) for n in range(1, 7)
    ]


@pytest.mark.parametrize("order", [list, reversed])
def test_copies_point_to_the_earliest_in_whatever_order_they_come(mill, order):
    text = f"{post(1)['text']} {post(2)['text']}"
    pages = {
        URL: page([post(1, text), post(2, "Thanks!"), post(3)]),
        "http://b.example/topic/1": page(
            [post(10, f"Look: {text}"), post(11, "Thanks!"), post(12)]
        ),
        "http://c.example/topic/1": page([post(20, text), *posts(21, 22)]),
    }
    mill.run(dict(order(pages.items())))
    (original,) = (b for b in mill.blocks() if (b.site, b.position) == ("a.example", 1))
    copies = {(b.site, b.position): b.duplicate_of for b in mill.blocks() if b.duplicate_of}
    assert copies == {("b.example", 1): original.id, ("c.example", 1): original.id}
    assert (mill.ask(measure).total.ugc, mill.ask(measure).total.copies) == (7, 2)


def test_copies_are_marked_anew_when_the_first_goes_or_is_rewritten(mill):
    def site(name, number, text=post(99)["text"]):  # noqa: B008
        return {
            f"http://{name}.example/topic/1": page(
                [post(number, text), *posts(number + 1, number + 2)]
            )
        }

    def marks():
        ours = {block.id: block for block in mill.blocks() if block.position == 1}
        return {b.site[0]: b.duplicate_of and ours[b.duplicate_of].site[0] for b in ours.values()}

    mill.run(site("a", 10) | site("b", 20))
    forget(mill.folder, lambda loss: True, site="a.example")
    mill.run(site("c", 30))
    assert marks() == {"b": None, "c": "b"}
    mill.run(site("b", 20, post(99)["text"] + " Typo."))
    assert marks() == {"b": None, "c": "b"}
    mill.run(site("b", 20, "Removed, since I have changed my mind about all of it."))
    assert marks() == {"b": None, "c": None}


def test_queries_that_are_edited_during_a_job_apply_to_all_of_its_blocks(mill):
    save_settings(mill.folder, {"queries": ["zebra"]})
    mill.run({})
    with open_store(mill.folder) as job, job.exclusive():
        save_settings(mill.folder, {"queries": ["phone"]})
        assert mill.blocks() == []
        with job.database.write() as db:
            frontier.enqueue(db, [Link(URL, LinkRole.HIT)], job.topic)
            read = read_and_pack(Page(URL, page(posts(1, 4)).encode()), Rules(), "ugc")
            run = runs.begin_run(db, RunKind.HARVEST)
            store_visit(db, run, Visit(frontier.find_entry(db, URL), *read), job.topic)
    assert len(mill.blocks(on_topic=True)) == 4


@pytest.mark.parametrize("queries_come_first", [False, True])
def test_on_topic_comes_from_the_block_the_title_or_the_opening(mill, queries_come_first):
    said, reply = (
        "My batteries died.",
        "Mine went flat overnight after the latest firmware arrived.",
    )
    if queries_come_first:
        save_settings(mill.folder, {"queries": ["battery", "charger"]})
    mill.run(
        {
            "http://own.example/topic/1": page([post(1, "Hello"), post(2, reply), post(3, said)]),
            "http://title.example/topic/1": page(
                [post(4, "Help"), post(5, reply), post(6, "Thanks!")], "Charger trouble"
            ),
            "http://opening.example/topic/1?page=2": page([post(8, reply), post(9, "Thanks!")]),
            "http://opening.example/topic/1": page([post(7, said), post(11, "Bump")]),
            "http://late.example/topic/1?page=3": page([post(13, said), post(14, reply)]),
        }
    )
    save_settings(mill.folder, {"queries": ["battery", "charger"]})

    def sites(**filters):
        return sorted(block.site.partition(".")[0] for block in mill.blocks(**filters))

    assert sites(on_topic=True) == ["late", "opening", "opening", "own", "title", "title"]
    assert sites(query=("charger",)) == ["title", "title"]
    assert all(block.on_topic == (block.topic_score >= 0.5) for block in mill.blocks())
    save_settings(mill.folder, {"queries": []})
    assert {(block.on_topic, block.topic_score) for block in mill.blocks()} == {(True, None)}


def test_paging_stops_where_a_page_adds_no_post(mill):
    def endless(number):
        return page(posts(1, 3), links=[(number + 1, f"{URL}?page={number + 1}")])

    mill.run({f"{URL}?page={number}": endless(number) for number in (2, 5)}, LinkRole.PAGE)
    assert mill.queued() == [f"{URL}?page=3"]


def test_a_refresh_marks_a_post_as_gone_only_if_the_thread_was_read_in_full(mill):
    second = f"{URL}?page=2"
    mill.run({URL: page(posts(1, 4)), second: page(posts(5, 7))})
    mill.run({URL: page(posts(2, 4)), second: None}, kind=RunKind.REFRESH)
    assert not any(block.gone_at for block in mill.blocks())
    mill.run({URL: page(posts(2, 5)), second: page(posts(6, 7))}, kind=RunKind.REFRESH)
    assert [block.text for block in mill.blocks() if block.gone_at] == [post(1)["text"]]


def test_a_quiet_thread_is_visited_less_often():
    today = now()
    waits = [revisits.next_visit(today - timedelta(days), today) - today for days in (1, 20, 900)]
    assert waits == [timedelta(0), timedelta(10), timedelta(60)]


def test_a_short_thread_and_a_collapsed_site_are_reported(mill):
    count = '<script type="application/ld+json">{"commentCount": 9}</script>'
    pages = {
        f"{URL}{n}": page(posts(3 * n + 1, 3 * n + 3), head=count * (n == 0)) for n in range(3)
    }
    assert mill.ask(collapsed_sites, mill.run(pages)) == {}
    assert [(t.url, t.stated, t.stored) for t in mill.ask(measure).short_threads] == [
        (f"{URL}0", 9, 3)
    ]
    assert mill.ask(collapsed_sites, mill.run(dict.fromkeys(pages))) == {"a.example": (3, 3)}


def test_posts_on_different_pages_never_share_an_id(mill):
    same = {"id": None, "author": "ann", "date": post(1)["date"]}
    thanks = post(9, "Thanks!", id=None, date=None)
    pages = {
        URL: page([*anonymous(1, 2), thanks, post(3) | same]),
        f"{URL}?page=2": page([post(4) | same, thanks, *anonymous(5, 6)]),
    }
    mill.run(pages)
    first = mill.blocks()
    assert [block.position for block in first] == list(range(1, 9))
    mill.run(dict(reversed(pages.items())))
    assert mill.blocks() == first


def test_a_newer_post_with_the_same_words_does_not_take_an_old_ones_place(mill):
    mill.run({URL: page([post(1, "Great", author="guest"), *posts(2, 3)])})
    mill.run({URL: page([post(99, "Great", author="guest"), *posts(2, 3)])})
    assert len(mill.blocks()) == 4


def test_half_an_emoji_and_an_absurd_count_are_stored(mill):
    said = {"id": 1, "post_number": 1, "username": "ann\ud83d", "cooked": "Hello \ud83d"}
    topic = {"title": "\ud83d", "posts_count": 10**30, "post_stream": {"posts": [said]}}
    mill.run({"http://a.example/t/7.json": json.dumps(topic)})
    assert [(block.author, block.text) for block in mill.blocks()] == [("ann?", "Hello ?")]


def test_a_copy_is_found_among_many_posts_with_one_signature(mill):
    signed = [post(n, f"{post(n)['text']} {post(0)['text']}") for n in range(1, 61)]
    mill.run({URL: page(signed)})
    again = [post(100 + n, shown["text"]) for n, shown in enumerate(signed[-10:])]
    mill.run({"http://b.example/topic/1": page(again)})
    assert [block.site for block in mill.blocks() if block.duplicate_of] == 10 * ["b.example"]


def test_matching_a_large_corpus_with_new_queries_shows_progress(mill, monkeypatch, caplog):
    mill.run({URL: page(posts(1, 4))})
    monkeypatch.setattr("ugcmill.storage.posts.rematch.QUIET_ROWS", 3)
    save_settings(mill.folder, {"queries": ["kettle"]})
    mill.blocks()
    assert caplog.messages == ["Matching the queries: 4 of 4 blocks"]
