import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ugcmill.core.records import Page
from ugcmill.crawler.extract import article
from ugcmill.crawler.extract.article import PASSAGE_LENGTH, Paragraph, cut
from ugcmill.crawler.extract.content import read_content
from ugcmill.crawler.extract.document import parse


def read(html):
    return read_content(parse(Page("https://news.example/a", html.encode())))


def prose(topic, count=4):
    return "".join(
        f"<p>Paragraph {n} tells <b>the whole</b> story of the {topic}, at such a length that "
        "nobody could take it for a menu.</p>"
        for n in range(count)
    )


def test_passages_start_at_headings_and_leave_out_the_menus():
    menu = "".join(f'<li><a href="/{n}">Section {n}</a></li>' for n in range(9))
    first, second = read(
        f"<ul>{menu}</ul><article>{prose('bridge')}<h2>The ferry</h2>{prose('ferry')}</article>"
        "<footer>All rights reserved</footer>"
    ).passages
    assert first.startswith("Paragraph 0 tells the whole story of the bridge")
    assert first.count("\n\n") == 3
    assert second.startswith("The ferry\n\nParagraph 0")
    assert second.endswith("for a menu.")


def test_a_plain_article_keeps_its_lead_and_loses_what_is_between_its_paragraphs():
    lead = "The old bridge is to be pulled down, and until there is a new one all who live on the far side must take a ferry."
    text = "\n\n".join(
        read(
            f"<h1>Bridge</h1><div>{lead}</div><div>{prose('bridge')}"
            "<figure><figcaption>The bridge in 1950</figcaption></figure>"
            '<p><a href="/other">Another story</a></p><p class="share">Tell a friend</p>'
            f"<ul><li>Steel</li><li>Stone</li></ul>{prose('ferry')}<h2>More news</h2></div>"
        ).passages
    )
    assert text.startswith(f"{lead}\n\nParagraph 0")
    assert "menu.\n\nSteel\nStone\n\nParagraph 0" in text
    assert text.endswith("for a menu.")


def test_an_article_in_several_boxes_is_read_whole():
    boxes = "".join(f"<section>{prose(topic)}</section>" for topic in ("bridge", "ferry", "road"))
    assert " ".join(read(f"<article>{boxes}</article>").passages).count("Paragraph") == 12


def test_a_named_article_is_read_without_its_inserts_or_trafilatura(monkeypatch):
    monkeypatch.delattr(article, "_paragraphs")
    text = "\n\n".join(
        read(
            f'<div class="entry-content"><section>{prose("bridge")}</section>'
            "<div>Why now?</div><table><tr><td>Span</td><td>80 m</td></tr></table>"
            '<div class="newsletter">Sign up</div><div class="share">Tell a friend</div>'
            "<figure><figcaption>The bridge in 1950</figcaption></figure>"
            f'<div>{prose("ferry")}</div><h2>More</h2><p><a href="/a">A story</a></p>'
            f"</div><div>{prose('publisher', 2)}</div>"
        ).passages
    )
    assert text.count("Paragraph") == 8
    assert "menu.\n\nWhy now?\n\nSpan 80 m\n\nParagraph 0" in text
    assert text.endswith("ferry, at such a length that nobody could take it for a menu.")


def test_a_shop_page_keeps_its_scattered_text_once_and_not_its_links():
    tiles = "".join(
        f"<div><h3>Lamp number {n}</h3><div>Made of brass, {n} cm high</div><p>Free delivery</p>"
        f'<div><a href="/{n}">See more</a></div></div>'
        for n in range(120)
    )
    text = "\n".join(read(tiles).passages)
    assert (text.count("brass"), text.count("Free delivery"), text.count("See more")) == (120, 1, 0)


def test_one_endless_paragraph_is_cut_between_sentences():
    passages = list(cut([Paragraph("The river runs to the sea. " * 400 + "End.")]))
    assert len(passages) > 4
    assert all(text.endswith(".") and len(text) <= 2 * PASSAGE_LENGTH for text in passages)


@given(st.lists(st.tuples(st.integers(1, 200), st.booleans())))
def test_cutting_keeps_every_paragraph_in_order(shapes):
    paragraphs = [Paragraph(f"w{n}x" * size, heading) for n, (size, heading) in enumerate(shapes)]
    assert "\n\n".join(cut(paragraphs)) == "\n\n".join(each.text for each in paragraphs)


@pytest.mark.parametrize(
    ("html", "title"),
    [
        ("<title>Brakes - Page 3 - Bike Forum</title>", "Brakes"),
        ("<title>Bike Forum • View topic - Brakes</title>", "Brakes"),
        (
            "<title>Bike Forum | Squealing brakes</title><h1>Squealing brakes</h1>",
            "Squealing brakes",
        ),
        ("<title>Bike Forum | Brakes</title><h1>Brakes</h1>", "Brakes"),
        ("<title>Rain - and more | News</title><h1>Rain - and more</h1>", "Rain - and more"),
        ('<title>News: x</title><meta property="og:title" content="Rain - again">', "Rain - again"),
        ('<meta property="og:site_name" content="News"><title>News | Rain</title>', "Rain"),
        ("<h1>Rain</h1>", "Rain"),
        ("<p>Rain</p>", None),
    ],
)
def test_the_title_is_without_site_and_page_number(html, title):
    assert read(html).title == title


def test_author_and_date_are_taken_where_the_page_states_them():
    graph = [
        {"@type": "NewsArticle", "author": {"@id": "#dana"}, "datePublished": "2024-03-01T08:00Z"},
        {"@type": "Person", "@id": "#dana", "name": "Dana Desk"},
    ]
    data = f'<script type="application/ld+json">{json.dumps({"@graph": graph})}</script>'
    content = read(f"{data}<article>{prose('bridge')}</article>")
    assert (content.author, content.date) == ("Dana Desk", "2024-03-01T08:00+00:00")
    assert read(f"<article>{prose('bridge')}</article>").author is None


def test_the_language_is_that_of_the_text_and_not_the_template():
    text = "Der Stadtrat hat beschlossen, die Brücke über den Fluss im Frühjahr neu zu bauen."
    assert read(f'<html lang="en-US"><meta charset="utf-8"><article><p>{text}</p>').lang == "de"
