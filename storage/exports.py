"""The formats that blocks are written in. A format is one function in `WRITERS`."""

import io
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, BinaryIO, TextIO

from ugcmill.storage.output import csv_writer
from ugcmill.storage.predictions import Annotation
from ugcmill.storage.selection import FIELDS, StoredBlock

# Takes the blocks, where to write, and the names of the models that annotated the corpus.
Writer = Callable[[Iterable[StoredBlock], BinaryIO, Sequence[str]], None]

# JSON allows these bare, but they break lines for some readers, or drive a terminal.
_UNSAFE = re.compile(r"[\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


@contextmanager
def _as_text(stream: BinaryIO) -> Iterator[TextIO]:
    text = io.TextIOWrapper(stream, encoding="utf-8", errors="replace", newline="")
    try:
        yield text
    finally:
        text.detach()  # flushes, and leaves stdout open


def as_record(block: StoredBlock) -> dict[str, Any]:
    annotations = {
        model: {name: getattr(annotation, name) for name in Annotation.__slots__}
        for model, annotation in block.annotations.items()
    }
    return {name: getattr(block, name) for name in FIELDS} | {"annotations": annotations}


def write_jsonl(blocks: Iterable[StoredBlock], stream: BinaryIO, _: Sequence[str] = ()) -> None:
    with _as_text(stream) as text:
        for block in blocks:
            line = json.dumps(as_record(block), ensure_ascii=False)
            text.write(_UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", line) + "\n")


def write_csv(blocks: Iterable[StoredBlock], stream: BinaryIO, models: Sequence[str] = ()) -> None:
    """A spreadsheet cannot sort by a nested value, so each model gets columns of its own."""
    plain = [name for name in FIELDS if name != "annotations"]
    spread = [(model, part) for part in ("score", "review", "version") for model in models]
    # A model trained on ugc labels must not take the name of the block's own `ugc_score`.
    names = [f"{model}_{part}" for model, part in spread]
    with _as_text(stream) as text:
        write = csv_writer(text)
        write([*plain, *(f"model_{name}" if name in plain else name for name in names)])
        for block in blocks:
            cells = [getattr(block, name) for name in plain]
            cells += (getattr(block.annotations.get(model), part, None) for model, part in spread)
            write("; ".join(cell) if isinstance(cell, tuple) else cell for cell in cells)


WRITERS: dict[str, Writer] = {"jsonl": write_jsonl, "csv": write_csv}
