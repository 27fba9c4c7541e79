"""Steering the query planners. SQLite's has no statistics, and PostgreSQL's needs fresh ones."""

import json
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.operators import custom_op

from ugcmill.storage.database import Connection, is_postgres

# Those that have grown by a fifth since they were last analysed. Sizes, unlike the server's counts
# of changes, are up to date within a transaction.
_GROWN = sa.text(
    "SELECT string_agg(quote_ident(relname), ', ') FROM pg_class JOIN pg_namespace n "
    "ON n.oid = relnamespace WHERE nspname = current_schema() AND relkind = 'r' AND "
    "pg_relation_size(pg_class.oid) / current_setting('block_size')::int > 1.2 * relpages + 20"
)


class Either(sa.FunctionElement[Any]):
    """Its first argument in SQLite, and its second in PostgreSQL."""

    inherit_cache = True


@compiles(Either)
def _choose(element: Either, compiler: Any, **options: Any) -> Any:
    return compiler.process(list(element.clauses)[compiler.dialect.name == "postgresql"], **options)


def unindexed(column: sa.ColumnElement[Any]) -> sa.ColumnElement[Any]:
    """Keep SQLite from looking rows up by a column."""
    hidden = Either(sa.UnaryExpression(column, operator=custom_op("+")), column)
    return sa.type_coerce(hidden, column.type)


def listed(numbers: Sequence[int]) -> sa.Select[Any]:
    """Select some numbers. They go as one value, since thousands are slow to bind and to plan."""
    text = json.dumps(list(numbers))
    array = sa.cast(sa.literal(f"{{{text[1:-1]}}}"), sa.ARRAY(sa.BigInteger))
    rows = Either(sa.func.json_each(text), sa.func.unnest(array)).table_valued(
        "value", name="value"
    )
    return sa.select(rows.c.value)


def refresh_statistics(connection: Connection) -> None:
    """Have PostgreSQL analyse the tables that have grown.

    It would do so by itself a minute after the commit. Until then, it plans for their old sizes.
    """
    if is_postgres(connection) and (tables := connection.scalar(_GROWN)):
        connection.exec_driver_sql(f"ANALYZE (SKIP_LOCKED) {tables}")
