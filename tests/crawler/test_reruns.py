"""What reruns make of forums that are a little unusual, or change. See also test_histories.py."""

import json
import re
from dataclasses import replace
from datetime import timedelta

import pytest
import sqlalchemy as sa

from tests.servers import platforms
from tests.servers.changing_forum import NOTICE, Forum, Post, written
from tests.servers.forum import page, post, posts
from tests.servers.mill import Clock, Harvester
from tests.servers.web import Asked, Web
from ugcmill.core.compression import unpacked
from ugcmill.core.outcomes import Gap
from ugcmill.core.records import Page, now
from ugcmill.core.runs import moment_of
from ugcmill.storage import schema
from ugcmill.storage.crawl.runs import all_runs
from ugcmill.storage.stats.coverage import measure
from ugcmill.storage.store import open_store

SITE = "http://a.example"


@pytest.fixture
def clock(monkeypatch):
    return Clock(monkeypatch)


@pytest.fixture
def mill(tmp_path, clock, database):
    with open_store(tmp_path, create=True, durable=False) as store:
        yield Harvester(store, None)


def harvested(mill, count=25, **traits):
    mill.web = forum = Forum(written(1, count), **{"size": 10} | traits)
    mill.harvest(forum.url())
    return forum


def owners(mill):
    return {row.id: (row.author, row.own_text) for row in mill.posts()}


def texts(mill, gone=False):
    return [row.own_text for row in mill.posts() if bool(row.gone_at) == gone]


def shown(forum):
    return [post.text for post in forum.in_order()]


def said(first, last):
    return [post["text"] for post in posts(first, last)]


# Overwritten or doubled


@pytest.mark.parametrize("author", [{}, {"author": "Anonymous"}])
def test_ids_that_start_again_on_each_page(mill, author):
    mill.web = forum = Forum(written(1, 30, **author), ids="page-local", dates="daily", size=10)
    mill.harvest(forum.url())
    before = owners(mill)
    mill.harvest(refresh=True)
    assert (texts(mill), owners(mill)) == (shown(forum), before)


def test_ids_that_are_places_stay_with_their_writers_after_a_deletion(mill):
    forum = harvested(mill, ids="positional")
    before, deleted = owners(mill), forum.posts.pop(4)
    mill.harvest(refresh=True)
    assert (owners(mill), texts(mill, gone=True)) == (before, [deleted.text])


@pytest.mark.parametrize("dates", ["daily", "midnight"])
def test_one_anonymous_review_does_not_replace_another_of_its_day(mill, dates):
    forum = harvested(mill, 3, dates=dates)
    for review in written(4, 5, author="Anonymous"):
        forum.posts[3:] = [review]
        mill.harvest()
    assert sorted(texts(mill)) == sorted(said(1, 5))


def test_posts_written_to_one_pattern_are_no_edits_of_each_other(mill):
    def reviews(first, last):
        pattern = "Review number {}: the battery lasts long and the screen is bright enough."
        return [
            replace(p, text=pattern.format(p.number)) for p in written(first, last, author="Guest")
        ]

    mill.web = forum = Forum(reviews(1, 10), dates="daily", newest_first=True)
    mill.harvest(forum.url())
    forum.posts += reviews(11, 17)
    mill.harvest()
    assert texts(mill) == shown(forum) and not any(row.edited_at for row in mill.posts())


@pytest.mark.parametrize("ids", ["lasting", "counted", "none"])
def test_a_post_that_is_written_anew_keeps_its_id(mill, ids):
    forum = harvested(mill, ids=ids)
    before = list(owners(mill))
    forum.posts[9].text = "Never mind, it was the cable."
    mill.harvest(refresh=True)
    assert (list(owners(mill)), texts(mill)) == (before, shown(forum))


