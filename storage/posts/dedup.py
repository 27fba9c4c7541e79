"""Marking copies and near-copies, so that a text counts once."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any, TypeAlias

import sqlalchemy as sa

from ugcmill.core.batches import batched
from ugcmill.core.identity.copies import BANDS, bands_of, is_copy
from ugcmill.core.identity.written import Written
from ugcmill.core.records import Label
from ugcmill.storage.database import Connection, Database, add_new, save_rows
from ugcmill.storage.schema import bands, blocks, possible_copies
from ugcmill.storage.site_locks import is_by_site, require_whole_corpus
from ugcmill.storage.stats.totals import invalidate_counts, invalidate_thread_counts

Row: TypeAlias = sa.Row[*tuple[Any, ...]]

BATCH = 2000  # blocks


_AMONG: sa.BindParameter[Any] = sa.bindparam("among", expanding=True)
_HOLDERS = sa.select(bands).where(bands.c.band.in_(_AMONG))
_FREE = bands.delete().where(bands.c.band.in_(_AMONG))
_RANKED = sa.select(*blocks.c["id", "first_run", "date"])
_ORIGINALS = _RANKED.where(blocks.c.id.in_(_AMONG))
_STANDING = _RANKED.add_columns(
    *blocks.c["number", "thread_id", "author", "own_text", "relative_date", "duplicate_of"]
).where(blocks.c.number.in_(_AMONG), ~blocks.c.retired, blocks.c.label == Label.UGC)
_COPY = sa.bindparam("copy", type_=blocks.c.id.type)
_LINK = blocks.update().where((blocks.c.id == _COPY) | (blocks.c.duplicate_of == _COPY))
_DEFERRED = sa.select(possible_copies.c.block_number).order_by(possible_copies.c.id)


def _rows(
    connection: Connection, query: sa.Select[*tuple[Any, ...]], among: Iterable[Any]
) -> list[Row]:
    batches = batched(set(among), BANDS * BATCH)
    return [row for batch in batches for row in connection.execute(query, {"among": batch})]


def _holders(connection: Connection, wanted: Mapping[int, Sequence[int]]) -> dict[int, int]:
    rows = _rows(connection, _HOLDERS, chain.from_iterable(wanted.values()))
    return {row.band: row.block_number for row in rows}


def _hold(connection: Connection, holders: Mapping[int, int]) -> None:
    save_rows(connection, bands, [{"band": b, "block_number": n} for b, n in holders.items()])


def mark_copies(connection: Connection, numbered: Mapping[int, Written]) -> None:
    """Point each of these blocks at its first occurrence. A cluster's worker leaves that for later.

    A band has one holder, so that a signature in a million posts costs one comparison each. A block
    that gets all its bands is like no other, whoever else is writing.
    """
    wanted = {number: bands_of(block) for number, block in numbered.items()}
    claims = [{"band": band, "block_number": n} for n, own in wanted.items() for band in own]
    if add_new(connection, bands, claims):
        return
    holders = _holders(connection, wanted)
    alike = [n for n, own in wanted.items() if any(holders.get(band) != n for band in own)]
    if not is_by_site(connection):
        _compare(connection, alike)
    elif alike:  # an edited block goes to the end again, behind the holders that it has met
        connection.execute(
            possible_copies.delete().where(possible_copies.c.block_number.in_(alike))
        )
        connection.execute(possible_copies.insert(), [{"block_number": n} for n in alike])


def has_deferred_copies(database: Database) -> bool:
    """Tell whether a cluster's workers have left blocks to be compared."""
    with database.read() as connection:
        return connection.scalar(_DEFERRED.limit(1)) is not None


def settle_copies(database: Database) -> None:
    """Mark the copies that a cluster's workers have left. All writers wait meanwhile."""
    if has_deferred_copies(database):
        with database.write() as connection:
            mark_deferred_copies(connection)


def mark_deferred_copies(connection: Connection) -> None:
    """Compare the blocks that workers have left, in the order in which they claimed their bands."""
    if numbers := connection.scalars(_DEFERRED).all():
        _compare(connection, numbers)
        connection.execute(possible_copies.delete())


def _compare(connection: Connection, numbers: Sequence[int]) -> None:
    """Link each block with a holder of its bands that it copies. Only originals keep bands."""
    for batch in batched(numbers, BATCH):
        rows = {row.number: row for row in _rows(connection, _STANDING, batch)}
        wanted = {number: bands_of(rows[number]) for number in batch if number in rows}
        before = _holders(connection, wanted)
        holders = {band: number for band, number in before.items() if number not in wanted}
        rows |= {row.number: row for row in _rows(connection, _STANDING, holders.values())}
        originals = _rows(
            connection, _ORIGINALS, (r.duplicate_of for r in rows.values() if r.duplicate_of)
        )
        # Within a run the date decides, so the order of fetching does not matter.
        ranks = {r.id: (r.first_run, r.date or "~", r.id) for r in (*rows.values(), *originals)}
        links: dict[str, str] = {}  # from a copy to its original
        for number, own in wanted.items():
            row, met = rows[number], sorted({holders[b] for b in own if holders.get(b) in rows})
            if other := next((rows[n] for n in met if is_copy(row, rows[n])), None):
                first = other.duplicate_of or other.id
                while first in links:
                    first = links[first]
                original, copy = sorted((row.id, first), key=ranks.__getitem__)
                if copy != original:
                    links[copy] = original
            if row.id not in links:
                holders |= {band: number for band in own if holders.get(band) not in rows}
        _link(connection, links)
        if freed := list(before.keys() - holders.keys()):
            connection.execute(_FREE, {"among": freed})
        _hold(connection, {band: n for band, n in holders.items() if before.get(band) != n})


def _link(connection: Connection, links: dict[str, str]) -> None:
    """Point each copy, and what pointed at it, at its original."""
    # An original may have become a copy since. Step by step, its copies would move for each.
    firsts: dict[str, str] = {}
    for copy, original in reversed(links.items()):
        firsts[copy] = firsts.get(original, original)
    if firsts:
        invalidate_counts(connection, blocks.c.id.in_(firsts))
        connection.execute(_LINK, [{"copy": c, "duplicate_of": o} for c, o in firsts.items()])


def release_copies(connection: Connection, block_id: str) -> None:
    """Let the earliest copy of a first occurrence that has gone take its place."""
    copies = blocks.c.duplicate_of == block_id
    order = (blocks.c.retired, blocks.c.first_run, blocks.c.date.nulls_last(), blocks.c.id)
    if heir := connection.execute(
        sa.select(blocks).where(copies).order_by(*order).limit(1)
    ).first():
        require_whole_corpus(connection)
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
        mark_copies(connection, {number: row})
