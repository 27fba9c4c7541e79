"""The formats that blocks are written in. A format is one function in `WRITERS`."""

import io
import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import BinaryIO, TextIO

from ugcmill.storage.output import csv_writer
from ugcmill.storage.selection import FIELDS, StoredBlock

Writer = Callable[[Iterable[StoredBlock], BinaryIO], None]

# JSON allows these bare, but they break lines for some readers, or drive a terminal.
_UNSAFE = re.compile(r"[\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


@contextmanager
def _as_text(stream: BinaryIO) -> Iterator[TextIO]:
    text = io.TextIOWrapper(stream, encoding="utf-8", errors="replace", newline="")
    try:
        yield text
    finally:
        text.detach()  # flushes, and leaves stdout open


def write_jsonl(blocks: Iterable[StoredBlock], stream: BinaryIO) -> None:
    with _as_text(stream) as text:
        for block in blocks:
            line = json.dumps({name: getattr(block, name) for name in FIELDS}, ensure_ascii=False)
            text.write(_UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", line) + "\n")


def write_csv(blocks: Iterable[StoredBlock], stream: BinaryIO) -> None:
    with _as_text(stream) as text:
        write = csv_writer(text)
        write(FIELDS)
        for block in blocks:
            cells = (getattr(block, name) for name in FIELDS)
            write("; ".join(cell) if isinstance(cell, tuple) else cell for cell in cells)


WRITERS: dict[str, Writer] = {"jsonl": write_jsonl, "csv": write_csv}
