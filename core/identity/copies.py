"""Telling copies and near-copies of a text, and hashing texts so that these meet."""

import zlib
from functools import cache
from hashlib import blake2b
from typing import Any

from ugcmill.core.identity.written import Written
from ugcmill.core.text.similarity import word_pairs, words

MIN_PAIRS = 12  # two people may well write the same shorter text
MIN_OVERLAP = 0.8  # Jaccard similarity of word pairs
_STEP = 0x1E3779B97F4A7C15  # odd, with mixed bits; products wrap around
BANDS, ROWS = 5, 3  # MinHash: finds 97% of the pairs at 0.8, and 99.8% at 0.9


def _hash(data: bytes) -> int:
    return int.from_bytes(blake2b(data, digest_size=8).digest(), signed=True)


@cache
def _multipliers() -> Any:
    import numpy as np

    return np.array([[_hash(bytes([n])) | 1] for n in range(BANDS * ROWS)], dtype=np.int64)


def bands_of(block: Written) -> list[int]:
    """Hash a text to its LSH bands. They are stored: a change here needs a migration."""
    import numpy as np  # here, or else a harvest's first request waits for it

    said = words(block.own_text)
    if len(said) > MIN_PAIRS:
        hashes = np.fromiter(map(zlib.crc32, map(str.encode, said)), np.int64, len(said))
        pairs = hashes[:-1] * _STEP + hashes[1:]
        least = (pairs * _multipliers()).min(axis=1).reshape(BANDS, ROWS)
        return list((least * _multipliers()[:ROWS, 0]).sum(axis=1).tolist())
    if block.author and block.date and not block.relative_date:
        return [_hash(f"{block.author}\n{block.date}\n{block.own_text}".encode())]
    return []


def is_copy(block: Written, other: Written) -> bool:
    """Tell whether two posts have the same text, or nearly, and count as one."""
    if other.thread_id == block.thread_id and other.author != block.author:
        return False  # an unmarked quote, or a filled-in template
    shorter, longer = sorted((len(block.own_text), len(other.own_text)))
    if 2 * shorter < longer:
        return False
    if other.thread_id != block.thread_id and other.own_text == block.own_text:
        return True
    ours, theirs = word_pairs(block.own_text), word_pairs(other.own_text)
    if len(ours) < MIN_PAIRS and other.thread_id == block.thread_id:
        return False
    return len(ours & theirs) >= MIN_OVERLAP * len(ours | theirs)
