"""Marking copies and near-copies, so that a text counts once."""

import zlib
from collections.abc import Mapping
from functools import cache
from hashlib import blake2b
from typing import Any, TypeAlias

import sqlalchemy as sa

from ugcmill.core.batches import batched
from ugcmill.core.records import Block, Label
from ugcmill.core.text.similarity import word_pairs, words
from ugcmill.storage.database import Connection, save_rows
from ugcmill.storage.schema import bands, blocks
from ugcmill.storage.stats.totals import invalidate_counts, invalidate_thread_counts

Written: TypeAlias = Block | sa.Row[Any]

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


_HOLDERS = sa.select(bands).where(bands.c.band.in_(sa.bindparam("bands", expanding=True)))
_STANDING = (
    sa.select(*blocks.c["number", "id", "thread_id", "author", "own_text"])
    .add_columns(*blocks.c["date", "first_run", "duplicate_of"])
    .where(blocks.c.number.in_(sa.bindparam("numbers", expanding=True)))
    .where(~blocks.c.retired, blocks.c.label == Label.UGC)
    .order_by(blocks.c.number)
)


def _is_copy(block: Written, other: sa.Row[*tuple[Any, ...]]) -> bool:
    if other.id == block.id:
        return False
    if other.thread_id == block.thread_id and other.author != block.author:
        return False  # an unmarked quote, or a filled-in template
    shorter, longer = sorted((len(block.own_text), len(other.own_text)))
    if 2 * shorter < longer:
        return False
    ours, theirs = word_pairs(block.own_text), word_pairs(other.own_text)
    if len(ours) < MIN_PAIRS and other.thread_id == block.thread_id:
        return False
    return len(ours & theirs) >= MIN_OVERLAP * len(ours | theirs)


def _hold(connection: Connection, holders: Mapping[int, int]) -> None:
    save_rows(connection, bands, [{"band": b, "block_number": n} for b, n in holders.items()])


def mark_copies(connection: Connection, run_id: int, numbered: Mapping[int, Written]) -> None:
    """Point each of these blocks at its first occurrence.

    A band has one holder, so that a signature in a million posts costs one comparison each.
    """
    new = [(number, block, bands_of(block)) for number, block in numbered.items()]
    wanted = [band for _, _, own in new for band in own]
    holders: dict[int, int] = {}
    for batch in batched(wanted, 5000):
        holders.update(connection.execute(_HOLDERS, {"bands": batch}).all())
    claimed: dict[int, int] = {}
    for number, block, own in new:
        met = [holders[band] for band in own if band in holders]
        alike = connection.execute(_STANDING, {"numbers": met}).all() if met else ()
        other = next((row for row in alike if _is_copy(block, row)), None)
        if other and not _comes_first(connection, run_id, block, other):
            continue  # only first occurrences need bands
        standing = {row.number for row in alike}
        free = {band: number for band in own if holders.get(band) not in standing}
        holders |= free
        claimed |= free
    _hold(connection, claimed)


def _comes_first(
    connection: Connection, run_id: int, block: Written, other: sa.Row[*tuple[Any, ...]]
) -> bool:
    """Link the two. Within a run the date decides, so the order of fetching does not matter."""
    first = other
    if other.duplicate_of:
        first = connection.execute(sa.select(blocks).where(blocks.c.id == other.duplicate_of)).one()
    earlier = (run_id, block.date or "~", block.id) < (first.first_run, first.date or "~", first.id)
    original, copy = (block.id, first.id) if earlier else (first.id, block.id)
    copies = (blocks.c.id == copy) | (blocks.c.duplicate_of == copy)
    invalidate_counts(connection, blocks.c.id == copy)
    connection.execute(blocks.update().where(copies).values(duplicate_of=original))
    return bool(earlier)


def release_copies(connection: Connection, block_id: str) -> None:
    """Let the earliest copy of a first occurrence that has gone take its place."""
    copies = blocks.c.duplicate_of == block_id
    order = (blocks.c.retired, blocks.c.first_run, blocks.c.date.nulls_last(), blocks.c.id)
    if heir := connection.execute(
        sa.select(blocks).where(copies).order_by(*order).limit(1)
    ).first():
        invalidate_thread_counts(connection, [heir.thread_id])
        pointer = sa.case((blocks.c.id != heir.id, heir.id))
        connection.execute(blocks.update().where(copies).values(duplicate_of=pointer))
        _hold(connection, dict.fromkeys(bands_of(heir), heir.number))


def compare_anew(connection: Connection, before: sa.Row[Any]) -> None:
    """Look again for the copies of a block that now has another text or label."""
    number = before.number
    held = (bands.c.band.in_(bands_of(before)), bands.c.block_number == number)
    connection.execute(bands.delete().where(*held))
    this = blocks.c.number == number
    unmarked = blocks.update().where(this).values(duplicate_of=None)
    row = connection.execute(unmarked.returning(blocks)).one()
    release_copies(connection, row.id)
    if row.label == Label.UGC:
        mark_copies(connection, row.first_run, {number: row})
