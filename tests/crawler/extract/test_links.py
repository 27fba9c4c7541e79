import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.servers.forum import page, posts
from ugcmill.core.extraction import Rules
from ugcmill.core.links import Follow
from ugcmill.core.records import Page
from ugcmill.core.urls import clean_url
from ugcmill.crawler.extract.links.url_patterns import address, is_trap
from ugcmill.crawler.extract.page import extract

SITE = "http://a.example"


def read(path, html, follow=Follow.THREADS):
    return extract(Page(SITE + path, html.encode()), Rules(follow=follow))


def links(extraction):
    return {link.url.removeprefix(SITE): link.role for link in extraction.links}


SCHEMES = [
    ("/viewtopic.php?f=3&t=7", "/viewtopic.php?t=7&start=20&sid=" + "a" * 32, "/viewtopic.php?t=7&start=40"),
    ("/threads/help.7/", "/threads/help.7/page-2", "/threads/solved-help.7/page-3"),
    ("/threads/in-2024.7/", "/threads/in-2024.7/page-2", "/threads/in-2024.7/page-3"),
    ("/index.php/topic,7.0.html", "/index.php/topic,7.15.html", "/index.php/topic,7.30.html"),
    ("/index.php?topic=7.0", "/index.php?topic=7.15", "/index.php?topic=7.30"),
    ("/showthread.php?7-Help", "/showthread.php?7-Help/page2", "/showthread.php?7-Help/page3"),
    ("/thread-7.html", "/thread-7-page-2.html", "/thread-7-page-3.html"),
    ("/discussion/7/help", "/discussion/7/help/p2", "/discussion/7/help/p3"),
    ("/topic/7-help/", "/topic/7-help/page/2/", "/topic/7-help/page/3/"),
    ("/talk?id=7", "/talk?page=2&id=7", "/talk?id=7&page=3"),
    ("/questions/7/help?ref=hn", "/questions/7/help?page=2&tab=scoredesc", "/questions/7/help?page=3&tab=scoredesc"),
    ("/viewtopic.php?t=5", "/viewtopic.php?t=5&st=0&sk=t&sd=a&start=15", "/viewtopic.php?t=5&st=0&sk=t&sd=a&start=30"),
    ("/members/talk?sort=new", "/members/talk?page=2", "/members/talk?page=3"),
    # Known only from the page's own links:
    ("/read-84-7.html", "/read-84-7-2.html", "/read-84-7-3.html"),
    ("/talk/help", "/talk/help/2", "/talk/help/3"),
    ("/talk?id=7", "/talk?id=7&from=25", "/talk?id=7&from=50"),
]  # fmt: skip


@pytest.mark.parametrize("paths", SCHEMES)
def test_every_page_leads_to_the_others_and_is_the_same_thread(paths):
    threads = []
    for here in paths:
        others = [(n, path) for n, path in enumerate(paths, 1) if path != here]
        decoys = [(2, "/topic/99?page=2"), ("Next", "/talk?id=8"), ("Print", f"{here}&view=print")]
        extraction = read(here, page(posts(1, 3), links=others + decoys))
        assert {link.url for link in extraction.links} == {clean_url(SITE + p) for _, p in others}
        threads.append(extraction.thread)
    assert len({thread.id for thread in threads}) == 1
    assert threads[0].page_number < threads[1].page_number < threads[2].page_number


@pytest.mark.parametrize(
    "paths",
    [
        ("/?p=7", "/?p=8"),
        ("/item/7", "/item/8"),
        ("/phones/huawei/p30", "/phones/huawei/p40"),
        ("/show-product-details.php?pid=1", "/show-product-details.php?pid=2"),
        ("/discussion/2024/05/foo", "/discussion/2024/06/bar"),
        ("/questions/10-best-phones", "/questions/10-worst-cars"),
        ("/index.php?page=17", "/index.php?page=18"),
        ("/story?sid=7", "/story?sid=8"),
        ("/a/viewtopic.php?t=7", "/b/viewtopic.php?t=7"),
        ("/view.php?no=7", "/view.php?no=8"),
    ],
)
@pytest.mark.parametrize("canonical", ["/", "/view.php", "/item"])
def test_different_threads_stay_apart_whatever_the_canonical_link(paths, canonical):
    html = page(posts(1, 3), head=f'<link rel="canonical" href="{canonical}">')
    assert read(paths[0], html).thread.id != read(paths[1], html).thread.id