@pytest.mark.parametrize("ids", ["lasting", "none"])
@pytest.mark.parametrize("part", ["slug", "host"])
@pytest.mark.parametrize("found_first", [False, True])
def test_a_thread_that_moves_keeps_its_ids(mill, ids, part, found_first):
    forum = harvested(mill, ids=ids)
    before, (thread,) = owners(mill), {row.thread_id for row in mill.posts()}
    setattr(forum, part, f"new-{getattr(forum, part)}")
    forum.posts += written(26, 32)
    mill.harvest(*[forum.url()] * found_first)
    mill.harvest(refresh=True)
    assert texts(mill) == shown(forum) and before.items() <= owners(mill).items()
    assert {(row.thread_id, row.duplicate_of) for row in mill.posts()} == {(thread, None)}


def test_a_redirect_to_another_thread_joins_nothing(mill):
    mill.web = {f"{SITE}/topic/1": page(posts(1, 3), "Old model")}.get
    mill.harvest(f"{SITE}/topic/1")
    mill.web = lambda url: Page(f"{SITE}/topic/2", page(posts(4, 6), "New model").encode())
    mill.harvest()
    assert len({row.thread_id for row in mill.posts()}) == 2


def test_times_that_shift_by_an_hour(mill):
    forum = harvested(mill)
    before, forum.shift = owners(mill), timedelta(hours=1)
    mill.harvest(refresh=True)
    assert (owners(mill), texts(mill)) == (before, shown(forum))


def test_a_forum_that_gains_ids_while_its_page_size_changes(mill):
    forum = harvested(mill)
    before, forum.ids, forum.size = owners(mill), "lasting", 7
    mill.harvest(refresh=True)
    assert (owners(mill), texts(mill)) == (before, shown(forum))


@pytest.mark.parametrize(
    "paths",
    [
        ("/index.php/topic,44.0.html", "/index.php/topic,44.15.html", "/index.php/topic,44.msg807.html"),
        ("/thread-33.html", "/thread-33-page-2.html", "/thread-33-post-814.html"),
        ("/d/55-slug", "/d/55-slug?page=2", "/d/55-slug/3"),
        ("/viewtopic.php?id=9", "/viewtopic.php?id=9&p=2", "/viewtopic.php?pid=709"),
    ],
)  # fmt: skip
@pytest.mark.parametrize("order", [list, reversed])
def test_an_engines_own_urls_are_one_thread(mill, paths, order):
    first, second, one_post = (SITE + path for path in paths)
    later = page(posts(6, 9), links=[(1, first)])
    mill.web = {first: page(posts(1, 5), links=[(2, second)]), second: later, one_post: later}.get
    for url in order([first, one_post]):
        mill.harvest(url)
    assert texts(mill) == said(1, 9) and len({row.thread_id for row in mill.posts()}) == 1


def test_pages_that_only_a_ref_field_names_are_two_threads(mill):
    web = {f"{SITE}/show.php?ref={n}": page(posts(n, n) + posts(2 * n, 2 * n)) for n in (101, 102)}
    mill.web = web.get
    mill.harvest(*web)
    assert len({row.thread_id for row in mill.posts()}) == 2


def test_paging_stops_where_every_page_repeats_five_posts(mill):
    five = [p | {"id": None, "date": None} for p in (*posts(1, 4), post(5, "Thanks!"))]

    def web(url):
        number = int(re.search(r"page=(\d+)|$", url)[1] or 1)
        return page(five, links=[("Next", f"{SITE}/topic/1?page={number + 1}")])

    mill.web = web
    asked = [len(mill.harvest(f"{SITE}/topic/1", refresh=again)) for again in (False, True, False)]
    assert (asked, len(mill.posts())) == ([2, 2, 2], 5)


# Missed

