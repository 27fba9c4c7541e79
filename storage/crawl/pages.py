"""Raw responses, kept so that they can be extracted again."""

from array import array
from collections.abc import Iterator

import sqlalchemy as sa

from ugcmill.core.query import Query
from ugcmill.core.records import Page
from ugcmill.storage.crawl.frontier import Entry, entry_of
from ugcmill.storage.database import Connection, Database, count_rows, save_rows
from ugcmill.storage.posts.filters import selected
from ugcmill.storage.schema import blocks, pages, urls


def save_page(connection: Connection, entry: Entry, page: Page) -> None:
    """Store a packed page in place of the URL's earlier one."""
    row = {name: getattr(page, name) for name in Page.__slots__}
    save_rows(connection, pages, [{"url_id": entry.id, **row}])


def drop_page(connection: Connection, entry: Entry) -> None:
    """Remove a URL's stored page, which is out of date and cannot be replaced."""
    connection.execute(pages.delete().where(pages.c.url_id == entry.id))


def count_pages(connection: Connection) -> int:
    """Count the stored pages."""
    return count_rows(connection, pages)


def stored_pages(database: Database) -> Iterator[tuple[Entry, Page]]:
    """Read packed pages, oldest first. No transaction stays open, so the caller may write."""
    with database.read() as connection:
        ids = sa.select(pages.c.url_id).order_by(pages.c.fetched_at, pages.c.url_id)
        order = array("q", connection.scalars(ids.execution_options(yield_per=5000)))
    columns = (pages.c[name].label(f"page_{name}") for name in Page.__slots__)
    query = sa.select(urls, *columns).join(pages).where(urls.c.id == sa.bindparam("entry"))
    for url_id in order:
        with database.read() as connection:
            row = connection.execute(query, {"entry": url_id}).one()
        yield entry_of(row), Page(*row[len(urls.c) :])


def pages_of(connection: Connection, selection: Query) -> Iterator[Page]:
    """Read the packed pages on which the selected blocks were last seen."""
    wanted = selected(selection, blocks.c.url_id)
    query = sa.select(*pages.c[Page.__slots__]).where(pages.c.url_id.in_(wanted))
    rows = connection.execute(query.order_by(pages.c.url_id).execution_options(yield_per=10))
    return (Page(*row) for row in rows)


def count_without_page(connection: Connection, selection: Query) -> int:
    """Count the selected blocks whose page is not stored."""
    kept = sa.exists().where(pages.c.url_id == blocks.c.url_id)
    return connection.scalar(selected(selection, sa.func.count()).where(~kept)) or 0
