"""A corpus as ConvoKit reads it: utterances in conversations, with their speakers."""

import json
import shutil
import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from itertools import groupby
from operator import attrgetter
from typing import IO, Any, BinaryIO

from ugcmill.core.dates import assume_utc
from ugcmill.core.records import Kind
from ugcmill.core.stored_block import FIELDS, StoredBlock
from ugcmill.export.columns import chosen
from ugcmill.export.writers import Export, as_record

# An utterance has these outside its metadata. Its text is the writer's own words.
_NOT_IN_META = ("id", "own_text", "author")
_RENAMED = {"text": "text_with_quotes"}


def write_convokit(export: Export, stream: BinaryIO) -> None:
    """Write a ConvoKit corpus as a zip. Its JSON is ASCII, so that it reads in any locale."""
    names = [name for name in chosen(FIELDS, export.columns) if name not in _NOT_IN_META]
    kinds: dict[str, set[str]] = defaultdict(set)
    speakers: dict[str, str] = {}
    with (
        zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive,
        tempfile.TemporaryFile() as talks,
    ):
        with archive.open("utterances.jsonl", "w", force_zip64=True) as lines:
            for block, root, reply_to in _trees(export.blocks):
                record, speaker = as_record(block), _speaker(block)
                meta = {_RENAMED.get(name, name): record[name] for name in names}
                for name, value in meta.items():
                    kinds[name].add(str(list if isinstance(value, tuple) else type(value)))
                utterance: dict[str, Any] = {
                    "id": block.id,
                    "speaker": speaker,
                    "conversation_id": root,
                }
                utterance |= {"reply_to": reply_to, "timestamp": _timestamp(block.date)}
                lines.write(_json(utterance | {"text": block.own_text, "meta": meta}) + b"\n")
                speakers[speaker] = block.site
                if reply_to is None:
                    about = {"title": block.title, "site": block.site, "thread_id": block.thread_id}
                    talks.write(b"," * bool(talks.tell()) + _json({root: _entry(about)})[1:-1])
        _write_object(archive, "conversations.json", talks)
        archive.writestr(
            "speakers.json", _json({s: _entry({"site": at}) for s, at in speakers.items()})
        )
        archive.writestr("corpus.json", _json({}))
        archive.writestr("index.json", _json(_index(kinds)))


def _trees(blocks: Iterable[StoredBlock]) -> Iterator[tuple[StoredBlock, str, str | None]]:
    """Give each block with its root and its parent, which ConvoKit needs to be present.

    A post whose parent is unknown or not exported answers the first. A review starts its own tree.
    """
    for _, thread in groupby(blocks, attrgetter("thread_id")):
        roots: dict[str, str] = {}
        first = None
        for block in thread:
            parent = block.parent_id if block.parent_id in roots else None
            if parent is None and block.kind != Kind.REVIEW:
                parent, first = first, first or block.id
            roots[block.id] = roots[parent] if parent else block.id
            yield block, roots[block.id], parent


def _speaker(block: StoredBlock) -> str:
    """Name a block's speaker. Each unnamed writer is one, and so is a name on each site."""
    return f"{block.author}@{block.site}" if block.author else f"unknown-{block.id}"


def _timestamp(date: str | None) -> int | None:
    """Give Unix seconds, or None for a date that is no day. A time without a zone is UTC."""
    with suppress(ValueError, OverflowError):
        return int(assume_utc(datetime.fromisoformat(date or "")).timestamp())
    return None


def _entry(meta: dict[str, Any]) -> dict[str, Any]:
    return {"meta": meta, "vectors": []}


def _index(kinds: dict[str, set[str]]) -> dict[str, Any]:
    text, nothing = [str(str)], {str(type(None))}
    return {
        "utterances-index": {name: sorted(met - nothing) for name, met in kinds.items()},
        "speakers-index": {"site": text},
        "conversations-index": dict.fromkeys(("title", "site", "thread_id"), text),
        "overall-index": {},
        "version": 1,
    }


def _json(value: Any) -> bytes:
    return json.dumps(value).encode()


def _write_object(archive: zipfile.ZipFile, name: str, members: IO[bytes]) -> None:
    members.seek(0)
    with archive.open(name, "w", force_zip64=True) as file:
        file.write(b"{")
        shutil.copyfileobj(members, file)
        file.write(b"}")
