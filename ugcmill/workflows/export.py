"""Blocks out of a corpus, with pseudonyms unless the owner asks for names."""

import sys
from collections.abc import Iterator
from pathlib import Path

from ugcmill.core.errors import UsageError
from ugcmill.core.settings import FILE_NAME
from ugcmill.storage.corpus import DATABASE_NAME, open_corpus
from ugcmill.storage.exports import WRITERS
from ugcmill.storage.output import whole_file
from ugcmill.storage.predictions import all_annotators
from ugcmill.storage.selection import Selection, StoredBlock, select_blocks
from ugcmill.workflows.filters import resolve

__all__ = ["Selection", "export"]


def _format(name: str | None, output: Path | None) -> str:
    ending = output.suffix[1:].lower() if output else ""
    chosen = name.lower() if name else {"": "jsonl", "ndjson": "jsonl"}.get(ending, ending)
    if chosen not in WRITERS:
        raise UsageError(f'Cannot write "{chosen}". Choose with --format: {", ".join(WRITERS)}.')
    return chosen


def export(
    folder: Path,
    output: Path | None = None,
    format_name: str | None = None,
    selection: Selection = Selection(),  # noqa: B008
    since: str | None = None,
    identify: bool = False,
) -> int:
    """Writes to stdout if there is no `output`, and gives the number of blocks."""
    write = WRITERS[_format(format_name, output)]
    if output and output.resolve() in [(folder / n).resolve() for n in (DATABASE_NAME, FILE_NAME)]:
        raise UsageError(f"{output} is part of the corpus. Name another file.")
    count = 0
    with open_corpus(folder) as corpus, corpus.database.read() as connection:
        mask = corpus.mask()
        stored = select_blocks(connection, resolve(corpus, selection, since))
        models = [model.name for model in all_annotators(connection)]

        def blocks() -> Iterator[StoredBlock]:
            nonlocal count
            for block in stored:
                count += 1
                yield block if identify else block.masked(mask)

        if output:
            with whole_file(output) as draft, draft.open("wb") as stream:
                write(blocks(), stream, models)
        else:
            write(blocks(), sys.stdout.buffer, models)
    return count
