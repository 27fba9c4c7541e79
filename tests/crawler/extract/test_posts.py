"""The hard cases of finding posts, each on a small page written for it."""

import json
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ugcmill.core.records import Kind, Page
from ugcmill.core.selectors import Selectors
from ugcmill.crawler.extract.content import read_content
from ugcmill.crawler.extract.document import parse
from ugcmill.crawler.extract.posts import platforms

FIXTURES = Path(__file__).parent / "fixtures"
BLOG = "https://news.example/bridge/"
FORUM = "https://bikes.example/forum/topic/5/"


def read(html, url=BLOG, selectors=None):
    fetched_at = datetime(2024, 6, 15, 12, tzinfo=UTC)
    page = Page(url, html.encode(), {"content-type": "text/html; charset=utf-8"}, 200, fetched_at)
    return read_content(parse(page), selectors)


def fixture(name, url=BLOG, selectors=None):
    return read((FIXTURES / f"{name}.html").read_text("utf-8"), url, selectors)


def column(content, field):
    return [getattr(post, field) for post in content.posts]


def parents(content):
    return [post.parent and post.parent.source_id for post in content.posts]


def test_nested_comments_lose_their_bylines_and_keep_their_parents():
    content = fixture("blog_nested")
    assert column(content, "text") == [
        "At last! I walked round by the road all winter.\n\nWhen does the ferry start?",
        "When does the ferry start?\n\nOn April 3, 2024.",
        "Thanks",
    ]
    assert content.posts[1].own_text == "On April 3, 2024."
    assert column(content, "author") == ["Ann", "Dana Desk", "Ann"]
    assert column(content, "date") == ["2024-03-02T09:05", "2024-03-02T13:30", "2024-03-03T00:10"]
    assert column(content, "source_id") == ["1", "2", "3"]
    assert parents(content) == [None, "1", "2"]
    assert content.posts[1].permalink == f"{BLOG}#comment-2"
    assert set(column(content, "kind")) == {Kind.COMMENT}
    assert not any(column(content, "staff"))


def test_the_article_is_what_the_comments_leave():
    content = fixture("blog_nested")
    assert (content.title, content.lang) == ("Footbridge to be rebuilt", "en")
    [passage] = content.passages
    assert "ferry will carry walkers" in passage
    assert "At last" not in passage and "email address" not in passage


@pytest.mark.parametrize(
    ("name", "url"),
    [
        ("no_comments", BLOG),
        ("teasers", "https://news.example/"),
        ("teasers", "https://community.example/"),
        ("testimonials", "https://kettles.example/"),
        ("forum_index", "https://bikes.example/forum/"),
    ],
)
def test_lookalikes_are_not_posts(name, url):
    assert fixture(name, url).posts == []


def test_a_table_without_classes():
    content = fixture("forum_table", FORUM)
    assert column(content, "text") == [
        "Meine Kette springt im dritten Gang, seit ich das Hinterrad ausgebaut hatte.",
        "Ich würde zuerst das Schaltauge prüfen, das verbiegt sich leicht.",
        "Danke, das war es!",
    ]
    assert column(content, "author") == ["Anke", "Bernd", "Anke"]
    assert column(content, "date") == ["2024-04-03T10:15", "2024-04-03T11:40", "2024-04-04T08:02"]
    assert column(content, "source_id") == ["9041", "9057", "9102"]
    assert (content.title, content.lang, content.passages) == ("Kette springt", "de", [])


def test_an_opening_post_with_markup_of_its_own():
    content = fixture("forum_opener", FORUM)
    assert column(content, "author") == ["ann", "bob", "TyreCo Kim", "ann"]
    assert content.posts[0].text.startswith("I ride forest tracks")
    assert content.posts[3].text == "Thanks, both."
    assert (content.posts[0].date, content.posts[0].relative_date) == ("2024-06-12", True)
    assert column(content, "staff") == [False, False, True, False]
    assert column(content, "source_id") == [None] * 4


def test_posts_that_nothing_wraps():
    content = fixture("flat_list")
    assert column(content, "text") == [
        "I will miss the ferry when it is done.",
        "Nine months? I say two years.",
    ]
    assert column(content, "author") == ["Ann", "Bob"]
    assert column(content, "date") == ["2024-03-13T09:05", "2024-04-02T18:30"]


