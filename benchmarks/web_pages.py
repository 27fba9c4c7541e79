"""Times the web pages on corpora of several sizes, analysed without the encoder.

python -m benchmarks.web_pages FOLDER [SIZE...]     keeps the corpora there, and uses them again
"""

import sys
import time
from pathlib import Path

from benchmarks.scale import SIZES, build
from ugcmill import open_corpus
from ugcmill.core.parallel import cores
from ugcmill.web.app import create_app
from ugcmill.web.guards import Access

PAGES = (
    "/collect/",
    "/report/",
    "/themes/",
    "/posts/",
    "/posts/?search=battery",
    "/posts/?search=the&valence=negative",
    "/posts/{post}",
    "/coverage/",
    "/review/",
)


def milliseconds(folder: Path, size: int) -> list[float]:
    """The best of three calls of each page."""
    if not folder.exists():
        build(folder, size)
    corpus = open_corpus(folder)
    corpus.configure(embeddings=False)
    corpus.annotate("valence", "themes", "spam", workers=cores())
    post = next(iter(corpus.blocks())).id
    with corpus.held_open() as held:
        client = create_app(held, Access("token", "http://localhost")).test_client()
        client.get("/?token=token")

        def once(address: str) -> float:
            began = time.perf_counter()
            assert client.get(address.format(post=post)).status_code == 200, address
            return 1000 * (time.perf_counter() - began)

        return [min(once(address) for _ in range(3)) for address in PAGES]


def main() -> None:
    folder, sizes = Path(sys.argv[1]).resolve(), list(map(int, sys.argv[2:])) or SIZES
    folder.mkdir(exist_ok=True)
    columns = [milliseconds(folder / str(size), size) for size in sizes]
    print("| Page, in ms |", *(f"{size:,} posts |" for size in sizes))
    print("|---" * (len(sizes) + 1) + "|")
    for address, *times in zip(PAGES, *columns, strict=True):
        print(f"| `{address}` |", *(f"{each:,.0f} |" for each in times))


if __name__ == "__main__":
    main()
