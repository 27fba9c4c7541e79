"""Votes: at most one for each rater and item."""

from collections.abc import Sequence
from dataclasses import asdict, fields

import sqlalchemy as sa

from ugcmill.core.gold import Answers, Channel, GoldSet, Item, Rater, Vote
from ugcmill.storage.database import Connection, count_rows, save_rows
from ugcmill.storage.gold.leases import release_items
from ugcmill.storage.gold.schema import IS_GOLD_QUESTION, items, raters, votes

_FIELDS = [field.name for field in fields(Vote)]
_VOTES = sa.select(*(votes.c[name] for name in _FIELDS)).order_by(votes.c.number)


def save_votes(connection: Connection, new: Sequence[Vote]) -> None:
    """Store votes and end their leases. A changed vote keeps its place in the order."""
    save_rows(connection, votes, [asdict(vote) for vote in new], "item", "rater")
    release_items(connection, [(vote.item, vote.rater) for vote in new])


def delete_vote(connection: Connection, vote: Vote) -> None:
    """Delete a vote."""
    connection.execute(votes.delete().where(votes.c.item == vote.item, votes.c.rater == vote.rater))


def find_vote(connection: Connection, item: Item, rater: Rater) -> Vote | None:
    """Find a rater's vote on an item."""
    query = _VOTES.where(votes.c.item == item.code, votes.c.rater == rater.id)
    row = connection.execute(query).first()
    return Vote(*row) if row else None


def votes_of(connection: Connection, gold_set: GoldSet) -> list[Vote]:
    """List a gold set's votes."""
    query = _VOTES.join_from(votes, raters).where(raters.c.set_id == gold_set.id)
    return [Vote(*row) for row in connection.execute(query)]


def votes_on(connection: Connection, item: Item) -> list[Vote]:
    """Read all votes on an item, in the order of casting."""
    return [Vote(*row) for row in connection.execute(_VOTES.where(votes.c.item == item.code))]


def last_vote_number(connection: Connection, rater: Rater) -> int:
    """Give the number of a rater's latest vote, or 0."""
    return (
        connection.scalar(sa.select(sa.func.max(votes.c.number)).where(votes.c.rater == rater.id))
        or 0
    )


def gold_answers(
    connection: Connection, rater: Rater, after: int = 0
) -> list[tuple[Answers, Answers]]:
    """Give what a rater said to each gold question `after` a vote's number, and its key."""
    cast = sa.select(votes.c.answers).where(votes.c.item == items.c.code, votes.c.rater == rater.id)
    cast = cast.where(votes.c.number > after)
    query = sa.select(cast.scalar_subquery(), items.c.key).where(
        items.c.set_id == rater.set_id, IS_GOLD_QUESTION
    )
    return [(answers, key) for answers, key in connection.execute(query) if answers]


def count_votes(connection: Connection, rater: Rater) -> int:
    """Count a rater's votes."""
    return count_rows(connection, votes, votes.c.rater == rater.id)


def latest_item(connection: Connection, rater: Rater) -> str | None:
    """Find what a rater last answered or skipped in the browser."""
    query = sa.select(votes.c.item).where(
        votes.c.rater == rater.id, votes.c.channel == Channel.BROWSER
    )
    code: str | None = connection.scalar(query.order_by(votes.c.number.desc()).limit(1))
    return code
