"""Ids that last: across reruns, routes, and a post's move to another page."""

from collections import Counter
from collections.abc import Iterable, Sequence

from ugcmill.core.extraction import Thread
from ugcmill.core.formatting import storable
from ugcmill.core.identity.ids import digest, letters, places_of, post_id, post_key
from ugcmill.core.records import Block, Kind
from ugcmill.core.text.language import block_language
from ugcmill.crawler.extract.records import Content, Post


def thread_id(key: str) -> str:
    """Give the id of the thread that a URL's key names."""
    return digest("thread", key)


def _key(thread: str, post: Post, by_id: bool) -> str:
    date = None if post.relative_date else post.date
    return post_key(thread, post.source_id if by_id else None, post.author, date, post.text)


def _restarts(thread: Thread, posts: Sequence[Post]) -> bool:
    """Whether a later page numbers its posts from the start again."""
    places = places_of([post.source_id for post in posts]) if thread.page_number > 1 else []
    return bool(places) and places[0] <= 1 and places[1:2] in ([], [places[0] + 1])


def _distinct(keys: Sequence[str], texts: Iterable[str]) -> list[str]:
    """Where keys clash, the text tells them apart; true twins are counted off."""
    clashes = Counter(keys)
    twins: Counter[str] = Counter()
    ids = []
    for key, text in zip(keys, texts, strict=True):
        if clashes[key] > 1:
            key = digest(key, letters(text))
            twins[key] += 1
            key = digest(key, str(twins[key]))
        ids.append(key)
    return ids


def post_blocks(
    url: str, thread: Thread, posts: Sequence[Post], positions: Iterable[int] | None = None
) -> list[Block]:
    """Make the blocks for a page's posts, with their ids and parents."""
    # Pages repeat a post as "best answer" or "most helpful".
    uses = Counter(post.source_id for post in posts)
    unique = {
        (post.source_id, letters(post.text))
        if post.source_id and uses[post.source_id] > 1
        else id(post): post
        for post in posts
    }
    places = dict(zip(map(id, posts), positions or (), strict=False))
    kept = list(unique.values())
    by_id = not _restarts(thread, kept)
    ids = _distinct([_key(thread.id, post, by_id) for post in kept], (post.text for post in kept))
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
    """Make the blocks for the passages of a page's main text."""
    passages = {letters(passage): passage for passage in content.passages}
    passages.pop(letters(thread.title or ""), None)  # a heading alone is no text
    return [
        Block(
            id=digest(thread.id, "passage", spelled),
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
        for position, (spelled, passage) in enumerate(passages.items(), 1)
    ]
