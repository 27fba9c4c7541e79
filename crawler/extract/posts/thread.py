"""All the posts of a page, from the source that knows best."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ugcmill.core.records import Kind
from ugcmill.core.selectors import Selectors
from ugcmill.crawler.extract.document import Document
from ugcmill.crawler.extract.found import Post
from ugcmill.crawler.extract.outline import Node, Outline
from ugcmill.crawler.extract.posts import rules
from ugcmill.crawler.extract.posts.detector import detect, kind_of
from ugcmill.crawler.extract.posts.identity import identify
from ugcmill.crawler.extract.posts.ratings import find_rating
from ugcmill.crawler.extract.posts.record import Record
from ugcmill.crawler.extract.posts.replies import find_parents, stated_parent
from ugcmill.crawler.extract.posts.setting import Setting, read_setting
from ugcmill.crawler.extract.posts.staff import company_replies, is_staff
from ugcmill.crawler.extract.posts.structured import embedded_posts, linked_posts
from ugcmill.crawler.extract.posts.wording import is_stub, read_text, strip_common_lines
from ugcmill.crawler.extract.schema import Item, types_of

FINGERPRINT = 40  # letters


@dataclass(frozen=True, slots=True)
class Thread:
    posts: list[Post]  # their dates are still as written
    parts: list[Node]  # what they take up of the page
    platform: str | None
    is_whole_page: bool  # as on a forum, which has no main text besides


def find_posts(
    document: Document,
    outline: Outline,
    items: list[Item],
    scripts: list[str],
    selectors: Selectors | None,
) -> Thread:
    setting = read_setting(document, outline, {name for item in items for name in types_of(item)})
    is_wordpress = "/wp-content/" in document.html or "/wp-includes/" in document.html
    platform, records = None, _chosen_records(outline, selectors, setting)
    is_chosen = bool(records)
    if not records:
        platform, records = rules.platform_records(outline, document.html)
        records = records or detect(outline, setting)
        if selectors and not selectors.post:
            records = rules.apply(outline, selectors, records)
    roots = {part for record in records for part in record.parts}
    for review in [record for record in records if record.kind is Kind.REVIEW]:
        records += company_replies(outline, review, roots)
    records.sort(key=lambda record: record.root.start)
    identify(records, is_wordpress)
    posts = _read(records, document)
    if not is_chosen and not platform:
        strip_common_lines(posts)
        posts = _merge(posts, linked_posts(items), document)
        if not posts or posts[0].kind is Kind.REVIEW:
            posts = _merge(posts, embedded_posts(scripts), document)
    name = platform.name if platform else "wordpress" if is_wordpress else None
    is_forum = setting.is_forum and any(record.kind is Kind.POST for record in records)
    is_whole_page = bool(posts and (platform or is_forum))
    return Thread(posts, [part for record in records for part in record.parts], name, is_whole_page)


def _chosen_records(
    outline: Outline, selectors: Selectors | None, setting: Setting
) -> list[Record]:
    records = rules.select_records(outline, selectors) if selectors else []
    for record in records:
        record.rating = record.rating or find_rating(record)
    kind = kind_of(records, setting)
    for record in records:
        record.kind, record.found_by = kind, "selectors"
    return records


def _read(records: Sequence[Record], document: Document) -> list[Post]:
    elements = {part.element for record in records for part in record.parts}
    parents = find_parents(records)
    posts: dict[Record, Post] = {}
    seen: dict[tuple[str | None, ...], Post] = {}
    for record in records:
        text, own_text = read_text(record, elements)
        if not text or is_stub(text):
            continue
        post = Post(record.kind, text, own_text, record.found_by, record.source_id, record.author)
        post.date, post.rating = record.date, record.rating
        post.permalink = _address(document, record.href)
        post.staff = record.staff or is_staff(record)
        if parent := parents.get(record):
            post.parent = posts.get(parent)
        if not post.parent:
            post.parent_source_id = stated_parent(record) or (parent and parent.source_id)
        # Pages show a post twice: as the best answer, or once for each size of screen.
        twin = seen.setdefault((text, post.author, post.date), post)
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


def _address(document: Document, href: str | None) -> str | None:
    if href and href.startswith("#"):  # means this page, whatever <base> says
        return document.url.partition("#")[0] + href
    return document.link(href)


def _fingerprints(text: str) -> list[str]:
    """How a text starts, with and without its first paragraph, which may be a headline."""
    starts = (text[:200], text.partition("\n\n")[2][:200])
    return [key for start in starts if (key := re.sub(r"[\W_]", "", start).lower()[:FINGERPRINT])]


def _merge(posts: list[Post], stated: Iterable[Post], document: Document) -> list[Post]:
    """Structured data may hold only some posts, or more than the page shows."""
    known: dict[str, Post] = {}
    for post in posts:
        known |= dict.fromkeys(_fingerprints(post.text) + _fingerprints(post.own_text), post)
    twins: dict[int, Post] = {}
    openers, others = [], []
    for post in stated:
        keys = _fingerprints(post.text)
        alike = (known[key] for key in keys if key in known)
        twin = next((t for t in alike if len(post.text) > 60 or not _differ(t, post)), None)
        twins[id(post)] = twin or post
        post.parent = twins.get(id(post.parent))
        post.permalink = _address(document, post.permalink)
        if twin:
            twin.author = twin.author or post.author
            twin.rating = twin.rating or post.rating
            twin.date = post.date or twin.date
            if len(post.text) > len(twin.text) and twin.text.endswith(("...", "…")):
                twin.text, twin.own_text = post.text, post.own_text
        elif not is_stub(post.text):
            known |= dict.fromkeys(keys, post)
            (openers if post.kind is Kind.POST and len(twins) == 1 else others).append(post)
    return openers + posts + others


def _differ(one: Post, other: Post) -> bool:
    """Two people may well both write "Great product"."""
    if not one.author or not other.author:
        return False
    return one.author[:3].casefold() != other.author[:3].casefold()
