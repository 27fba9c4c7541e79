"""Comments in the spare markup of older blogs, and pages that only look like threads."""

from datetime import UTC, datetime

import pytest

from ugcmill.core.records import Kind, Page
from ugcmill.crawler.extract.content import read_content
from ugcmill.crawler.extract.document import parse

STORY = "The council opened the new footbridge on Friday, a year after the flood took the old one."
SAID = [
    ("Ann", "At last! I walked round by the road all winter, and my boots did not survive it."),
    ("Bo", "I still think that the ferry was the better way to cross, at least in the summer."),
    ("Cy", "Thanks for the news. My children can cycle to school again from next week on."),
]


def read(below, url="https://news.example/bridge/"):
    html = f"<html><body><div><h1>The bridge is open</h1><p>{STORY}</p>{below}</div></body></html>"
    fetched_at = datetime(2024, 6, 15, 12, tzinfo=UTC)
    page = Page(url, html.encode(), {"content-type": "text/html; charset=utf-8"}, 200, fetched_at)
    return read_content(parse(page))


def said(content):
    return [(post.author, post.text) for post in content.posts]


@pytest.mark.parametrize("count", [1, 2, 3])
def test_bare_paragraphs_belong_to_the_byline_after_them(count):
    comments = "".join(
        f'<a id="c70{at}"></a><p>{text}</p>'
        f'<p class="posted">Posted by: {name} | Mar 2, 2024 9:0{at}:00 AM</p>'
        for at, (name, text) in enumerate(SAID[:count])
    )
    content = read(
        '<p class="posted">Posted by Dana on March 1, 2024</p><h2>TrackBack</h2>'
        '<p>» <a href="https://other.example/a">Bridges</a> from Other</p>'
        '<p class="posted">Tracked on Mar 4, 2024 8:00:00 PM</p>'
        f"<h2>Comments</h2>{comments}<p>The comments to this entry are closed.</p>"
    )
    assert said(content) == SAID[:count]


def test_a_comment_may_be_all_in_its_subject_line():
    rows = [("Ann", "At last", SAID[0][1]), ("Bo", "Same here", ""), ("Cy", "Good", SAID[2][1])]
    comments = "".join(
        f'<div class="comment" id="comment-{at}"><h5 class="comment-title">{title}</h5>'
        f'<div class="comment-body">{text}</div><p class="by">by <a href="/users/{name}">{name}</a>'
        f' on <span class="time">Mar 2, 2024 9:0{at} AM</span></p></div>'
        for at, (name, title, text) in enumerate(rows)
    )
    assert said(read(f"<div>{comments}</div>"))[1] == ("Bo", "Same here")


def test_a_numbered_name_with_hard_spaces_is_an_author():
    content = read(
        '<div id="comments"><h3>Comments</h3><dl><dt><div class="date">March 2, 2024 at 6:55 pm'
        f"</div>(1)&nbsp;Ann&nbsp;says:</dt><dd><div><p>{SAID[0][1]}</p></div></dd></dl></div>"
    )
    assert said(content) == SAID[:1]


@pytest.mark.parametrize(
    "name", ["Ann writes", '<a href="https://ann.example/" rel="external nofollow">Ann</a>']
)
def test_a_lone_short_comment_is_known_by_how_its_writer_is_named(name):
    content = read(
        f'<div class="comment"><div class="comment_name">{name}</div>'
        '<div class="comment_date">March 2, 2024 at 6:55 pm</div><p>Hooray!</p></div>'
    )
    assert said(content) == [("Ann", "Hooray!")]


@pytest.mark.parametrize(
    "heading",
    ["<b>One Response to “The bridge”</b>", "<h3>There is 1 comment.</h3>"],
)
def test_other_words_than_a_plain_heading_announce_comments(heading):
    comment = (
        f"<div><cite>Ann</cite><small>March 2, 2024 at 6:55 pm</small><p>{SAID[0][1]}</p></div>"
    )
    assert said(read(heading + comment)) == SAID[:1]


