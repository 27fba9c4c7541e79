"""A forum's dump or a review site's export, into a corpus as threads of blocks."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from ugcmill.core.errors import UgcmillError
from ugcmill.core.extraction import Thread
from ugcmill.core.records import Block, Kind, Label
from ugcmill.core.text.language import main_language
from ugcmill.crawler.extract.ids import post_blocks, text_blocks, thread_id
from ugcmill.crawler.extract.records import Content
from ugcmill.crawler.sources.tables.rows import (
    BY_IMPORT,
    DEFAULT_SITE,
    Entry,
    Layout,
    read_entries,
    refusal,
)
from ugcmill.storage.crawl.runs import RunKind, begin_run, finish_run
from ugcmill.storage.posts.imports import ImportedThread, store_imported, threads_of
from ugcmill.storage.store import open_store

__all__ = ["Imported", "Layout", "import_table"]

_REPLY = re.compile(r"^(?:(?:re|aw): ?)+", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Imported:
    new: int
    edited: int
    known: int  # the corpus had them as they are
    threads: int
    columns: dict[str, str]  # by field
    notes: list[str]


def _stated_thread(entry: Entry) -> str:
    """The best that a row says of its thread."""
    subject = entry.title if entry.post.kind is not Kind.REVIEW else None  # it has its own title
    url = (entry.url or "").partition("#")[0]
    return entry.thread or url or _REPLY.sub("", subject or "") or entry.article


def _thread_key(entry: Entry) -> str:
    """A post with nothing to go by is its own thread."""
    post = entry.post
    return _stated_thread(entry) or post.source_id or f"{post.author}\n{post.date}\n{post.text}"


def _ties(entry: Entry) -> list[tuple[str, str]]:
    """For a reply that says nothing of its thread: itself and its parent, by site and id."""
    post = entry.post
    if not post.parent_source_id or _stated_thread(entry):
        return []
    return [(entry.site, id_) for id_ in (post.source_id, post.parent_source_id) if id_]


def _in_threads(
    entries: Sequence[Entry], stored: Mapping[tuple[str, str], str]
) -> dict[str, list[Entry]]:
    """By thread id. A reply that names no thread goes where it is `stored`, or its parent is."""
    by_id = {(e.site, e.post.source_id): e for e in entries if e.post.source_id}
    keys: dict[int, str] = {}  # by row
    for entry in entries:
        if home := next(filter(None, map(stored.get, _ties(entry))), None):
            keys[entry.row] = home
    threads = defaultdict(list)
    for entry in entries:
        chain, top = {entry.row}, entry
        while not top.thread and top.row not in keys:
            parent = by_id.get((top.site, top.post.parent_source_id or ""))
            if parent is None or parent.row in chain:
                break
            chain.add(parent.row)
            top = parent
        key = keys.get(top.row) or thread_id(f"{BY_IMPORT}\n{top.site}\n{_thread_key(top)}")
        keys |= dict.fromkeys(chain, key)
        threads[key].append(entry)
    return threads


def _clashes(entries: Sequence[Entry]) -> dict[int, str]:
    first: dict[str | None, Entry] = {}
    return {
        entry.row: f'row {other.row} has the id "{entry.post.source_id}" too, with another text; '
        "give each post its own, or pass them over with --column id="
        for entry in entries
        if entry.post.source_id
        and (other := first.setdefault(entry.post.source_id, entry)).post.text != entry.post.text
    }


def _moment(entry: Entry) -> datetime:
    date = entry.post.date or ""
    moment = datetime.fromisoformat(date if len(date) >= 10 else f"{date}-01-01"[:10])
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _in_order(entries: Sequence[Entry]) -> list[Entry]:
    """Each post once: by position or date where all have one, and else as in the table."""
    unique = list({entry.post.source_id or entry.row: entry for entry in entries}.values())
    if all(entry.position is not None for entry in unique):
        return sorted(unique, key=lambda entry: entry.position or 0)
    return sorted(unique, key=_moment) if all(entry.post.date for entry in unique) else unique


def _thread(id_: str, entries: Sequence[Entry], lang: str | None, path: Path) -> ImportedThread:
    first = entries[0]
    url = (first.url or f"{BY_IMPORT}:{path.name}").partition("#")[0]
    title = next(filter(None, (entry.title for entry in entries)), None)
    lang = first.lang or main_language((e.post.own_text for e in entries[:20]), lang)
    thread = Thread(id_, url, title, lang, page_number=1)
    found = post_blocks(url, thread, [entry.post for entry in entries])
    # An article, and a parent that is no row of the table, are kept as context.
    ids = {block.text: block.id for block in reversed(found)}
    passages = [entry.article for entry in entries if entry.article]
    passages += (e.parent_text for e in entries if e.parent_text and e.parent_text not in ids)
    context = text_blocks(url, thread, Content(passages=passages))
    ids |= {block.text: block.id for block in context if block.text not in ids}
    source_ids = {entry.post.source_id for entry in entries}

    def completed(entry: Entry, block: Block) -> Block:
        parent = entry.post.parent_source_id
        no_parent = parent == entry.post.source_id or (parent == "0" and parent not in source_ids)
        parent_id = (None if no_parent else block.parent_id) or ids.get(entry.parent_text)
        return replace(
            block,
            url=entry.url or url,
            lang=entry.lang or block.lang,
            parent_id=None if parent_id == block.id else parent_id,
            label=Label.EDITORIAL if entry.editorial else Label.UGC,
            model=BY_IMPORT,
        )

    blocks = [replace(block, label=Label.EDITORIAL, model=BY_IMPORT) for block in context]
    blocks += (completed(*pair) for pair in zip(entries, found, strict=True))
    return ImportedThread(thread, first.site, blocks, all(entry.train_ok for entry in entries))


def import_table(
    folder: Path,
    path: Path,
    layout: Layout = Layout(),  # noqa: B008
    report: Callable[[int, int], None] = lambda done, total: None,
) -> Imported:
    """All rows or none. Makes the corpus if there is none."""
    table = read_entries(path, layout)
    threads = _in_threads(table.entries, {})
    if clashes := {row: why for one in threads.values() for row, why in _clashes(one).items()}:
        raise refusal(path, dict(sorted(clashes.items())))
    done = new = edited = 0
    with (
        open_store(folder, create=True) as corpus,
        corpus.exclusive(),
        corpus.database.write() as connection,
    ):
        ties = {tie for entry in table.entries for tie in _ties(entry)}
        if stored := threads_of(connection, BY_IMPORT, ties):
            threads = _in_threads(table.entries, stored)
        run = begin_run(connection, RunKind.IMPORT)
        for id_, entries in threads.items():
            thread = _thread(id_, _in_order(entries), table.lang, path)
            merged = store_imported(connection, run, thread, corpus.topic)
            new += sum(block.found_by == BY_IMPORT for block in merged.new)
            edited += merged.edited
            report(done := done + len(entries), len(table.entries))
        known = done - new - edited
        if edited > known and not layout.site and table.entries[0].site == DEFAULT_SITE:
            raise UgcmillError(
                f"{path} has the ids of {edited:,} posts imported before, with other texts. "
                f"Name its site with --site NAME, or add --site {DEFAULT_SITE} if these are edits. "
                "Nothing was imported."
            )
        finish_run(connection, run)
    return Imported(new, edited, known, len(threads), table.columns, table.notes)
