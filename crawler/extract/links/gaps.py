"""Signs that a thread has posts which neither a page nor its links give."""

import re
from collections.abc import Iterator
from itertools import islice

from lxml.html import HtmlElement

from ugcmill.core.outcomes import Gap
from ugcmill.crawler.extract.document import Document
from ugcmill.crawler.extract.links.url_patterns import address, is_article, is_thread

MAX_LABEL = 50  # characters

_POSTS = (
    r"(?:comments?|repl(?:y|ies)|reviews?|answers?|responses?|posts?|messages?|kommentare"
    r"|antworten|bewertungen|beiträge|commentaires|réponses|avis|comentarios|respuestas)"
)
_LOADS_MORE = re.compile(
    rf"\W*(?:(?:load|show|view|see|read) (?:all |the )?(?:[\d,.]+ )?"
    rf"(?:more|all|older|earlier|previous|remaining|other) (?:[\d,.]+ )?{_POSTS}"
    rf"|(?:[\d,.]+ )?(?:more|weitere|mehr) {_POSTS}(?: laden| anzeigen)?"
    rf"|(?:voir|afficher|ver|cargar) (?:plus d[e'’] ?|más ){_POSTS}"
    r"|load more|mehr laden|charger plus|cargar más)[\W\d]*",
    re.IGNORECASE,
)
# Each starts with fixed letters, which the engine can skip ahead to.
_TEASERS = (
    re.compile(
        r" to (?:see|view|read) "
        r"(?:(?:all|the|more|other|remaining|rest|of|full|[\d,.]{1,9}\b|</?\w+>) ?){0,6}"
        rf"(?:{_POSTS}|thread|discussion)\b"
    ),
    re.compile(r", um (?:\w+ ){0,3}(?:Antworten|Beiträge|Kommentare) (?:\w+ )?zu (?:sehen|lesen)"),
)
_LOGIN = re.compile(
    r"\b(?:log|sign)(?:ged|ed)?[ -]?(?:in|up)\b|regist|\bjoin\b|subscribe|account|melde|einloggen",
    re.IGNORECASE,
)
_PAGER = re.compile(r"pagin|pager|paging|page-?(?:nav|link|number)|\bpages\b", re.IGNORECASE)
_NEXT = re.compile(r"\W*(?:next|weiter|suivant|siguiente)(?: page)?\W*|[›>»→]", re.IGNORECASE)
_OFF = re.compile(r"disabled|inactive|pe-none|\bloaded|hidden|hide\b|display: ?none")
_ELSEWHERE = re.compile(r"slid|carousel|swiper|galler|slick|related|sidebar|widget")


def _controls(tree: HtmlElement) -> Iterator[tuple[HtmlElement, str]]:
    for element in tree.iter("a", "button"):
        text = element.text_content() if len(element) else element.text
        label = (text and text.strip()) or element.get("aria-label")
        if label and len(label) < MAX_LABEL:
            yield element, label


def _surroundings(element: HtmlElement, levels: int) -> str:
    nodes = (element, *islice(element.iterancestors(), levels))
    return " ".join(f"{n.get('class', '')} {n.get('id', '')} {n.get('style', '')}" for n in nodes)


def _is_live(element: HtmlElement) -> bool:
    off = "disabled" in element.attrib or "hidden" in element.attrib
    off = off or element.get("aria-disabled") == "true"
    off = off or bool(_OFF.search(_surroundings(element, 1)))
    return not (off or _ELSEWHERE.search(_surroundings(element, 4).lower()))


def _leaves_thread(element: HtmlElement, document: Document) -> bool:
    """Whether it leads to the next article or thread, and not to more of this one."""
    url = document.link(element.get("href"))
    if not url or not (is_article(url) or is_thread(url)):
        return False
    ours, theirs = (address(u).key.partition("?")[0] for u in (document.url, url))
    return not theirs.startswith(ours.rpartition(".htm")[0] or ours)


def find_gap(document: Document, page_number: int) -> Gap | None:
    """Look for a teaser, a button that loads posts, or a pager that leads on from this page."""
    html = document.html
    for found in (found for teaser in _TEASERS for found in teaser.finditer(html)):
        if _LOGIN.search(html, max(found.start() - 200, 0), found.start()):
            return Gap.LOGIN
    gap, following = None, str(max(page_number, 1) + 1)
    for element, label in _controls(document.tree):
        if _LOADS_MORE.fullmatch(label):
            if _is_live(element) and not _leaves_thread(element, document):
                gap = gap or Gap.BUTTON
        elif (
            (label == following or _NEXT.fullmatch(label))
            and _PAGER.search(_surroundings(element, 3))
            and _is_live(element)
            and (label == following or not _leaves_thread(element, document))
        ):
            gap = Gap.PAGER
    return gap
