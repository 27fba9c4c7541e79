"""What became of a URL. The codes are stored, and users' scripts read them."""

from dataclasses import dataclass
from enum import StrEnum


class Outcome(StrEnum):
    QUEUED = "queued"
    STORED = "stored"
    NO_UGC = "no_ugc"
    LISTING = "listing"
    NEEDS_JAVASCRIPT = "needs_javascript"
    ROBOTS = "robots"
    TERMS = "terms"
    OPTED_OUT = "opted_out"
    PRIVATE_ADDRESS = "private_address"
    FORGOTTEN = "forgotten"
    WALL = "wall"
    SOFT_404 = "soft_404"
    NOT_HTML = "not_html"
    TOO_LARGE = "too_large"
    RATE_LIMITED = "rate_limited"
    HTTP_STATUS = "http_status"
    NETWORK_ERROR = "network_error"
    EXTRACTION_ERROR = "extraction_error"


MEANINGS = {
    Outcome.QUEUED: "waiting for the next harvest",
    Outcome.STORED: "gave posts",
    Outcome.NO_UGC: "read, but had no posts",
    Outcome.LISTING: "an index, feed or sitemap",
    Outcome.NEEDS_JAVASCRIPT: "its comments or text load by script",
    Outcome.ROBOTS: "robots.txt forbids it, or could not be read",
    Outcome.TERMS: "the site's terms bar scraping (barred_sites in corpus.toml)",
    Outcome.OPTED_OUT: "the site reserves text and data mining",
    Outcome.PRIVATE_ADDRESS: "a local address that you did not name",
    Outcome.FORGOTTEN: "removed with `ugcmill forget`",
    Outcome.WALL: "behind a challenge, login or consent page",
    Outcome.SOFT_404: "answered, but the page is gone",
    Outcome.NOT_HTML: "not a web page",
    Outcome.TOO_LARGE: "over the size limit",
    Outcome.RATE_LIMITED: "the site asked us to come back later",
    Outcome.HTTP_STATUS: "the server answered with an error",
    Outcome.NETWORK_ERROR: "could not be reached",
    Outcome.EXTRACTION_ERROR: "ugcmill failed on it",
}

# Pages that were read are kept, so that they can be extracted again.
READ = frozenset({Outcome.STORED, Outcome.NO_UGC, Outcome.LISTING, Outcome.NEEDS_JAVASCRIPT})


class Gap(StrEnum):
    """Why a page that was read is not all that there is. It is the detail of its outcome."""

    CUT = "the response was cut short"
    NO_POSTS = "a thread's page without posts"
    PAGER = "a pager could not be followed"
    BUTTON = "more posts load by a button"
    LOGIN = "more posts are behind a login"


@dataclass(frozen=True, slots=True)
class Verdict:
    outcome: Outcome
    detail: str | None = None
    requested: bool = True  # or else it costs no page of the budget, and is no failed try

    @property
    def is_transient(self) -> bool:
        """Tell whether a page was read with a fault that the next request may not have."""
        return self.detail in (Gap.CUT, Gap.NO_POSTS)

    @property
    def is_missing(self) -> bool:
        """Tell whether the site says that there is no such page, or no post on it."""
        return self.outcome is Outcome.SOFT_404 or self.detail in ("404", "410", Gap.NO_POSTS)