PAGERS = {
    "a page size": ("?per_page=10&page={n}", '<a href="{url}">{n}</a>'),
    "a language": ("?lang=en&page={n}", '<a href="{url}">{n}</a>'),
    "a field of its own": ("?skin=dark&page={n}", '<a href="{url}">{n}</a>'),
    "a cursor": ("?cursor=Zm9v{n}x", '<a rel="next nofollow" href="{url}">onward</a>'),
    "an unknown cursor": ("?after=x{n}q", '<link rel="next" href="{url}">'),
    "a cursor in the path": ("/after/x{n}q", '<a href="{url}">Older comments</a>'),
    "a picture": ("?page={n}", '<a href="{url}"><img src="/i/arrow.gif"></a>'),
    "a labelled picture": ("?from=x{n}", '<a href="{url}"><img src="/i/a.gif" alt="Next page"></a>'),
    "a picture and a path": ("/{n}", '<a href="{url}"><img src="/i/next.gif"></a>'),
    "a picture and a short field": ("?p={n}", '<a href="{url}"><img alt="Next"></a>'),
}  # fmt: skip


@pytest.mark.parametrize("pager", PAGERS)
def test_a_pager_is_followed_with(mill, pager):
    (step, link), base = PAGERS[pager], f"{SITE}/talk/help"
    urls, web = [base, *(base + step.format(n=n) for n in (2, 3))], {}
    for n, url in enumerate(urls, 1):
        onward = link.format(url=urls[n], n=n + 1) if n < 3 else ""
        web[url] = page(posts(3 * n - 2, 3 * n)).replace('"pagination">', f'"pagination">{onward}')
    mill.web = web.get
    for refresh in (False, True):
        mill.harvest(base, refresh=refresh)
        assert texts(mill) == said(1, 9) and len({row.thread_id for row in mill.posts()}) == 1
        assert set(mill.outcomes().values()) == {("stored", None)}


@pytest.mark.parametrize(
    ("markup", "gap"),
    [
        ('<a href="javascript:go(2)">2</a>', Gap.PAGER),
        ("<button>Next</button>", Gap.PAGER),
        ('<a href="/ajax.php?do=more&amp;x=7">Next</a>', Gap.PAGER),
        ("<button>Show 20 more reviews</button>", Gap.BUTTON),
        ("<button disabled>Next</button>", None),
        ('<a rel="next" href="/topic/8">Next</a>', None),
    ],
)
def test_a_pager_that_is_not_followed_is_reported(mill, markup, gap):
    mill.web = lambda url: page(posts(1, 3)).replace('"pagination">', f'"pagination">{markup}')
    mill.harvest(f"{SITE}/topic/7")
    assert mill.outcomes() == {f"{SITE}/topic/7": ("stored", gap)}


@pytest.mark.parametrize("added", [2, 10, 23])
def test_news_is_found_where_the_newest_come_first_and_all_are_of_one_day(mill, added):
    forum = harvested(mill, dates="daily", newest_first=True)
    forum.posts += written(26, 25 + added)
    mill.harvest()
    assert texts(mill) == shown(forum)


@pytest.mark.parametrize("past_end", ["404", "last", "empty"])
@pytest.mark.parametrize("added", [2, 9])
def test_news_is_found_after_deletions_have_moved_it_back_a_page(mill, past_end, added):
    forum = harvested(mill, 22, ids="lasting", past_end=past_end)
    forum.posts[1:8] = []
    forum.posts += written(23, 22 + added)
    mill.harvest()
    assert sorted(texts(mill)) == sorted(said(1, 22 + added))


def test_a_rerun_of_a_long_thread_reads_no_further_than_its_news(mill):
    forum = harvested(mill, 62, size=5)
    forum.posts += written(63, 68)
    assert mill.harvest() == [
        forum.url(13),
        forum.url(14),
    ]


@pytest.mark.parametrize("notice", [NOTICE, "<title>Down for maintenance</title><p>Back at six."])
@pytest.mark.parametrize("number", [1, 2])
def test_a_page_that_was_a_notice_is_read_again_and_the_notice_is_not_kept(mill, notice, number):
    forum = Forum(written(1, 25), size=10)
    mill.web = lambda url: notice if url == forum.url(number) else forum(url)
    mill.harvest(forum.url())
    mill.web = forum
    mill.harvest()
    kept = mill.rows(sa.select(schema.blocks.c.own_text).where(~schema.blocks.c.retired))
    assert texts(mill) == shown(forum) and len(kept) == 25


