"""Whether a text is about a query."""

import re
from collections.abc import Callable, Iterable
from functools import cached_property

from ugcmill.core.text.expressions import (
    AllOf,
    AnyOf,
    Expression,
    Near,
    Phrase,
    parse_harvest_query,
)
from ugcmill.core.text.tokens import HANGUL, MARKS, UNSPACED, fold, stem, words

# "Akku" is the topic of "Akkulaufzeit" and "Ersatzakku"; "car" is not that of "card".
_COMPOUNDING = {"da", "de", "fi", "nl", "no", "sv"}
_MIN_COMPOUND_PART = 4
_FILLER = {
    "a", "an", "and", "are", "can", "do", "does", "for", "how", "i", "in", "is", "it", "my", "of",
    "on", "or", "the", "to", "versus", "vs", "what", "which", "why", "with",
    "das", "dem", "den", "der", "die", "ein", "eine", "fur", "im", "ist", "mit", "und", "von",
    "wie", "zu", "de", "du", "el", "en", "et", "la", "le", "les", "los", "y",
}  # fmt: skip
_LETTER = rf"(?:[^\W\d_]|[{MARKS}])"
_IN_WORD, _GAP = rf"[\w{MARKS}]", rf"[^\w{MARKS}]*"

Test = Callable[[str, str | None], bool]


def _parts(text: str) -> list[str]:
    """Its words, cut at apostrophes too."""
    return " ".join(words(text)).replace("'", " ").split()


def _runs_on(text: str) -> bool:
    """Whether its script joins words, or a noun and its particle."""
    return bool(UNSPACED.search(text) or HANGUL.search(text))


def _word(word: str) -> Test:
    if _runs_on(word) or not re.fullmatch(f"{_LETTER}+", word):
        return _phrase([word])
    # Stemming is slow, so only words that begin alike are stemmed.
    start = word[: max(3, len(word) - 4)]
    alike = re.compile(f"(?<!{_LETTER}){start}{_LETTER}*")

    def test(text: str, lang: str | None) -> bool:
        if start not in text:
            return False
        if lang in _COMPOUNDING and len(word) >= _MIN_COMPOUND_PART and word in text:
            return True
        return any(stem(found[0], lang) == stem(word, lang) for found in alike.finditer(text))

    return test


def _phrase(parts: list[str], prefix: bool = False) -> Test:
    body = _GAP.join(map(re.escape, parts))
    before = r"(?<!\d)" if parts[0][0].isdigit() else f"(?<!{_IN_WORD})"  # "15" is in "iPhone15"
    after = "" if prefix else f"(?!{_IN_WORD})"
    pattern = re.compile(
        f"{body}(?![{MARKS}])" if _runs_on("".join(parts)) else f"{before}{body}{after}"
    )
    return lambda text, _: bool(pattern.search(text))


def _near(near: Near) -> Test:
    together = _test(AllOf(near.phrases))
    width = near.words + sum(len(_parts(phrase.text)) for phrase in near.phrases)

    def test(text: str, lang: str | None) -> bool:
        parts = _parts(text) if together(text, lang) else []
        return any(together(" ".join(parts[at : at + width]), lang) for at in range(len(parts)))

    return test


def _is_filler(part: Expression) -> bool:
    return isinstance(part, Phrase) and not part.quoted and fold(part.text) in _FILLER


def _test(expression: Expression) -> Test:
    match expression:
        case Phrase(text, prefix, quoted):
            parts = _parts(text) or [text]
            return _phrase(parts, prefix) if prefix or quoted or parts[1:] else _word(parts[0])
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

    VERSION = 4  # of matching and scoring; a corpus that was matched by another is matched again

    def __init__(self, queries: Iterable[str]) -> None:
        self.queries = tuple(queries)
        self._fits = _test(AnyOf(tuple(map(parse_harvest_query, self.queries))))

    @property
    def signature(self) -> list[object]:
        """All that decides which texts match."""
        return [self.VERSION, *sorted(self.queries)] if self.queries else []

    @cached_property
    def by_query(self) -> dict[str, "Topic"]:
        """Each query as a topic of its own."""
        return {query: Topic([query]) for query in self.queries}

    def matches(self, text: str | None, lang: str | None = None) -> bool:
        """Say whether a text fits any query. With no query, all do."""
        return not self.queries or self._fits(fold(text or ""), lang or "en")
