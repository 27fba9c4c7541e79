"""The two papers' ways to cut a text into terms."""

import html
import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import pairwise

import snowballstemmer

from ugcmill.classify.features.lexicon import CACHED_WORDS, WORD, fold, likely_language, stop_words

SHORTEST, LONGEST = 3, 20  # of the words that PULL keeps

_STEMMERS = {"en": "english", "de": "german"}
_TAG = re.compile(r"</?[a-z!][^<>]*>")
_DIGIT = re.compile(r"\d")
_AMOUNT = r"(?<![\w.,])\d+(?:[.,]\d+)*"
_NUMBERS = {
    "MONETARY": rf"[$€£¥] ?{_AMOUNT}(?:k|m|bn?)?\b|{_AMOUNT} ?(?:[$€£¥]|(?:c|cents?|dollars?)\b)",
    "PERCENT": rf"{_AMOUNT} ?(?:%|per ?cent\b)",
    "NUMBER": rf"{_AMOUNT}\b",
}
_LINK = re.compile(r"(?:https?://|www\.)\S+")
_FROM_LETTER_TO_LETTER = re.compile(r"[^\W\d_](?:[^\s,;:.?/()\"]*[^\W\d_])?")
_NOT_A_LETTER = re.compile(r"[\W\d]")


def pull_terms(text: str) -> list[str]:
    """The nine preprocessing steps of the PULL paper, in its order."""
    text = html.unescape(_TAG.sub(" ", _lowered(text)))
    if _DIGIT.search(text):
        for token, pattern in _NUMBERS.items():
            text = re.sub(pattern, token, text)
    words = _FROM_LETTER_TO_LETTER.findall(_LINK.sub(" LINK ", text))
    return list(filter(None, map(_kept, words)))


def unigrams(text: str) -> list[str]:
    return WORD.findall(_lowered(text))


def stems(text: str) -> list[str]:
    words = unigrams(text)
    lang = likely_language(list(map(fold, words)))
    return [stem_of(word, lang) for word in words]


def content_words(text: str) -> list[str]:
    """Stems, less function words."""
    words = list(map(fold, unigrams(text)))
    lang = likely_language(words)
    return [stem_of(word, lang) for word in words if word not in stop_words(lang)]


def bigrams(words: Sequence[str]) -> list[str]:
    return [f"{first} {second}" for first, second in pairwise(words)]


# Stored models know these by name.
TERMS: dict[str, Callable[[str], list[str]]] = {
    "pull": pull_terms,
    "unigrams": unigrams,
    "bigrams": lambda text: bigrams(unigrams(text)),
    "stems": stems,
    "stem-bigrams": lambda text: bigrams(stems(text)),
    "bigrams-stems": lambda text: bigrams(unigrams(text)) + stems(text),
}


def _lowered(text: str) -> str:
    """An accent that is stored apart from its letter, as macOS does, would split its word."""
    return unicodedata.normalize("NFKC", text).lower()


@lru_cache(maxsize=CACHED_WORDS)
def _kept(word: str) -> str | None:
    stop = word.replace("’", "'") in stop_words("en")
    return None if stop or not SHORTEST <= len(word) <= LONGEST else _NOT_A_LETTER.sub("_", word)


@lru_cache(maxsize=CACHED_WORDS)
def stem_of(word: str, lang: str) -> str:
    # A stemmer keeps state, so threads cannot share one.
    return str(snowballstemmer.stemmer(_STEMMERS[lang]).stemWord(word))
