"""The records that pass between the stages."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from enum import StrEnum
from typing import Self

Progress = Callable[[int, int], None]  # takes the number done, and the number in all


class Kind(StrEnum):
    POST = "post"
    COMMENT = "comment"
    REVIEW = "review"
    TEXT = "text"  # a stretch of the page's main text


class Label(StrEnum):
    UGC = "ugc"
    EDITORIAL = "editorial"


# Stands in `Block.model` where the model does not know the language.
BY_STRUCTURE = "structure"
# Stands in `Block.found_by` for a post from a platform's JSON interface.
BY_INTERFACE = "interface"
# Likewise for a post from a file of the user's.
BY_IMPORT = "import"
# Among a page's headers, so that it is stored and exported with them.
CUT_SHORT = "x-ugcmill-cut-short"


def now() -> datetime:
    """Give the current time in UTC."""
    return datetime.now(UTC)


@dataclass(frozen=True, slots=True)
class Page:
    """A response as it was fetched. Header names are in lower case."""

    url: str
    body: bytes
    headers: Mapping[str, str] = field(default_factory=dict)
    status: int = 200
    fetched_at: datetime = field(default_factory=now)


def cut_short(page: Page) -> Page:
    """Mark a page whose body is only a part of what the server had."""
    return replace(page, headers={**page.headers, CUT_SHORT: "1"})


@dataclass(frozen=True, slots=True)
class Block:
    """A post, or a stretch of main text. docs/corpus.md defines the fields."""

    id: str
    url: str
    kind: Kind
    text: str
    own_text: str
    thread_id: str
    author: str | None = None
    date: str | None = None
    permalink: str | None = None
    title: str | None = None
    parent_id: str | None = None
    position: int | None = None
    rating: float | None = None
    lang: str | None = None
    label: Label | None = None
    ugc_score: float | None = None
    model: str | None = None  # what gave the label
    staff: bool = False  # the page marks the writer as speaking for the company
    found_by: str = ""
    source_id: str | None = None  # the site's own id for the post
    relative_date: bool = False  # worked out from "3 days ago"

    def __reduce__(self) -> tuple[type[Self], tuple[object, ...]]:
        """Pickle it as a call, which is quicker than field by field. Workers send every block."""
        return type(self), tuple(map(self.__getattribute__, self.__match_args__))


def no_progress(done: int, total: int) -> None:
    """Ignore the progress of a long verb."""
