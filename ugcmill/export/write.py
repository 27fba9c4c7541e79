"""Blocks out of a corpus, with pseudonyms unless the owner asks for names."""

import gzip
import hashlib
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import BinaryIO, cast

from ugcmill.annotate.filters import resolve
from ugcmill.core.errors import MissingExtraError, UsageError
from ugcmill.core.formats.files import atomic_write, check_writable, is_device
from ugcmill.core.privacy.mask import Mask
from ugcmill.core.settings import FILE_NAME
from ugcmill.export.datasheet import ENDING, Contents, datasheet
from ugcmill.export.formats import ID_FIELDS, WRITERS, id_record, write_csv_rows, write_json_records
from ugcmill.storage.annotations import all_annotators
from ugcmill.storage.crawl.pages import count_without_page, pages_of
from ugcmill.storage.database import Connection
from ugcmill.storage.posts.read import (
    Selection,
    StoredBlock,
    all_masked,
    looking_ahead,
    select_blocks,
)
from ugcmill.storage.store import DATABASE_NAME, open_store

_SYNONYMS = {"": "jsonl", "ndjson": "jsonl"}
_BINARY = ("xlsx", "parquet", "warc")


@dataclass(frozen=True, slots=True)
class Exported:
    blocks: int
    notes: list[str]  # what whoever opens it should know
    datasheet: Path | None = None


@dataclass(frozen=True, slots=True)
class _Target:
    format: str
    ending: str  # of the file's name, before any .gz
    zipped: bool


def _target(name: str | None, output: Path | None, identify: bool) -> _Target:
    file = Path(output.name.lower() if output else "")
    zipped = file.suffix == ".gz"
    ending = (Path(file.stem) if zipped else file).suffix[1:]
    chosen = name.lower() if name else _SYNONYMS.get(ending, ending)
    if chosen not in (known := (*WRITERS, "warc", "ids")):
        raise UsageError(f'Cannot write "{chosen}". Choose with --format: {", ".join(known)}.')
    if ending in ("xlsx", "parquet") and ending != chosen:
        raise UsageError(f"{output} would not open: {chosen} is not {ending}. Name another file.")
    if zipped and chosen in ("xlsx", "parquet"):
        raise UsageError(f"{chosen} is compressed already. Leave out .gz.")
    if chosen == "warc" and not identify:
        raise UsageError("Raw pages show real names, and cannot be masked. Add --identify.")
    if chosen in _BINARY and not output and sys.stdout.isatty():
        raise UsageError(f"{chosen} is not for a terminal. Add --output posts.{chosen}")
    return _Target(chosen, ending, zipped)


def check_unattended(output: Path) -> None:
    """That an export can be written with no option but the name of its file."""
    try:
        target = _target(None, output, identify=False)
    except UsageError:
        raise UsageError(
            f"End the name in one of .{', .'.join(WRITERS)}. Only JSONL and CSV take .gz, "
            "and WARC cannot be scheduled, since it shows real names."
        ) from None
    if target.format == "parquet" and not find_spec("pyarrow"):
        raise MissingExtraError("parquet", "Parquet")


@dataclass(frozen=True, slots=True)
class _Source:
    connection: Connection
    selection: Selection
    blocks: Iterator[StoredBlock]  # not masked yet
    mask: Mask | None


def _write_pages(source: _Source, target: _Target, stream: BinaryIO) -> list[str]:
    from ugcmill.core.formats.warc import write_warc

    write_warc(pages_of(source.connection, source.selection), stream, compressed=target.zipped)
    deque(source.blocks, 0)  # so that they are counted
    notes = ["The archive holds whole pages, with all else that is on them."]
    if lacking := count_without_page(source.connection, source.selection):
        notes.append(
            f"It lacks {lacking:,} of the blocks: no page is kept for imported posts, "
            "nor of a thread in which something was forgotten."
        )
    return notes


def _write_ids(source: _Source, target: _Target, stream: BinaryIO) -> list[str]:
    lacking = 0

    def records() -> Iterator[dict[str, object]]:
        nonlocal lacking
        for block in looking_ahead(source.blocks, source.mask):
            record = id_record(block, source.mask)
            lacking += not record["url"]
            yield record

    if target.ending == "csv":
        write_csv_rows(ID_FIELDS, (record.values() for record in records()), stream)
    else:
        write_json_records(records(), stream)
    named = ", or it names a writer and needs --identify" if source.mask else ""
    note = f"There is no URL for {lacking:,} of the blocks: they were imported without one{named}."
    return [note] if lacking else []


def _write(source: _Source, target: _Target, stream: BinaryIO) -> list[str]:
    if target.format == "warc":
        return _write_pages(source, target, stream)
    with _zipping(stream, target.zipped) as stream:
        if target.format == "ids":
            return _write_ids(source, target, stream)
        models = [model.name for model in all_annotators(source.connection)]
        return WRITERS[target.format](all_masked(source.blocks, source.mask), stream, models) or []


@contextmanager
def _zipping(stream: BinaryIO, zipped: bool) -> Iterator[BinaryIO]:
    if zipped:
        with gzip.GzipFile("", "wb", 6, stream) as packing:
            yield cast(BinaryIO, packing)
    else:
        yield stream


def write_export(
    folder: Path,
    output: Path | None = None,
    format_name: str | None = None,
    selection: Selection = Selection(),  # noqa: B008
    since: str | None = None,
    identify: bool = False,
) -> Exported:
    """Writes to stdout if there is no `output`. A file gets a datasheet beside it."""
    target = _target(format_name, output, identify)
    own = (FILE_NAME, DATABASE_NAME, f"{DATABASE_NAME}-wal", f"{DATABASE_NAME}-shm")
    if output and output.resolve() in [(folder / name).resolve() for name in own]:
        raise UsageError(f"{output} is part of the corpus. Name another file.")
    if output:
        check_writable(output)
    with open_store(folder) as corpus, corpus.database.read() as connection:
        selection, contents = resolve(corpus, selection, since), Contents()
        mask = None if identify else corpus.mask()
        blocks = contents.counting(select_blocks(connection, selection))
        source = _Source(connection, selection, blocks, mask)
        if not output:
            notes = _write(source, target, sys.stdout.buffer)
            return Exported(contents.blocks, notes)
        if is_device(output):
            with output.open("wb") as device:
                notes = _write(source, target, device)
            return Exported(contents.blocks, notes)
        sheet = output.with_name(output.name + ENDING)
        # Neither takes the place of an earlier one until both are written.
        with atomic_write(sheet) as sheet_draft, atomic_write(output) as draft:
            with draft.open("wb") as stream:
                notes = _write(source, target, stream)
            with draft.open("rb") as written:
                digest = hashlib.file_digest(written, "sha256").hexdigest()
            about = {"Name": output.name, "Format": target.format, "SHA-256": digest}
            about["Note"] = " ".join(notes)
            text = datasheet(corpus, connection, selection, contents, about, identify=identify)
            sheet_draft.write_text(text, encoding="utf-8")
    return Exported(contents.blocks, notes, sheet)
