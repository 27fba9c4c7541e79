"""A forum's dump or a review site's export, into a corpus as threads of blocks."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

from ugcmill.core.dates import start_of
from ugcmill.core.errors import UgcmillError, UsageError
from ugcmill.core.extraction import Thread
from ugcmill.core.formats.tables import Row
from ugcmill.core.records import BY_IMPORT, Block, Kind, Label, Progress, no_progress
from ugcmill.core.text.language import block_language, main_language
from ugcmill.crawler.extract.ids import post_blocks, text_blocks, thread_id
from ugcmill.crawler.extract.records import Content
from ugcmill.crawler.sources.tables.rows import (
    DEFAULT_SITE,
    Entry,
    EntryReader,
    ImportOptions,
    RowTally,
    open_rows,
)
from ugcmill.storage.crawl.runs import RunKind, begin_run, finish_run
from ugcmill.storage.posts.imports import ThreadPart, imported_posts, store_imported
from ugcmill.storage.staging import PostKeys, Staging, open_staging
from ugcmill.storage.store import open_store

__all__ = ["ImportOptions", "Imported", "import_table"]

PART_BYTES = 3_000_000  # of a thread's posts that are in memory at a time
_REPLY = re.compile(r"^(?:(?:re|aw): ?)+", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Imported:
    new: int
    edited: int
    known: int  # the corpus had them as they are
    threads: int
    layout: str | None  # the name of the export that it was recognised as
    columns: dict[str, str]  # by field
    notes: list[str]


@dataclass(frozen=True, slots=True)
class _File:
    """What remains to know of a file once its posts are staged."""

    path: Path
    lang: str | None
    layout: str | None
    columns: dict[str, str]
    notes: list[str]


_Staging = Staging[Row, tuple[int, Entry]]  # with the number of its file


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
                staging.add_stored(imported_posts(connection, BY_IMPORT))
                staging.assign_threads()
            run = begin_run(connection, RunKind.IMPORT)
            for parts in _threads(staging, files):
                for part, merged in store_imported(connection, run, parts, corpus.topic):
                    new += sum(block.found_by == BY_IMPORT for block in merged.new)
                    edited += merged.edited
                    done += sum(block.found_by == BY_IMPORT for block in part.blocks)
                    report(done, total)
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


def _stage(staging: _Staging, number: int, path: Path, options: ImportOptions) -> _File:
    with open_rows(path, options) as (layout, rows):
        staging.set_rows(rows)
    reader = EntryReader(path, layout, options, staging.rows)
    is_final = layout.keeps_all  # in a maker's export, a later row with the same id is an edit
    staging.add_posts((_keys(number, e, is_final), (number, e)) for e in reader.entries())
    return _File(path, reader.lang, layout.name, reader.columns, [*reader.notes()])


def _keys(file: int, entry: Entry, is_final: bool) -> PostKeys:
    post = entry.post
    subject = entry.title if post.kind is not Kind.REVIEW else None  # it has its own title
    url = (entry.url or "").partition("#")[0]
    stated = entry.thread or url or _REPLY.sub("", subject or "") or entry.article
    # A post with nothing to go by is its own thread.
    key = stated or post.source_id or f"{post.author}\n{post.date}\n{post.text}"
    is_timed = post.author and "T" in (post.date or "")
    twin = (post.author, post.date, "" if is_timed else "".join(post.text.split()))
    return PostKeys(
        file,
        entry.row,
        entry.site,
        post.source_id,
        post.parent_source_id,
        own_thread=thread_id(f"{BY_IMPORT}\n{entry.site}\n{key}"),
        follows_parent=bool(post.parent_source_id and not entry.thread),
        is_loose=bool(post.parent_source_id and not stated),
        is_final=is_final,
        text_hash=hash(post.text),
        twin_key=None if post.source_id else hash(twin),
        position=entry.position,
        moment=start_of(post.date).timestamp() if post.date else None,
        size=1 + bool(entry.reply),
    )


def _refuse_clashes(files: Sequence[_File], staging: _Staging) -> None:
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


def _threads(staging: _Staging, files: Sequence[_File]) -> Iterator[Iterator[ThreadPart]]:
    return (_parts(id_, parts, files) for id_, parts in staging.threads(PART_BYTES))


def _parts(
    id_: str, parts: Iterable[Sequence[tuple[int, tuple[int, Entry]]]], files: Sequence[_File]
) -> Iterator[ThreadPart]:
    thread = None
    for part in parts:
        placed = [(place, entry) for place, (_, entry) in part]
        entries = [entry for _, entry in placed]
        thread = thread or _thread(id_, entries, files[part[0][1][0]])
        train_ok = all(entry.train_ok for entry in entries)
        opens = placed[0][0] == 1 and entries[0].position == 0
        blocks, own = _blocks(thread, placed), {place: entry.fields for place, entry in placed}
        posts = (block for block in blocks if block.kind is not Kind.TEXT)
        fields = {post.id: own.get(post.position or 0, {}) for post in posts}
        yield ThreadPart(thread, entries[0].site, blocks, train_ok, opens, fields)


def _thread(id_: str, entries: Sequence[Entry], file: _File) -> Thread:
    first = entries[0]
    url = (first.url or f"{BY_IMPORT}:{file.path.name}").partition("#")[0]
    title = next(filter(None, (entry.title for entry in entries)), None)
    lang = first.lang or main_language((e.post.own_text for e in entries[:20]), file.lang)
    return Thread(id_, url, title, lang, page_number=1)


def _blocks(thread: Thread, placed: Sequence[tuple[int, Entry]]) -> list[Block]:
    posts = [
        (place, entry, post)
        for start, entry in placed
        for place, post in enumerate(filter(None, (entry.post, entry.reply)), start)
    ]
    found = post_blocks(thread.url, thread, [p for *_, p in posts], [place for place, *_ in posts])
    # An article, and a parent that is no row of the table, are kept as context.
    ids = {block.text: block.id for block in reversed(found)}
    passages = [entry.article for _, entry in placed if entry.article]
    passages += (e.parent_text for _, e in placed if e.parent_text and e.parent_text not in ids)
    context = text_blocks(thread.url, thread, Content(passages=passages))
    ids |= {block.text: block.id for block in context if block.text not in ids}
    entries = {place: entry for place, entry, _ in posts}
    has_post_zero = any(entry.post.source_id == "0" for _, entry in placed)

    def completed(block: Block) -> Block:
        entry = entries[block.position or 0]
        no_parent = entry.post.parent_source_id == "0" and not (has_post_zero or block.staff)
        parent_id = None if no_parent or block.parent_id == block.id else block.parent_id
        parent_id = parent_id or ids.get(entry.parent_text)
        return replace(
            block,
            url=entry.url or thread.url,
            lang=_language(block, entry),
            parent_id=None if parent_id == block.id else parent_id,
            label=Label.EDITORIAL if entry.editorial or block.staff else Label.UGC,
            model=BY_IMPORT,
        )

    blocks = [replace(block, label=Label.EDITORIAL, model=BY_IMPORT) for block in context]
    return [*blocks, *map(completed, found)]


def _language(block: Block, entry: Entry) -> str | None:
    """A company may answer in another language than its customer's."""
    if block.staff and entry.lang:
        return block_language(block.own_text, entry.lang)
    return entry.lang or block.lang
