"""A forum's dump or a review site's export, into a corpus as threads of blocks."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from ugcmill.core.errors import UgcmillError
from ugcmill.core.extraction import Thread
from ugcmill.core.formats.tables import Row
from ugcmill.core.records import Block, Kind, Label
from ugcmill.core.text.language import main_language
from ugcmill.crawler.extract.ids import post_blocks, text_blocks, thread_id
from ugcmill.crawler.extract.records import Content
from ugcmill.crawler.sources.tables.rows import (
    BY_IMPORT,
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


def import_table(
    folder: Path,
    path: Path,
    options: ImportOptions = ImportOptions(),  # noqa: B008
    report: Callable[[int, int], None] = lambda done, total: None,
) -> Imported:
    """Import all rows of a file or none. Makes the corpus if there is none."""
    staging: Staging[Row, Entry]
    with open_staging() as staging:
        with open_rows(path, options) as (layout, rows):
            staging.add_rows(rows)
        reader = EntryReader(path, layout, options, staging.rows)
        total = staging.add_posts((_keys(entry), entry) for entry in reader.entries())
        staging.assign_threads()
        if layout.keeps_all:  # in a maker's export, a later row with the same id is an edit
            _refuse_clashes(path, staging)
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
            for id_, entries in staging.threads(PART_BYTES):
                parts = _parts(id_, entries, reader.lang, path)
                for part, merged in store_imported(connection, run, parts, corpus.topic):
                    new += sum(block.found_by == BY_IMPORT for block in merged.new)
                    edited += merged.edited
                    done += sum(block.found_by == BY_IMPORT for block in part.blocks)
                    report(done, max(done, total))
                threads += 1
            known = max(done, total) - new - edited
            if edited > known and not options.site and part.site == DEFAULT_SITE:
                raise UgcmillError(
                    f"{path} has the ids of {edited:,} posts imported before, with other texts. "
                    f"Name its site with --site NAME, or add --site {DEFAULT_SITE} if these are "
                    "edits. Nothing was imported."
                )
            finish_run(connection, run)
    return Imported(new, edited, known, threads, layout.name, reader.columns, [*reader.notes()])


def _keys(entry: Entry) -> PostKeys:
    post = entry.post
    subject = entry.title if post.kind is not Kind.REVIEW else None  # it has its own title
    url = (entry.url or "").partition("#")[0]
    stated = entry.thread or url or _REPLY.sub("", subject or "") or entry.article
    # A post with nothing to go by is its own thread.
    key = stated or post.source_id or f"{post.author}\n{post.date}\n{post.text}"
    is_timed = post.author and "T" in (post.date or "")
    twin = (post.author, post.date, "" if is_timed else "".join(post.text.split()))
    return PostKeys(
        entry.row,
        entry.site,
        post.source_id,
        post.parent_source_id,
        own_thread=thread_id(f"{BY_IMPORT}\n{entry.site}\n{key}"),
        follows_parent=bool(post.parent_source_id and not entry.thread),
        is_loose=bool(post.parent_source_id and not stated),
        text_hash=hash(post.text),
        twin_key=None if post.source_id else hash(twin),
        position=entry.position,
        moment=_moment(post.date) if post.date else None,
        size=1 + bool(entry.reply),
    )


def _moment(date: str) -> float:
    moment = datetime.fromisoformat(date if len(date) >= 10 else f"{date}-01-01"[:10])
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _refuse_clashes(path: Path, staging: Staging[Row, Entry]) -> None:
    clashes = RowTally()
    for row, first, id_ in staging.clashes():
        clashes.add(
            row,
            f'row {first} has the id "{id_}" too, with another text; '
            "give each post its own, or pass them over with --column id=",
        )
    clashes.refuse(path)


def _parts(
    id_: str, parts: Iterable[Sequence[tuple[int, Entry]]], lang: str | None, path: Path
) -> Iterator[ThreadPart]:
    thread = None
    for placed in parts:
        entries = [entry for _, entry in placed]
        thread = thread or _thread(id_, entries, lang, path)
        train_ok = all(entry.train_ok for entry in entries)
        opens = placed[0][0] == 1 and entries[0].position == 0
        blocks, own = _blocks(thread, placed), {place: entry.fields for place, entry in placed}
        posts = (block for block in blocks if block.kind is not Kind.TEXT)
        fields = {post.id: own.get(post.position or 0, {}) for post in posts}
        yield ThreadPart(thread, entries[0].site, blocks, train_ok, opens, fields)


def _thread(id_: str, entries: Sequence[Entry], lang: str | None, path: Path) -> Thread:
    first = entries[0]
    url = (first.url or f"{BY_IMPORT}:{path.name}").partition("#")[0]
    title = next(filter(None, (entry.title for entry in entries)), None)
    lang = first.lang or main_language((e.post.own_text for e in entries[:20]), lang)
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
            lang=block.lang if block.staff else entry.lang or block.lang,
            parent_id=None if parent_id == block.id else parent_id,
            label=Label.EDITORIAL if entry.editorial or block.staff else Label.UGC,
            model=BY_IMPORT,
        )

    blocks = [replace(block, label=Label.EDITORIAL, model=BY_IMPORT) for block in context]
    return [*blocks, *map(completed, found)]
