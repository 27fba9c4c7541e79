"""Case folding, words, sentences, stems and stop lists.

The full-text index stores what `words` gives, so a change to it or to `fold` needs a migration.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from ugcmill.core.formats.packaged import packaged_toml

STEMMERS = {
    "ar": "arabic", "ca": "catalan", "da": "danish", "de": "german", "el": "greek",
    "en": "english", "es": "spanish", "fi": "finnish", "fr": "french", "hi": "hindi",
    "hu": "hungarian", "id": "indonesian", "it": "italian", "lt": "lithuanian", "nl": "dutch",
    "no": "norwegian", "pt": "portuguese", "ro": "romanian", "ru": "russian", "sr": "serbian",
    "sv": "swedish", "tr": "turkish",
}  # fmt: skip
CACHED_WORDS = 200_000

# Thai, Lao, Burmese, Khmer, Japanese and Chinese put no spaces between words.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
    "\uff66-\uff9f\U00020000-\U0003ffff"
)
UNSPACED = re.compile(f"[{_UNSPACED}]")
HANGUL = re.compile("[\uac00-\ud7a3]")

# For `re`, a combining mark is no letter. In Hindi and Thai most vowels are such marks.
MARKS = "".join(c for c in map(chr, range(0x300, 0x1E00)) if unicodedata.category(c)[0] == "M")
MARKS += "\u3099\u309a\uff9e\uff9f"
_INVISIBLE = "\u00ad\u200d\u2060"  # soft hyphen and joiners
_LETTER = rf"[^\W_{_UNSPACED}]"
_RUN = rf"{_LETTER}++(?:[{MARKS}{_INVISIBLE}]++{_LETTER}*+)*+"
_SUFFIX = r"(?:(?<=[^\W\d_])(?:\+\+?|#)(?!\w))?"  # C++ is not C
# Without spaces, each character is a word. In Thai and Lao it takes the vowels around it.
_CHARACTER = rf"[เ-ไເ-ໄ]?(?=\w)[{_UNSPACED}][{MARKS}ะาำະາຳ]*+"
_WORD = rf"{_RUN}(?:['’]{_RUN})*+{_SUFFIX}|{_CHARACTER}"
_ASCII_WORD = re.compile(rf"[a-z0-9]++(?:'[a-z0-9]++)*+{_SUFFIX}")  # the same, and quicker

# Accents of Latin, Greek and Cyrillic, and the optional vowel signs of Hebrew and Arabic.
_ACCENTS = re.compile(
    f"[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u0640\u064b-\u0652\u0670{_INVISIBLE}]"
)

_SENTENCE_END = re.compile(
    r"(?<![.!?…])(?P<stop>[.!?…]++)[\"”“’'»)\]]*+(?:(?=\s)|(?<=[a-z]{2}[.!?])(?=[A-Z][a-z]+ ))"
    r"|[。！？।؟]++[」』”）]*+|\n"
)
_ABBREVIATION = re.compile(
    r"(?<![\w'’])(?:[^\W\d_]\.[^\W\d_]|(?!I)[A-Z]|[zduv]|(?i:mrs?|ms|dr|prof|st|vs|approx|incl|"
    r"ca|bzw|ggf|evtl|inkl|nr|hr|fr|mme|sra?))\Z"
)
_NEXT_LETTER = re.compile(r"[ \t]*+(.?)")
_MONTH = re.compile(r" (?:Jan|Feb|Mär|Apr|Mai|Ju[nl]|Aug|Sep|Okt|Nov|Dez)")


class Token(NamedTuple):
    word: str  # folded
    start: int
    end: int


class _Folds(dict[int, str]):
    """A table for `str.translate` that fills as characters are met."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        # Only letters and digits lose their styling, or "Acme™" would end in "tm".
        styled = character.isalpha() or character.isdecimal()
        parts = unicodedata.normalize("NFKD" if styled else "NFD", character).casefold()
        self[code] = _ACCENTS.sub("", parts)
        return self[code]


# To translate is slow, and most texts need it for a few characters only.
_BEYOND_ASCII = re.compile(r"[^\0-\x7f][^A-Za-z]*")
# These only look accented: "мой" is not "мои".
_FOLDS = _Folds(str.maketrans(dict(zip("ЙйЇїЎўı’", "ййїїўўi'", strict=True))))


def fold(text: str) -> str:
    """Put a text in lower case and remove its accents. Its length may change."""
    if text.isascii():
        return text.lower()
    composed = unicodedata.normalize("NFC", text)
    folded = _BEYOND_ASCII.sub(lambda run: run[0].translate(_FOLDS), composed).lower()
    return unicodedata.normalize("NFC", folded)


@cache
def _any_word() -> re.Pattern[str]:
    """Compile it only when needed, since that takes a hundredth of a second."""
    return re.compile(_WORD)


def words(text: str) -> list[str]:
    """Cut a text into folded words: "Don't e-mail C++ 电池" is don't, e, mail, c++, 电, 池."""
    folded = fold(text)
    return (_ASCII_WORD if folded.isascii() else _any_word()).findall(folded)


def tokens(text: str) -> Iterator[Token]:
    """Give the `words` of a text with their places in it."""
    for found in _any_word().finditer(text):
        if word := fold(found[0]):
            yield Token(word, *found.span())


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """Give the start and end of each sentence. A line break ends one too."""
    ends = [found.end() for found in _SENTENCE_END.finditer(text) if _ends_sentence(found)]
    spans = []
    for start, end in zip([0, *ends], [*ends, len(text)], strict=True):
        if sentence := text[start:end].lstrip():
            start = end - len(sentence)
            spans.append((start, start + len(sentence.rstrip())))
    return spans


def sentences(text: str) -> list[str]:
    """Cut a text into sentences."""
    return [text[start:end] for start, end in sentence_spans(text)]


def _ends_sentence(found: re.Match[str]) -> bool:
    text, (start, end), stop = found.string, found.span(), found["stop"]
    if stop == ".":
        is_day = text[start - 1 : start].isdigit() and _MONTH.match(text, end)  # am 3. Mai
        return not is_day and not _ABBREVIATION.search(text, max(0, start - 8), start)
    if stop and stop[-1] in ".…":  # "well... it broke" goes on
        following = _NEXT_LETTER.match(text, end)
        return not (following and following[1].islower())
    return True


@lru_cache(maxsize=CACHED_WORDS)
def stem(word: str, lang: str | None) -> str:
    """Give a lower-case word's Snowball stem, or the word if its language has no stemmer."""
    if lang not in STEMMERS:
        return word
    from snowballstemmer import stemmer

    # A stemmer keeps state, so threads cannot share one.
    return str(stemmer(STEMMERS[lang]).stemWord(word))


@cache
def stop_words(lang: str | None) -> frozenset[str]:
    """Give a language's folded function words, negations included; none if it has no list."""
    lists = packaged_toml(__package__, "stop_words.toml")
    return frozenset(fold(lists.get(lang or "", "")).split())
