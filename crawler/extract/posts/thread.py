"""All the posts of a page, from the source that knows best."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from ugcmill.core.records import Kind
from ugcmill.core.selectors import Selectors
from ugcmill.crawler.extract.document import Document
from ugcmill.crawler.extract.dom_index import DomIndex, Node
from ugcmill.crawler.extract.json_ld import Item, is_linked_data, types_of
from ugcmill.crawler.extract.posts import platforms
from ugcmill.crawler.extract.posts.author import settle_authors
from ugcmill.crawler.extract.posts.clean_text import (
    is_stub,
    mark_common_parts,
    read_text,
    strip_common_lines,
)
from ugcmill.crawler.extract.posts.detector import detect
from ugcmill.crawler.extract.posts.merge import merge
from ugcmill.crawler.extract.posts.page_type import PageType, read_page_type
from ugcmill.crawler.extract.posts.ratings import find_rating
from ugcmill.crawler.extract.posts.record import Record
from ugcmill.crawler.extract.posts.replies import find_parents, stated_parent
from ugcmill.crawler.extract.posts.search import kind_of
from ugcmill.crawler.extract.posts.source_ids import identify, post_address
from ugcmill.crawler.extract.posts.staff import company_replies, is_staff
from ugcmill.crawler.extract.posts.structured import embedded_posts, linked_posts
from ugcmill.crawler.extract.records import Post

_WORDPRESS = re.compile("wp-(?:content|includes)/")


@dataclass(frozen=True, slots=True)
class FoundPosts:
    posts: list[Post]  # their dates are still as written
    is_forum: bool
    parts: Collection[Node] = ()  # what the posts take up of the page


def find_posts(
    document: Document, index: DomIndex, items: list[Item], selectors: Selectors | None
) -> FoundPosts:
    """Find posts by the user's selectors, or else a platform's rule, or else the detector."""
    selectors = selectors or Selectors()
    if not selectors.post and (records := platforms.platform_records(index, selectors)):
        return FoundPosts(_read(records, document, is_wordpress=False), is_forum=True)
    page_type = read_page_type(document, index, {name for item in items for name in types_of(item)})
    chosen = _chosen_records(index, selectors, page_type)
    records = chosen or detect(index, page_type)
    if not selectors.post:
        records = platforms.apply(index, selectors, records)
    roots = {part for record in records for part in record.parts}
    for review in [record for record in records if record.kind is Kind.REVIEW]:
        records += company_replies(index, review, roots)
    if not chosen:
        settle_authors(records)
        mark_common_parts(records)
    is_wordpress = bool(records and _WORDPRESS.search(document.html))
    posts = _read(records, document, is_wordpress)
    if not chosen:
        strip_common_lines(posts)
        posts = merge(posts, linked_posts(items), document)
        if not posts or posts[0].kind is Kind.REVIEW:
            scripts = (each.text or "" for each in document.scripts if not is_linked_data(each))
            posts = merge(posts, embedded_posts(scripts), document)
    is_forum = page_type.is_forum and any(post.kind is Kind.POST for post in posts)
    return FoundPosts(posts, is_forum, roots)


def _chosen_records(index: DomIndex, selectors: Selectors, page_type: PageType) -> list[Record]:
    records = platforms.select_records(index, selectors)
    for record in records:
        record.rating = record.rating or find_rating(record)
    kind = kind_of(records, page_type)
    for record in records:
        record.kind, record.found_by = kind, "selectors"
    return records


def _read(records: list[Record], document: Document, is_wordpress: bool) -> list[Post]:
    records.sort(key=lambda record: record.root.start)
    identify(records, is_wordpress)
    elements = {part.element for record in records for part in record.parts}
    parents = find_parents(records)
    posts: dict[Record, Post] = {}
    seen: dict[tuple[str | None, ...], Post] = {}
    for record in records:
        text, own_text = read_text(record, elements)
        if not text or is_stub(text) or text == record.author:
            continue
        post = Post(record.kind, text, own_text, record.found_by, record.source_id, record.author)
        post.date, post.rating = record.date, record.rating
        post.permalink = post_address(document, record.href)
        post.staff = record.staff or is_staff(record)
        if parent := parents.get(record):
            post.parent = posts.get(parent)
            if post.kind is Kind.REVIEW and not post.rating:
                post.kind = Kind.COMMENT
        if not post.parent:
            post.parent_source_id = stated_parent(record) or (parent.source_id if parent else None)
        # Pages show a post twice: as the best answer or review, or once for each size of screen.
        is_featured = post.kind is Kind.REVIEW and len(text) > 300
        key = (text[-200:], post.author) if is_featured else (text, post.author, post.date)
        twin = seen.setdefault(key, post)
        if twin is not post and twin.source_id and post.source_id not in (None, twin.source_id):
            twin = post
        twin.source_id = twin.source_id or post.source_id
        posts[record] = twin
    unique = list({id(post): post for post in posts.values()}.values())
    by_id = {post.source_id: post for post in unique if post.source_id}
    for post in unique:
        if post.parent_source_id in by_id:
            post.parent, post.parent_source_id = by_id[post.parent_source_id], None
    return unique
