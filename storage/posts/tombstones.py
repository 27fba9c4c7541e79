"""What must not come back. Only keyed hashes are kept, so the list itself names nobody."""

import hmac
from collections.abc import Iterable, Sequence
from dataclasses import replace
from enum import StrEnum

import sqlalchemy as sa

from ugcmill.core.extraction import Extraction
from ugcmill.core.outcomes import Outcome, Verdict
from ugcmill.core.records import Block
from ugcmill.storage.database import Connection, add_new, read_metadata
from ugcmill.storage.schema import tombstones

BATCH = 5000
_ANY = sa.select(tombstones.c.hash).limit(1)


class TombstoneKind(StrEnum):
    SITE = "site"
    THREAD = "thread"
    AUTHOR = "author"  # with the site, or with "" for all sites
    BLOCK = "block"
    # A thread that lost some posts. Its raw pages and its quotes may still hold them.
    PART_OF = "part of"


Mark = tuple[str, ...]


def _hashes(connection: Connection, marks: Iterable[Mark]) -> dict[str, Mark]:
    key = bytes.fromhex(read_metadata(connection, "pseudonym_key"))
    spelled = ((" ".join("\0".join(mark).casefold().split()), mark) for mark in marks)
    return {hmac.digest(key, text.encode(), "sha256")[:16].hex(): mark for text, mark in spelled}


def add_tombstones(connection: Connection, marks: Iterable[Mark]) -> None:
    add_new(connection, tombstones, [{"hash": hash_} for hash_ in _hashes(connection, marks)])


def _buried(connection: Connection, marks: Iterable[Mark]) -> set[Mark]:
    marked = _hashes(connection, marks)
    hashes = list(marked)
    batches = (hashes[start : start + BATCH] for start in range(0, len(hashes), BATCH))
    queries = (sa.select(tombstones).where(tombstones.c.hash.in_(batch)) for batch in batches)
    return {marked[hash_] for query in queries for hash_ in connection.scalars(query)}


def _marks(block: Block, site: str) -> Sequence[Mark]:
    author = " ".join((block.author or "").casefold().split())
    return (
        (TombstoneKind.BLOCK, block.id),
        (TombstoneKind.AUTHOR, site, author),
        (TombstoneKind.AUTHOR, "", author),
    )


def any_buried(connection: Connection) -> bool:
    return connection.scalar(_ANY) is not None


def screen(connection: Connection, site: str, extraction: Extraction) -> Extraction | None:
    """What may be stored of it, or None if nothing in it was forgotten."""
    thread, found = extraction.thread, extraction.blocks
    if not thread or not any_buried(connection):
        return None
    whole = [(TombstoneKind.SITE, site), (TombstoneKind.THREAD, thread.id)]
    own = (mark for block in found for mark in _marks(block, site))
    buried = _buried(connection, {*whole, (TombstoneKind.PART_OF, thread.id), *own})
    if not buried:
        return None
    if not buried.isdisjoint(whole):
        return Extraction(trouble=Verdict(Outcome.FORGOTTEN))
    add_tombstones(connection, [(TombstoneKind.PART_OF, thread.id)])
    kept = (block for block in found if buried.isdisjoint(_marks(block, site)))
    return replace(extraction, blocks=tuple(replace(b, text=b.own_text) for b in kept))