def test_reviews_from_markup_and_json_are_joined():
    content = fixture("shop", "https://kettles.example/steel")
    assert column(content, "text") == [
        "Great customer service\n\nIt boils fast and I can fill it with one hand.",
        "Leaks\n\nMine dripped from the seam after a month.",
        "We are sorry to hear that, and have sent you a new one today.",
        "Loud, but it does the job.",
    ]
    assert column(content, "rating") == [5, 2, None, 3]
    assert column(content, "staff") == [False, False, True, False]
    assert parents(content) == [None, None, "r-488", None]
    assert column(content, "date")[:3] == ["2024-03-02T09:05:00+00:00", "2024-02-09", "2024-02-10"]
    assert column(content, "found_by") == ["repeats", "repeats", "repeats", "json-ld"]


def test_comments_in_a_scripts_data():
    content = fixture("app_state")
    assert column(content, "text") == ["About time & welcome.", "2 < 3 years, I hope"]
    assert column(content, "date") == ["2024-03-02T09:05:00+00:00", "2024-03-02T10:00:00+00:00"]
    assert parents(content) == [None, "71"]


@pytest.mark.parametrize(
    "item",
    [
        {"@type": "FAQPage", "mainEntity": {"@type": "Question", "text": "Why?", "author": "Us"}},
        {"@type": "Review", "reviewBody": "A fine film.", "author": "Critic", "publisher": "Paper"},
        {"@type": "Organization", "review": {"@type": "Review", "reviewBody": "Great people."}},
    ],
)
def test_a_publishers_own_json_ld_is_not_posts(item):
    assert read(f'<script type="application/ld+json">{json.dumps(item)}</script>').posts == []


def test_discourse_posts_go_by_their_number_and_time_of_posting():
    content = fixture("discourse", "https://example.org/t/backup-fails/42?page=2")
    assert column(content, "source_id") == ["21", "23"]
    assert column(content, "own_text") == ["It stops at 99% 😢", "Is the disk full?"]
    assert content.posts[0].date == "2024-03-02T09:05:00+00:00"
    assert (content.posts[0].found_by, content.title) == ("discourse", "Backup fails")


def test_hacker_news_replies_go_by_indent():
    content = fixture("hacker_news", "https://news.ycombinator.com/item?id=9000")
    assert column(content, "source_id") == ["9000", "9004", "9011", "9007"]
    assert parents(content)[2] == "9004"
    assert (content.posts[2].text, content.posts[2].own_text) == ("> Tabs.\n\nWhy?", "Why?")
    assert content.posts[1].date == "2024-03-02T10:00:00+00:00"
    assert content.title == "Ask HN: Tabs or spaces?"


def test_every_platform_rule_compiles():
    index = platforms.DomIndex(parse(Page(BLOG, b"<p>nothing</p>")).tree)
    for platform in platforms.platforms():
        each = platform.selectors
        assert each.post and each.text
        for css in (each.post, each.text, each.author, each.date, each.permalink, each.remove):
            assert platforms.select(index, css) == []


def card(number, name, text):
    return f"""<div id="{number}" class="my-3 card post"><div class="card-body"><div class="row">
      <div class="col-md-10 post-content-wrapper">
        <h4 class="m-0 subject">Re: Brakes <a href="/forum/topic/5/?post={number}#{number}">¶</a>
        </h4>
        <p><small class="text-muted">By: <a href="/forum/member/profile/{len(name)}/">{name}</a>
          on Jan. 2, 2024, 3:{number:02} p.m.</small></p>
        <div class="post-content"><p>{text}</p></div></div>
      <div class="col-md-2 post-sidebar"><div class="username"><b>{name}</b></div>
        <div class="posts-count"><b>Posts:</b> 4</div></div></div></div></div>"""


