"""Which blocks say something about the corpus's queries, and how surely."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import sqlalchemy as sa

from ugcmill.core.annotations import WHOLE_POST
from ugcmill.core.batches import batched
from ugcmill.core.records import Kind
from ugcmill.core.text.relevance import (
    ON_TOPIC_FROM,
    PostText,
    Subject,
    thread_subjects,
    topic_scores,
)
from ugcmill.core.text.topic import Topic
from ugcmill.storage.corrections import TOPIC, corrections_of
from ugcmill.storage.database import Connection
from ugcmill.storage.schema import block_queries, blocks, threads

BATCH = 2000
ON_TOPIC = blocks.c.on_topic == sa.true()

# A first post or an article's first passage sets the subject; a first review does not.
_OPENS = sa.and_(
    (blocks.c.kind == Kind.POST) | (blocks.c.kind == Kind.TEXT),
    blocks.c.page_number.between(0, 1),
    blocks.c.page_position <= 1,
    ~blocks.c.retired,
)
_IDS: sa.BindParameter[Any] = sa.bindparam("ids", expanding=True)
_NUMBERS: sa.BindParameter[Any] = sa.bindparam("numbers", expanding=True)
_THREADS = sa.select(*threads.c["id", "title", "lang", "subjects"]).where(threads.c.id.in_(_IDS))
_OPENINGS = (
    sa.select(*blocks.c["thread_id", "own_text"])
    .where(blocks.c.thread_id.in_(_IDS), _OPENS)
    .order_by(blocks.c.kind == Kind.TEXT, blocks.c.page_position.desc())  # the last one counts
)
_POSTS = (
    sa.select(*blocks.c["number", "own_text", "lang", "kind", "topic_score"], _OPENS.label("opens"))
    .add_columns(*threads.c["title", "subjects"])
    .join_from(blocks, threads)
    .where(blocks.c.number.in_(_NUMBERS))
)
_SET_SUBJECTS = threads.update().where(threads.c.id == sa.bindparam("row"))
_SET_SCORE = blocks.update().where(blocks.c.number == sa.bindparam("row"))
_FORGET = block_queries.delete().where(block_queries.c.block_number.in_(_NUMBERS))


def topic_score(queries: Collection[str]) -> sa.ColumnElement[Any]:
    """Give a block's best score for these queries, or with none for any."""
    if not queries:
        return blocks.c.topic_score
    own = block_queries.c.block_number == blocks.c.number, block_queries.c.query.in_(queries)
    best = sa.select(sa.func.max(block_queries.c.score)).where(*own)
    return best.correlate(blocks).scalar_subquery()


def score_stored(
    connection: Connection, topic: Topic, thread_id: str, numbers: Sequence[int], *, anew: bool
) -> None:
    """Score a thread's new or changed blocks.

    `anew` says that its title or opening may have changed. If they have, score all its blocks.
    """
    if not topic.queries:
        return
    if anew and read_subjects(connection, topic, [thread_id]):
        theirs = sa.select(blocks.c.number).where(blocks.c.thread_id == thread_id)
        numbers = connection.scalars(theirs).all()
    for batch in batched(numbers, BATCH):
        score_blocks(connection, topic, batch)


def read_subjects(connection: Connection, topic: Topic, thread_ids: Sequence[str]) -> bool:
    """Store what these threads' titles and openings are about. Say whether any of it is new."""
    openings = {id_: text for id_, text in connection.execute(_OPENINGS, {"ids": thread_ids})}  # noqa: C416
    changes = []
    for id_, title, lang, before in connection.execute(_THREADS, {"ids": thread_ids}).all():
        subjects = thread_subjects(topic, title, openings.get(id_, ""), lang)
        if before is None or subjects != _subjects(before):
            changes.append({"row": id_, "subjects": subjects})
    if changes:
        connection.execute(_SET_SUBJECTS, changes)
    return bool(changes)


def _subjects(stored: Mapping[str, Sequence[Any]] | None) -> dict[str, Subject]:
    return {query: Subject(*values) for query, values in (stored or {}).items()}


def score_blocks(connection: Connection, topic: Topic, numbers: Sequence[int]) -> None:
    """Score blocks for each query, by their text and their thread's stored subjects."""
    changes, about = [], list[dict[str, Any]]()
    corrected = corrections_of(connection, numbers)
    for row in connection.execute(_POSTS, {"numbers": numbers}).all():
        reviewed = row.title if row.kind == Kind.REVIEW else None
        said = PostText(row.own_text, row.lang, row.opens, reviewed)
        scores = topic_scores(topic, _subjects(row.subjects), said)
        if correction := corrected.get((row.number, TOPIC)):
            # A person's yes goes to the query that fits best.
            nearest = max(topic.queries, key=lambda query: scores.get(query, 0.0))
            scores = scores | {nearest: 1.0} if correction[WHOLE_POST] else {}
        if (best := max(scores.values(), default=0.0)) != row.topic_score:
            changes.append(
                {"row": row.number, "topic_score": best, "on_topic": best >= ON_TOPIC_FROM}
            )
        about += (
            {"block_number": row.number, "query": query, "score": score}
            for query, score in scores.items()
            if score >= ON_TOPIC_FROM
        )
    connection.execute(_FORGET, {"numbers": numbers})
    for statement, rows in ((_SET_SCORE, changes), (block_queries.insert(), about)):
        if rows:
            connection.execute(statement, rows)


def clear_scores(connection: Connection) -> None:
    """Put every block on topic, as it is in a corpus with no query."""
    connection.execute(block_queries.delete())
    scored = ~ON_TOPIC | blocks.c.topic_score.is_not(None)
    connection.execute(blocks.update().where(scored).values(on_topic=True, topic_score=None))
    connection.execute(
        threads.update().where(threads.c.subjects.is_not(None)).values(subjects=None)
    )
