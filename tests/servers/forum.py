"""Made-up forum pages."""

import random
from datetime import UTC, datetime, timedelta
from html import escape

from tests.servers.web import Reply

WORDS = (  # noqa: SIM905
    "I we my you think tried bought love hate never really just still today yesterday again "
    "phone screen cable shop price week friend train morning works broke returned happy annoyed "
    "the a and but because when after with without too very"
).split()


def post(number, text=None, **fields):
    said = " ".join(random.Random(number).choices(WORDS, k=25)).capitalize() + "."
    date = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(hours=number)
    return {
        "id": number,
        "author": f"member{number % 7}",
        "date": date,
        "text": text or said,
    } | fields


def posts(first, last):
    return [post(number) for number in range(first, last + 1)]


def page(shown, title="My new phone", links=(), head=""):
    def markup(post):
        anchor = f' id="post-{70_000 + post["id"] * 3}"' if post["id"] else ""
        date = f'<time datetime="{post["date"].isoformat()}">then</time>' if post["date"] else ""
        return (
            f'<div class="post"{anchor}><div class="post-head">'
            f'<a class="username" href="/members/{post["author"]}">{post["author"]}</a> {date}</div>'
            f'<div class="post-body"><p>{escape(post["text"])}</p></div></div>'
        )

    paging = " ".join(f'<a href="{escape(href)}">{text}</a>' for text, href in links)
    return (
        f'<html lang="en"><head><title>{title}</title>{head}</head><body><h1>{title}</h1>'
        f'<div class="thread">{"".join(map(markup, shown))}</div>'
        f'<div class="pagination">{paging}</div></body></html>'
    )


def add_thread(web, url, all_posts, size=5, title="My new phone"):
    """Serves the list as it is when asked, with ETags. Each page links to its neighbours."""

    def answer(asked):
        number = int(asked.url.partition("page=")[2].partition("&")[0] or 1)
        last = max(1, -(-len(all_posts) // size))
        if number > last:
            return None
        near = sorted({1, number - 1, number + 1, last} - {0, number, last + 1})
        links = [(n, url if n == 1 else f"{url}?page={n}") for n in near]
        body = page(all_posts[(number - 1) * size : number * size], title, links)
        tag = f'"{hash(body)}"'
        unchanged = asked.headers.get("if-none-match") == tag
        return Reply("" if unchanged else body, 304 if unchanged else 200, {"ETag": tag})

    web.pages[url] = web.pages[f"{url}?*"] = answer