def counted(number, name, text):
    """The element's id is a position here, and the post's key is beside it."""
    return f"""<div class="comments_list__comment" id="c{number + 20}" data-pk="{number}">
      <div class="comment__info"><a class="comment__username" href="/user/1/{name}/">{name}</a>
        <ul class="comment__date"><li title="Jan. 2, 2024, 3:{number:02} p.m.">5m</li></ul></div>
      <div class="comment__text"><p>{text}</p></div>
      <ul class="comment__actions"><li><a href="#">share</a></li></ul></div>"""


@pytest.mark.parametrize("template", [card, counted])
@pytest.mark.parametrize(
    "texts",
    [["ok"], ["+1", "+1"], ["Same here", "no", "+1", "Why?"], ["👍", "Fixed on 3 May 2023"]],
)
def test_short_posts_and_a_last_page_of_one(template, texts):
    authors = ["ann", "bobby", "cy", "dee"][: len(texts)]
    posts = "".join(map(template, range(11, 20), authors, texts))
    content = read(f"<title>Brakes</title><h1>Brakes</h1><div>{posts}</div>", FORUM)
    assert column(content, "text") == texts
    assert column(content, "author") == authors
    assert column(content, "source_id") == [str(11 + n) for n in range(len(texts))]
    assert content.posts[0].date == "2024-01-02T15:11"


def comment(attributes, name, text, extra=""):
    return f"""<div class="comment" {attributes}><span class="author">{name}</span>
      <time datetime="2024-03-02T09:05">2 March</time>{extra}
      <p class="comment-text">{text}</p></div>"""


@pytest.mark.parametrize("ids", [["comment-21", "comment-22"], ["ember412", "ember977"]])
def test_positions_and_generated_ids_are_not_ids(ids):
    content = read("".join(comment(f'id="{id_}"', "Ann", f"I say {id_}") for id_ in ids))
    assert column(content, "source_id") == [None, None]


def test_a_link_names_the_parent_here_or_on_another_page():
    link = '<a href="/bridge/comment-page-1/#comment-{}">In reply to Cy</a>'.format
    content = read(
        comment('id="comment-5120"', "Ann", "I agree.", link(4007))
        + comment('id="comment-5188"', "Bob", "I do not.", link(5120))
    )
    assert column(content, "parent_source_id") == ["4007", None]
    assert parents(content) == [None, "5120"]


def test_replies_in_a_list_after_their_parent():
    reply = comment('id="comment-5188"', "Bob", "I do not.")
    content = read(
        comment('id="comment-5120"', "Ann", "I agree.")
        + f'<div class="indented">{reply}</div>'
        + comment('id="comment-5300"', "Cy", "Nor I.")
    )
    assert parents(content) == [None, "5120", None]


ODD = """<h1>Guests</h1><section><div class="a"><i>Ann</i><u>2024-03-02</u><s>4</s>
  <q>Lovely stay <em>[advert]</em></q></div>
  <div class="a"><i>Inn</i><u>2024-03-03</u><b></b><q>Come again</q></div></section>"""


def test_the_users_selectors_find_what_the_detector_does_not():
    assert read(ODD).posts == []
    selectors = Selectors("section > .a", "q", "i", "i + u", rating="s", staff="b", remove="q em")
    content = read(ODD, selectors=selectors)
    assert column(content, "text") == ["Lovely stay", "Come again"]
    assert column(content, "author") == ["Ann", "Inn"]
    assert column(content, "date") == ["2024-03-02", "2024-03-03"]
    assert column(content, "rating") == [4, None]
    assert column(content, "staff") == [False, True]
    assert set(column(content, "found_by")) == {"selectors"}


def test_a_selector_for_one_field_corrects_the_detector():
    content = fixture("forum_opener", FORUM, Selectors(author=".x5"))
    assert column(content, "author") == ["ann", "Moderator", "TyreCo Employee", "ann"]


def test_a_post_selector_that_matches_nothing_leaves_the_page_to_the_detector():
    assert len(fixture("blog_nested", selectors=Selectors(post=".gone")).posts) == 3


def many(count):
    return "".join(comment(f'id="comment-{7 * n}"', f"u{n}", f"I say {n}") for n in range(count))


def chain(count):
    return "".join(
        comment(f'id="comment-{7 * n}"', f"u{n}", f"I say {n}").removesuffix("</div>")
        for n in range(count)
    )


