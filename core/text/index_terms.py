"""Texts and search expressions in the terms of each database's index.

Both indexes hold the same terms. A change to them needs a migration that indexes anew.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from ugcmill.core.text.expressions import AllOf, AnyOf, Expression, Near, Phrase
from ugcmill.core.text.tokens import HANGUL, Token, tokens, words

_SYMBOLS = re.compile(r"(?<=[^\W\d_])(?:\+\+?|#)(?!\w)")
_SPELLED = {"+": "plus", "++": "plusplus", "#": "sharp"}
_APOSTROPHE = re.compile("['’]")

# What a tsvector can hold.
_MAX_POSITION, _MAX_POSITIONS, _MAX_WORD, _MAX_BYTES = 16_383, 255, 200, 1_000_000


def index_terms(text: str) -> list[str]:
    """Give a text's words as they are indexed: cut at apostrophes, and with C++ spelled out."""
    return _spelled(" ".join(words(text))).replace("'", " ").split()


def term_tokens(text: str) -> Iterator[Token]:
    """Give the `index_terms` of a text with their places in it."""
    for word, start, end in tokens(text):
        for term, part in zip(word.split("'"), _APOSTROPHE.split(text[start:end]), strict=False):
            yield Token(_spelled(term), start, start + len(part))
            start += len(part) + 1


def phrase_terms(phrase: Phrase) -> list[tuple[str, bool]]:
    """Give a phrase's terms, each with whether it also matches longer words.

    Korean ones always do, because a noun's particle is written as part of it.
    """
    terms = index_terms(phrase.text)
    return [
        (term, (phrase.prefix and place == len(terms)) or bool(HANGUL.match(term[-1])))
        for place, term in enumerate(terms, 1)
    ]


def _spelled(text: str) -> str:
    has_symbols = "+" in text or "#" in text
    return _SYMBOLS.sub(lambda symbols: _SPELLED[symbols[0]], text) if has_symbols else text


def fts5_text(text: str) -> str:
    """Give a text that FTS5's `ascii` tokeniser cuts into its `index_terms`."""
    # That tokeniser cuts ASCII as we do, and much more quickly.
    if not text.isascii():
        parts = (part if part.isascii() else " ".join(words(part)) for part in text.split())
        text = " ".join(parts)
    return _spelled(text).replace("\0", " ")


def fts5_query(expression: Expression) -> str:
    """Write an expression for FTS5's MATCH."""
    match expression:
        case Phrase():
            terms = phrase_terms(expression)
            return " + ".join(f'"{term}"{"*" * prefix}' for term, prefix in terms) or '""'
        case Near(phrases, between):
            return f"NEAR({' '.join(map(fts5_query, phrases))}, {between})"
        case AnyOf(choices):
            return f"({' OR '.join(map(fts5_query, choices))})"
        case AllOf(wanted, unwanted):
            exclusions = "".join(f" NOT {fts5_query(part)}" for part in unwanted)
            return f"({' AND '.join(map(fts5_query, wanted))}{exclusions})"


def tsvector(text: str) -> str:
    """Write a text's terms and their places as PostgreSQL's tsvector."""
    places: defaultdict[str, list[int]] = defaultdict(list)
    for place, word in enumerate(index_terms(text), 1):
        places[word[:_MAX_WORD]].append(min(place, _MAX_POSITION))
    entries, size = [], 0
    for word, found in places.items():
        kept = found[:_MAX_POSITIONS]
        if (size := size + len(word.encode()) + 2 * len(kept) + 3) > _MAX_BYTES:
            break
        entries.append(f"'{word}':{','.join(map(str, kept))}")
    return " ".join(entries)


def tsquery(expression: Expression) -> str:
    """Write an expression as PostgreSQL's tsquery."""
    match expression:
        case Phrase():
            terms = phrase_terms(expression) or [("-", False)]  # which no text has
            written = (f"'{term[:_MAX_WORD]}'{':*' * prefix}" for term, prefix in terms)
            return f"({' <-> '.join(written)})"
        case Near(phrases, words_between):  # PostgreSQL knows only exact distances
            pairs = pairwise(map(tsquery, phrases))
            steps = range(1, words_between + 2)
            near = (
                " | ".join(f"{a} <{step}> {b} | {b} <{step}> {a}" for step in steps)
                for a, b in pairs
            )
            return f"(({') & ('.join(near)}))"
        case AnyOf(choices):
            return f"({' | '.join(map(tsquery, choices))})"
        case AllOf(wanted, unwanted):
            parts = (*map(tsquery, wanted), *(f"!{tsquery(part)}" for part in unwanted))
            return f"({' & '.join(parts)})"
