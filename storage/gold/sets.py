"""Sets, their items and their raters."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields
from typing import Any

import sqlalchemy as sa

from ugcmill.core.gold import Answers, GoldSet, Item, Rater, Standing, VotingRules
from ugcmill.storage.database import Connection
from ugcmill.storage.gold.schema import items, raters, sets
from ugcmill.storage.schema import blocks, threads

ITEMS = sa.select(*(items.c[field.name] for field in fields(Item))).order_by(items.c.number)


def _gold_set(row: sa.Row[Any]) -> GoldSet:
    return GoldSet(row.id, row.name, row.codebook, VotingRules(**row.rules), tuple(row.draws))


def all_sets(connection: Connection) -> list[GoldSet]:
    """List the gold sets, the oldest first."""
    return [_gold_set(row) for row in connection.execute(sets.select().order_by(sets.c.id))]


def set_of(connection: Connection, rater: Rater) -> GoldSet:
    """Give a rater's gold set."""
    return _gold_set(connection.execute(sets.select().where(sets.c.id == rater.set_id)).one())


def add_set(connection: Connection, name: str, codebook: str, rules: VotingRules) -> GoldSet:
    """Store a new gold set."""
    row = sets.insert().values(name=name, codebook=codebook, rules=asdict(rules), draws=[])
    return _gold_set(connection.execute(row.returning(sets)).one())


def save_set(connection: Connection, gold_set: GoldSet) -> None:
    """Store the changes to a gold set."""
    connection.execute(sets.update().where(sets.c.id == gold_set.id).values(asdict(gold_set)))


def delete_set(connection: Connection, gold_set: GoldSet) -> None:
    """Delete a gold set with its items, raters and votes."""
    connection.execute(sets.delete().where(sets.c.id == gold_set.id))


def add_items(connection: Connection, gold_set: GoldSet, new: Sequence[Item]) -> None:
    """Add items to a gold set."""
    rows = [
        asdict(item) | {"set_id": gold_set.id, "wanted": 0 if item.key else gold_set.rules.votes}
        for item in new
    ]
    if rows:
        connection.execute(items.insert(), rows)


def items_of(connection: Connection, gold_set: GoldSet) -> list[Item]:
    """List a gold set's items."""
    return [Item(*row) for row in connection.execute(ITEMS.where(items.c.set_id == gold_set.id))]


def find_item(connection: Connection, gold_set: GoldSet, code: str) -> Item | None:
    """Find an item of a gold set by its code."""
    query = ITEMS.where(items.c.code == code, items.c.set_id == gold_set.id)
    row = connection.execute(query).first()
    return Item(*row) if row else None


def opted_out(connection: Connection, gold_set: GoldSet) -> set[str]:
    """Give the items whose site says today that it is not to be trained on."""
    query = (
        sa.select(items.c.code)
        .join_from(items, blocks, items.c.block_id == blocks.c.id)
        .join(threads)
        .where(items.c.set_id == gold_set.id, sa.not_(threads.c.train_ok))
    )
    return set(connection.scalars(query))


def save_decision(connection: Connection, item: Item, decision: Answers | None) -> None:
    """Store the owner's decision on an item."""
    connection.execute(items.update().where(items.c.code == item.code).values(decision=decision))


def save_wanted(connection: Connection, wanted: Mapping[str, int]) -> None:
    """Store how many votes each of some items needs."""
    change = items.update().where(items.c.code == sa.bindparam("item"))
    if wanted:
        connection.execute(change, [{"item": code, "wanted": n} for code, n in wanted.items()])


def add_rater(connection: Connection, gold_set: GoldSet, name: str) -> Rater:
    """Add a rater to a gold set."""
    row = raters.insert().values(
        set_id=gold_set.id, name=name, revoked=False, standing=Standing.GOOD
    )
    return Rater(**connection.execute(row.returning(raters)).one()._asdict())


def save_rater(connection: Connection, rater: Rater) -> None:
    """Store the changes to a rater."""
    connection.execute(raters.update().where(raters.c.id == rater.id).values(asdict(rater)))


def raters_of(connection: Connection, gold_set: GoldSet) -> list[Rater]:
    """List a gold set's raters."""
    query = raters.select().where(raters.c.set_id == gold_set.id).order_by(raters.c.id)
    return [Rater(*row) for row in connection.execute(query)]


def find_rater(connection: Connection, rater_id: int) -> Rater | None:
    """Find a rater by id."""
    row = connection.execute(raters.select().where(raters.c.id == rater_id)).first()
    return Rater(*row) if row else None


def reserved_threads(connection: Connection) -> set[str]:
    """Give the threads that any set has in its test part."""
    return set(connection.scalars(sa.select(items.c.group).where(items.c.test).distinct()))


def item_with(connection: Connection, set_id: int, column: str, value: str) -> str | None:
    """Find the code of a gold set's item, by its `id` or its `digest`."""
    query = sa.select(items.c.code).where(items.c.set_id == set_id, items.c[column] == value)
    code: str | None = connection.scalar(query)
    return code
