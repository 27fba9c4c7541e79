"""The files that users name, and writing one so that it is whole, or else as it was."""

import os
import secrets
import shutil
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ugcmill.core.errors import UgcmillError


def user_path(file: str | os.PathLike[str]) -> Path:
    """Make a path of a file's name, in which ~ may stand for the home folder."""
    # Path.expanduser fails on other names that start so, such as Excel's lock file ~$book.xlsx.
    return Path(os.path.expanduser(file))  # noqa: PTH111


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
def _cleaning_up_on_signals() -> Iterator[None]:
    """Turn SIGTERM and a closed terminal into SystemExit, so that the draft is removed."""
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
    with _cleaning_up_on_signals(), _draft_of(path) as draft:
        yield draft


def write_text(path: Path, text: str) -> None:
    """Write a text as UTF-8, with its line ends as they are. It appears whole or not at all."""
    with atomic_write(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="")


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
