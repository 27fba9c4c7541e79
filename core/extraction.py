"""What one response gave."""

from dataclasses import dataclass

from ugcmill.core.links import Follow, Link
from ugcmill.core.outcomes import Gap, Outcome, Verdict
from ugcmill.core.records import Block, Label
from ugcmill.core.selectors import Selectors

UNKNOWN_PAGE = -1  # the number of a page that was opened by a link to one of its posts


@dataclass(frozen=True, slots=True)
class Thread:
    """What a page says of the thread, or the article, that it is part of."""

    id: str
    url: str
    title: str | None = None
    lang: str | None = None
    stated_posts: int | None = None
    page_number: int = 0  # orders the thread's pages; may be an offset
    resume_url: str | None = None  # where a JSON interface will show new posts
    counted_ids: bool = False  # its posts' ids are places, though some are left out


@dataclass(frozen=True, slots=True)
class Rules:
    """What is known of a page's site, and which links are wanted."""

    selectors: Selectors | None = None
    follow: Follow = Follow.NONE
    thread: Thread | None = None  # the thread that linked here as one of its own pages
    site_reserves_mining: bool = False
    obey_reservation: bool = False


@dataclass(frozen=True, slots=True)
class Extraction:
    thread: Thread | None = None
    blocks: tuple[Block, ...] = ()
    links: tuple[Link, ...] = ()
    trouble: Verdict | None = None  # why the blocks, if any, are not the whole story
    train_ok: bool = True
    stored_body: bytes | None = None  # is kept in place of a response that we may not keep whole
    gap: Gap | None = None  # why the thread has posts that neither the page nor its links give

    @property
    def verdict(self) -> Verdict:
        """The outcome for the URL, once the blocks are labelled."""
        has_ugc = any(block.label is Label.UGC for block in self.blocks)
        return self.trouble or Verdict(Outcome.STORED if has_ugc else Outcome.NO_UGC, self.gap)
