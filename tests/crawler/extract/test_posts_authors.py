"""Who wrote a post, in the ways that forums, blogs and shops write a byline."""

import pytest

from ugcmill.core.records import Page
from ugcmill.crawler.extract.content import read_content
from ugcmill.crawler.extract.document import parse
from ugcmill.crawler.extract.posts.author_names import without_shared_words

TEXTS = [
    "I tried this last week and it worked well for me, thanks a lot.",
    "Mine broke after two days, so I sent it back to the shop and got a new one.",
    "Does anyone know whether it fits the older model? I could not find out.",
    "We have used ours daily for a year now, and I would buy it again.",
    "You need to hold the button down for longer, I think. That fixed it here.",
    "Not my experience at all, but maybe I was just lucky with my unit.",
    "Thanks everyone, I will try that tonight and let you know how it goes.",
    "I had the same trouble until I changed the cable for a shorter one.",
]
NAMES = ["Marta", "joe_77", "Ann Lee", "kestrel", "Marta", "Tom B.", "pixel8", "Olga"]
RANKS = ["Veteran", "Newbie", "Regular", "Old hand", "Veteran", "Newbie", "Expert", "Regular"]
# Only the second, fifth and sixth post have what is in brackets.
BYLINES = {
    "plain, before the date": "<span>{name}</span>{date}{body}",
    "plain, last of all": "{body}<div>{date}<span>{name}</span></div>",
    "a small heading at the end": "{body}<h5>{name}</h5>{date}",
    "after a time of day": '<span class="date">{day}, <span>0{n}:36 AM</span></span>'
    '<a href="/p/{n}">{name}</a>{body}',
    "some are links": '{body}<p class="comment-meta">by [<a rel="external nofollow" '
    'href="http://a.example">]{name}[</a>] on {day}. <a href="#r">Reply</a></p>',
    "some are links, and say": '{date}<span class="name">[<a rel="external nofollow" '
    'href="http://a.example">]{name}[</a>] says:</span>{body}',
    "a link with a tooltip": '<a class="tooltip" href="/user/{n}">{name}</a><span>{rank}</span>'
    "{date}{body}",
    "after many short texts": "<ul>"
    + "".join(f"<li>{letter}1</li>" for letter in "abcdefghijklmnopq")
    + '</ul>{body}<a href="/user/{n}">{name}</a>{date}',
    "named after a rating": '<span class="rating-author">{name}</span>{date}{body}',
    # The name shares its text with the date.
    "name, date": '<div class="meta">{name}, {day}</div>{body}',
    "name date": '<div class="meta">{name} 0{n}.03.2021 14:22</div>{body}',
    "date | name": '<div class="meta">{day} | {name}</div>{body}',
    "date by name": '<div class="meta">{day} by {name}</div>{body}',
    "date, line break, name": '<div class="meta">{day}<br>{name}</div>{body}',
    "on date, name said": '<div class="meta">On {day}, {name} said:</div>{body}',
    "weekday first": "<span>Fri, 2012-11-0{n} 15:30 — {name} (not verified)</span>{body}",
    "written by": "<span>written by {name}, {day}</span>{body}",
    # Other words share its text.
    "Italian": '<div class="author">Scritto da {name}</div>{date}{body}',
    "Czech": '<div class="author">{name} napsal:</div>{date}{body}',
    "German": "<div>Bewertung von {name} vom <b>2{n}.05.2018</b></div>{body}",
    "Japanese": "<div>投稿者：{name}</div>{date}{body}",
    # Something else looks like a name.
    "a badge on some": '<div>[<span class="x badge">Top fan</span>]'
    '<span class="x username">{name}</span></div>{date}{body}',
    "initials for a picture": '<div class="user-avatar"><span>{initial}</span></div>'
    "<span>{name}</span>{date}{body}",
    "the name of a rank": '<a href="/p/{n}">{name}</a><div class="rank-name">{rank}</div>'
    "{date}{body}",
    "a user's title": '<a href="/p/{n}">{name}</a><div class="user-title">{rank}</div>{date}{body}',
    "a labelled rank": "<div>{name}</div><div>Rank: <b>{rank}</b></div>{date}{body}",
    "a bold subject": "<b>{subject}</b><div><span>{name}</span> {date}</div>{body}",
    "a review's name": '<h3 itemprop="name">{subject}</h3><span itemprop="author">{name}</span>'
    "{date}{body}",
    # The post names someone else.
    "who was answered": '<div><span class="author">{name}</span>[ to <a class="user" '
    'href="/user/9"><b>{other}</b></a>]</div>{date}{body}',
    "who liked it": '<div><b>{name}</b></div>{date}{body}[<div>Liked by <a class="username" '
    'href="/user/9">{other}</a></div>]',
    "who is mentioned": '<div>{name}</div>{date}<div class="text"><p>[<a class="user-mention" '
    'href="/user/9">{other}</a> ]{text}</p></div>',
}