def test_a_retry_fetches_only_failures_and_what_they_lead_to(mill):
    forum = Forum(written(1, 30), size=10, next_only=True, outage=500, down=[2])
    mill.web = forum
    mill.harvest(forum.url())
    mill.harvest(f"{SITE}/1.pdf", f"{SITE}/2.pdf", max_pages=1)
    forum.outage = None
    mill.web = forum
    asked = mill.harvest(retry=True)
    assert f"{SITE}/2.pdf" not in asked and f"{SITE}/1.pdf" in asked
    assert texts(mill) == shown(forum)
    assert mill.harvest(retry=True) == [f"{SITE}/1.pdf"]


def test_one_endless_thread_leaves_budget_for_the_others(mill):
    def web(url):
        if "/forums/" in url:
            return "".join(f'<a href="/topic/{n}">Topic {n}</a>' for n in range(1, 31))
        topic, number = re.search(r"topic/(\d+)(?:\?page=(\d+))?", url).groups("1")
        first = 10_000 * int(topic) + 3 * int(number)
        onward = [("Next", f"/topic/{topic}?page={int(number) + 1}")] * (topic == "4")
        return page(posts(first, first + 2), links=onward)

    mill.web = web
    assert len(mill.harvest(f"{SITE}/forums/phones", max_pages=50)) == 50
    assert len({row.thread_id for row in mill.posts()}) == 30


def test_a_run_with_the_clock_a_year_ahead_harms_no_later_one(mill, clock):
    forum = harvested(mill, 8)
    later = written(9, 12)
    clock.advance(days=365)
    forum.posts += later[:1]
    mill.harvest()
    mill.harvest()
    clock.advance(days=-364)
    forum.posts += later[1:]
    del forum.posts[2]
    mill.harvest()
    with mill.store.database.read() as connection:
        assert measure(connection, moment_of(all_runs(connection), "last-run")).total.ugc == 3
    mill.harvest(refresh=True)
    assert (texts(mill), texts(mill, gone=True)) == (shown(forum), said(3, 3))


# Wrongly gone, or never


@pytest.mark.parametrize("outage", ["notice", "teaser", "button", "cut", 404])
@pytest.mark.parametrize("down", [[1], [2], [3], [1, 2, 3]])
def test_no_post_is_gone_while_pages_show_only_a_part(mill, outage, down):
    forum = harvested(mill)
    before, forum.outage, forum.down = owners(mill), outage, down
    mill.harvest(refresh=True)
    assert (owners(mill), texts(mill, gone=True)) == (before, [])


def test_no_post_is_gone_behind_a_teaser_in_unknown_words(mill):
    forum = harvested(mill)
    mill.web = Forum(forum.posts[:2], past_end="last")
    mill.harvest(refresh=True)
    assert texts(mill, gone=True) == []


@pytest.mark.parametrize("past_end", ["404", "last", "empty"])
def test_the_posts_of_a_last_page_that_is_no_more_are_gone(mill, past_end):
    forum = harvested(mill, past_end=past_end)
    del forum.posts[18:]
    mill.harvest(refresh=True)
    assert texts(mill, gone=True) == said(19, 25)


@pytest.mark.parametrize("status", [404, 410])
def test_a_thread_that_keeps_answering_not_found_is_gone_until_it_is_back(mill, status):
    forum = harvested(mill, 45)
    forum.outage = status
    gone = [(len(mill.harvest()), len(texts(mill, gone=True))) for _ in range(2)]
    assert [count for _, count in gone] == [0, 45] and all(asked <= 3 for asked, _ in gone)
    forum.outage = None
    mill.harvest()
    assert texts(mill) == shown(forum)


# Forgetting

SECRET = "I secretly keep a zyxwombat at home, and nobody must ever know about it."


def held(mill):
    raw = mill.rows(sa.select(schema.pages.c.url, schema.pages.c.body))
    rows = mill.rows(sa.select(schema.blocks.c.author, schema.blocks.c.text))
    return f"{[unpacked(Page(*row)).body for row in raw]} {rows}".lower()


