"""The wide terms of a text: n-grams of its characters, its words and their shapes.

A whole batch is hashed at once with array arithmetic, which is many times quicker than cutting
strings, and leaves no text in a model. Stored models depend on every detail here.
"""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

BITS = 22
TERM_IDS = 1 << BITS
BATCH = 256  # texts; a row number and a term id must fit in 32 bits together
MAX_CHARACTERS = 5000  # of one text; the rest is not read

Hashes = NDArray[np.uint32]
Positions = NDArray[np.intp]

_SPACE, _MARK, _IDEOGRAPH, _DIGIT, _LOWER, _UPPER = range(6)
_EDGE = "\n"
_ODD = np.uint32(0x9E3779B1)
_SHORT_WORD = 4
# Blog software and phones curl the quotes that people type, so their form says little.
_PLAIN = dict.fromkeys("‘’‚´`", "'") | dict.fromkeys("“”„«»", '"') | dict.fromkeys("–—", "-")


@dataclass(frozen=True, slots=True)
class _Symbols:
    """One view of a batch as a sequence, with the row and the span of each symbol."""

    hashes: Hashes
    rows: Hashes
    starts: Positions
    ends: Positions
    orders: tuple[int, ...]
    step: int = 1  # 2 skips every other symbol

    def ngrams(self, salt: int) -> Iterator[tuple[int, Hashes]]:
        """Give for each order how far its n-grams reach, and the id of the one at each symbol."""
        state = self.hashes + np.uint32(salt << 24)
        for order in range(1, self.orders[-1] + 1):
            if reach := (order - 1) * self.step:
                state = state[: -self.step] + self.hashes[reach:]
            state = _scramble(state)
            if order in self.orders:
                yield reach, state >> np.uint32(32 - BITS)


def readable(text: str) -> str:
    """Give a text as the model reads it, between two marks for its edges."""
    words = unicodedata.normalize("NFC", text[:MAX_CHARACTERS]).split()
    return f"{_EDGE}{' '.join(words)}{_EDGE}"


def present_terms(texts: Sequence[str], *, topical: bool = False) -> tuple[Hashes, Hashes]:
    """Give the row and id of the distinct terms of up to BATCH `readable` texts, sorted.

    The `topical` terms are those that say what a text is about, and less how it is written.
    """
    found, firsts, lasts = [], [], []
    views = _views(texts)
    if topical:
        views = [replace(views[0], orders=(3, 4, 5)), views[1]]
    for salt, view in enumerate(views):
        for reach, ids in view.ngrams(salt):
            firsts.append(view.rows[: len(ids)])
            lasts.append(view.rows[reach:])
            found.append(ids)
    rows = np.concatenate(firsts)
    keys = (rows | np.concatenate(found))[rows == np.concatenate(lasts)]  # within one text
    keys.sort()
    keys = keys[np.append(True, keys[1:] != keys[:-1])]
    return keys >> BITS, keys & np.uint32(TERM_IDS - 1)


def word_shares(text: str, weight_of: NDArray[np.float16]) -> dict[str, float]:
    """Say what each word of a `readable` text adds to its score: a share of each of its terms."""
    views = _views([text])
    spans = [
        (ids, view.starts[: len(ids)], view.ends[reach:])
        for salt, view in enumerate(views)
        for reach, ids in view.ngrams(salt)
    ]
    ids, starts, ends = (np.concatenate(column) for column in zip(*spans, strict=True))
    distinct, which, times = np.unique(ids, return_inverse=True, return_counts=True)
    word_starts, word_ends = views[1].starts[1:-1], views[1].ends[1:-1]  # less the edges
    first = np.searchsorted(word_ends, starts, side="right")
    after = np.searchsorted(word_starts, ends)
    each = weight_of[ids] / (np.sqrt(len(distinct)) * times[which] * np.maximum(after - first, 1))
    size = len(word_starts) + 1
    totals = np.cumsum(np.bincount(first, each, size) - np.bincount(after, each, size))
    shares: dict[str, float] = {}
    for start, end, total in zip(word_starts, word_ends, totals.tolist(), strict=False):
        shares[text[start:end]] = shares.get(text[start:end], 0) + total
    return shares


def _views(texts: Sequence[str]) -> list[_Symbols]:
    folding, classes = _alphabet()
    encoded = "".join(texts).encode("utf-32-le", errors="surrogatepass")
    codes = np.minimum(np.frombuffer(encoded, "<u4"), 0xFFFF).astype(np.intp)  # emoji are one mark
    letters, kinds = folding[codes], classes[codes]
    rows = np.repeat(np.arange(len(texts), dtype=np.uint32) << BITS, [len(text) for text in texts])
    at = np.arange(len(codes) + 1)

    in_word = kinds >= _DIGIT
    cuts = np.flatnonzero(np.concatenate(([True], ~(in_word[1:] & in_word[:-1]), [True])))
    offsets = (at[:-1] - np.repeat(cuts[:-1], np.diff(cuts))).astype(np.uint32)
    words = np.add.reduceat(_scramble(letters + (offsets << 16)), cuts[:-1], dtype=np.uint32)
    kept = kinds[cuts[:-1]] != _SPACE
    words, starts, ends = words[kept], cuts[:-1][kept], cuts[1:][kept]

    first, last = kinds[starts], kinds[ends - 1]
    spaced = kinds[starts - 1] == _SPACE
    shapes = _scramble(np.where(first == _MARK, words, first * 8 + last) + spaced * np.uint32(64))
    # Short words are mostly grammar; hiding the long ones hides the topic.
    short = ends - starts <= _SHORT_WORD
    outline = np.where(short, words + first, shapes)
    endings = np.where(short, outline, _scramble(shapes + letters[ends - 2]) + letters[ends - 1])
    return [
        _Symbols(letters, rows, at[:-1], at[1:], (1, 4, 6)),
        _Symbols(words, rows[starts], starts, ends, (1, 2)),
        _Symbols(words, rows[starts], starts, ends, (2,), step=2),
        _Symbols(shapes, rows[starts], starts, ends, (1, 2, 3, 4)),
        _Symbols(outline, rows[starts], starts, ends, (1, 2, 3)),
        _Symbols(endings, rows[starts], starts, ends, (1, 2)),
    ]


def _scramble(hashes: Hashes) -> Hashes:
    mixed = hashes * _ODD
    mixed ^= mixed >> 15
    mixed *= _ODD
    return mixed


@cache
def _alphabet() -> tuple[Hashes, Hashes]:
    """Give each character of the basic plane in its plain lower case, and its class."""
    folding = np.arange(0x10000, dtype="<u4")
    characters = folding.tobytes().decode("utf-32-le", errors="surrogatepass")
    by_category = {"Lu": _UPPER, "Nd": _DIGIT} | dict.fromkeys(
        ("Ll", "Lt", "Lm", "Lo", "Mn", "Mc"), _LOWER
    )
    found = bytes(map(by_category.get, map(unicodedata.category, characters), repeat(_MARK)))
    classes = np.frombuffer(found, np.uint8).astype(np.uint32)
    classes[ord(" ")] = _SPACE
    classes[0x3040:0xA000] = _IDEOGRAPH  # written without spaces, so each is a word
    for character in (*filter(str.istitle, characters), *_PLAIN):
        folding[ord(character)] = ord(_PLAIN.get(character, character).lower()[0])
    folding[classes == _DIGIT] = ord("0")
    return folding, classes
