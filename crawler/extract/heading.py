"""The title of a thread or article, and the author and date that the page states for it."""

import re
from html import unescape

from lxml.html import HtmlElement

from ugcmill.crawler.extract.schema import Item, first, name_of, types_of
from ugcmill.crawler.extract.text import squeeze

MAX_TITLE = 300
_SEPARATOR = re.compile(r" (?:[-–—|·•»«/<>~]|::) ")
_PAGE_NUMBER = re.compile(
    r"(?: [-–—|·•»:]|,)? [(\[]?(?:comment )?(?:page|seite|página|pagina|strona|sida|страница) \d+"
    r"(?: (?:of|von|sur|de|di|van|из) \d+)?[)\]]?(?= [-–—|·•»:]|$)",
    re.I,
)
_VIEWING = re.compile(r"^.*?(?:view topic|thema anzeigen|afficher le sujet|ver tema) - ", re.I)
_ARTICLE_TYPE = re.compile(r".*Article|BlogPosting|Recipe|Report")


def read_meta(tree: HtmlElement) -> dict[str, str]:
    return {
        name.lower(): content
        for meta in reversed(list(tree.iter("meta")))
        if (name := meta.get("property") or meta.get("name"))
        and (content := squeeze(meta.get("content")))
    }


def read_title(tree: HtmlElement, meta: dict[str, str]) -> str | None:
    """A heading that the browser's title repeats, or else that title less the site's name."""
    titles = [meta.get("og:title", ""), squeeze(tree.findtext(".//title"))]
    titles = [_VIEWING.sub("", _PAGE_NUMBER.sub("", t[: 2 * MAX_TITLE])) for t in titles if t]
    site = _letters(meta.get("og:site_name", ""))
    headings = [
        _PAGE_NUMBER.sub("", text)
        for heading, _ in zip(tree.iter("h1", "h2"), range(12), strict=False)
        if (text := squeeze(heading.text_content()[: 4 * MAX_TITLE])) and not _is_logo(heading)
    ]
    for title in titles:
        parts = [part for part in _SEPARATOR.split(title) if _letters(part) != site] or [title]
        whole = _letters(title)
        repeated = [text for text in headings if (key := _letters(text)) != site and key in whole]
        best = max(repeated, key=len, default="")
        if _letters(best) and (whole.startswith(_letters(best)) or len(best) >= len(parts[0])):
            if len(_letters(best)) >= 0.6 * len(_letters(parts[0])):
                return best[:MAX_TITLE]
    if not titles:
        return headings[0][:MAX_TITLE] if headings else None
    return _without_site(titles[0], site, is_bare=len(titles) == 2 and titles[0] != titles[1])


def _without_site(title: str, site: str, is_bare: bool) -> str:
    cuts = list(_SEPARATOR.finditer(title))
    if cuts and site and _letters(title[: cuts[0].start()]) == site:
        title = title[cuts[0].end() :]
    elif cuts and (not is_bare or _letters(title[cuts[-1].end() :]) == site):
        title = title[: cuts[-1].start()]
    return title[:MAX_TITLE]


def _letters(text: str) -> str:
    return re.sub(r"\W", "", text).casefold()


def _is_logo(heading: HtmlElement) -> bool:
    name = f"{heading.get('class')} {heading.get('id')}"
    link = heading.find("a")
    is_home = link is not None and re.fullmatch(r"(?:https?://[^/]+)?/?", link.get("href", "#"))
    return bool(is_home or re.search(r"logo|site-?(?:title|name)|blog-?name", name))


def read_credit(items: list[Item], meta: dict[str, str]) -> tuple[str | None, str | None]:
    """The main text's author, and its date as written."""
    article = next((i for i in items if any(map(_ARTICLE_TYPE.fullmatch, types_of(i)))), {})
    author = first(article.get("author"))
    if isinstance(author, dict) and "name" not in author:  # a pointer into the graph
        author = next((i for i in items if "@id" in i and i["@id"] == author.get("@id")), None)
    date = first(article.get("datePublished")) or meta.get("article:published_time")
    name = name_of(author) or name_of(meta.get("author"))
    return name, unescape(date) if isinstance(date, str) else None
