"""A forum with one thread, which can do all that real ones do between two visits."""

import re
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from html import escape
from zlib import crc32

from tests.servers.forum import posts
from ugcmill.core.records import Page, now

IDS = ("lasting", "counted", "page-local", "positional", "none")
DATES = ("exact", "daily", "midnight", "relative", "none")
OUTAGES = (503, 404, "notice", "teaser", "button", "cut")
NOTICE = "<html><title>One moment</title><h1>One moment</h1><p>We are moving some boxes around.</p>"


@dataclass
class Post:
    number: int
    author: str
    text: str
    time: datetime


def written(first, last, **changes):
    """Posts seven minutes apart, so that the first 190 are of one day."""
    start = now().replace(hour=1, minute=0) - timedelta(days=1)
    return [
        replace(
            Post(p["id"], p["author"], p["text"], start + timedelta(minutes=7 * p["id"])), **changes
        )
        for p in posts(first, last)
    ]


def _ago(time):
    seconds = (now() - time).total_seconds()
    units = {"month": 2_592_000, "week": 604_800, "day": 86_400, "hour": 3600, "minute": 60}
    unit = next((unit for unit, length in units.items() if seconds >= length), "minute")
    return f"{max(int(seconds // units[unit]), 1)} {unit}s ago"


@dataclass
class Forum:
    posts: list = field(default_factory=list)
    ids: str = "none"
    dates: str = "exact"
    newest_first: bool = False
    size: int = 5
    pinned: bool = False  # the opening post is on top of every page
    next_only: bool = False  # the pager
    past_end: str = "404"  # or "last" to repeat the last page, or "empty"
    host: str = "forum.example"
    slug: str = "my-new-phone"
    shift: timedelta = timedelta()
    renamed: dict = field(default_factory=dict)
    outage: object = None
    down: object = range(1000)  # the pages that have the outage

    def url(self, number=1):
        return f"http://{self.host}/talk/{self.slug}" + (f"?page={number}" if number > 1 else "")

    @property
    def index(self):
        return f"http://{self.host}/forums/phones"

    def in_order(self):
        fixed, rest = self.posts[: self.pinned], self.posts[self.pinned :]
        return fixed + (rest[::-1] if self.newest_first else rest)

    def __call__(self, url):
        """Every former address redirects."""
        if url.endswith("/forums/phones"):
            return Page(self.index, self._index().encode())
        if "/talk/" not in url:
            return None
        number = int(re.search(r"page=(\d+)|$", url)[1] or 1)
        outage = self.outage if number in self.down else None
        if isinstance(outage, int):
            return outage
        body = NOTICE if outage == "notice" else self._page(number, outage)
        if outage == "cut" and body:
            return Page(self.url(number), body[: len(body) * 2 // 3].encode(), status=206)
        return body and Page(self.url(number), body.encode(), {"etag": f'"{crc32(body.encode())}"'})

    def _index(self):
        rows = "".join(
            f'<li><a href="/topic/{900 + n}" title="{escape(post.text[:70])}">Topic</a></li>'
            for n, post in enumerate(self.posts[-2:])
        )
        return f"<html><title>Phones</title><h1>Phones</h1><ul>{rows}</ul></html>"

    def _page(self, number, outage):
        order = self.in_order()
        fixed, rest = order[: self.pinned], order[self.pinned :]
        last = max(1, -(-len(rest) // self.size))
        if number > last and self.past_end == "404":
            return None
        number = min(number, last) if self.past_end == "last" else number
        shown = rest[(number - 1) * self.size : number * self.size]
        shown = fixed + shown if number <= last else []
        near = {number + 1} if self.next_only else {1, number - 1, number + 1, last}
        end = " ".join(
            f'<a href="{self.url(n)}">{"Next" if self.next_only else n}</a>'
            for n in sorted(near)
            if 0 < n <= last and n != number
        )
        if outage == "teaser":
            shown, end = order[:2], f'<a href="/login">Log in</a> to see {len(order)} replies'
        elif outage == "button":
            shown, end = order[:3], "<button>Load more</button>"
        markup = "".join(self._post(post, slot, order) for slot, post in enumerate(shown))
        title = self.slug.replace("-", " ").capitalize()
        return (
            f'<html lang="en"><head><title>{title}</title></head><body><h1>{title}</h1>'
            f'<div class="thread">{markup}</div><div class="pagination">{end}</div></body></html>'
        )

    def _post(self, post, slot, order):
        id_ = {
            "lasting": 700_000 + 7 * post.number,
            "counted": post.number,
            "page-local": slot,
            "positional": order.index(post) + 1,
        }.get(self.ids)
        time = post.time + self.shift
        date = {
            "exact": f'<time datetime="{time:%Y-%m-%dT%H:%M}">then</time>',
            "daily": f'<span class="date">{time:%B %d, %Y}</span>',
            "midnight": f'<time datetime="{time:%Y-%m-%d}T00:00:00Z">then</time>',
            "relative": f'<span class="date">{_ago(post.time)}</span>',
        }.get(self.dates, "")
        author = self.renamed.get(post.author, post.author)
        anchor = "" if id_ is None else f' data-post-id="{id_}"'
        return (
            f'<div class="post"{anchor}><div class="post-head">'
            f'<a class="username" href="/members/{escape(author)}">{author}</a> {date}</div>'
            f'<div class="post-body"><p>{escape(post.text)}</p></div></div>'
        )
