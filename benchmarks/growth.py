"""How the cost of extraction grows when an extreme page gets ten times as large.

python -m benchmarks.growth
"""

import time

from ugcmill.core.records import Page
from ugcmill.crawler.extract.page import extract


def comment(number: int, text: str = "I tried it and I liked it.", end: str = "</div>") -> str:
    return (
        f'<div class="comment" id="comment-{7 * number}"><b class="author">user{number}</b> '
        f'<time>3 May 2024</time><div class="comment-text">{text} {number}</div>{end}'
    )


PAGES = {
    "5,000 comments": lambda n: "".join(map(comment, range(n))),
    "1,000 nested replies": lambda n: "".join(comment(k, end="") for k in range(n // 5)),
    "a post of 1 MB": lambda n: comment(1, "I came in May 2020 and liked it.<br>" * 6 * n),
    "10,000 nested elements": lambda n: '<div class="comment date">' * 2 * n,
    "5,000 paragraphs": lambda n: "".join(f"<p>{'Rivers run. ' * 9}{k}</p>" for k in range(n)),
}


def seconds(html: str) -> float:
    start = time.process_time()
    extract(Page("http://a.example/2024/a-long-story", html.encode()))
    return time.process_time() - start


if __name__ == "__main__":
    print("| Page | CPU seconds at a tenth | At full size |\n|---|---|---|")
    for name, page in PAGES.items():
        seconds(page(10))
        print(f"| {name} | {seconds(page(500)):.2f} | {seconds(page(5000)):.2f} |")
