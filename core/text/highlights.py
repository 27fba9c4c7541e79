"""Where phrases stand in a text, whatever their case and accents."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ugcmill.core.text.expressions import Phrase
from ugcmill.core.text.index_terms import phrase_terms, term_tokens
from ugcmill.core.text.tokens import Token

_DISGUISED = re.compile(r"\w[*$@]|\w!+\w|^\$\D")  # a swear word, say


class Piece(NamedTuple):
    text: str
    marked: bool


def _places(phrase: Phrase, text: str, found: Sequence[Token]) -> Iterator[tuple[int, int]]:
    terms = phrase_terms(phrase)
    if not terms or _DISGUISED.search(phrase.text):
        yield from (at.span() for at in re.finditer(re.escape(phrase.text), text, re.IGNORECASE))
        return
    for first in range(len(found) - len(terms) + 1):
        if found[first].word.startswith(terms[0][0]) and all(
            token.word.startswith(term) if prefix else token.word == term
            for (term, prefix), token in zip(terms, found[first : first + len(terms)], strict=True)
        ):
            yield found[first].start, found[first + len(terms) - 1].end


def highlight(text: str, phrases: Iterable[Phrase]) -> list[Piece]:
    """Cut a whole text where a phrase begins or ends. It finds what the index finds."""
    wanted = [phrase for phrase in phrases if phrase.text.strip()]
    found = list(term_tokens(text)) if wanted else []
    places = (place for phrase in wanted for place in _places(phrase, text, found))
    pieces, done = [], 0
    for start, end in sorted(places, key=lambda place: (place[0], -place[1])):
        if start >= done:
            pieces += [Piece(text[done:start], False), Piece(text[start:end], True)]
            done = end
    return [piece for piece in (*pieces, Piece(text[done:], False)) if piece.text]


def excerpt(text: str, phrases: Sequence[Phrase], length: int) -> list[Piece]:
    """Give about `length` characters on one line, from shortly before the first phrase."""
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
