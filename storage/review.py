"""The review queue: flagged texts in order, each once, and what stands around them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

import sqlalchemy as sa

from ugcmill.core.annotations import DISMISSED, UPHELD, AnalysisInfo
from ugcmill.core.query import Query
from ugcmill.core.records import Kind
from ugcmill.core.stored_block import StoredBlock
from ugcmill.storage.annotations import (
    IS_FLAGGED,
    IS_UPHELD,
    IS_WHOLE_POST,
    MAY_BE_REVIEWED,
    OF_BLOCK,
    REVIEWED,
    analyses,
    annotations,
    reviews,
)
from ugcmill.storage.database import Connection, save_rows
from ugcmill.storage.gold.schema import items, votes
from ugcmill.storage.posts.filters import by_flag_models, conditions
from ugcmill.storage.posts.read import STORED_BLOCKS, stored_blocks
from ugcmill.storage.schema import blocks, threads


class ReviewStatus(StrEnum):
    OPEN = "open"
    UPHELD = UPHELD
    DISMISSED = DISMISSED
    UNFLAGGED = "unflagged"  # the nearest misses first


_UNDECIDED = reviews.c.decision.is_(None)
_HAS_STATUS = {
    ReviewStatus.OPEN: IS_FLAGGED & _UNDECIDED,
    ReviewStatus.UPHELD: MAY_BE_REVIEWED & IS_UPHELD,
    ReviewStatus.DISMISSED: MAY_BE_REVIEWED & (reviews.c.decision == DISMISSED),
    ReviewStatus.UNFLAGGED: annotations.c.score.is_not(None),
}
_FLAGGING = REVIEWED.join(
    analyses,
    (analyses.c.name == annotations.c.analysis) & analyses.c.threshold.is_not(None) & IS_WHOLE_POST,
)
_WITH_BLOCKS = _FLAGGING.join(blocks, OF_BLOCK).join(threads)


@dataclass(frozen=True, slots=True)
class Flag:
    """What a model said of a block, which may also be that it sees nothing wrong."""

    model: str
    score: float
    flagged: bool
    cause: str | None
    words: Sequence[str] | None
    digest: str
    decision: str | None


def _with_status(selection: Query, status: ReviewStatus) -> list[sa.ColumnElement[bool]]:
    others = conditions(replace(selection, flag=()))
    if status is ReviewStatus.UNFLAGGED:  # what has another status does not have this one
        met = sa.select(annotations.c.block_number).select_from(REVIEWED).correlate(None)
        met = met.where(by_flag_models(selection), annotations.c.flagged | ~_UNDECIDED)
        others.append(blocks.c.number.not_in(met))
    return [*others, by_flag_models(selection), _HAS_STATUS[status]]


def count_texts(connection: Connection, selection: Query, status: ReviewStatus) -> int:
    """Count the different texts in one part of the review queue."""
    query = sa.select(sa.func.count(sa.distinct(annotations.c.digest))).select_from(_WITH_BLOCKS)
    return connection.scalar(query.where(*_with_status(selection, status))) or 0


def queued(
    connection: Connection, selection: Query, status: ReviewStatus, offset: int, limit: int
) -> list[tuple[str, int]]:
    """List for each text in the queue a block's id, and how many blocks have that text."""
    copies = sa.func.count(sa.distinct(blocks.c.number))
    query = sa.select(sa.func.min(blocks.c.id), copies).select_from(_WITH_BLOCKS)
    rank: sa.ColumnElement[Any]
    if status is ReviewStatus.OPEN:
        rank = sa.func.sum(annotations.c.score) / copies  # so that models that agree add up
    elif status is ReviewStatus.UNFLAGGED:
        rank = sa.func.max(annotations.c.score - analyses.c.threshold)
    else:
        cast_at = sa.select(sa.func.max(votes.c.cast_at)).where(votes.c.item == reviews.c.item)
        rank = sa.func.max(cast_at.scalar_subquery())
    query = query.where(*_with_status(selection, status)).group_by(annotations.c.digest)
    query = query.order_by(rank.desc(), annotations.c.digest).offset(offset).limit(limit)
    return [(id_, count) for id_, count in connection.execute(query)]


def flags_of(connection: Connection, block_id: str) -> list[Flag]:
    """List a block's scores from the models that flag and know its language, highest first."""
    query = (
        sa.select(*annotations.c["analysis", "score", "flagged", "label", "words", "digest"])
        .add_columns(reviews.c.decision)
        .select_from(_FLAGGING.join(blocks, OF_BLOCK))
        .where(blocks.c.id == block_id, annotations.c.score.is_not(None))
        .order_by(annotations.c.score.desc(), annotations.c.analysis)
    )
    return [Flag(*row) for row in connection.execute(query)]


def decided_scores(connection: Connection, model: AnalysisInfo) -> list[tuple[float, bool]]:
    """List for each text that was decided on today's score, and whether its flag was upheld.

    A score of 1 comes from the moderator's own words, and says nothing about a threshold.
    """
    query = (
        sa.select(sa.func.max(annotations.c.score), reviews.c.decision)
        .select_from(REVIEWED)
        .where(IS_WHOLE_POST, annotations.c.analysis == model.name, MAY_BE_REVIEWED, ~_UNDECIDED)
        .where(annotations.c.version == model.version, annotations.c.score < 1)
        .group_by(annotations.c.digest, reviews.c.decision)
    )
    return [(score, decision == UPHELD) for score, decision in connection.execute(query)]


def neighbour(connection: Connection, block: StoredBlock, step: int) -> StoredBlock | None:
    """Read the post before or after another in its thread."""
    query = STORED_BLOCKS.where(
        blocks.c.thread_id == block.thread_id,
        blocks.c.position == block.position + step,
        blocks.c.kind != Kind.TEXT,
        ~blocks.c.retired,
    )
    return next(stored_blocks(connection, query), None)


def drop_review(connection: Connection, model: str, digest: str) -> None:
    """Undo a decision. Its item goes too, unless somebody has a vote on it."""
    this = reviews.delete().where(reviews.c.model == model, reviews.c.digest == digest)
    code = connection.scalar(this.returning(reviews.c.item))
    unvoted = ~sa.exists().where(votes.c.item == items.c.code)
    connection.execute(items.delete().where(items.c.code == code, unvoted))


def save_review(connection: Connection, model: str, digest: str, decision: str, item: str) -> None:
    """Store a moderator's decision on a model's flag of a text."""
    row = {"model": model, "digest": digest, "decision": decision, "item": item}
    save_rows(connection, reviews, [row])
