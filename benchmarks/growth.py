"""What extreme pages cost: below the limits at two sizes, and past them.

    python -m benchmarks.growth

Each case runs in a process of its own, under a cap on memory and CPU time. POSIX only.
"""

import gzip
import resource
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from ugcmill.core.extraction import Rules
from ugcmill.core.parallel import RetryingPool
from ugcmill.crawler.offline.files import pages_in
from ugcmill.crawler.worker import read_page, warm_up

MAX_MEMORY = 2**30
MAX_SECONDS = 60


def comment(number: int, text: str = "I tried it and I liked it.", end: str = "</div>") -> str:
    return (
        f'<div class="comment" id="comment-{7 * number}"><b class="author">user{number}</b> '
        f'<time>3 May 2024</time><div class="comment-text">{text} {number}</div>{end}'
    )


def each(count: int, part: Callable[[int], str]) -> bytes:
    return "".join(map(part, range(count))).encode()


def sitemap(count: int) -> bytes:
    return b"<urlset>" + each(count, "<url><loc>http://a.example/{}</loc></url>".format)


def bomb(start: bytes = b"") -> bytes:
    """2 GB of spaces in 2 MB."""
    return gzip.compress(start + b" " * 2**26) + gzip.compress(b" " * 2**26) * 31


def warc(body: bytes, headers: str = "", url: str = "http://a.example/") -> bytes:
    response = f"HTTP/1.1 200 OK\r\n{headers}\r\n".encode() + body
    head = f"WARC/1.0\r\nWARC-Type: response\r\nWARC-Target-URI: {url}\r\n"
    return f"{head}Content-Length: {len(response)}\r\n\r\n".encode() + response + b"\r\n\r\n"


def chunked(body: bytes) -> bytes:
    return b"%x\r\n%b\r\n0\r\n\r\n" % (len(body), body)


# Each takes a scale: 1 for a tenth of the size in its name, and 10 for all of it.
BELOW: dict[str, Callable[[int], bytes]] = {
    "5,000 comments": lambda n: each(500 * n, comment),
    "1,000 nested replies": lambda n: each(100 * n, partial(comment, end="")),
    "a post of 1 MB": lambda n: (
        comment(1) + comment(2, "I came in May 2020 and liked it.<br>" * 3000 * n)
    ).encode(),
    "2,000 nested elements": lambda n: b'<div class="comment date">3 May 2024' * 200 * n,
    "5,000 paragraphs": lambda n: each(500 * n, lambda k: f"<p>{'Rivers run. ' * 9}{k}</p>"),
    "a sitemap of 50,000 URLs": lambda n: sitemap(5000 * n),
}
PAST: dict[str, Callable[[], bytes]] = {
    "10,000 nested elements": lambda: b'<div class="comment date">' * 10_000,
    "2,000,000 tags": lambda: b"<br>" * 2_000_000,
    "25,000 comments": lambda: each(25_000, comment),
    "a sitemap of 400,000 URLs": lambda: sitemap(400_000),
    "a feed of 400,000 items": lambda: b"<rss>" + b"<item><link>/a</link></item>" * 400_000,
    "a gzip bomb as a file": bomb,
    "a gzip bomb as a sitemap": lambda: warc(bomb(b"<urlset>")),
    "a gzip bomb in a WARC": lambda: warc(
        chunked(bomb()), "Content-Encoding: gzip\r\nTransfer-Encoding: chunked\r\n"
    ),
}


def cap() -> None:
    """For this process. The limit is on data, since libraries reserve far more address space."""
    resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (MAX_SECONDS, MAX_SECONDS))
    warm_up("ugc")


def cost(content: bytes) -> tuple[float, str]:
    """The CPU seconds that a file takes, and what comes of it."""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "page")).write_bytes(content)
        start = time.process_time()
        (page,) = pages_in(path)
        found = read_page(page, Rules(), "ugc")
    seconds, verdict = time.process_time() - start, found.verdict
    result = verdict.detail or f"{len(found.blocks or found.links):,}"
    return seconds, f"{verdict.outcome}: {result}"


def capped_costs(*contents: bytes) -> Iterator[tuple[float, str]]:
    """A process that passes a cap fails the page with a MemoryError, or dies."""
    with RetryingPool(1) as pool:
        pool.submit(cap).result()
        yield from pool.map(cost, contents)


if __name__ == "__main__":
    print("| Page | CPU seconds at a tenth | At full size | Result |\n|---|---|---|---|")
    for name, page in BELOW.items():
        _, (tenth, _), (full, result) = capped_costs(page(1), page(1), page(10))
        print(f"| {name} | {tenth:.2f} | {full:.2f} | {result} |")
    for name, extreme in PAST.items():
        ((full, result),) = capped_costs(extreme())
        print(f"| {name} | | {full:.2f} | {result} |")
