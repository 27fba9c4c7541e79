"""Whether a text is about a query."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import cache, lru_cache

from ugcmill.core.text.expressions import (
    AllOf,
    AnyOf,
    Expression,
    Near,
    Phrase,
    parse_harvest_query,
)

_STEMMERS = {
    "da": "danish", "de": "german", "en": "english", "es": "spanish", "fi": "finnish",
    "fr": "french", "it": "italian", "nl": "dutch", "no": "norwegian", "pt": "portuguese",
    "ro": "romanian", "ru": "russian", "sv": "swedish", "tr": "turkish",
}  # fmt: skip
# "Akku" is the topic of "Akkulaufzeit" and "Ersatzakku"; "car" is not that of "card".
_COMPOUNDING = {"da", "de", "fi", "nl", "no", "sv"}
_MIN_COMPOUND_PART = 4
_FILLER = {
    "a", "an", "and", "are", "can", "do", "does", "for", "how", "i", "in", "is", "it", "my", "of",
    "on", "or", "the", "to", "versus", "vs", "what", "which", "why", "with",
    "das", "dem", "den", "der", "die", "ein", "eine", "fur", "im", "ist", "mit", "und", "von",
    "wie", "zu", "de", "du", "el", "en", "et", "la", "le", "les", "los", "y",
}  # fmt: skip
_WORD = re.compile(r"\w+[+#]*")
_ACCENTS = re.compile(r"[\u0300-\u036f]")
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\u1100-\u11ff]")

Test = Callable[[str, str | None], bool]


def _fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold()))


@cache
def _stemmer(lang: str | None) -> Callable[[str], str]:
    if lang not in _STEMMERS:
        return str
    from snowballstemmer import stemmer

    return lru_cache(maxsize=10_000)(stemmer(_STEMMERS[lang]).stemWord)


def _word(word: str) -> Test:
    if _UNSPACED.search(word):
        return lambda text, _: word in text
    if not word.isalpha():
        return _phrase([word])
    # Stemming is slow, so only words that begin alike are stemmed.
    start = word[: max(3, len(word) - 4)]
    alike = re.compile(rf"(?<![^\W\d_]){start}[^\W\d_]*")

    def test(text: str, lang: str | None) -> bool:
        if start not in text:
            return False
        if lang in _COMPOUNDING and len(word) >= _MIN_COMPOUND_PART and word in text:
            return True
        stem = _stemmer(lang)
        return any(stem(found[0]) == stem(word) for found in alike.finditer(text))

    return test


def _phrase(words: list[str], prefix: bool = False) -> Test:
    body = r"\W*".join(map(re.escape, words))
    before = r"(?<!\d)" if words[0][0].isdigit() else r"(?<!\w)"  # "15" is in "iPhone15"
    after = "" if prefix else r"(?!\w)"
    pattern = re.compile(body if _UNSPACED.search(body) else f"{before}{body}{after}")
    return lambda text, _: bool(pattern.search(text))


def _near(near: Near) -> Test:
    together = _test(AllOf(near.phrases))
    width = near.words + sum(len(_WORD.findall(phrase.text)) for phrase in near.phrases)

    def test(text: str, lang: str | None) -> bool:
        words = _WORD.findall(text) if together(text, lang) else []
        return any(together(" ".join(words[at : at + width]), lang) for at in range(len(words)))

    return test


def _is_filler(part: Expression) -> bool:
    return isinstance(part, Phrase) and not part.quoted and _fold(part.text) in _FILLER


def _test(expression: Expression) -> Test:
    match expression:
        case Phrase(text, prefix, quoted):
            words = _WORD.findall(_fold(text)) or [text]
            return _phrase(words, prefix) if prefix or quoted or words[1:] else _word(words[0])
        case Near():
            return _near(expression)
        case AnyOf(choices):
            tests = list(map(_test, choices))
            return lambda text, lang: any(test(text, lang) for test in tests)
        case AllOf(wanted, unwanted):
            needed = list(map(_test, [part for part in wanted if not _is_filler(part)] or wanted))
            barred = _test(AnyOf(unwanted))
            return lambda text, lang: all(t(text, lang) for t in needed) and not barred(text, lang)


class Topic:
    """A corpus's queries. A text matches if it fits one, with its words in any inflection."""

    VERSION = 2  # of what matching means; a corpus that was matched by another is matched again

    def __init__(self, queries: Iterable[str]) -> None:
        self.queries = tuple(queries)
        self._fits = _test(AnyOf(tuple(map(parse_harvest_query, self.queries))))

    @property
    def signature(self) -> list[object]:
        """All that decides which texts match."""
        return [self.VERSION, *sorted(self.queries)] if self.queries else []

    def matches(self, text: str | None, lang: str | None = None) -> bool:
        """Say whether a text fits any query. With no query, all do."""
        return not self.queries or self._fits(_fold(text or ""), lang or "en")
