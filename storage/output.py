"""Writing files that are whole, and tables whose cells stay text."""

import csv
import secrets
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from ugcmill.core.errors import UgcmillError

_FORMULA_STARTS = tuple("=+-@＝＋－＠\t\r\n")


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """A draft to write to. It becomes `path` only if the block ends without an error."""
    if path.is_dir():
        raise UgcmillError(f"{path} is a folder. Name a file to write.")
    if not path.parent.is_dir():
        raise UgcmillError(f"Cannot write {path}: there is no folder {path.parent}.")
    if path.exists() and not path.is_file():  # a pipe or a device must not be replaced
        yield path
        return
    target = path.resolve()
    draft = target.with_name(f".{secrets.token_hex(4)}.{target.name}")
    try:
        yield draft
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _cell(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = value.replace("\0", "\ufffd")
    return f"'{text}" if text.startswith(_FORMULA_STARTS) else text


def csv_writer(stream: TextIO) -> Callable[[Iterable[object]], object]:
    """Writes rows that Excel opens with accents right and no live formula.

    Open the stream with encoding="utf-8" and newline="".
    """
    stream.write("\ufeff")
    writer = csv.writer(stream, quoting=csv.QUOTE_ALL)
    return lambda row: writer.writerow(map(_cell, row))
