"""Writing different sites at once, as a cluster's workers do in `Database.write_sites`.

A site's lock guards its URLs and threads, and their blocks and counts. What all sites share, such
as copies and tombstones, changes only in a transaction that has the whole corpus to itself.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

import sqlalchemy as sa

from ugcmill.storage.database import Connection

MOST_SITES = 200  # for one transaction; the server has room for some thousand locks in all
_HELD = "locked sites"  # in `Connection.info`
_KEY = "hashtextextended(current_schema() || ' ' || site, 0)"
_SITES = "unnest(CAST(:sites AS text[])) AS site"
_LOCK = sa.text(f"SELECT pg_advisory_xact_lock({_KEY}) FROM {_SITES}")
_LOCK_IDLE = sa.text(f"SELECT site FROM {_SITES} WHERE pg_try_advisory_xact_lock({_KEY})")
_RACES = ("40P01", "23505")  # a deadlock; a key that another writer has just taken


class _NeedsWholeCorpusError(Exception):
    pass


@contextmanager
def by_site(connection: Connection) -> Iterator[None]:
    """Mark a transaction as one that others may write beside."""
    info = connection.info
    info[_HELD] = set()
    try:
        yield
    finally:
        info.pop(_HELD, None)


def needs_whole_corpus(error: Exception) -> bool:
    """Tell whether a transaction failed only because it ran beside others."""
    state = isinstance(error, sa.exc.DBAPIError) and getattr(error.orig, "sqlstate", None)
    return state in _RACES or isinstance(error, _NeedsWholeCorpusError)


def is_by_site(connection: Connection) -> bool:
    """Tell whether others may be writing too."""
    return _HELD in connection.info


def require_whole_corpus(connection: Connection) -> None:
    """Have the transaction start again alone, unless it is alone."""
    if is_by_site(connection):
        raise _NeedsWholeCorpusError


def lock_sites(connection: Connection, sites: Collection[str]) -> bool:
    """Hold some sites until the transaction ends. Tell whether it did not hold them before."""
    if not is_by_site(connection):
        return False
    held = connection.info[_HELD]
    if len(held.union(sites)) > MOST_SITES:
        require_whole_corpus(connection)
    if new := sorted(set(sites) - held):  # in one order, so that writers do not deadlock
        connection.execute(_LOCK, {"sites": new})
        held.update(new)
    return bool(new)


def lock_idle_sites(connection: Connection, sites: Collection[str]) -> Collection[str]:
    """Hold those of some sites that nobody is writing, and give them."""
    if not is_by_site(connection):
        return sites
    idle = connection.scalars(_LOCK_IDLE, {"sites": list(sites)}).all()
    connection.info[_HELD].update(idle)
    return idle
