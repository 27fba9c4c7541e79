"""The terms of a clause: the stems of its content words, alone and in pairs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, NamedTuple

from ugcmill.core.formats.packaged import packaged_toml
from ugcmill.core.text.tokens import UNSPACED, fold, stem, stop_words, tokens

MAX_LETTERS = 40
CACHED_WORDS = 200_000
CACHED_CLAUSES = 16_000  # a sample is read to find themes, then new subjects, then to be labelled
PLAIN = "~"  # ends the term of a word that says little of a subject

# Addresses, handles and what masking left are no words.
_NO_WORDS = re.compile(r"(?<!\S)\S*(?:://|@|www\.)\S*|\buser-[0-9a-f]{6,}|\[\w+\]")
# Wi-Fi and check in are one word each. A soft hyphen joins them, and folding drops it.
_HYPHEN = re.compile(
    r"(?i)\b([^\W\d_]{1,2}(?=-[^\W\d_])|(?:check|log|top)(?=[- ](?:in|out|up)\b))[- ]"
)
_SOFT_HYPHEN = "\u00ad"
_ELISION = re.compile(r"(?i)\b([cdjlmnst]|qu|dell|all|un)['’](?=\w)")  # l'écran is two words
_POSSESSIVE = re.compile(r"'s$")


class Word(NamedTuple):
    term: str | None  # None for a function word, a number, or praise or blame in general
    form: str  # as written
    folded: str
    joined: bool  # no punctuation stands between it and the word before


@dataclass(frozen=True, slots=True)
class WordLists:
    articles: frozenset[str]
    before_nouns: frozenset[str]
    after_nouns: frozenset[str]
    pointers: frozenset[str]
    capital_nouns: bool
    plain: frozenset[str]  # stems, as are the rest
    verdicts: frozenset[str]
    qualities: dict[str, str]  # the name for each


@cache
def all_word_lists() -> dict[str, dict[str, Any]]:
    """Read words.toml, which has a table for each language."""
    return packaged_toml(__package__, "words.toml")


@cache
def word_lists(lang: str | None) -> WordLists:
    """Give a language's lists, which are empty where words.toml has none."""
    lists = all_word_lists().get(lang or "", {})

    def folded(name: str) -> frozenset[str]:
        return frozenset(fold(lists.get(name, "")).split())

    def stems(text: str) -> frozenset[str]:
        return frozenset(stem(word, lang) for word in fold(text).split())

    return WordLists(
        folded("articles"),
        folded("before_nouns"),
        folded("after_nouns"),
        folded("pointers"),
        lists.get("capital_nouns", False),
        stems(lists.get("plain", "")),
        stems(lists.get("verdicts", "")),
        {each: name for name, text in lists.get("qualities", {}).items() for each in stems(text)},
    )


@lru_cache(maxsize=CACHED_WORDS)
def _term(word: str, lang: str | None) -> tuple[str | None, str | None]:
    """Give a folded word's term, and the name of the quality that it stands for."""
    lists, word = word_lists(lang), _POSSESSIVE.sub("", word)
    if word in stop_words(lang) or word in lists.articles or "'" in word:
        return None, None
    if UNSPACED.match(word):
        return word + PLAIN, None  # one character; a pair of them says more
    if not 1 < len(word) <= MAX_LETTERS or sum(map(str.isdigit, word)) > 2 or word.isdigit():
        return None, None
    root = stem(word, lang)
    if name := lists.qualities.get(root):
        return stem(fold(name), lang), name
    if root in lists.verdicts:
        return None, None
    # Where there is no list of function words, the short words stand in for it.
    plain = root in lists.plain or (not stop_words(lang) and len(word) < 4 and word < "\u1100")
    return root + PLAIN * plain, None


@lru_cache(maxsize=CACHED_CLAUSES)
def read_words(clause: str, lang: str | None) -> list[Word]:
    """Cut a clause into words, each with its term. The list is shared, so leave it as it is."""
    text = _HYPHEN.sub(rf"\1{_SOFT_HYPHEN}", _NO_WORDS.sub(" . ", clause))
    if lang in ("fr", "it"):
        text = _ELISION.sub(r"\1 ", text)
    words, last = [], 0
    for folded, start, end in tokens(text):
        term, quality = _term(folded, lang)
        joined = last > 0 and text[last:start] in (" ", "", "-")
        words.append(
            Word(term, quality or text[start:end].replace(_SOFT_HYPHEN, "-"), folded, joined)
        )
        last = end
    return words


def term_places(words: list[Word]) -> Iterator[tuple[str, int, int]]:
    """Give each term with the places of its first and last word."""
    for at, word in enumerate(words):
        if word.term:
            yield word.term, at, at
            if word.joined and (before := words[at - 1].term):
                yield f"{before} {word.term}", at - 1, at


def terms_of(words: list[Word]) -> set[str]:
    """Give the distinct terms of some words."""
    return {term for term, _, _ in term_places(words)}
