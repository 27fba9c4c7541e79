"""Posts in a page's JSON: schema.org's JSON-LD, and the data that its scripts start from."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from html import unescape
from typing import Any

from ugcmill.core.records import Kind
from ugcmill.crawler.extract.json_ld import Item, author_of, by_id, first, name_of, types_of
from ugcmill.crawler.extract.posts.ratings import scaled
from ugcmill.crawler.extract.records import Post
from ugcmill.crawler.extract.text import fragment_text, with_headline

_KINDS = {
    "DiscussionForumPosting": Kind.POST,
    "SocialMediaPosting": Kind.POST,
    "Question": Kind.POST,
    "Answer": Kind.POST,
    "Comment": Kind.COMMENT,
    "UserComments": Kind.COMMENT,
    "Review": Kind.REVIEW,
    "UserReview": Kind.REVIEW,
}
_HOLDERS = (
    "mainEntity hasVariant itemReviewed about review reviews acceptedAnswer suggestedAnswer "
    "comment comments itemListElement item"
)
_STEMS = ("eview", "omment", "eplie", "nswer")
_LIST_OF_POSTS = re.compile(rf'({"|".join(_STEMS)})s?(?:List|Data|Items)?": ?(?=[\[{{])')
_KEYS = {
    "text": "reviewtext reviewbody commenttext commentbody text body content comment comments "
    "review message bodyhtml",
    "author": "authorname username usernickname nickname displayname reviewername author user "
    "reviewer name",
    "date": "createdat datecreated created submissiontime publisheddate publishedat datepublished "
    "date createddate reviewdate timestamp",
    "rating": "rating score stars overallrating ratingvalue",
    "id": "id reviewid commentid",
    "parent": "parentid",
    "title": "title headline",
}
_MARKS_OF_A_CRITIC = frozenset(["positiveNotes", "negativeNotes", "mainEntityOfPage"])
MAX_LISTS = 40
_DECODER = json.JSONDecoder(strict=False)


def _text(value: object) -> tuple[str, str]:
    if not isinstance(value, str):
        return "", ""
    if "&lt;" in value and "<" not in value:
        value = unescape(value)
    if not re.search(r"</\w+>|<br\b", value):
        value = value.replace("<", "&lt;").replace("\n", "<br>")
    return fragment_text(value)


def _string(value: object) -> str | None:
    return (
        str(value)
        if isinstance(value, str | int) and not isinstance(value, bool) and value
        else None
    )


def _headed(post: Post, headline: object) -> Post:
    if post.kind is Kind.REVIEW:
        post.text, post.own_text = with_headline(_text(headline)[0], post.text, post.own_text)
    return post


def linked_posts(items: list[Item]) -> Iterator[Post]:
    """Yield the posts in a page's JSON-LD, less reviews by the writer of its article."""
    known = by_id(items)
    articles = (item for item in items if any("Article" in name for name in types_of(item)))
    writers = {name_of(author_of(article, known)) for article in articles}
    posts = _linked_posts(items, known)
    return (
        p for p in posts if p.kind is not Kind.REVIEW or not p.author or p.author not in writers
    )


def _linked_posts(items: list[Item], known: dict[str, Item]) -> Iterator[Post]:
    pending: list[tuple[Any, Post | None, set[str]]] = [(item, None, set()) for item in items[::-1]]
    while pending:
        item, parent, context = pending.pop()
        if isinstance(item, list):
            pending += [(each, parent, context) for each in item[::-1]]
        elif isinstance(item, dict) and "FAQPage" not in (types := types_of(item)):
            kind = next((_KINDS[name] for name in sorted(types) if name in _KINDS), None)
            if kind is Kind.COMMENT and context & {"DiscussionForumPosting"}:
                kind = Kind.POST
            if kind:
                item = item | {"author": author_of(item, known)}
            post = _linked_post(item, kind, parent) if kind and _by_user(item, context) else None
            if post:
                yield post
            # A forum's replies follow its opening post rather than answer it.
            above = None if "DiscussionForumPosting" in types else post or parent
            types = context if types & {"ItemList", "ListItem"} else types
            pending += [(item[key], above, types) for key in _HOLDERS.split()[::-1] if key in item]


