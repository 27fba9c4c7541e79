"""The formats that blocks are written in. A format is one function in `WRITERS`."""

import hashlib
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from operator import attrgetter
from typing import Any, BinaryIO, TextIO

from ugcmill.core.formats.files import LIST_SEPARATOR, csv_writer
from ugcmill.core.formats.parquet import write_parquet_rows
from ugcmill.core.privacy.mask import Mask, leads_somewhere
from ugcmill.export.columns import columns, rows
from ugcmill.storage.annotations import Annotation
from ugcmill.storage.posts.read import FIELDS, StoredBlock

# Takes the blocks, where to write, and the names of the models that annotated the corpus.
# May give notes on what a reader would otherwise miss.
Writer = Callable[[Iterable[StoredBlock], BinaryIO, Sequence[str]], list[str] | None]

ID_FIELDS = (
    "id", "url", "permalink", "sha256", "thread_id", "parent_id", "site", "kind", "lang", "rating",
    "label", "ugc_score", "model", "on_topic", "duplicate_of", "flags", "cause", "valence",
)  # fmt: skip

# JSON allows these bare, but they break lines for some readers, or drive a terminal.
_UNSAFE = re.compile(r"[\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_values = attrgetter(*FIELDS)
_as_json = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


@contextmanager
def _as_text(stream: BinaryIO) -> Iterator[TextIO]:
    text = io.TextIOWrapper(stream, encoding="utf-8", errors="replace", newline="")
    try:
        yield text
    finally:
        text.detach()  # flushes, and leaves stdout open


def as_record(block: StoredBlock) -> dict[str, Any]:
    record = dict(zip(FIELDS, _values(block), strict=True))
    record["annotations"] = {
        model: {name: getattr(annotation, name) for name in Annotation.__slots__}
        for model, annotation in block.annotations.items()
    }
    return record


def text_hash(block: StoredBlock) -> str:
    """Of the text as it was written, since pseudonyms differ from corpus to corpus."""
    return hashlib.sha256(block.text.encode(errors="replace")).hexdigest()


def id_record(block: StoredBlock, mask: Mask | None) -> dict[str, Any]:
    """What finds an unmasked block again. An address that could not be fetched is left out."""
    record = {name: getattr(block, name, None) for name in ID_FIELDS} | {"sha256": text_hash(block)}
    mask = mask and mask.within(block.thread_id, block.site)
    for name in ("url", "permalink"):
        address = record[name] or ""
        address = mask.address(address, block.site) if mask else address
        record[name] = address if leads_somewhere(address) else None
    return record


def write_json_records(records: Iterable[dict[str, Any]], stream: BinaryIO) -> None:
    with _as_text(stream) as text:
        for line in map(_as_json, records):
            if not line.isprintable():
                line = _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", line)
            text.write(line + "\n")


def _csv_cell(value: Any) -> Any:
    if isinstance(value, tuple):
        return LIST_SEPARATOR.join(value)
    return value.isoformat() if isinstance(value, datetime) else value


def write_csv_rows(header: Iterable[str], body: Iterable[Iterable[Any]], stream: BinaryIO) -> None:
    with _as_text(stream) as text:
        write = csv_writer(text)
        write(header)
        for row in body:
            write(map(_csv_cell, row))


def write_jsonl(blocks: Iterable[StoredBlock], stream: BinaryIO, _: Sequence[str] = ()) -> None:
    write_json_records(map(as_record, blocks), stream)


def write_csv(blocks: Iterable[StoredBlock], stream: BinaryIO, models: Sequence[str]) -> None:
    write_csv_rows(columns(models), rows(blocks, models), stream)


def write_xlsx(blocks: Iterable[StoredBlock], stream: BinaryIO, models: Sequence[str]) -> list[str]:
    from ugcmill.core.formats.xlsx import write_workbook

    return write_workbook(columns(models), rows(blocks, models), stream)


def write_parquet(blocks: Iterable[StoredBlock], stream: BinaryIO, models: Sequence[str]) -> None:
    write_parquet_rows(columns(models), rows(blocks, models), stream)


WRITERS: dict[str, Writer] = {
    "jsonl": write_jsonl,
    "csv": write_csv,
    "xlsx": write_xlsx,
    "parquet": write_parquet,
}