def test_every_comment_of_a_huge_thread_is_found():
    assert column(read(many(5000)), "author") == [f"u{n}" for n in range(5000)]
    assert parents(read(chain(600))) == [None] + [str(7 * n) for n in range(599)]


PIECES = [
    *(
        f"<{tag}>"
        for tag in [
            "div",
            "li",
            "ul",
            "p",
            "td",
            "tr",
            "table",
            "blockquote",
            "h1",
            "br",
            "nav",
            "body",
            "a:b",
            "time",
        ]
    ),
    *(f"</{tag}>" for tag in ["div", "li", "ul", "p", "td", "blockquote", "a", "span", "html"]),
    *(
        f'<div class="{name}">'
        for name in ["comment", "review", "author", "date", "rating", "signature"]
    ),
    '<div class="owner-reply comment-text" id="comment-²7">',
    '<a href="http://[#c1">',
    '<span itemprop="ratingValue" content="nan">',
    '<div class="crawler-post"><div class="post">',
    '<script type="ld+json">[{"@type":["Review",1],"reviewBody":"x","author":[]}]</script>',
    *["by Ann", "31/02/2020 25:61", "3 days ago", "I like it a lot. " * 9, "\x0b\ufffe", "★★"],
    comment('id="comment-99"', "Bob", "Me too"),
]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=50), st.sampled_from([BLOG, FORUM]))
def test_any_markup_gives_well_formed_posts(pieces, url):
    content = read("".join(pieces), url)
    for post in content.posts:
        assert post.text and post.text == post.text.strip()
        assert post.rating is None or 1 <= post.rating <= 5
        assert post.parent is not post
    assert all(content.passages)


def block_comment(number, name, text, replies=""):
    """As WordPress's block themes write it."""
    return f"""<li id="comment-{number}" class="comment even depth-1"><div class="wp-block-columns">
      <div class="wp-block-column"><div class="wp-block-avatar"><img src="/wp-content/a.png"></div>
      </div><div class="wp-block-column"><div class="wp-block-comment-author-name">{name}</div>
      <div class="wp-block-group"><div class="wp-block-comment-date">
      <time datetime="2024-03-02T09:05:00+00:00"><a href="#comment-{number}">March 2</a></time>
      </div></div><div class="wp-block-comment-content"><p>{text}</p></div>
      <div class="wp-block-comment-reply-link"><a href="?replytocom={number}">Reply</a></div>
      </div></div>{replies and f"<ol>{replies}</ol>"}</li>"""


@pytest.mark.parametrize("depth", [1, 2, 3])
def test_a_last_page_of_comments_that_is_one_branch(depth):
    branch = ""
    for number in range(depth, 0, -1):
        branch = block_comment(number, f"Reader {number}", f"No. {number}", branch)
    content = read(f'<h1>Bridge</h1><ol class="wp-block-comment-template">{branch}</ol>')
    assert column(content, "text") == ["No. 1", "No. 2", "No. 3"][:depth]
    assert column(content, "author") == ["Reader 1", "Reader 2", "Reader 3"][:depth]
    assert parents(content) == [None, "1", "2"][:depth]


@pytest.mark.parametrize(
    ("badge", "is_staff"),
    [
        ('<span class="badge">Staff</span>', True),
        ('<span class="staff-badge">Acme</span>', True),
        ("<span>Official response</span>", True),
        ("<span>Staff member</span>", False),
        ("<span>Staff</span><span>Moderator</span>", False),
        ("<span>Former Employee</span>", False),
        ("<span>Author</span>", False),
    ],
)
def test_only_the_companys_own_people_are_staff(badge, is_staff):
    html = comment("", "Ann", "I need staff to help.") + comment("", "Kim", "I will.", badge)
    assert column(read(html), "staff") == [False, is_staff]


