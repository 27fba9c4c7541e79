"""What a user knows about one site's markup."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Selectors:
    """CSS selectors. `post` and `next_page` apply to the page, the others inside a post."""

    post: str | None = None
    text: str | None = None
    author: str | None = None
    date: str | None = None
    permalink: str | None = None
    rating: str | None = None
    staff: str | None = None
    remove: str | None = None
    next_page: str | None = None
