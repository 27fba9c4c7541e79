"""The two papers' ways to cut a text into terms.

They follow the papers, and stored models depend on them, so they are not `core.text.tokens`.
"""

import html
import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from itertools import pairwise

from ugcmill.classify.features.lexicon import CACHED_WORDS, WORD, WordLists, fold

# Both follow Snowball, but differ on some words. Models of format 1 learnt the second's stems.
NLTK, SNOWBALL = "nltk", "snowball"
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


def pull_terms(text: str, lists: WordLists) -> list[str]:
    """Apply the nine preprocessing steps of the PULL paper, in its order."""
    text = html.unescape(_TAG.sub(" ", _lowered(text)))
    if _DIGIT.search(text):
        for token, pattern in _NUMBERS.items():
            text = re.sub(pattern, token, text)
    words = _FROM_LETTER_TO_LETTER.findall(_LINK.sub(" LINK ", text))
    stop = lists.stop_words["en"]
    return [kept for word in words if (kept := _kept(word, stop))]


def unigrams(text: str) -> list[str]:
    """Cut a text into words in lower case."""
    return WORD.findall(_lowered(text))


def stems(text: str, lists: WordLists, stemmer: str = NLTK) -> list[str]:
    """Stem a text's words in its likely language."""
    words = unigrams(text)
    lang = lists.likely_language(list(map(fold, words)))
    return [stem_of(word, lang, stemmer) for word in words]


def content_words(text: str, lists: WordLists, stemmer: str = NLTK) -> list[str]:
    """Stem a text's words, less the function words."""
    words = list(map(fold, unigrams(text)))
    lang = lists.likely_language(words)
    stop = lists.stop_words[lang]
    return [stem_of(word, lang, stemmer) for word in words if word not in stop]


def bigrams(words: Sequence[str]) -> list[str]:
    """Join each word with the next."""
    return [f"{first} {second}" for first, second in pairwise(words)]


def _stemmed(prefix: str, stemmer: str) -> dict[str, Callable[[str, WordLists], list[str]]]:
    cut = partial(stems, stemmer=stemmer)
    return {
        f"{prefix}stems": cut,
        f"{prefix}stem-bigrams": lambda text, lists: bigrams(cut(text, lists)),
        f"{prefix}bigrams-stems": lambda text, lists: bigrams(unigrams(text)) + cut(text, lists),
    }


# Stored models know these by name.
TERMS: dict[str, Callable[[str, WordLists], list[str]]] = {
    "pull": pull_terms,
    "unigrams": lambda text, _: unigrams(text),
    "bigrams": lambda text, _: bigrams(unigrams(text)),
    **_stemmed("", SNOWBALL),
    **_stemmed("nltk-", NLTK),
}
WITH_NLTK = {name.removeprefix("nltk-"): name for name in TERMS if name.startswith("nltk-")}


def _lowered(text: str) -> str:
    """Put a text in lower case, with accents joined to their letters so that no word splits."""
    return unicodedata.normalize("NFKC", text).lower()


@lru_cache(maxsize=CACHED_WORDS)
def _kept(word: str, stop_words: frozenset[str]) -> str | None:
    stop = word.replace("’", "'") in stop_words
    return None if stop or not SHORTEST <= len(word) <= LONGEST else _NOT_A_LETTER.sub("_", word)


@lru_cache(maxsize=CACHED_WORDS)
def stem_of(word: str, lang: str, stemmer: str = NLTK) -> str:
    """Give a word's stem. Each library is slow to import, and a stemmer may keep state."""
    if stemmer == NLTK:
        from nltk.stem.snowball import SnowballStemmer

        return str(SnowballStemmer(_STEMMERS[lang]).stem(word))
    import snowballstemmer

    return str(snowballstemmer.stemmer(_STEMMERS[lang]).stemWord(word))