@pytest.mark.parametrize("how", ["author", "age"])
@pytest.mark.parametrize(
    "change",
    [
        {"slug": "solved-it"},
        {"host": "elsewhere.example"},
        {"renamed": {"Zyxname": "Deleted member 12"}},
        {"renamed": {"Zyxname": "Guest"}, "shift": timedelta(hours=1), "host": "b.example"},
        {"shift": timedelta(hours=-1)},
    ],
)
def test_forgotten_posts_stay_out_when_the_site_changes(mill, how, change):
    old = now() - timedelta(days=900)
    theirs = [
        Post(1, "Zyxname", SECRET, old),
        Post(2, "Zyxname", "Zyx, thanks!", old + timedelta(9)),
    ]
    mill.web = forum = Forum([*theirs, *written(3, 14)])
    mill.harvest(forum.url())
    mill.forget(**{"authors": ("Zyxname",)} if how == "author" else {"before": old + timedelta(30)})
    vars(forum).update(change)
    mill.harvest(refresh=True)
    assert texts(mill) == said(3, 14) and "zyx" not in held(mill)


def test_a_forgotten_writers_later_post_goes_once_their_new_name_is_known(mill):
    forum = harvested(mill)
    mill.forget(authors=("member3",))
    forum.size, forum.renamed = 25, {"member3": "Deleted member 12"}
    forum.posts += written(26, 27, author="member3", text=SECRET)[:1] + written(28, 29)
    mill.web = Forum(forum.posts, size=25, renamed=forum.renamed, outage=503, down=[1])
    mill.harvest(refresh=True)
    assert "zyxwombat" in held(mill)
    mill.web = forum
    mill.harvest(refresh=True)
    assert "zyxwombat" not in held(mill)
    files = (path for path in mill.store.folder.iterdir() if path.is_file())
    assert not any(b"zyxwombat" in path.read_bytes() for path in files)


def test_an_index_that_was_read_before_its_thread_had_moved_there_is_forgotten_too(mill):
    forum = harvested(mill)
    forum.posts.append(Post(26, "Ann", SECRET, now()))
    mill.harvest()
    mill.forget(authors=("Ann",))
    forum.host = "elsewhere.example"
    mill.web = {forum.index: forum(forum.index)}.get
    mill.harvest(forum.index)
    assert "zyxwombat" in held(mill)
    mill.web = lambda url: None if url == forum.index else forum(url)
    mill.harvest()
    assert "zyxwombat" not in held(mill)


def test_a_forgotten_thread_that_redirects_to_another_does_not_take_it_along(mill):
    forum = harvested(mill, 5)
    mill.forget(thread_ids=(mill.posts()[0].thread_id,))
    forum.slug, forum.posts = "some-other-matter", written(6, 9)
    mill.harvest(refresh=True)
    assert texts(mill) == said(6, 9)


def test_a_forgotten_thread_stays_out_at_its_new_address(mill):
    forum = harvested(mill)
    mill.forget(thread_ids=(mill.posts()[0].thread_id,))
    forum.host, forum.posts = "elsewhere.example", written(1, 33)
    mill.harvest(refresh=True)
    mill.harvest(forum.url(4))
    assert mill.posts() == []


def test_previews_and_quotes_on_other_pages_are_forgotten_too(mill):
    box = f'<aside class="recent"><a href="/topic/1">{SECRET[:42]}…</a></aside></body>'
    quoting = page([*posts(7, 8), post(9, "QUOTE Is that so?")])
    web = {
        f"{SITE}/topic/1": page([*posts(1, 2), post(3, SECRET, author="Ann")]),
        f"{SITE}/topic/2": page(posts(4, 6)).replace("</body>", box),
        f"{SITE}/topic/3": quoting.replace("QUOTE", f"<blockquote>{SECRET}</blockquote>"),
        f"{SITE}/topic/4": page(posts(10, 12)),
        f"{SITE}/forums/all": f'<a href="/topic/1" title="{SECRET}">A</a> <a href="/topic/4">B</a>',
    }
    mill.web = web.get
    mill.harvest(*web)
    assert "zyxwombat" in held(mill)
    mill.forget(authors=("Ann",))
    for _ in ("at once", "after a refresh"):
        assert "zyxwombat" not in held(mill) and len(mill.posts()) == 11
        assert mill.rows(sa.select(schema.pages.c.url)) == [(f"{SITE}/topic/4",)]
        mill.harvest(refresh=True)


