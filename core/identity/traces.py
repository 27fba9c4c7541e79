"""Phrases by which a forgotten post is recognised in the previews and quotes of other pages.

Their hashes are stored, so a change here needs a migration.
"""

import re
from collections import Counter
from collections.abc import Iterable
from html import unescape

from w3lib.encoding import html_to_unicode

from ugcmill.core.identity.ids import is_placeholder
from ugcmill.core.records import Page

PHRASE_WORDS, NAME_WORDS, OPENING_WORDS = 5, 2, 8
MAX_PHRASES = 12  # of one post
RARE_LETTERS = 22  # "at the end of the" is on many pages

_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W_]+")
_TAG = re.compile(r"<[a-zA-Z/!][^<>]*>")
_SHOWN_ATTRIBUTE = re.compile(r"""\s(?:title|alt|content|data-[\w-]+)=("[^"]*"|'[^']*')""")
_JSON_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|[nrt])")


def _words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def opening(text: str) -> str:
    """Give a text's first words, which most edits leave alone."""
    return " ".join(_words(text[:400])[:OPENING_WORDS]) or text.strip()


def phrases_in(text: str) -> set[str]:
    """Give every run of words in a text that may be a trace."""
    words = _words(text)
    runs = (zip(*(words[i:] for i in range(n)), strict=False) for n in (NAME_WORDS, PHRASE_WORDS))
    return {*words, *(" ".join(run) for of_length in runs for run in of_length)}


def page_text(page: Page) -> str:
    """Give all that a response says, with its tooltips and the data in its scripts."""
    try:
        source = page.body.decode()
    except UnicodeDecodeError:
        source = html_to_unicode(page.headers.get("content-type"), page.body)[1]
    source = _JSON_ESCAPE.sub(lambda found: chr(int(found[1] or "20", 16)), source)
    return unescape(" ".join([_TAG.sub(" ", source), *_SHOWN_ATTRIBUTE.findall(source)]))


def text_traces(text: str, most: int = MAX_PHRASES) -> set[str]:
    """Give a post's first words, with which previews begin, and rare phrases from the rest."""
    words = _words(text[:5000])
    starts = range(0, len(words) - PHRASE_WORDS + 1, PHRASE_WORDS)
    phrases = [" ".join(words[start : start + PHRASE_WORDS]) for start in starts]
    rare = [phrase for phrase in phrases[1:] if len(phrase.encode()) >= RARE_LETTERS]
    return {*phrases[:1], *rare[: most - 1]}


def name_traces(author: str | None) -> set[str]:
    """Give the start of a name, unless it is nobody's."""
    name = " ".join(_words(author or "")[:NAME_WORDS])
    return {name} if name and not is_placeholder(author) else set()


def stock_phrases(texts: Iterable[str]) -> set[str]:
    """Give the phrases that several of these texts have, which are no trace of one post."""
    uses = Counter(phrase for text in texts for phrase in phrases_in(text))
    return {
        phrase for phrase, count in uses.items() if count > 1 and phrase.count(" ") >= NAME_WORDS
    }
