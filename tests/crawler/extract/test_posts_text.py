"""What sites, apps and plug-ins add to a post, and the posts that only a page's JSON-LD has."""

import json
from datetime import UTC, date, datetime, timedelta

import pytest

from ugcmill.core.records import Page
from ugcmill.crawler.extract.dates import Calendar, read_date, read_dates
from ugcmill.crawler.extract.page import extract
from ugcmill.crawler.extract.text import fragment_text

NOW = datetime(2027, 1, 1, tzinfo=UTC)
SAID = "The lid cracked in the first week."


def read(html):
    return extract(Page("https://shop.example/box", html.encode(), fetched_at=NOW))


def text_of(body):
    comments = "".join(
        f'<div class="comment" id="comment-{day}00"><b class="author">{name}</b>'
        f'<time>{day} May 2024 10:00</time><div class="comment-text">{words}</div></div>'
        for day, name, words in [(1, "Ann", body), (2, "Bob", "<p>Mine is still fine.</p>")]
    )
    return read(f"<h1>Box</h1><div>{comments}</div>").blocks[-2].text


@pytest.mark.parametrize(
    "added",
    [
        "<p>Sent from my iPhone</p>",
        "<p>Sent from my SM-G950F using Tapatalk</p>",
        "<p>Gesendet von meinem Pixel 7 mit Tapatalk</p>",
        '<p><span class="cluv">Ann recently posted..<a href="https://ann.example/">Ten loaves</a></span></p>',
        "<ul><li>This reply was modified 2 years, 3 months ago by <a href='/u/ann'>Ann</a>.</li></ul>",
        '<div class="lightbox-wrapper"><a class="lightbox" href="/1.jpg"><img src="/1.jpg"><div class="meta">'
        '<span class="filename">IMG_1</span><span class="informations">1920×1080 245 KB</span></div></a></div>',
        '<div class="d-none"><textarea></textarea><div>Please write a few words first.</div></div>',
    ],
)
def test_what_the_writer_did_not_type_is_left_out(added):
    assert text_of(f"<p>{SAID}</p>{added}") == SAID


@pytest.mark.parametrize(
    "typed",
    [
        "Sent from my local shop on Monday, and it is still not here.",
        "Sent from my phone so please excuse the typos",
        "My sister recently posted about the same fault.",
        "This reply was modified because I got it wrong.",
    ],
)
def test_a_writers_own_words_of_that_kind_stay(typed):
    assert text_of(f"<p>{SAID}</p><p>{typed}</p>") == f"{SAID}\n\n{typed}"


def test_a_short_quotation_that_can_be_expanded_stays():
    quote = '<blockquote class="js-expandWatch"><div class="expandContent">Does it last?</div></blockquote>'
    assert text_of(quote + SAID) == f"Does it last?\n\n{SAID}"


def test_a_whole_copy_beside_the_body_replaces_a_cut_one():
    whole = f"{SAID} The second one has lasted for a year now."
    body = f'{SAID} The sec…</div><div style="display:none">{whole}'
    assert text_of(body) == whole


def test_a_pictures_file_name_is_left_out_of_an_apis_html_too():
    html = '<p>Look</p><a class="lightbox"><div class="meta">IMG_1 1920×1080 245 KB</div></a>'
    assert fragment_text(html) == ("Look", "Look")


def stated(*items):
    script = f'<script type="application/ld+json">{json.dumps({"@graph": items})}</script>'
    return [(b.author, b.text, b.rating) for b in read(script).blocks]


def review(**fields):
    return {"@type": "Review", "author": "Ann", "reviewBody": SAID} | fields


@pytest.mark.parametrize("value", ["60%", "6 / 10", "3/5", "3 out of 5", 3])
def test_json_ld_ratings_may_carry_their_scale(value):
    assert stated(review(reviewRating={"ratingValue": value})) == [("Ann", SAID, 3)]


def test_json_ld_authors_may_be_given_by_id():
    person = {"@type": "Person", "@id": "#ann", "name": "Ann B"}
    assert stated(review(author={"@id": "#ann"}), person) == [("Ann B", SAID, None)]


def test_json_ld_reviews_may_be_in_a_list():
    elements = [{"@type": "ListItem", "item": review()}, review(author="Bo", reviewBody="Fine.")]
    found = stated({"@type": "ItemList", "itemListElement": elements})
    assert found == [("Ann", SAID, None), ("Bo", "Fine.", None)]


def test_a_social_post_is_one_unless_a_company_wrote_it():
    post = {"@type": "SocialMediaPosting", "articleBody": SAID}
    assert stated(post | {"author": {"name": "Ann"}}) == [("Ann", SAID, None)]
    assert stated(post | {"author": {"@type": "Organization", "name": "Acme"}}) == []


@pytest.mark.parametrize(
    ("markup", "detail"),
    [
        ('<div class="yotpo yotpo-main-widget"></div>', "Yotpo reviews"),
        ('<div class="jdgm-widget jdgm-review-widget"></div>', "Judge.me reviews"),
        ('<div id="pr-reviewdisplay"></div>', "PowerReviews reviews"),
        ('<div data-bv-show="reviews"></div>', "Bazaarvoice reviews"),
        ("<style>.jdgm-review-widget { color: red }</style>", None),
    ],
)
def test_a_review_widget_needs_javascript(markup, detail):
    about = "A bread box of oiled beech, which holds two loaves and has a sliding lid. " * 3
    trouble = read(f"<h1>Box</h1><p>{about}</p>{markup}").trouble
    assert (trouble and (trouble.outcome, trouble.detail)) == (
        detail and ("needs_javascript", detail)
    )


def test_solar_hijri_days_follow_one_another():
    day = date(2011, 3, 21)  # the new year of 1390
    for year in range(1390, 1406):
        last = 30 if year in (1391, 1395, 1399, 1403) else 29
        for month, length in enumerate([31] * 6 + [30] * 5 + [last], 1):
            assert read_date(f"{year}/{month}/1", Calendar(NOW)).iso == str(day)
            day += timedelta(length)


@pytest.mark.parametrize(
    ("texts", "years"),
    [
        (["2019-12-30", "12/31 23:10", "01/02 08:00"], [2019, 2019, 2020]),
        (["2019-03-13", "11/20 08:00"], [2019, 2026]),  # an old thread with a recent reply
        (["2019-03-13", "2019-03-14", "03/20 08:00"], [2019, 2019, 2026]),  # years are shown
    ],
)
def test_replies_without_a_year_follow_their_opening_post(texts, years):
    assert [int(each.iso[:4]) for each in read_dates(texts, Calendar(NOW, "zh"))] == years
