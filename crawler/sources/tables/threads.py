"""Grouping imported posts into threads of blocks."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ugcmill.core.dates import start_of
from ugcmill.core.extraction import Thread
from ugcmill.core.formatting import storable
from ugcmill.core.records import BY_IMPORT, Block, Kind, Label
from ugcmill.core.text.language import block_language, main_language
from ugcmill.crawler.extract.ids import post_blocks, text_blocks, thread_id
from ugcmill.crawler.extract.records import Content
from ugcmill.crawler.sources.tables.posts import RowPost
from ugcmill.storage.posts.imports import ThreadPart
from ugcmill.storage.staging import PostKeys

_REPLY = re.compile(r"^(?:(?:re|aw): ?)+", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class StagedFile:
    """What remains to know of a file once its posts are staged."""

    path: Path
    lang: str | None
    layout: str | None
    columns: dict[str, str]
    notes: list[str]


def post_keys(file: int, entry: RowPost, is_final: bool) -> PostKeys:
    """Give what staging needs to put a post into its thread, and there into its place."""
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


def thread_parts(
    id_: str,
    parts: Iterable[Sequence[tuple[int, tuple[int, RowPost]]]],
    files: Sequence[StagedFile],
) -> Iterator[ThreadPart]:
    """Turn a thread's staged posts, each with its place and its file's number, into blocks."""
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


def _thread(id_: str, entries: Sequence[RowPost], file: StagedFile) -> Thread:
    first = entries[0]
    url = (first.url or f"{BY_IMPORT}:{storable(file.path.name)}").partition("#")[0]
    title = next(filter(None, (entry.title for entry in entries)), None)
    lang = first.lang or main_language((e.post.own_text for e in entries[:20]), file.lang)
    return Thread(id_, url, title, lang, page_number=1)


def _blocks(thread: Thread, placed: Sequence[tuple[int, RowPost]]) -> list[Block]:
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


def _language(block: Block, entry: RowPost) -> str | None:
    """Give a block's language. A company may answer in another one than its customer's."""
    if block.staff and entry.lang:
        return block_language(block.own_text, entry.lang)
    return entry.lang or block.lang
