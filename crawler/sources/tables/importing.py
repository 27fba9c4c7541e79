"""Importing files into a corpus: all of their rows, or none."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from ugcmill.core.errors import UgcmillError, UsageError
from ugcmill.core.formats.rows import Row
from ugcmill.core.records import BY_IMPORT, Progress, no_progress
from ugcmill.core.runs import RunKind
from ugcmill.crawler.sources.tables.columns import ImportOptions
from ugcmill.crawler.sources.tables.posts import DEFAULT_SITE, PostReader, RowPost, RowTally
from ugcmill.crawler.sources.tables.rows import open_rows
from ugcmill.crawler.sources.tables.threads import StagedFile, post_keys, thread_parts
from ugcmill.storage.crawl.runs import begin_run, finish_run
from ugcmill.storage.planner import refresh_statistics
from ugcmill.storage.posts.imports import imported_posts, store_imported
from ugcmill.storage.staging import Staging, open_staging
from ugcmill.storage.store import open_store

PART_BYTES = 3_000_000  # of a thread's posts that are in memory at a time
FIRST_STATISTICS = 1000  # posts, after which the database learns that its tables have grown


@dataclass(frozen=True, slots=True)
class Imported:
    """What an import did."""

    new: int
    edited: int
    known: int  # the corpus had them as they are
    threads: int
    layout: str | None  # the name of the export that it was recognised as
    columns: dict[str, str]  # by field
    notes: list[str]


_Staging = Staging[Row, tuple[int, RowPost]]  # with the number of its file


def import_table(
    folder: Path,
    paths: Path | Sequence[Path],
    options: ImportOptions = ImportOptions(),  # noqa: B008
    report: Progress = no_progress,
) -> Imported:
    """Import all rows of one or more files, or none. Makes the corpus if there is none."""
    if not paths:
        raise UsageError("Name a file to import.")
    with open_staging() as staging:
        listed = [paths] if isinstance(paths, Path) else paths
        files = [_stage(staging, number, path, options) for number, path in enumerate(listed)]
        total = staging.count_posts()
        if len(files) > 1:
            staging.drop_overlap()
        staging.assign_threads()
        _refuse_clashes(files, staging)
        done = new = edited = threads = 0
        with (
            open_store(folder, create=True, durable=False) as corpus,
            corpus.exclusive(),
            corpus.database.write() as connection,
        ):
            if staging.has_loose_replies():
                staging.add_stored(imported_posts(connection))
                staging.assign_threads()
            run, plan_anew_at = begin_run(connection, RunKind.IMPORT), FIRST_STATISTICS
            for thread_id, staged in staging.threads(PART_BYTES):
                parts = thread_parts(thread_id, staged, files)
                for part, merged in store_imported(connection, run, parts, corpus.topic):
                    new += sum(block.found_by == BY_IMPORT for block in merged.new)
                    edited += merged.edited
                    done += sum(block.found_by == BY_IMPORT for block in part.blocks)
                    report(done, total)
                    if done >= plan_anew_at:
                        refresh_statistics(connection)
                        plan_anew_at = 2 * done
                threads += 1
            known = total - new - edited
            if edited > known and not options.site and part.site == DEFAULT_SITE:
                raise UgcmillError(
                    f"{files[0].path} has the ids of {edited:,} posts imported before, with other "
                    f"texts. Name its site with --site NAME, or add --site {DEFAULT_SITE} if these "
                    "are edits. Nothing was imported."
                )
            finish_run(connection, run)
    notes = [f"{file.path.name}: " * (len(files) > 1) + n for file in files for n in file.notes]
    first = files[0]
    notes += (
        f"{file.path.name}: Read as {file.layout or 'a table'}."
        for file in files
        if file.layout != first.layout
    )
    return Imported(new, edited, known, threads, first.layout, first.columns, notes)


def _stage(staging: _Staging, number: int, path: Path, options: ImportOptions) -> StagedFile:
    with open_rows(path, options) as (layout, rows):
        staging.set_rows(rows)
    reader = PostReader(path, layout, options, staging.rows)
    is_final = layout.keeps_all  # in a maker's export, a later row with the same id is an edit
    staging.add_posts((post_keys(number, e, is_final), (number, e)) for e in reader.posts())
    return StagedFile(path, reader.lang, layout.name, reader.columns, [*reader.notes()])


def _refuse_clashes(files: Sequence[StagedFile], staging: _Staging) -> None:
    for file, clashes in groupby(staging.clashes(), key=lambda clash: clash[1]):
        wrong = RowTally()
        for id_, _, row, first_file, first_row in clashes:
            other = f"row {first_row}" + f" of {files[first_file].path}" * (first_file != file)
            wrong.add(
                row,
                f'{other} has the id "{id_}" too, with another text; '
                "give each post its own, or pass them over with --column id=",
            )
        wrong.refuse(files[file].path)
