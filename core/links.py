"""Why a URL is worth fetching, and how far a harvest follows."""

from dataclasses import dataclass
from enum import StrEnum


class LinkRole(StrEnum):
    LISTED = "listed"  # the user gave it
    HIT = "hit"  # a search gave it
    ENTRY = "entry"  # in a feed or sitemap
    PAGE = "page"  # another page of a thread
    INTERFACE = "interface"  # a thread through its platform's JSON interface
    THREAD = "thread"  # on an index or front page
    INDEX = "index"  # a section of a forum, or another page of an index
    SITE = "site"  # any other page of the site
    ARCHIVED = "archived"  # read from a WARC file, and never fetched


SEEDS = frozenset({LinkRole.LISTED, LinkRole.HIT})


class Follow(StrEnum):
    NONE = "none"
    THREADS = "threads"
    SITE = "site"

    @property
    def roles(self) -> frozenset[LinkRole]:
        if self is Follow.NONE:
            return SEEDS | {LinkRole.ENTRY}
        fetched = frozenset(LinkRole) - {LinkRole.ARCHIVED}
        return fetched if self is Follow.SITE else fetched - {LinkRole.SITE}


@dataclass(frozen=True, slots=True)
class Link:
    url: str
    role: LinkRole
    text: str = ""
    page_number: int = 0
    fallback: tuple[str, ...] = ()  # HTML pages to read if an interface is closed
    is_next: bool = False  # an API's next page, which new posts may have changed
