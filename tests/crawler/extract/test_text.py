from html import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ugcmill.crawler.extract.text import fragment_text, with_headline


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("One<p>Two\n  words<br>Three<br><br>Four", "One\n\nTwo words\nThree\n\nFour"),
        ("un<b>broken</b> <i>word</i>", "unbroken word"),
        ("<ul><li>a</li><li>b</li></ul>", "a\nb"),
        ("<table><tr><td>a</td><td>b</td></tr></table>", "a b"),
        ("<p>See:</p><pre>if a:\n\tb()</pre>", "See:\n\nif a:\n    b()"),
        ("a<script>b()</script> <button>Like</button>c", "a c"),
        ('fine <img alt="🙂"><img alt="A photo">', "fine 🙂"),
        ("soft\u00adware&nbsp;&amp; more\x01", "software & more"),
        ("", ""),
    ],
)
def test_markup_becomes_paragraphs_and_lines(html, text):
    assert fragment_text(html) == (text, text)


@pytest.mark.parametrize(
    ("html", "own_text"),
    [
        ("<blockquote>a<blockquote>b</blockquote>c</blockquote>mine", "mine"),
        ('before<div class="bbcode_quote">Ann said: a</div>after', "before\n\nafter"),
        ("&gt; theirs<p>mine", "mine"),
        ("<blockquote>all theirs</blockquote>", ""),
        ("<pre>&gt;&gt;&gt; print(1)</pre>", ">>> print(1)"),
    ],
)
def test_own_text_is_without_quotations(html, own_text):
    assert fragment_text(html)[1] == own_text


def test_a_quotation_stays_in_the_text():
    assert fragment_text("<blockquote>theirs</blockquote>mine")[0] == "theirs\n\nmine"


@given(st.lists(st.text(st.characters(categories=["L", "N", "P", "Sm"]), min_size=1)))
def test_no_word_is_lost_or_changed(words):
    html = "".join(f"<p>{escape(word)}</p>" for word in words)
    assert fragment_text(html)[0] == "\n\n".join(words)


@pytest.mark.parametrize(
    ("headline", "text", "own_text"),
    [
        ("Leaks", "Leaks\n\nAnn wrote:\nDry?\n\nNo.", "Leaks\n\nNo."),
        ("Ann wrote: Dry?...", "Ann wrote:\nDry?\n\nNo.", "No."),
    ],
)
def test_a_headline_is_kept_unless_the_site_made_it_from_the_text(headline, text, own_text):
    assert with_headline(headline, "Ann wrote:\nDry?\n\nNo.", "No.") == (text, own_text)