def test_a_link_to_a_post_joins_its_thread_by_the_canonical_link():
    html = page(posts(1, 3), head='<link rel="canonical" href="/viewtopic.php?t=7&start=20">')
    thread = read("/viewtopic.php?p=555", html).thread
    assert (thread.id, thread.page_number) == (read("/viewtopic.php?t=7", html).thread.id, 20)


@pytest.mark.parametrize(
    "path",
    ["/posting.php?t=1", "/viewtopic.php?t=1&view=next", "/index.php?action=printpage;topic=1",
     "/members/ann.3/", "/t/1?sort=votes", "/a/b/a/b/a/b/", "/photo.JPG"],
)  # fmt: skip
def test_traps(path):
    assert is_trap(SITE + path)


def test_session_ids_and_tracking_go_and_the_rest_stays():
    noisy = "HTTP://me:pw@A.example:80/t;jsessionid=X1?utm_source=n&t=7&PHPSESSID=ab&start=20#p3"
    assert clean_url(noisy) == f"{SITE}/t?t=7&start=20"


@given(st.text("ab/?&=.;#%-:[]@ 0123456789é\\", max_size=30))
def test_cleaning_twice_changes_nothing_and_any_url_has_an_address(tail):
    if url := clean_url(f"{SITE}/{tail}"):
        assert clean_url(url) == url
        assert address(url).key.startswith("a.example")


def test_a_forum_index_leads_to_threads_and_a_section_keeps_to_itself():
    rows = "".join(
        f'<li><a href="/threads/t.{n}/">Topic {n}</a> <a href="/threads/t.{n}/page-2">2</a></li>'
        for n in (1, 2)
    )
    html = (
        f'<a href="/forums/other.2/">Other</a><a href="/forums/help.1/page-2">2</a><ul>{rows}</ul>'
    )
    section = read("/forums/help.1/", html)
    assert (section.trouble.outcome, section.blocks) == ("listing", ())
    assert links(section) == {
        "/threads/t.1/": "thread", "/threads/t.2/": "thread", "/forums/help.1/page-2": "index"
    }  # fmt: skip
    assert links(read("/", html))["/forums/other.2/"] == "index"


def test_a_front_page_leads_to_its_stories_and_a_story_to_none():
    teasers = "".join(f'<h2><a href="/2026/story-number-{n}">Story {n}</a></h2>' for n in range(3))
    html = f"<article><p>{'The council met on Monday to discuss it. ' * 30}</p></article>{teasers}"
    assert set(links(read("/blog/", html)).values()) == {"thread"}
    assert read("/council", html).trouble is None
    assert links(read("/council", html)) == {}
    assert len(links(read("/council", html, Follow.SITE))) == 3
    assert links(read("/blog/", f'<meta name="robots" content="nofollow">{html}')) == {}


def test_a_comments_number_is_no_page_number():
    url = "http://a.example/2012/11/a-long-story"
    found = extract(Page(url, b'<p>Rivers run.</p><a href="#comment-93">11</a>'))
    assert found.thread.page_number == 0


@pytest.mark.parametrize("script", ["/viewtopic.php?pid=709", "/viewtopic.php?p=709"])
def test_a_link_to_a_post_joins_its_thread_by_the_link_in_the_title(script):
    crumbs = [("My new phone", "/viewtopic.php?id=9"), ("Similar", "/viewtopic.php?id=8")]
    html = page(posts(1, 3), links=crumbs)
    assert read(script, html).thread.id == read("/viewtopic.php?id=9", html).thread.id