def _by_user(item: Item, context: set[str]) -> bool:
    """A critic's review, a testimonial and a list of frequent questions have these types too."""
    types, author = types_of(item), first(item.get("author"))
    by_company = isinstance(author, dict) and "Organization" in types_of(author)
    if "SocialMediaPosting" in types:
        return bool(author) and not by_company
    if "Review" in types:
        is_published = "publisher" in item and not (context and "reviewBody" in item)
        is_article = is_published or not _MARKS_OF_A_CRITIC.isdisjoint(item)
        return not (by_company or is_article or context & {"Organization", "WebSite"})
    return bool(author) or not types & {"Question", "Answer"}


def _linked_post(item: Item, kind: Kind, parent: Post | None) -> Post | None:
    keys = ["reviewBody", "text", "articleBody", "commentText"]
    if kind is not Kind.POST:  # a thread's description is an excerpt, or the site's own blurb
        keys.append("description")
    text, own_text = _text(next(filter(None, map(item.get, keys)), None))
    if not text:
        return None
    post = Post(kind, text, own_text, "json-ld", parent=parent)
    post.author = name_of(item.get("author"))
    post.date = _string(item.get("datePublished") or item.get("dateCreated"))
    address = _string(item.get("url") or item.get("@id")) or ""
    if found := re.search(r"#(?:comment|post|review|answer)?[-_]?(\d{3,})$", address, re.I):
        post.source_id = found[1]
    post.permalink = address if found or "url" in item else None
    if isinstance(rating := first(item.get("reviewRating")), dict):
        post.rating = scaled(*map(rating.get, ("ratingValue", "bestRating", "worstRating")))
    else:
        post.rating = scaled(rating)
    return _headed(post, item.get("headline"))


def embedded_posts(scripts: Iterable[str]) -> Iterator[Post]:
    """Yield the posts in scripts. Of what may be megabytes, only lists of posts are decoded."""
    budget = MAX_LISTS
    for script in scripts:
        resume = 0
        for key in sorted(_list_keys(script), key=re.Match.start):
            if key.start() >= resume and budget:
                budget -= 1
                with suppress(ValueError, RecursionError):
                    value, resume = _DECODER.raw_decode(script, key.end())
                    kind = Kind.REVIEW if key[1] == "eview" else Kind.COMMENT
                    yield from _posts_in(value, kind)


def _list_keys(script: str) -> Iterator[re.Match[str]]:
    """A plain search for each stem is several times as quick as one by the pattern."""
    for stem in _STEMS if '":' in script else ():
        at = -1
        while (at := script.find(stem, at + 1)) >= 0:
            if key := _LIST_OF_POSTS.match(script, at):
                yield key


def _posts_in(value: Any, kind: Kind) -> Iterator[Post]:
    pending: list[tuple[Any, Post | None]] = [(value, None)]
    while pending:
        value, parent = pending.pop()
        if isinstance(value, dict):
            if post := _embedded_post(value, Kind.COMMENT if parent else kind, parent):
                yield post
            value, parent = list(value.values()), post or parent
        if isinstance(value, list):
            pending += [(each, parent) for each in value[::-1] if isinstance(each, dict | list)]


def _embedded_post(item: Item, kind: Kind, parent: Post | None) -> Post | None:
    plain = {key.lower().replace("_", ""): value for key, value in item.items()}
    found = {
        field: next(filter(None, map(plain.get, keys.split())), None)
        for field, keys in _KEYS.items()
    }
    author, date = name_of(found["author"]), _string(found["date"])
    if not author or not date or "@type" in item or "slug" in item:
        return None
    text, own_text = _text(found["text"])
    if not text:
        return None
    post = Post(kind, text, own_text, "embedded json", _string(found["id"]), author, date)
    post.parent, post.parent_source_id = parent, _string(found["parent"])
    post.rating = scaled(found["rating"]) if kind is Kind.REVIEW else None
    return _headed(post, found["title"])
