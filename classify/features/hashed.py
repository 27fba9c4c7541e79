"""Hashed words, word pairs and parts of words, and a trained linear model over them.

Unlike the wide terms of `classify`, these say nothing of a text's style, which tells sites apart
and not their abuse. A model holds no text. Stored models depend on every detail here.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from ugcmill.classify.features.lexicon import CACHED_WORDS
from ugcmill.classify.features.weights import HashedWeights
from ugcmill.classify.model import Floats

TERM_IDS = 1 << 21
PARTS = (3, 4, 5)  # letters
LONGEST = 30  # letters of a word that are cut into parts
DAMPING = 20  # terms; keeps a text of one word from scoring at an extreme
WORD_WEIGHT = 2.0  # of a word or a pair, where a part has 1

Words = Sequence[str]
Ids = NDArray[np.int32]


def term_ids(sentences: Iterable[Words]) -> Ids:
    """Hash words and pairs to odd ids, and parts of words to even ones."""
    ids: set[int] = set()
    for words in sentences:
        ids.update(*map(_word_ids, words))
        ids.update([word_id(f"{a} {b}") for a, b in pairwise(["", *words, ""])])
    return np.fromiter(ids, np.int32, len(ids))


def word_id(word: str) -> int:
    """Hash a word or a pair of words."""
    return _id(word) | 1


def term_values(rows: Sequence[Ids]) -> tuple[Floats, Ids, Ids]:
    """Give the data, indices and row pointers of a sparse matrix of texts by terms."""
    sizes = np.array(list(map(len, rows)), dtype=np.int32)
    ids = np.concatenate([np.empty(0, np.int32), *rows])
    values = _strengths(ids) / np.repeat(np.sqrt(sizes + DAMPING), sizes)
    return values, ids, np.append(0, sizes).cumsum(dtype=np.int32)


@dataclass(frozen=True, eq=False)
class TermWeights(HashedWeights):
    TERM_IDS = TERM_IDS

    def margins(self, rows: Sequence[Ids]) -> Floats:
        """Score texts that are given as their term ids."""
        values, ids, ends = term_values(rows)
        sums = np.append(0, values * self._weight_of[ids]).cumsum()
        return np.diff(sums[ends]) + self.bias

    def shares(self, sentences: Sequence[Words]) -> dict[str, float]:
        """Say what each word, with its parts, adds to the margin."""
        words = list(dict.fromkeys(word for each in sentences for word in each))
        rows = [np.array(_word_ids(word), np.int32) for word in words]
        root = np.sqrt(len(term_ids(sentences)) + DAMPING)
        sums = [float(_strengths(ids) @ self._weight_of[ids] / root) for ids in rows]
        return dict(zip(words, sums, strict=True))


@lru_cache(maxsize=CACHED_WORDS // 4)
def _word_ids(word: str) -> tuple[int, ...]:
    """Hash a word and its parts. One that starts with a mark, such as a negation, has no parts."""
    padded = f" {word[:LONGEST]} " if word[0].isalnum() else ""
    parts = (padded[at : at + size] for size in PARTS for at in range(len(padded) - size + 1))
    return word_id(word), *(_id(part) & ~1 for part in parts)


def _strengths(ids: Ids) -> Floats:
    return np.where(ids & 1, WORD_WEIGHT, 1.0)


def _id(term: str) -> int:
    return crc32(term.encode(errors="replace")) % TERM_IDS
