"""`Source`: a search service or a platform's API, and the records that it works with."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from html import escape
from typing import Any, ClassVar, Protocol

from ugcmill.core.dates import FIRST_YEAR, LAST_YEAR, assume_utc
from ugcmill.core.records import BY_INTERFACE, Kind, Page
from ugcmill.core.urls import fetchable, host_of
from ugcmill.crawler.extract.document import Document
from ugcmill.crawler.extract.records import Post
from ugcmill.crawler.extract.text import fragment_text

# What reading JSON of another shape than the expected one raises.
SHAPE_ERRORS = (ValueError, TypeError, LookupError, AttributeError, RecursionError, OverflowError)


class SearchError(Exception):
    """A search failed. The message is shown and stored, with the source's key taken out."""

    def __init__(self, cause: str, *, lasting: bool = False) -> None:
        super().__init__(cause)
        self.lasting = lasting  # asking again in this run would not help


class RateLimitError(SearchError):
    """The service wants us to wait, for so many seconds if it says."""

    def __init__(self, cause: str, wait: float | None) -> None:
        super().__init__(f"{cause}; try again in {wait:.0f} s" if wait else cause, lasting=True)
        self.wait = wait


class Client(Protocol):
    """Makes a search's requests through the crawler. Gives the JSON, or raises `SearchError`."""

    async def get(
        self, url: str, params: Mapping[str, Any], headers: Mapping[str, str] | None = None
    ) -> Any: ...

    async def post(
        self, url: str, body: Mapping[str, Any], headers: Mapping[str, str] | None = None
    ) -> Any: ...


@dataclass(frozen=True, slots=True)
class Results:
    """One page of a search."""

    urls: Sequence[str]  # of web pages, or of API responses that the source can `parse`
    cursor: str | None = None  # is handed back to get the next page
    note: str | None = None
    # By URL, the JSON of those hits that the results held in full. It saves their requests.
    bodies: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class HtmlPage:
    """A page that may have an API behind it. Search `document.html`: the tree is used up."""

    document: Document
    headers: Mapping[str, str]
    posts: Sequence[Post]  # that it shows
    partial: bool  # it has other pages, or fewer posts than it states


@dataclass(frozen=True, slots=True)
class Route:
    """Where an API has a page's posts."""

    url: str | None  # None where the page is whole already
    thread_url: str | None = None  # where that is not the page's own
    is_widget: bool = False  # the API adds to the page's posts, so its other pages are still read


@dataclass(frozen=True, slots=True)
class ApiThread:
    """The part of a thread that one response holds."""

    url: str | None  # for people; None if only the page that led here knows it
    posts: Sequence[Post]
    title: str | None = None
    key: str | None = None  # identifies the thread, where its URL does not
    lang: str | None = None  # as declared; counts where the posts are too short to tell
    stated_posts: int | None = None
    positions: Sequence[int] | None = None  # grow through the thread; by default, dates order it
    next_url: str | None = None  # the next page; a rerun follows it while there are new posts
    more_urls: Sequence[str] = ()  # other parts of the thread, each fetched once
    resume_url: str | None = None  # where a rerun will find new posts
    stored_json: Any = None  # is kept in place of a response that holds posts we may not keep


