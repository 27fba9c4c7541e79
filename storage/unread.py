"""Which posts an analysis has yet to read, without looking at them all where there are none.

An analysis is complete once one version of it has read the posts of all threads that are in the
totals. A thread leaves the totals before it changes, and is checked when it returns.
"""

from collections.abc import Collection

import sqlalchemy as sa

from ugcmill.core.annotations import WHOLE_POST, AnalysisKind
from ugcmill.core.records import Label
from ugcmill.storage.annotations import OF_BLOCK, analyses, annotations, is_analysed
from ugcmill.storage.database import Connection, Database
from ugcmill.storage.schema import UNCOUNTED, blocks, threads

_IS_POST = ~blocks.c.retired & (blocks.c.label == Label.UGC)
_CHANGED = sa.select(threads.c.id).where(UNCOUNTED).correlate(None)
_FILTERED = analyses.c.kind.in_([AnalysisKind.SCORE, AnalysisKind.THEME])
_IS_READ = (
    sa.exists()
    .where(
        OF_BLOCK,
        annotations.c.analysis == analyses.c.name,
        annotations.c.key == WHOLE_POST,
        annotations.c.version == analyses.c.complete_version,
    )
    .correlate(blocks, analyses)
)
_IN_THREADS = blocks.c.thread_id.in_(sa.bindparam("ids", expanding=True))
_CHECK_THREADS = (
    analyses.update()
    .where(analyses.c.complete_version.is_not(None))
    .where(sa.exists().where(_IN_THREADS, _IS_POST, ~_IS_READ).correlate(analyses))
    .values(complete_version=None)
)


def unread(
    connection: Connection, analysis: str, version: str | None = None
) -> sa.ColumnElement[bool]:
    """Select the posts that an analysis has not read, in any version or in that one."""
    lacking = ~is_analysed(analysis, version)
    done = connection.scalar(
        sa.select(analyses.c.complete_version).where(analyses.c.name == analysis)
    )
    if done is None or version not in (None, done):
        return lacking
    return (
        lacking & blocks.c.thread_id.in_(_CHANGED)
        if connection.scalar(_CHANGED.limit(1))
        else sa.false()
    )


def check_threads(connection: Connection, thread_ids: Collection[str]) -> None:
    """Note which analyses are no longer complete, as these threads return to the totals."""
    connection.execute(_CHECK_THREADS, {"ids": list(thread_ids)})


def note_complete(database: Database, names: Collection[str]) -> None:
    """Note which of these analyses have become complete, where a filter depends on that."""
    open_ = sa.select(*analyses.c["name", "version"]).where(
        analyses.c.name.in_(names), _FILTERED, analyses.c.complete_version.is_(None)
    )
    with database.write() as connection:
        for name, version in connection.execute(open_).all():
            missed = sa.select(blocks.c.number).where(_IS_POST, ~is_analysed(name, version))
            if not connection.scalar(missed.order_by(blocks.c.number.desc()).limit(1)):
                this = analyses.update().where(analyses.c.name == name)
                connection.execute(this.values(complete_version=version))