@pytest.mark.parametrize(
    ("markup", "rating"),
    [
        ('<span class="rating">8/10</span>', 4),
        ('<span class="rating">★★☆☆☆</span>', 2),
        ('<i class="a-star-4-5"></i>', 4.5),
        ('<div class="stars"><span style="width: 60%"></span></div>', 3),
        ('<img alt="Rated 1 out of 5 stars">', 1),
        (
            '<p class="stars">'
            + '<i class="star full"></i>' * 2
            + '<i class="star"></i>' * 3
            + "</p>",
            2,
        ),
        ('<span class="rating">3</span>', None),
    ],
)
def test_ratings_are_scaled_to_five(markup, rating):
    html = comment("", "Ann", "I liked it.", markup) + comment("", "Bob", "So did I.", markup)
    assert column(read(html), "rating") == [rating, rating]


@pytest.mark.parametrize("text", ["The post was deleted by accident", "Use {{ name }}", "dead"])
def test_a_post_that_resembles_a_stub_is_kept(text):
    html = comment("", "Ann", text) + comment("", "Bob", "[deleted]") + comment("", "Cy", "I see.")
    assert column(read(html), "text") == [text, "I see."]


def test_the_day_of_joining_is_not_taken_in_a_language_whose_labels_are_unknown():
    html = (FIXTURES / "forum_table.html").read_text("utf-8")
    html = html.replace("Dabei seit: 01.02.2010", "<i>Liittynyt: 01.02.2010 09:00</i>")
    assert read(html, FORUM).posts[0].date == "2024-04-03T10:15"


def test_a_heading_announces_comments_that_no_class_names():
    post = "<div><b>Ann</b> <i>2 March 2024</i><div>The ferry has made my whole day.</div></div>"
    assert read(f"<h1>Bridge</h1><h3>Diary</h3>{post}").posts == []
    assert column(read(f"<h1>Bridge</h1><h3>1 comment</h3>{post}"), "author") == ["Ann"]


@pytest.mark.parametrize(
    "stamp",
    [
        '<span data-tooltip="2 March 2022">2 years ago</span>',
        f"<span>on\n{' ' * 200}2 March 2022</span>",
        '<span class="date"><b>2</b><b>Mar</b><b>2022</b></span>',
        '<time class="published updated" datetime="2022-03-02">then</time>',
        "<i>Joined: 1 May 2010</i><i>2 March 2022</i><i>Edited 5 March 2022 10:00</i>",
    ],
)
def test_the_time_of_posting_is_found_in_its_most_exact_form(stamp):
    post = '<li class="comment"><cite>{}</cite>{}<p class="comment-text">I agree.</p></li>'.format
    assert column(read(post("Ann", stamp) + post("Bob", stamp)), "date") == ["2022-03-02"] * 2


def test_an_opening_post_with_one_reply():
    html = (FIXTURES / "forum_opener.html").read_text("utf-8")
    html = "\n".join(row for row in html.split("\n") if "TyreCo" not in row and "both" not in row)
    assert column(read(html, FORUM), "author") == ["ann", "bob"]


def test_the_users_selectors_amend_a_platforms():
    content = fixture("discourse", selectors=Selectors(staff="aside"))
    assert column(content, "staff") == [False, True]
    assert column(content, "source_id") == ["21", "23"]


def test_a_time_of_day_in_its_own_element_takes_the_day_beside_it():
    html = "".join(
        f'<div class="post"><div><b class="author">user{n}</b> #{n} erstellt: 2{n}. Apr 2020, '
        f'<span class="time">19:40</span></div><div class="post-text">Bei mir klappt Nummer {n} '
        "leider gar nicht, hat jemand eine Idee?</div></div>"
        for n in (1, 2, 3)
    )
    assert [p.date for p in read(html, FORUM).posts] == [f"2020-04-2{n}T19:40" for n in (1, 2, 3)]


def test_a_comment_that_is_only_a_title_does_not_get_its_signature_as_text():
    html = "".join(
        f'<div class="comment" id="comment-{n}00"><h5 class="comment-title">Point {n} taken</h5>'
        f'<div class="comment-body"><p>{said}</p><div class="sig">Ride on, always.</div></div>'
        f'<p><b class="author">user{n}</b> <time>{n} May 2024</time></p></div>'
        for n, said in enumerate(["I think so too.", "", "Not for me, sorry."], 1)
    )
    assert read(html).posts[1].text == "Point 2 taken"
