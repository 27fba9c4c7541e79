"""What the JSON interfaces have in common."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from ugcmill.core.records import BY_INTERFACE, Kind
from ugcmill.crawler.extract.document import Document
from ugcmill.crawler.extract.records import Post
from ugcmill.crawler.extract.text import fragment_text


@dataclass(frozen=True, slots=True)
class Shown:
    """An HTML page that may have an interface behind it."""

    document: Document
    headers: Mapping[str, str]
    partial: bool  # it has other pages, or fewer posts than it states


@dataclass(frozen=True, slots=True)
class Route:
    url: str | None  # None where the page is whole already
    thread_url: str | None = None  # where that is not the page's own


@dataclass(frozen=True, slots=True)
class Reply:
    thread_url: str | None  # None for an empty reply that does not say
    posts: Sequence[Post]  # their `source_id` is a number that grows through the thread
    resume_url: str
    title: str | None = None
    stated_posts: int | None = None
    more: Sequence[str] = ()
    in_reading_order: bool = False  # so the ids need not order them


def _iso(created: str) -> str | None:
    try:
        moment = datetime.fromisoformat(created)
    except ValueError:  # imported comments may be of the year 0
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC, microsecond=0).isoformat()


def post_of(kind: Kind, source_id: Any, html: Any, parent: Any, created: Any, **rest: Any) -> Post:
    text, own_text = fragment_text(str(html or ""))
    return Post(
        kind,
        text,
        own_text,
        BY_INTERFACE,
        source_id=str(int(source_id)),
        date=_iso(created) if created else None,
        parent_source_id=str(int(parent)) if parent else None,
        **rest,
    )
