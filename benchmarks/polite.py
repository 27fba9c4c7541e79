"""How near a polite harvest comes to the limit that its delay sets.

python -m benchmarks.polite
"""

import tempfile
import time
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

from benchmarks.measuring import cost_of
from tests.servers.forum import add_thread, posts
from tests.servers.web import serve
from ugcmill.core.settings import Settings
from ugcmill.core.urls import host_of

HOSTS, PAGES, LATENCY = 40, 30, 0.2


def main() -> None:
    with tempfile.TemporaryDirectory() as name, serve() as web:
        at_once = web.reply

        def late(asked):
            reply = at_once(asked)
            time.sleep(LATENCY)
            return reply

        web.reply = late
        urls = [f"http://site{n}.example/topic/1" for n in range(HOSTS)]
        for n, url in enumerate(urls):
            add_thread(web, url, posts(1000 * n + 1, 1000 * n + 10 * PAGES), size=10)
        Path(name, "urls.txt").write_text("\n".join(urls))
        order = ["-m", "ugcmill", "harvest", "--urls", "urls.txt", "--max-pages", HOSTS * PAGES]
        began = time.monotonic()
        wall = cost_of(order, Path(name), web.url).wall
    assert len(web.asked("/topic")) == HOSTS * PAGES
    times = defaultdict(list)
    for asked in web.log:
        times[host_of(asked.url)].append(asked.at)
    gaps = [b - a for asked in times.values() for a, b in pairwise(asked)]
    delay, requests = Settings().delay, max(map(len, times.values()))
    limit = (requests - 1) * delay + LATENCY
    print(f"{HOSTS} hosts of {PAGES} pages, {requests} requests each: {wall:.1f} s")
    print(f"{limit / wall:.0%} of the limit; {PAGES * delay / wall:.0%} counting pages alone")
    print(f"First request after {web.log[0].at - began:.1f} s")
    print(f"Gaps at the server: least {min(gaps):.3f} s, mean {sum(gaps) / len(gaps):.3f} s")


if __name__ == "__main__":
    main()