class Source:
    """A search service or a platform. Subclasses override the methods that they need.

    A source opens no connection itself. `search` is given a client, and the URLs that the other
    methods name are queued, so every request passes the crawler's guards. `embedded`, `route` and
    `parse` are pure: they also run on stored pages and archives, in worker processes.
    """

    name: ClassVar[str]  # for --search
    default_url: ClassVar[str | None] = None  # None: the user names the server
    key_variable: ClassVar[str | None] = None  # the environment variable with its key
    needs_key: ClassVar[bool] = False
    # A web search engine is sent words that find discussions. We are its client and not its
    # crawler, so neither its robots.txt nor the delay between pages applies to a search.
    is_web_search: ClassVar[bool] = False
    searches_unattended: ClassVar[bool] = True  # also in reruns and on a schedule

    def __init__(self, base_url: str | None = None) -> None:
        moved = os.environ.get(f"UGCMILL_{self.name.upper()}_URL")
        self.base_url = (base_url or moved or self.default_url or "").rstrip("/")

    def __str__(self) -> str:
        return f"{self.name} ({host_of(self.base_url)})"

    @property
    def key(self) -> str:
        """The key from the environment, or "". Send it in headers only: URLs are stored."""
        return os.environ.get(self.key_variable or "", "").strip()

    @property
    def secrets(self) -> Sequence[str]:
        """What to take out of messages, since services echo a wrong key."""
        return [self.key, self.key.partition(":")[2]]

    @property
    def servers(self) -> Sequence[str]:
        """The URLs that choosing this source names, which may then be private addresses."""
        return [self.base_url]

    async def search(
        self, client: Client, query: str, lang: str | None, cursor: str | None
    ) -> Results:
        """Fetch one page of hits. The cursor is None for the first."""
        raise NotImplementedError

    def search_error(self, page: Page, wait: float | None) -> SearchError:
        """Explain a search's response that is no success. `wait` is what its headers ask for."""
        cause = f"HTTP {page.status}{_message(page)}"
        if page.status == 429:
            return RateLimitError(cause, wait)
        if page.status in (401, 403) and self.key:
            cause += f" (check {self.key_variable})"
        return SearchError(cause, lasting=page.status in (401, 402, 403, 432, 433))

    def headers(self, url: str) -> Mapping[str, str]:
        """Give the headers, such as a key, for fetching a queued URL under `base_url`."""
        return {}

    def embedded(self, document: Document) -> ApiThread | None:
        """Read the posts that an HTML page carries as data, in place of its markup."""
        return None

    def route(self, page: HtmlPage) -> Route | None:
        """Name the API URL with an HTML page's posts, if the page is this platform's."""
        return None

    def parse(self, page: Page, data: Any) -> ApiThread | None:
        """Read the posts in a response's JSON, if the response is this platform's."""
        return None


def api_post(
    kind: Kind, id_: Any, html: Any, *, author: Any, date: Any, parent: Any = None, **rest: Any
) -> Post:
    """Make a post from an API's values: any id, its text as HTML, and an ISO 8601 date."""
    if not isinstance(id_, str | int) or id_ == "":
        raise TypeError("a post needs an id")
    text, own_text = fragment_text(str(html or ""))
    return Post(
        kind,
        text,
        own_text,
        BY_INTERFACE,
        source_id=str(id_),
        author=" ".join(str(author or "").split()) or None,
        date=iso_moment(date),
        parent_source_id=str(parent) if parent and str(parent) != str(id_) else None,
        **rest,
    )


def as_html(text: str) -> str:
    """Write plain text as HTML, with its line breaks."""
    return escape(text).replace("\n", "<br>")


def iso_moment(date: Any) -> str | None:
    """Write an API's time to the second and with a zone, which is UTC unless it names one."""
    try:
        moment = datetime.fromisoformat(date or "")
    except ValueError:  # imported comments may be of the year 0
        return None
    if not FIRST_YEAR <= moment.year <= LAST_YEAR:
        return None
    return assume_utc(moment).replace(microsecond=0).isoformat()


def web_link(url: Any) -> str | None:
    """Keep an API's link only if it is a web address."""
    return url if isinstance(url, str) and fetchable(url) else None


def script_json(document: Document, id_: str) -> Any:
    """Read the JSON in a page's script that has an id, if there is one."""
    script = next((each for each in document.scripts if each.get("id") == id_), None)
    return None if script is None else json.loads(script.text or "null")


def error_json(page: Page) -> Any:
    """Read the JSON of an error response, or give None."""
    try:
        return json.loads(page.body)
    except SHAPE_ERRORS:
        return None


def _message(page: Page) -> str:
    message = error_json(page)
    while isinstance(message, dict):
        message = message.get("message") or message.get("error") or message.get("detail")
    if message is None and "text/plain" in page.headers.get("content-type", ""):
        message = page.body.decode(errors="replace")
    return f": {message}" if message else ""
