"""A user's file of any size as a stream of text, unpacked if it is gzip, Zstandard, bzip2 or xz."""

import bz2
import gzip
import io
import lzma
import math
import shutil
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, cast

from ugcmill.core.compression import zstd
from ugcmill.core.errors import UgcmillError
from ugcmill.core.formats.decoding import encoding_of

CHUNK = 2**20  # bytes or characters that are read at a time
_DAMAGE = (zlib.error, lzma.LZMAError, zstd.ZstdError, OSError)


class InputFile:
    """A file that can be read again and again. One quick pass finds its size, end and encoding."""

    def __init__(self, path: Path, location: Path, max_bytes: float) -> None:
        self.path, self._location = path, location  # the first is for messages
        self.check_size(location.stat().st_size, max_bytes)
        with location.open("rb") as raw:
            self._magic = raw.read(10)
        self.is_zip = self._magic.startswith(b"PK\x03\x04")
        self.size = 0  # unpacked
        self._sample = self._end = b""
        try:
            self._survey(max_bytes)
        except EOFError:
            raise self.cut_short("its packed data") from None
        except _DAMAGE as error:
            raise UgcmillError(f"{path} cannot be unpacked ({error}). Get it again.") from None

    def _survey(self, max_bytes: float) -> None:
        with self.binary() as stream:
            while not self.is_zip and (chunk := stream.read(CHUNK)):
                chunk += stream.readline(CHUNK)
                if not self.size:
                    self._sample = chunk
                elif len(self._sample) < 2 * CHUNK and not chunk.isascii() and 0 not in chunk:
                    # Only such lines tell encodings apart, and the first may come late.
                    self._sample += b"".join(x for x in chunk.splitlines(True) if not x.isascii())
                self.size += len(chunk)
                self._end = (self._end + chunk[-4096:])[-4096:]
                self.check_size(self.size, max_bytes)

    def binary(self) -> IO[bytes]:
        """Open its unpacked bytes."""
        if self._magic.startswith(b"\x1f\x8b"):
            return cast(IO[bytes], gzip.open(self._location))
        if self._magic.startswith(b"\x28\xb5\x2f\xfd"):
            # Reddit dumps are packed with --long=31, past the library's default.
            options = {int(zstd.DecompressionParameter.window_log_max): 31}
            return cast(IO[bytes], zstd.open(self._location, options=options))
        if self._magic.startswith(b"\xfd7zXZ"):
            return lzma.open(self._location)
        if self._magic.startswith(b"BZh") and self._magic.endswith(b"1AY&SY"):
            return bz2.open(self._location)
        return self._location.open("rb")

    @cached_property
    def _encoding(self) -> str:
        return encoding_of(self.path, self._sample)

    def text(self) -> IO[str]:
        """Open its text, with every kind of line end as \\n."""
        encoding = self._encoding  # before there is a stream to close
        stream = io.TextIOWrapper(self.binary(), encoding, errors="replace")
        if stream.read(1) != "\ufeff":
            stream.seek(0)
        return stream

    def lines(self, max_length: int) -> Iterator[str]:
        """Read its lines, and refuse one that is too long to hold."""
        with self.text() as stream:
            while line := stream.readline(max_length):
                if len(line) == max_length:
                    raise UgcmillError(
                        f"{self.path} has a line of over {max_length:,} characters, the limit."
                    )
                yield line

    @cached_property
    def head(self) -> str:
        """The start of its text."""
        with self.text() as stream:
            return stream.read(2**16)

    @property
    def tail(self) -> str:
        """The end of its text. Only the ASCII characters are right."""
        return self._end.replace(b"\0", b"").decode("latin-1")

    def check_size(self, size: int, max_bytes: float) -> None:
        """Refuse a file that holds more than a limit."""
        if size > max_bytes:
            raise UgcmillError(
                f"{self.path} holds over {max_bytes // 10**6:,} MB, the limit. Split it."
            )

    def cut_short(self, within: str, otherwise: str = "") -> UgcmillError:
        """Make the error for a file that ends too early."""
        return UgcmillError(
            f"{self.path} is cut short: it ends in the middle of {within}. "
            f"Download or export it again. {otherwise}".rstrip()
        )


@contextmanager
def open_input(path: Path, max_bytes: float = math.inf) -> Iterator[InputFile]:
    """Open a file, a pipe or "-" (stdin), that holds at most so many bytes when unpacked."""
    is_stdin = str(path) == "-"
    if not is_stdin and (path.is_dir() or not path.exists()):
        raise UgcmillError(f"There is no file {path}. Name a CSV, TSV, XLSX or JSONL table.")
    if not is_stdin and path.is_file():
        yield InputFile(path, path, max_bytes)
        return
    with TemporaryDirectory() as folder:  # a pipe can be read only once
        source = nullcontext(sys.stdin.buffer) if is_stdin else path.open("rb")
        with source as pipe, (copy := Path(folder, "input")).open("wb") as target:
            shutil.copyfileobj(pipe, target)
        yield InputFile(path, copy, max_bytes)