def test_a_forgotten_thread_takes_its_previews_along_but_not_the_sites_boilerplate(mill):
    notice = (
        "Everything published here represents independent journalism, financed through voluntary "
        "subscriptions. Affiliate commissions never influence editorial recommendations. "
    )

    def article(text, comments):
        return page(comments).replace("</h1>", f"</h1><article><p>{text}</p></article>")

    web = {
        f"{SITE}/news/1": article(3 * notice, [*posts(1, 2), post(3, SECRET)]),
        f"{SITE}/news/2": article(f"Kettles got dearer. {3 * notice}", posts(4, 6)),
        f"{SITE}/news/3": article(f"A reader wrote to us. {5 * f'{SECRET} '}", posts(7, 9)),
    }
    mill.web = web.get
    mill.harvest(*web)
    with mill.store.database.write() as connection:
        passages = schema.blocks.update().where(schema.blocks.c.kind == "text")
        assert connection.execute(passages.values(label="editorial")).rowcount == 3
    mill.forget(thread_ids=[row.thread_id for row in mill.posts() if row.own_text == SECRET])
    left = mill.rows(sa.select(schema.blocks.c.url).where(schema.blocks.c.kind == "text"))
    assert left == [(f"{SITE}/news/2",)] and "zyxwombat" not in held(mill)


@pytest.mark.parametrize("status", [403, 429, 500])
def test_no_post_is_gone_while_a_part_of_its_api_fails(mill, status):
    web, thread = Web(SITE), posts(1, 65)
    url = platforms.discourse(web, SITE, thread)

    def answer(url):
        body = web.pages.get(url) or web.pages[url.partition("?")[0]]
        data = body if isinstance(body, str) else json.dumps(body(Asked(url, {}, b"", 0)))
        kind = "text/html" if isinstance(body, str) else "application/json"
        return Page(url, data.encode(), {"content-type": kind})

    mill.web = answer
    mill.harvest(url)
    mill.web = lambda url: status if "=925&" in url else answer(url)
    mill.harvest(refresh=True)
    assert (len(mill.posts()), [row.source_id for row in mill.posts() if row.gone_at]) == (65, [])
    mill.web = answer
    del thread[29]
    mill.harvest(refresh=True)
    assert [row.source_id for row in mill.posts() if row.gone_at] == ["30"]


def test_forgetting_old_posts_spares_an_article_with_their_stock_openings(mill):
    openings = ["Thank you so much for", "I have been using this"]
    old = [post(n, f"{start} {post(n)['text']}") for n, start in enumerate(openings, 1)]
    text = f"{openings[0]} reading. {post(50)['text']} {openings[1]} blog for years. " * 2
    article = f"<html><title>My kettle</title><body><article><p>{text}</p></article></body></html>"
    mill.web = {
        f"{SITE}/topic/1": page([shown | {"date": now() - timedelta(900)} for shown in old]),
        f"{SITE}/blog/a": article,
        f"{SITE}/blog/b": article.replace("reading", "coming"),
    }.get
    mill.harvest(f"{SITE}/topic/1", f"{SITE}/blog/a")
    mill.forget(before=now() - timedelta(365))
    mill.harvest(f"{SITE}/blog/b")
    left = mill.rows(sa.select(schema.blocks.c.url).distinct().order_by("url"))
    assert left == [(f"{SITE}/blog/a",), (f"{SITE}/blog/b",)]
