"""What was found on a page, before it is given ids."""

from dataclasses import dataclass, field

from ugcmill.core.records import Kind


@dataclass(slots=True)
class Post:
    kind: Kind
    text: str
    own_text: str
    found_by: str
    source_id: str | None = None  # the site's own id, bare: "123" for id="comment-123"
    author: str | None = None
    date: str | None = None
    relative_date: bool = False  # "3 days ago" moves with the fetch time, so no id may use it
    permalink: str | None = None
    rating: float | None = None
    staff: bool = False
    parent: "Post | None" = None  # where the parent is on this page
    parent_source_id: str | None = None  # where the page only points to it


@dataclass(slots=True)
class Content:
    posts: list[Post] = field(default_factory=list)  # in page order
    passages: list[str] = field(default_factory=list)  # the main text, in continuous stretches
    lang: str | None = None
    title: str | None = None
    author: str | None = None  # of the main text
    date: str | None = None  # of the main text
    widget: str | None = None  # what would load the posts of a page that has none
