"""The title of a thread or article, and the author and date that the page states for it."""

import re
from html import unescape
from itertools import islice

from lxml.html import HtmlElement

from ugcmill.crawler.extract.document import Document
from ugcmill.crawler.extract.json_ld import Item, author_of, by_id, first, name_of, types_of
from ugcmill.crawler.extract.text import squeeze

MAX_TITLE = 300
MAX_HEADINGS = 15
_SEPARATOR = re.compile(r" (?:[-–—|·•»«/<>~]|::) ")
_PAGE_NUMBER = re.compile(
    r"(?: [-–—|·•»:]|,)? [(\[]?(?:comment )?(?:page|seite|página|pagina|strona|sida|страница) \d+"
    r"(?: (?:of|von|sur|de|di|van|из) \d+)?[)\]]?(?= [-–—|·•»:]|$)",
    re.I,
)
_VIEWING = re.compile(r"^.*?(?:view topic|thema anzeigen|afficher le sujet|ver tema) - ", re.I)
_SITE_NAME = re.compile(
    r"(?:\S+ ){0,2}\S*(?:forums?|community|blog|\.(?:com|org|net|de))|"
    r"(?:le|das|the) forum\b.{0,25}",
    re.I,
)
_HOME = re.compile(r"(?:https?://[^/]+)?/?").fullmatch
_LOGO = re.compile(r"logo|site-?(?:title|name)|blog-?name").search
_ARTICLE_TYPE = re.compile(r".*Article|BlogPosting|Recipe|Report")


def read_meta(document: Document) -> dict[str, str]:
    """Read the meta tags by name. The first of each name counts."""
    return {
        name.lower(): content
        for meta in reversed(document.metas)
        if (name := meta.get("property") or meta.get("name"))
        and (content := squeeze(meta.get("content")))
    }


def read_title(document: Document, meta: dict[str, str]) -> str | None:
    """Find a heading that the browser's title repeats, or else that title less the site's name."""
    stated, shown = meta.get("og:title", ""), document.title
    titles = [_VIEWING.sub("", _unpaged(t[:MAX_TITLE])) for t in (stated, shown) if t]
    site = _letters(meta.get("og:site_name", ""))
    headings = [
        _unpaged(text)
        for heading in islice(document.tree.iter("h1", "h2", "h3"), MAX_HEADINGS)
        if (text := squeeze(heading.text_content()[: 4 * MAX_TITLE])) and not _is_logo(heading)
    ]
    if not titles:
        return headings[0][:MAX_TITLE] if headings else None
    keys = {text: key for text in headings if (key := _letters(text)) and key != site}
    for title in titles:
        parts = _own_parts(title, site)
        whole, lead = _letters("".join(parts)), _letters(parts[0])
        best = max((text for text, key in keys.items() if key in whole), key=len, default=None)
        if best and len(keys[best]) >= len(lead) * (0.6 if keys[best] in lead else 1):
            return best
    parts = _own_parts(titles[0], site)
    if stated and stated != shown and len(parts) == len(_SEPARATOR.split(titles[0])):
        return titles[0]  # made for sharing, so the site has left its name out
    return " - ".join(parts[:-1] if parts[1:] and titles[0].endswith(parts[-1]) else parts)


def _unpaged(title: str) -> str:
    return _PAGE_NUMBER.sub("", title) if re.search(r" \d", title) else title


def _own_parts(title: str, site: str) -> list[str]:
    parts = _SEPARATOR.split(title)
    own = [part for part in parts if _letters(part) != site and not _SITE_NAME.fullmatch(part)]
    if own and own[0] != parts[0]:  # the site's name came first, so all the rest is the title
        return [" - ".join(own)]
    return own or [title]


def _letters(text: str) -> str:
    return re.sub(r"\W+", "", text).casefold()


def _is_logo(heading: HtmlElement) -> bool:
    name = f"{heading.get('class')} {heading.get('id')}"
    link = next(heading.iterchildren("a"), None)
    return bool((link is not None and _HOME(link.get("href", "#"))) or _LOGO(name))


def read_credit(items: list[Item], meta: dict[str, str]) -> tuple[str | None, str | None]:
    """Find the main text's author, and its date as written."""
    article = next((i for i in items if any(map(_ARTICLE_TYPE.fullmatch, types_of(i)))), {})
    date = first(article.get("datePublished")) or meta.get("article:published_time")
    name = name_of(author_of(article, by_id(items))) or name_of(meta.get("author"))
    return name, unescape(date) if isinstance(date, str) else None
