"""Blocks out of a corpus, with pseudonyms unless the owner asks for names."""

import gzip
import hashlib
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Sequence
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name
from typing import BinaryIO, cast

from ugcmill.core.errors import MissingExtraError, UsageError
from ugcmill.core.formats.files import atomic_write, check_writable, is_device
from ugcmill.core.query import Query
from ugcmill.core.settings import FILE_NAME
from ugcmill.export.datasheet import ENDING, Contents, datasheet
from ugcmill.export.formats import FORMATS
from ugcmill.export.writers import Export
from ugcmill.storage.posts.read import select_blocks
from ugcmill.storage.store import DATABASE_NAME, SQLITE_ENDINGS, Store

_SYNONYMS = {"": "jsonl", "ndjson": "jsonl"}


@dataclass(frozen=True, slots=True)
class Exported:
    blocks: int
    notes: list[str]  # what whoever opens it should know
    datasheet: Path | None = None


@dataclass(frozen=True, slots=True)
class Target:
    output: Path | None  # or else stdout
    format: str
    ending: str  # of the file's name, before any .gz
    zipped: bool

    @property
    def is_folder(self) -> bool:
        is_named = self.output is not None and (self.output.is_dir() or not is_device(self.output))
        return FORMATS[self.format].folder and is_named and self.ending != "zip"


def _target(output: Path | None, name: str | None, identify: bool) -> Target:
    file = Path(output.name.lower() if output else "")
    zipped = file.suffix == ".gz"
    ending = (Path(file.stem) if zipped else file).suffix[1:]
    name = name.lower() if name else _SYNONYMS.get(ending, ending)
    if not (chosen := FORMATS.get(name)):
        raise UsageError(f'Cannot write "{name}". Choose with --format: {", ".join(FORMATS)}.')
    if ending != name and ending in FORMATS and FORMATS[ending].compressed:
        raise UsageError(f"{output} would not open: {name} is not {ending}. Name another file.")
    if zipped and chosen.compressed:
        raise UsageError(f"{name} is compressed already. Leave out .gz.")
    if not (chosen.masked or identify):
        raise UsageError("Raw pages show real names, and cannot be masked. Add --identify.")
    if chosen.binary and not output and sys.stdout.isatty():
        raise UsageError(f"{name} is not for a terminal. Add --output posts.{name}")
    if chosen.package and not find_spec(chosen.package):
        raise MissingExtraError(name, chosen.title)
    return Target(output, name, ending, zipped)


def export_target(folder: Path, output: Path | None, name: str | None, identify: bool) -> Target:
    """Choose the format, and check that it can be written there."""
    target = _target(output, name, identify)
    own = (FILE_NAME, *(DATABASE_NAME + ending for ending in SQLITE_ENDINGS))
    if output and output.resolve() in [(folder / part).resolve() for part in own]:
        raise UsageError(f"{output} is part of the corpus. Name another file.")
    if output and target.is_folder and output.is_file():
        raise UsageError(f"{output} is a file. Name a folder, or a file that ends in .zip.")
    if output and not (target.is_folder and output.is_dir()):
        check_writable(output)
    return target


def check_unattended(output: Path) -> None:
    """Check that an export can be written with no option but the name of its file."""
    try:
        _target(output, None, identify=False)
    except UsageError:
        endings = (name for name, one in FORMATS.items() if one.masked and not one.ending)
        raise UsageError(
            f"End the name in one of .{', .'.join(endings)}. Only JSONL and CSV take .gz, "
            "and WARC cannot be scheduled, since it shows real names."
        ) from None


def _write(export: Export, name: str, stream: BinaryIO) -> list[str]:
    chosen = FORMATS[name]
    with ExitStack() as stack:
        if export.zipped and not chosen.binary:  # a binary format has its own way
            stream = cast(BinaryIO, stack.enter_context(gzip.GzipFile("", "wb", 6, stream)))
        return resolve_name(chosen.writer)(export, stream) or []


def _write_folder(export: Export, name: str, folder: Path) -> list[str]:
    """Unpack a format's zip into a folder. No file is replaced until all are written."""
    with tempfile.TemporaryFile() as packed, ExitStack() as drafts:
        notes = _write(export, name, cast(BinaryIO, packed))
        folder.mkdir(exist_ok=True)
        with zipfile.ZipFile(packed) as archive:
            for member in archive.namelist():
                draft = drafts.enter_context(atomic_write(folder / member))
                with archive.open(member) as source, draft.open("wb") as file:
                    shutil.copyfileobj(source, file)
    return notes


def write_export(
    corpus: Store, selection: Query, target: Target, identify: bool, columns: Sequence[str] = ()
) -> Exported:
    """Write the blocks of a resolved query. A file gets a datasheet beside it."""
    output, contents = target.output, Contents()
    with corpus.database.read() as connection:
        mask = None if identify else corpus.mask()
        blocks = contents.counting(select_blocks(connection, selection))
        export = Export(connection, selection, blocks, mask, target.ending, target.zipped, columns)
        if not output or (is_device(output) and not target.is_folder):
            with output.open("wb") if output else nullcontext(sys.stdout.buffer) as device:
                notes = _write(export, target.format, device)
            return Exported(contents.blocks, notes)
        if target.is_folder:
            notes, sheet = _write_folder(export, target.format, output), output / ENDING.lstrip(".")
            about = {"Name": output.name, "Format": target.format, "Note": " ".join(notes)}
            text = datasheet(corpus, connection, selection, contents, about, identify=identify)
            with atomic_write(sheet) as draft:
                draft.write_text(text, encoding="utf-8")
            return Exported(contents.blocks, notes, sheet)
        sheet = output.with_name(output.name + ENDING)
        # Neither takes the place of an earlier one until both are written.
        with atomic_write(sheet) as sheet_draft, atomic_write(output) as draft:
            with draft.open("wb") as stream:
                notes = _write(export, target.format, stream)
            with draft.open("rb") as written:
                digest = hashlib.file_digest(written, "sha256").hexdigest()
            about = {"Name": output.name, "Format": target.format, "SHA-256": digest}
            about["Note"] = " ".join(notes)
            text = datasheet(corpus, connection, selection, contents, about, identify=identify)
            sheet_draft.write_text(text, encoding="utf-8")
    return Exported(contents.blocks, notes, sheet)
