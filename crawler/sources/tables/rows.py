"""Recognising a file to import, and reading its rows."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ugcmill.core.errors import UsageError
from ugcmill.core.formats.cells import column_key
from ugcmill.core.formats.rows import Row
from ugcmill.core.formats.streams import open_input
from ugcmill.core.formats.tables import MissingColumnError, require_columns, stream_table
from ugcmill.crawler.sources.tables.columns import (
    COLUMNS,
    ImportOptions,
)
from ugcmill.crawler.sources.tables.dumps import LEFT_OUT, reddit_rows, xml_rows
from ugcmill.crawler.sources.tables.layouts import PLAIN, Layout, layout_of, layouts


@contextmanager
def open_rows(path: Path, options: ImportOptions) -> Iterator[tuple[Layout, Iterator[Row]]]:
    """Recognise a file, and give its rows. Naming the text's column makes it a plain table."""
    if unknown := {name for name, column in options.columns.items() if column} - COLUMNS.keys():
        near = difflib.get_close_matches(min(unknown), COLUMNS, len(COLUMNS), cutoff=0)
        raise UsageError(
            f"--column {min(unknown)}=: there is no such field. Use: {', '.join(near)}."
        )
    named = [column for name, column in options.columns.items() if column and name != "text"]
    known = layouts().values() if options.text_column == "text" else ()
    headers = ([*names, *named] for layout in known for names in layout.needs)
    with open_input(path) as file:
        if xml := xml_rows(file):
            yield layouts()[xml[0]], xml[1]
            return
        try:
            with stream_table(file, [options.text_column, *named], *headers) as (columns, rows):
                layout = layout_of(columns) if known else PLAIN
                rows = _checking_columns(path, rows, named, options.text_column * (layout is PLAIN))
                if layout.key == "reddit":
                    rows = reddit_rows(rows)
                yield layout, _without_unused_columns(layout, named, rows)
        except MissingColumnError as error:
            if 'no column "text"' in str(error):
                raise MissingColumnError(f"{error} Or name it with --text-column.") from None
            raise


def _checking_columns(
    path: Path, rows: Iterable[Row], named: list[str], text: str
) -> Iterator[Row]:
    """Pass rows on, and check for missing columns at the end, since JSON has no header."""
    columns: dict[str, str] = {}
    for row in rows:
        columns.update(row.cells)
        yield row
    if columns:
        nested = [name for name in named if name.partition(".")[0] in columns]
        require_columns(path, [*filter(None, [text]), *named], [*columns, *map(column_key, nested)])


def _without_unused_columns(layout: Layout, named: list[str], rows: Iterator[Row]) -> Iterator[Row]:
    """Drop the cells that nothing reads. A dump's hundred columns would fill the disk."""
    if layout.keeps_all:
        return rows
    names = [
        *COLUMNS,
        LEFT_OUT,
        *named,
        *layout.keep,
        *(n for v in layout.columns.values() for n in v),
    ]
    used = {key for name in map(column_key, names) for key in (name, name.partition(".")[0])}
    return (Row(row.number, {k: v for k, v in row.cells.items() if k in used}) for row in rows)
