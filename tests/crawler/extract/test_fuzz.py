"""Whatever a page holds, extraction gives blocks that can be stored, and never raises."""

import json
from dataclasses import asdict
from datetime import UTC, datetime
from html import escape
from pathlib import Path

from hypothesis import example, given
from hypothesis import strategies as st

from ugcmill.core.extraction import Rules
from ugcmill.core.links import Follow
from ugcmill.core.records import Page
from ugcmill.crawler.extract.dates import Calendar, looks_like_date, read_dates
from ugcmill.crawler.extract.page import extract

FIXTURES = [path.read_text("utf-8") for path in sorted(Path(__file__).parent.glob("fixtures/*"))]
URLS = st.sampled_from(
    ["http://a.example/2024/a-long-story", "http://forum.example/t/7", "http://forum.example/"]
)


def one_of(words, separator=None):
    return st.sampled_from(words.split(separator))


def joined(parts, glue="", most=8):
    return st.lists(parts, max_size=most).map(glue.join)


DATE_PIECES = one_of(
    "0|1|12|13|29|31|99|999|0000|1970|2024|9999|1718454600|9999999999|٣|２０２４|²|-|/|.|:|,| |t|z|'|"
    "+14:00|-00:59|+0530|24:00|12:30|23:59:60|pm|am|uhr|pst|may|feb|märz|мая|ago|vor|il y a|years|"
    "months|h|d|yesterday|monday|last week|年|月|日|前|İ",
    "|",
)
DATES = joined(DATE_PIECES) | joined(DATE_PIECES, " ") | st.text(max_size=20)
ODD = one_of(
    "|0|-1|1e999|nan|inf|²|٣|4,5|4 of 5|#|#c7|//[|http://[x]/#1|http://a:b/?p=1|/u/7|?page=²|"
    f"javascript:|\x00|\x0b|\x01|\ufffe|ſ|İ|{'9' * 5000}|comment-{'9' * 30}|comment-²|width:100%",
    "|",
)
WORDS = DATES | ODD | one_of(
    "Ann|by Bob|Cy says:|Reply|3 comments|★★★|4 stars|Response from the owner|> no|[deleted]|2|"
    f"{'I think that this is a fine thing, and I would buy it again. ' * 4}",
    "|",
)  # fmt: skip
TAGS = one_of(
    "div li ul p a b span time article h1 h3 dt dd table tr td blockquote pre meta img br "
    "body head title base form svg x:y"
)
NAMES = one_of(
    "comment comment-text comment-author post postprofile postbody content author date review "
    "rating stars reply owner-reply signature quote crawler-post hnuser commtext depth-2 title"
)
ATTRIBUTES = st.dictionaries(
    one_of(
        "id href datetime title content itemprop style data-id data-rating data-parent-id "
        "data-depth data-author aria-label lang"
    ),
    WORDS | one_of("comment-7 comment-12345 ratingValue bestRating position"),
    max_size=2,
)


def element(tag, names, attributes, inner):
    written = "".join(f' {name}="{escape(value)}"' for name, value in attributes.items())
    return f'<{tag} class="{names}"{written}>{inner}</{tag}>'


MARKUP = st.recursive(
    WORDS.map(escape),
    lambda inner: st.builds(element, TAGS, joined(NAMES, " ", 2), ATTRIBUTES, joined(inner, "", 4)),
    max_leaves=12,
)
VALUES = st.recursive(
    WORDS | st.none() | st.booleans() | st.integers() | st.floats() | st.just("half \ud83d"),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(one_of("name @type @id ratingValue bestRating worstRating"), inner)
    ),
    max_leaves=4,
)
ITEMS = st.dictionaries(
    one_of(
        "text author datePublished url @id headline reviewRating rating id parentId comment @graph"
    ),
    VALUES,
    max_size=4,
)


def check(html, url):
    found = extract(Page(url, html.encode(errors="replace")), Rules(follow=Follow.SITE))
    stored = json.dumps(asdict(found), ensure_ascii=False, allow_nan=False)
    stored.encode()  # fails on half an emoji
    assert "\\u0000" not in stored
    ids = [block.id for block in found.blocks]
    assert len(set(ids)) == len(ids)
    for block in found.blocks:
        assert block.text.strip()
        assert block.parent_id != block.id
        assert block.rating is None or 1 <= block.rating <= 5
        assert block.permalink is None or block.permalink.startswith(("http://", "https://"))
        assert block.date is None or is_iso(block.date)
    return found


def is_iso(date):
    """At any precision, and of a year in which somebody could have posted."""
    return 1980 <= datetime.fromisoformat(date + "-01-01"[len(date) - 4 :]).year <= 2300


@given(st.lists(DATES, max_size=3), one_of("en en-us en-gb de hr zh th xx"))
@example(["999 years ago", "May 1970", "100000000"], "en")
def test_any_text_is_a_real_date_or_none(texts, lang):
    for text in texts:
        looks_like_date(text)
    for date in read_dates(texts, Calendar(datetime(2024, 2, 29, 23, 59, tzinfo=UTC), lang)):
        assert date is None or is_iso(date.iso)


@given(MARKUP, st.integers(1, 3), URLS)
def test_any_markup_gives_sound_blocks(markup, times, url):
    check(markup * times, url)


@given(st.sampled_from(FIXTURES), st.data(), URLS)
def test_a_damaged_page_gives_sound_blocks(html, data, url):
    for _ in range(3):
        # Tags and the values of attributes are where a parser makes its assumptions.
        at = data.draw(st.sampled_from([n + 1 for n, mark in enumerate(html) if mark in '>"']))
        html = html[:at] + data.draw(MARKUP) + html[at + data.draw(st.integers(0, 30)) :]
    check(html, url)


@given(ITEMS, one_of("Review Comment Answer DiscussionForumPosting NewsArticle"), URLS)
@example({"author": "a\0b", "id": "half \ud83d"}, "Review", "http://a.example/")
def test_any_json_in_a_page_gives_sound_blocks(fields, kind, url):
    item = {"text": "I like it.", "author": "Ann", "datePublished": "2024-05-03"} | fields
    check(
        f'<script type="application/ld+json">{json.dumps(item | {"@type": kind})}</script>'
        f"<script>state = {json.dumps({'reviews': [item]})}</script><p>Rivers run to the sea.</p>",
        url,
    )
