"""Ids that last: across reruns, routes, and a post's move to another page."""

from collections import Counter
from collections.abc import Iterable, Sequence
from hashlib import blake2b

from ugcmill.core.extraction import Thread
from ugcmill.core.records import Block, Kind
from ugcmill.core.text.language import block_language
from ugcmill.crawler.extract.records import Content, Post


def _digest(*parts: str) -> str:
    return blake2b("\0".join(parts).encode(errors="replace"), digest_size=10).hexdigest()


def thread_id(key: str) -> str:
    return _digest("thread", key)


def post_id(thread: str, source_id: str) -> str:
    return _digest(thread, "id", source_id)


def storable(text: str) -> str:
    """JSON can spell a NUL or half an emoji, which is no text that a file or a database takes."""
    text = text.replace("\0", "")
    return text if text.isascii() else text.encode(errors="replace").decode()


def _letters(text: str) -> str:
    return "".join(text.split())


def _key(thread: str, post: Post) -> str:
    if post.source_id:
        return post_id(thread, post.source_id)
    date = "" if post.relative_date else post.date or ""
    if post.author and "T" in date:
        return _digest(thread, "time", post.author, date)
    return _digest(thread, "text", post.author or "", date, _letters(post.text))


def _distinct(keys: Sequence[str], texts: Iterable[str]) -> list[str]:
    """Where keys clash, the text tells them apart; true twins are counted off."""
    clashes = Counter(keys)
    twins: Counter[str] = Counter()
    ids = []
    for key, text in zip(keys, texts, strict=True):
        if clashes[key] > 1:
            key = _digest(key, _letters(text))
            twins[key] += 1
            key = _digest(key, str(twins[key]))
        ids.append(key)
    return ids


def post_blocks(
    url: str, thread: Thread, posts: Sequence[Post], positions: Iterable[int] | None = None
) -> list[Block]:
    # Pages repeat a post as "best answer" or "most helpful".
    uses = Counter(post.source_id for post in posts)
    unique = {
        (post.source_id, _letters(post.text))
        if post.source_id and uses[post.source_id] > 1
        else id(post): post
        for post in posts
    }
    places = dict(zip(map(id, posts), positions or (), strict=False))
    kept = list(unique.values())
    ids = _distinct([_key(thread.id, post) for post in kept], (post.text for post in kept))
    id_of = dict(zip(map(id, kept), ids, strict=True))

    def parent(post: Post) -> str | None:
        if post.parent and id(post.parent) in id_of:
            return id_of[id(post.parent)]
        source_id = post.parent.source_id if post.parent else post.parent_source_id
        return source_id and post_id(thread.id, source_id)

    return [
        Block(
            id=id_of[id(post)],
            url=url,
            kind=post.kind,
            text=storable(post.text),
            own_text=(own_text := storable(post.own_text)),
            thread_id=thread.id,
            author=post.author and storable(post.author),
            date=post.date,
            permalink=post.permalink and storable(post.permalink),
            title=thread.title,
            parent_id=parent(post),
            position=places.get(id(post), position),
            rating=post.rating,
            lang=block_language(own_text, thread.lang),
            staff=post.staff,
            found_by=post.found_by,
            source_id=post.source_id and storable(post.source_id),
            relative_date=post.relative_date,
        )
        for position, post in enumerate(kept, 1)
    ]


def text_blocks(url: str, thread: Thread, content: Content) -> list[Block]:
    passages = {_letters(passage): passage for passage in content.passages}
    passages.pop(_letters(thread.title or ""), None)  # a heading alone is no text
    return [
        Block(
            id=_digest(thread.id, "passage", letters),
            url=url,
            kind=Kind.TEXT,
            text=passage,
            own_text=passage,
            thread_id=thread.id,
            author=content.author and storable(content.author),
            date=content.date,
            title=thread.title,
            position=position,
            lang=block_language(passage, thread.lang),
            found_by="main text",
        )
        for position, (letters, passage) in enumerate(passages.items(), 1)
    ]
