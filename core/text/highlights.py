"""Where phrases stand in a text, whatever their case and accents."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from ugcmill.core.text.expressions import Phrase
from ugcmill.core.text.index_terms import UNSPACED

_WORD = re.compile(rf"{UNSPACED.pattern}|(?:(?!{UNSPACED.pattern})[^\W_])+(?:\+\+?|#)?")
_LETTER = rf"(?!{UNSPACED.pattern})[^\W_]"


class Piece(NamedTuple):
    text: str
    marked: bool


@cache
def _plain(character: str) -> str:
    return unicodedata.normalize("NFD", character.lower())[0]


def _fold(text: str) -> str:
    """As long as the text, so that places in one are places in the other."""
    return text.lower() if text.isascii() else "".join(map(_plain, text))


def _pattern(phrase: Phrase) -> str:
    words = _WORD.findall(folded := _fold(phrase.text))
    if not words or re.search(r"\w[*$@]|\w!+\w|^\$\D", folded):  # such as a disguised swear word
        return re.escape(folded)
    body = r"[\W_]*".join(re.sub("ss|ß", "(?:ss|ß)", re.escape(word)) for word in words)
    start = "" if UNSPACED.match(words[0]) else f"(?<!{_LETTER})"
    if UNSPACED.match(words[-1]):
        return start + body
    return start + body + (f"(?:{_LETTER})*" if phrase.prefix else f"(?!{_LETTER})")


def highlight(text: str, phrases: Iterable[Phrase]) -> list[Piece]:
    """The whole text, cut where a phrase begins or ends."""
    longest_first = sorted(phrases, key=lambda phrase: -len(phrase.text))
    pattern = "|".join(_pattern(phrase) for phrase in longest_first if phrase.text.strip())
    pieces, end = [], 0
    for found in re.finditer(pattern or "(?!)", _fold(text)):
        pieces += [Piece(text[end : found.start()], False), Piece(text[slice(*found.span())], True)]
        end = found.end()
    return [piece for piece in (*pieces, Piece(text[end:], False)) if piece.text]


def excerpt(text: str, phrases: Sequence[Phrase], length: int) -> list[Piece]:
    """About `length` characters on one line, from shortly before the first phrase."""
    line = " ".join(text.split())
    pieces = highlight(line, phrases)
    first = len(pieces[0].text) if len(pieces) > 1 and not pieces[0].marked else 0
    start = max(0, min(first - length // 4, len(line) - length))
    end = start + length
    shown = line[start:end]
    if start:
        shown = "… " + re.sub(r"^\S{0,20} ", "", shown)
    if end < len(line):
        shown = re.sub(r" \S{0,20}$", "", shown) + " …"
    return highlight(shown, phrases)
