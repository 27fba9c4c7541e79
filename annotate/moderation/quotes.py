"""Find what posts quote that nobody else in their thread wrote. It counts as their own words."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from ugcmill.core.annotations import Post
from ugcmill.core.text.quotes import searchable, unattributed
from ugcmill.storage.database import Connection
from ugcmill.storage.posts.context import texts_around

REACH = 300  # posts before and after, in which a quote is looked for


def with_own_quotes(connection: Connection, posts: Iterable[Post]) -> Iterator[Post]:
    """Give those of the posts that hold such a quote, with `own_quotes` filled in."""
    doubtful = defaultdict(list)
    for post in posts:
        if post.full_text:
            at_hand = list(map(searchable, (post.text, post.parent_text, post.story)))
            if left := unattributed(post.full_text, at_hand):
                doubtful[post.thread_id].append((post, "\n".join(left)))
    for thread_id, quoting in doubtful.items():
        positions = [post.position for post, _ in quoting]
        around = texts_around(connection, thread_id, min(positions) - REACH, max(positions) + REACH)
        authors = {block.number: block.author for block in around}
        own = [searchable(block.own_text) for block in around]
        whole = [
            searchable(b.full_text) if b.full_text else o for b, o in zip(around, own, strict=True)
        ]
        for post, quoted in quoting:
            writer = authors.get(post.number or 0)
            # Of two posts that quote the same unknown text, the first answers for it.
            sources = [
                with_quotes if block.position < post.position else without
                for block, without, with_quotes in zip(around, own, whole, strict=True)
                if block.number != post.number and not (writer and block.author == writer)
            ]
            if left := unattributed(quoted, sources):
                yield replace(post, own_quotes="\n".join(left))
