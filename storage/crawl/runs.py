"""Runs, and the searches that they made."""

from dataclasses import dataclass
from datetime import datetime
from importlib.metadata import version

import sqlalchemy as sa

from ugcmill.core.records import now
from ugcmill.core.runs import CRAWLS, Run, RunKind
from ugcmill.storage.database import Connection
from ugcmill.storage.schema import blocks, runs, searches


@dataclass(frozen=True, slots=True)
class Search:
    """One query put to one service."""

    query: str
    service: str
    outcome: str
    hits: int
    detail: str | None


def begin_run(connection: Connection, kind: RunKind) -> Run:
    """Record the start of a run."""
    started = now()
    row = runs.insert().values(kind=kind, version=version("ugcmill"), started_at=started)
    return Run(connection.execute(row.returning(runs.c.id)).scalar_one(), kind, started)


def resume_run(connection: Connection, run: Run) -> None:
    """Make an interrupted run the last to have seen its blocks, if `reprocess` came in between."""
    between = sa.select(runs.c.id).where(runs.c.id > run.id, runs.c.kind == RunKind.REPROCESS)
    if ids := connection.scalars(between).all():
        before = connection.scalar(sa.select(sa.func.max(runs.c.id)).where(runs.c.id < run.id))
        seen_in = sa.case(
            (blocks.c.last_seen >= run.started_at, run.id), else_=before or blocks.c.last_run
        )
        connection.execute(
            blocks.update().where(blocks.c.last_run.in_(ids)).values(last_run=seen_in)
        )


def finish_run(connection: Connection, run: Run) -> None:
    """Record the end of a run."""
    connection.execute(runs.update().where(runs.c.id == run.id).values(finished_at=now()))


def all_runs(connection: Connection) -> list[Run]:
    """List the runs, the oldest first."""
    rows = connection.execute(sa.select(runs).order_by(runs.c.id))
    return [Run(row.id, RunKind(row.kind), row.started_at, row.finished_at) for row in rows]


def last_crawl(connection: Connection) -> Run | None:
    """Give the latest harvest or refresh."""
    return next((run for run in reversed(all_runs(connection)) if run.kind in CRAWLS), None)


def runs_ahead_of(since: datetime | None) -> sa.Select[int]:
    """Select the runs that came before the one begun at `since`, but whose clock was ahead."""
    named = sa.select(sa.func.min(runs.c.id)).where(runs.c.started_at == since).correlate(None)
    earlier = runs.c.id < named.scalar_subquery()
    return sa.select(runs.c.id).where(earlier, runs.c.started_at > since).correlate(None)


def record_search(connection: Connection, run: Run, search: Search) -> None:
    """Record what a service gave for a query in a run."""
    same = (searches.c.query == search.query, searches.c.service == search.service)
    connection.execute(searches.delete().where(searches.c.run_id == run.id, *same))  # on resuming
    values = {name: getattr(search, name) for name in Search.__slots__}
    connection.execute(searches.insert().values(run_id=run.id, **values))


def searches_of(connection: Connection, run: Run) -> list[Search]:
    """List a run's searches."""
    columns = (searches.c[name] for name in Search.__slots__)
    query = sa.select(*columns).where(searches.c.run_id == run.id).order_by(searches.c.id)
    return [Search(*row) for row in connection.execute(query)]
