"""Texts and search expressions in the terms of each database's index.

FTS5 splits words itself. For PostgreSQL we split them in the same way, since its own parser has
other ideas and depends on the server's locale. A change here needs a migration that reindexes.
"""

import re
import unicodedata
from collections import defaultdict
from itertools import pairwise

from ugcmill.core.text.expressions import AllOf, AnyOf, Expression, Near, Phrase

UNSPACED = re.compile(r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")
_SYMBOLS = re.compile(r"(?<=[^\W\d_])(?:\+\+?|#)(?!\w)")
_SPELLED = {"+": "plus", "++": "plusplus", "#": "sharp"}
_LATIN_ACCENTS = re.compile(r"(?<=[a-z])[\u0300-\u036f]+")
_SIGNS = re.compile(r"[^\w\0-\x7f\u0300-\u036f]")  # FTS5 takes newer emoji for letters
_WORD = re.compile(r"[^\W_]+")

# What a tsvector can hold.
_MAX_POSITION, _MAX_POSITIONS, _MAX_WORD, _MAX_BYTES = 16_383, 255, 200, 1_000_000


def spelled(text: str) -> str:
    """Text as FTS5 can split it."""
    text = text.replace("\0", "")  # which ends a string for both
    if "+" in text or "#" in text:
        text = _SYMBOLS.sub(lambda symbols: _SPELLED[symbols[0]], text)  # C++ is not C
    if text.isascii():
        return text
    # In scripts without spaces each character is a word, and a word is a phrase.
    return UNSPACED.sub(r" \g<0> ", _SIGNS.sub(" ", text.casefold()))


def fts5_query(expression: Expression) -> str:
    match expression:
        case Phrase(text, prefix):
            return '"{}"{}'.format(spelled(text).replace('"', " "), "*" * prefix)
        case Near(phrases, words):
            return f"NEAR({' '.join(map(fts5_query, phrases))}, {words})"
        case AnyOf(choices):
            return f"({' OR '.join(map(fts5_query, choices))})"
        case AllOf(wanted, unwanted):
            exclusions = "".join(f" NOT {fts5_query(part)}" for part in unwanted)
            return f"({' AND '.join(map(fts5_query, wanted))}{exclusions})"


def _words(text: str) -> list[str]:
    text = spelled(text).lower()
    if not text.isascii():
        plain = _LATIN_ACCENTS.sub("", unicodedata.normalize("NFD", text))
        text = unicodedata.normalize("NFC", plain)
    return [word[:_MAX_WORD] for word in _WORD.findall(text)]


def tsvector(text: str) -> str:
    places: defaultdict[str, list[int]] = defaultdict(list)
    for place, word in enumerate(_words(text), 1):
        places[word].append(min(place, _MAX_POSITION))
    entries, size = [], 0
    for word, found in places.items():
        kept = found[:_MAX_POSITIONS]
        if (size := size + len(word.encode()) + 2 * len(kept) + 3) > _MAX_BYTES:
            break
        entries.append(f"'{word}':{','.join(map(str, kept))}")
    return " ".join(entries)


def tsquery(expression: Expression) -> str:
    match expression:
        case Phrase(text, prefix):
            words = " <-> ".join(f"'{word}'" for word in _words(text) or ["-"])  # "-" is no word
            return f"({words}{':*' * prefix})"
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