def test_a_headline_in_the_address_does_not_make_a_forum():
    comments = "".join(
        f'<li class="comment"><cite>{name}</cite><time>March 2, 2024</time><p>{text}</p></li>'
        for name, text in SAID
    )
    content = read(f"<ol>{comments}</ol>", "https://news.example/a-bridge-for-our-community/")
    assert [post.kind for post in content.posts] == [Kind.COMMENT] * 3
    assert STORY in content.passages[0]


def test_a_list_of_events_has_no_posts():
    events = "".join(
        f'<li class="event-row"><time>March {day}, 2024 8:00 pm</time><b class="name">{hall}</b>'
        f"<p>An evening of songs and dances from the river valley, in the {hall} by the bridge, "
        "with food from the market.</p></li>"
        for day, hall in enumerate(["Town Hall", "Old Mill", "Boat House"], 2)
    )
    assert not read(f"<ul>{events}</ul>").posts


def test_a_display_name_inside_the_body_is_the_author():
    comments = "".join(
        f'<div class="comment"><div class="comment-body"><b class="display-name">{name}</b>'
        f'<p>{text}</p><b class="date">{at + 2} minutes ago</b></div></div>'
        for at, (name, text) in enumerate(SAID)
    )
    assert said(read(comments)) == SAID


def comments(template, said=SAID):
    items = (
        template.format(n=n, name=name, text=text, day=f"0{n}.03.2024")
        for n, (name, text) in enumerate(said, 1)
    )
    return f'<div id="comments">{"".join(items)}</div>'


@pytest.mark.parametrize(
    "inner",
    [
        '<div class="body"><p>{text}</p></div><div class="signature">{day} | <b>{name}</b></div>',
        '<span class="author">{name} {day}</span><div class="text">{text}</div>',
        '<b>{name}</b> <i>{day}</i><span class="hidden post-text"></span><div class="text">{text}</div>',
        '<b>{name}</b> <i>{day}</i><div class="comment__body"><div class="text">{text}</div>'
        '<div class="comment__body__bar"><a class="n">{n}</a></div></div>',
    ],
    ids=["byline named a signature", "name and date together", "empty hook", "part of a body"],
)  # fmt: skip
def test_misleading_class_names_cost_no_author_or_text(inner):
    assert said(read(comments(f'<div class="comment" id="c{{n}}">{inner}</div>'))) == SAID


def test_a_quotation_beside_the_paragraph_stays_in_the_post():
    template = (
        '<div class="comment" id="c{n}"><div class="meta"><b>{name}</b> {day}</div><div class="x">'
        '<div class="box"><table class="citation"><tr><td>Quote:<br>Hi {name}</td></tr></table>'
        "</div><p>{text}</p></div></div>"
    )
    posts = read(comments(template)).posts
    assert [post.own_text for post in posts] == [text for _, text in SAID]
    assert [post.text for post in posts] == [f"Hi {name}\n\n{text}" for name, text in SAID]


def test_one_writer_with_markup_of_their_own_is_no_label():
    post = '<div class="comment" id="c{n}"><cite>%s</cite> <i>{day}</i><p>{text}</p></div>'
    answers = [("Dee", f"Thank you, and here is answer {word}.") for word in ("one", "two", "six")]
    page = comments(post % "{name}") + comments(post % "<span><a>{name}</a></span>", answers)
    assert said(read(page)) == SAID + answers


def test_a_lone_comment_is_found_in_many_wrappers():
    byline = "<div>" * 6 + "<b>{name}</b> <i>{day} 10:15</i>" + "</div>" * 6
    post = f'<div class="comment-content">{byline}<p>{{text}}</p></div>'
    assert said(read(comments('<div class="comment">' * 3 + post + "</div>" * 3, SAID[:1]))) == [
        SAID[0]
    ]
