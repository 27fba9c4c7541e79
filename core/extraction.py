"""What one response gave."""

from dataclasses import dataclass

from ugcmill.core.links import Link
from ugcmill.core.outcomes import Verdict
from ugcmill.core.records import Block


@dataclass(frozen=True, slots=True)
class Extraction:
    blocks: tuple[Block, ...] = ()
    links: tuple[Link, ...] = ()
    verdict: Verdict | None = None  # None for an ordinary page, whose labels decide
    page_number: int = 0  # orders the pages of a thread; may be an offset
    stated_posts: int | None = None  # how many the thread says it has
    train_ok: bool = True
