"""Reading users' text files, writing files that are whole, and CSV whose cells stay text."""

import csv
import re
import secrets
import shutil
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from ugcmill.core.errors import UgcmillError

LIST_SEPARATOR = "; "  # within a cell
_CONTROLS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_FORMULA_STARTS = tuple("=+-@＝＋－＠\t\r\n")


def encoding_of(path: Path, sample: bytes) -> str:
    """Name the encoding in which a user's file was saved."""
    import chardet

    encoding = chardet.detect(
        sample,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        max_bytes=max(len(sample), 1),
        prefer_superset=True,
    )["encoding"]
    if encoding is None:
        raise UgcmillError(
            f"{path} is not a table that ugcmill can read. Save it as CSV, TSV, XLSX or JSONL."
        )
    return encoding


def decode(path: Path, content: bytes) -> str:
    """Give the text of a user's file, in whatever encoding it was saved."""
    return content.decode(encoding_of(path, content), errors="replace").removeprefix("\ufeff")


def check_writable(path: Path) -> None:
    """Refuse a path that names a folder, or lies in none."""
    if path.is_dir():
        raise UgcmillError(f"{path} is a folder. Name a file to write.")
    if not path.parent.is_dir():
        raise UgcmillError(f"Cannot write {path}: there is no folder {path.parent}.")


def is_device(path: Path) -> bool:
    """Say whether it is a device or a pipe. These can be written to, but must not be replaced."""
    return path.exists() and not path.is_file()


@contextmanager
def _ending_in_order() -> Iterator[None]:
    """SIGTERM and a closed terminal would end the process at once, and leave the draft behind."""
    names = ("SIGTERM", "SIGHUP") if threading.current_thread() is threading.main_thread() else ()
    known = (getattr(signal, name) for name in names if hasattr(signal, name))
    fatal = [number for number in known if signal.getsignal(number) is signal.SIG_DFL]
    for number in fatal:
        signal.signal(number, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Give a draft to write to. It becomes `path` only if the block ends without an error."""
    check_writable(path)
    if is_device(path):
        yield path
        return
    with _ending_in_order(), _draft_of(path) as draft:
        yield draft


@contextmanager
def _draft_of(path: Path) -> Iterator[Path]:
    target = path.resolve()
    # Not hidden: after a power cut it may hold real names, and must be seen.
    draft = target.with_name(f"{target.name}.{secrets.token_hex(4)}.part")
    try:
        yield draft
        with suppress(OSError):  # a file that its owner has made private stays so
            shutil.copymode(target, draft)
        draft.replace(target)
    except PermissionError as error:
        if str(error.filename) != str(draft):
            raise
        raise UgcmillError(
            f"Cannot write {path}: {error.strerror}. Close it, or choose another place."
        ) from None
    finally:
        draft.unlink(missing_ok=True)


def _sign(control: re.Match[str]) -> str:
    return chr(0x2400 + ord(control[0])) if control[0] < " " else "\ufffd"


def visible(text: str) -> str:
    """Put signs such as ␀ and ␛ for what XML forbids, pandas cuts at, or a terminal obeys."""
    return text if text.isprintable() else _CONTROLS.sub(_sign, text)


def _cell(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = visible(value)
    return f"'{text}" if text.startswith(_FORMULA_STARTS) else text


def csv_writer(stream: TextIO) -> Callable[[Iterable[object]], object]:
    """Give a function that writes rows which Excel opens with accents right and no live formula.

    Open the stream with encoding="utf-8" and newline="".
    """
    stream.write("\ufeff")
    writer = csv.writer(stream, quoting=csv.QUOTE_ALL)
    return lambda row: writer.writerow(map(_cell, row))
