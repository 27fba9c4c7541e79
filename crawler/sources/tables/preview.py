"""A look at the start of a file, before it is imported."""

from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from ugcmill.core.formats.streams import open_input
from ugcmill.core.formats.tables import MissingColumnError, stream_table
from ugcmill.crawler.sources.tables.columns import ImportOptions, field_columns
from ugcmill.crawler.sources.tables.layouts import PLAIN
from ugcmill.crawler.sources.tables.rows import open_rows

ROWS = 5


@dataclass(frozen=True, slots=True)
class Preview:
    layout: str | None  # the name of the export that it is recognised as
    header: list[str]
    rows: list[list[str]]
    columns: dict[str, str]  # by field; without "text", the user has to name that column


def preview_table(path: Path, options: ImportOptions) -> Preview:
    """Show how a file would be read, also where it has no column that is known to be the text."""
    try:
        with open_rows(path, options) as (layout, rows):
            first = list(islice(rows, ROWS))
    except MissingColumnError:
        with open_input(path) as file, stream_table(file, []) as (_, rows):
            layout, first = PLAIN, list(islice(rows, ROWS))
    header = list(dict.fromkeys(chain(*(row.cells for row in first))))
    cells = [[row[name] for name in header] for row in first]
    return Preview(layout.name, header, cells, field_columns(header, layout, options))