def authors(template, names=NAMES):
    posts = ""
    for n, (name, text) in enumerate(zip(names, TEXTS, strict=True), 1):
        pieces = template.replace("]", "[").split("[")
        day = f"March {n}, 2021"
        post = "".join(pieces if n in (2, 5, 6) else pieces[::2]).format(
            n=n,
            name=name,
            initial=name[:1].upper(),
            other=NAMES[n - 3],
            rank=RANKS[names.index(name) if name else n - 1],
            subject=" ".join(TEXTS[-n].split()[2:5]),
            day=day,
            date=f'<span class="date">{day}</span>',
            text=text,
            body=f'<div class="text"><p>{text}</p></div>',
        )
        posts += f'<li class="comment" id="comment-{n}0">{post}</li>'
    html = f'<h1>Kettles</h1><h2>8 comments</h2><ol class="comments">{posts}</ol>'
    page = Page("http://a.example/", html.encode(), {"content-type": "text/html; charset=utf-8"})
    return [post.author for post in read_content(parse(page)).posts]


@pytest.mark.parametrize("layout", BYLINES)
def test_a_byline_gives_the_name(layout):
    assert authors(BYLINES[layout]) == NAMES


@pytest.mark.parametrize(
    "name", ['<p class="author">{name}</p>', "<b>{name}</b>", "<h4>{name}</h4>"]
)
def test_all_posts_may_have_one_name(name):
    assert authors(name + "{date}{body}", ["Nimetön"] * 8) == ["Nimetön"] * 8


def test_one_writer_may_have_the_first_posts():
    names = ["Marta"] * 6 + ["Olga", "kestrel"]
    assert authors("<span>{name}</span>{date}{body}", names) == names


def test_markup_may_call_a_number_or_an_emoji_a_name():
    names = [*NAMES[:6], "1009", "😄"]
    assert authors('<cite class="fn">{name}</cite>{date}{body}', names) == names


@pytest.mark.parametrize(
    "template",
    [
        "{date}{body}",
        "<span>Julkaistu</span>{date}{body}",
        "<h3>{subject}</h3>{date}{body}",
        '<div class="meta">Wednesday, {day}, 10:0{n} EST</div>{body}',
        '<div class="meta">Fri, 2012-11-0{n} 15:30</div>{body}',
        '<div class="meta">{day} | Reply</div>{body}',
    ],
)
def test_posts_without_a_name_are_given_none(template):
    assert authors(template) == [None] * 8


def test_a_rank_does_not_stand_in_for_a_missing_name():
    names = ["Marta", "", "Olga", "", "", "kestrel", "", ""]
    found = authors('<a href="/user/{n}">{name}</a>{date}{body}<span>{rank}</span>', names)
    assert found == [name or None for name in names]


@pytest.mark.parametrize(
    "names",
    [
        ["Ann Smith", "Bo Smith", "Cy Smith"],
        ["user 12", "user 31", "user 7"],
        ["guest ann", "guest bo", "guest cy"],
        ["big al", "big ed"],
    ],
)
def test_names_may_share_words_that_are_no_label(names):
    assert without_shared_words(names) == {}
