"""Why a URL is worth fetching, and how far a harvest follows."""

from dataclasses import dataclass
from enum import StrEnum


class Role(StrEnum):
    LISTED = "listed"  # the user gave it
    HIT = "hit"  # a search gave it
    ENTRY = "entry"  # in a feed or sitemap
    PAGE = "page"  # another page of a thread
    INTERFACE = "interface"  # a thread through its platform's JSON interface
    THREAD = "thread"  # on an index or front page
    INDEX = "index"  # a section of a forum, or another page of an index
    SITE = "site"  # any other page of the site
    ARCHIVED = "archived"  # read from a WARC file, and never fetched


SEEDS = frozenset({Role.LISTED, Role.HIT})


class Follow(StrEnum):
    NONE = "none"
    THREADS = "threads"
    SITE = "site"

    @property
    def roles(self) -> frozenset[Role]:
        if self is Follow.NONE:
            return SEEDS | {Role.ENTRY}
        fetched = frozenset(Role) - {Role.ARCHIVED}
        return fetched if self is Follow.SITE else fetched - {Role.SITE}


@dataclass(frozen=True, slots=True)
class Link:
    url: str
    role: Role
    text: str = ""
    page_number: int = 0
    fallback: tuple[str, ...] = ()  # HTML pages to read if an interface is closed
