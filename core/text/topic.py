"""Whether a text is about a query."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import cache, lru_cache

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
_PART = re.compile(r'(-?)(?:["“„]([^"“”]+)["”“]|(\S+))')
_OPERATOR = re.compile(r"(?:site|inurl|intitle|filetype|before|after|lang):", re.IGNORECASE)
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


def _phrase(words: list[str]) -> Test:
    body = r"\W*".join(map(re.escape, words))
    before = r"(?<!\d)" if words[0][0].isdigit() else r"(?<!\w)"  # "15" is in "iPhone15"
    pattern = re.compile(body if _UNSPACED.search(body) else rf"{before}{body}(?!\w)")
    return lambda text, _: bool(pattern.search(text))


def _clauses(query: str) -> list[list[Test]]:
    """Every clause must hold, and one test in it is enough."""
    clauses: list[list[Test]] = []
    fillers: list[list[Test]] = []
    either = False
    for minus, quoted, bare in _PART.findall(query):
        words = _WORD.findall(_fold(quoted or bare))
        if bare == "OR" or minus or not words or _OPERATOR.match(bare):
            either = bare == "OR"
            continue
        test = _word(words[0]) if len(words) == 1 and not quoted else _phrase(words)
        if either and clauses:
            clauses[-1].append(test)
        else:
            (fillers if _fold(bare) in _FILLER else clauses).append([test])
        either = False
    return clauses or fillers


class Topic:
    """A corpus's queries. A text matches if it has all the words of one, in any inflection."""

    def __init__(self, queries: Iterable[str]) -> None:
        self.queries = tuple(queries)
        self._compiled = [_clauses(query) for query in self.queries]

    def matches(self, text: str | None, lang: str | None = None) -> bool:
        if not self._compiled:
            return True
        folded = _fold(text or "")
        return any(
            all(any(test(folded, lang or "en") for test in clause) for clause in clauses)
            for clauses in self._compiled
        )
