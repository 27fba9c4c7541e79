"""The functions that write each format of formats.py.

One takes an `Export` and a binary stream, and may give notes on what a reader would miss.
"""

import hashlib
import io
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from datetime import datetime
from operator import attrgetter
from typing import Any, BinaryIO, TextIO

from ugcmill.core.annotations import Result
from ugcmill.core.errors import UsageError
from ugcmill.core.formats.parquet import write_parquet_rows
from ugcmill.core.formats.spreadsheets import LIST_SEPARATOR, csv_writer
from ugcmill.core.formatting import json_line
from ugcmill.core.privacy.mask import Mask, is_usable_link
from ugcmill.core.query import Query
from ugcmill.core.stored_block import FIELDS, StoredBlock, all_masked, prefetching_authors
from ugcmill.export.columns import Column, chosen, corpus_columns, rows, tag_origins
from ugcmill.storage.crawl.pages import count_without_page, pages_of
from ugcmill.storage.database import Connection

ID_FIELDS = (
    "id", "url", "permalink", "sha256", "thread_id", "parent_id", "site", "kind", "lang", "rating",
    "label", "ugc_score", "model", "on_topic", "duplicate_of", "flags", "cause", "valence",
    "tags",
)  # fmt: skip

_values = attrgetter(*FIELDS)


@dataclass(frozen=True, slots=True)
class Export:
    """What is to be written."""

    connection: Connection
    selection: Query
    unmasked: Iterator[StoredBlock]
    mask: Mask | None
    ending: str  # of the file's name, before any .gz
    zipped: bool
    columns: Sequence[str] = ()  # as given to --columns

    @property
    def blocks(self) -> Iterator[StoredBlock]:
        """The blocks, masked unless the owner asked for names. They can be read once."""
        return all_masked(self.unmasked, self.mask)

    def all_columns(self) -> dict[str, Column]:
        """Give the columns that a table of this corpus can have."""
        return corpus_columns(self.connection)

    def table(self) -> tuple[dict[str, type], Iterator[list[Any]]]:
        """Give the columns with their types, and a flat row for each block."""
        every = self.all_columns()
        table = {name: every[name] for name in chosen(every, self.columns)}
        return {name: column.kind for name, column in table.items()}, rows(self.blocks, table)


@contextmanager
def _as_text(stream: BinaryIO) -> Iterator[TextIO]:
    text = io.TextIOWrapper(stream, encoding="utf-8", errors="replace", newline="")
    try:
        yield text
    finally:
        text.detach()  # flushes, and leaves stdout open


def as_record(block: StoredBlock) -> dict[str, Any]:
    """Give a block as plain values, for JSON."""
    record = dict(zip(FIELDS, _values(block), strict=True))
    record["annotations"] = {name: _result(said) for name, said in block.annotations.items()}
    record["tags"] = list(map(asdict, block.tags))
    record["themes"] = list(map(asdict, block.themes))
    return record


def _result(said: Result) -> dict[str, Any]:
    record: dict[str, Any] = {
        "score": said.score,
        "flagged": said.flagged,
        "cause": said.cause,
        "version": said.version,
        "review": said.review,
    }
    if said.keyed:
        record["keys"] = {each.key: each.score for each in said.keyed}
    return record


def text_hash(block: StoredBlock) -> str:
    """Hash the text as it was written, since pseudonyms differ from corpus to corpus."""
    return hashlib.sha256(block.text.encode(errors="replace")).hexdigest()


def id_record(block: StoredBlock, mask: Mask | None) -> dict[str, Any]:
    """Give what finds an unmasked block again, less any address that could not be fetched."""
    record = {name: getattr(block, name, None) for name in ID_FIELDS} | {"sha256": text_hash(block)}
    mask = mask and mask.within(block.thread_id, block.site)
    for name in ("url", "permalink"):
        address = record[name] or ""
        address = mask.address(address, block.site) if mask else address
        record[name] = address if is_usable_link(address) else None
    return record


def write_json_records(records: Iterable[dict[str, Any]], stream: BinaryIO) -> None:
    """Write records as JSON Lines."""
    with _as_text(stream) as text:
        for record in records:
            text.write(json_line(record) + "\n")


def _csv_cell(value: Any) -> Any:
    if isinstance(value, tuple):
        return LIST_SEPARATOR.join(value)
    return value.isoformat() if isinstance(value, datetime) else value


def write_csv_rows(header: Iterable[str], body: Iterable[Iterable[Any]], stream: BinaryIO) -> None:
    """Write rows as CSV, with lists and times as text."""
    with _as_text(stream) as text:
        write = csv_writer(text)
        write(header)
        for row in body:
            write(map(_csv_cell, row))


def write_jsonl(export: Export, stream: BinaryIO) -> None:
    """Write one JSON object a line."""
    if not export.columns:
        write_json_records(map(as_record, export.blocks), stream)
        return
    # A table's columns can be named too, but only a block's own fields are there by default.
    flat = {n: c.read for n, c in export.all_columns().items() if n not in FIELDS}
    adding = any(not name.startswith("-") for name in export.columns)
    names = chosen([*FIELDS, *flat], export.columns if adding else [*FIELDS, *export.columns])

    def record(block: StoredBlock) -> dict[str, Any]:
        whole = as_record(block)
        return {name: flat[name](block) if name in flat else whole[name] for name in names}

    write_json_records(map(record, export.blocks), stream)


def write_csv(export: Export, stream: BinaryIO) -> None:
    """Write CSV that Excel opens."""
    write_csv_rows(*export.table(), stream)


def write_parquet(export: Export, stream: BinaryIO) -> None:
    """Write Parquet with typed columns."""
    write_parquet_rows(*export.table(), stream)


def write_pages(export: Export, stream: BinaryIO) -> list[str]:
    """Write the raw pages that the blocks were found on, as WARC."""
    from ugcmill.core.formats.warc import write_warc

    if export.columns:
        raise UsageError("Raw pages have no columns. Leave out --columns.")
    write_warc(pages_of(export.connection, export.selection), stream, compressed=export.zipped)
    deque(export.unmasked, 0)  # so that they are counted
    notes = ["The archive holds whole pages, with all else that is on them."]
    if lacking := count_without_page(export.connection, export.selection):
        notes.append(
            f"It lacks {lacking:,} of the blocks: no page is kept for imported posts, "
            "nor of a thread in which something was forgotten."
        )
    return notes


def write_ids(export: Export, stream: BinaryIO) -> list[str]:
    """Write ids, URLs, hashes and labels, but no text."""
    is_flat = export.ending == "csv"
    lacking, names = 0, chosen([*ID_FIELDS, *["tag_origins"] * is_flat], export.columns)

    def records() -> Iterator[dict[str, object]]:
        nonlocal lacking
        for block in prefetching_authors(export.unmasked, export.mask):
            record = id_record(block, export.mask)
            record["tags"] = tuple(map(str if is_flat else asdict, block.tags))
            record["tag_origins"] = tag_origins(block)
            lacking += not record["url"]
            yield {name: record[name] for name in names}

    if is_flat:
        write_csv_rows(names, (record.values() for record in records()), stream)
    else:
        write_json_records(records(), stream)
    named = ", or it names a writer and needs --identify" if export.mask else ""
    note = f"There is no URL for {lacking:,} of the blocks: they were imported without one{named}."
    return [note] if lacking else []
