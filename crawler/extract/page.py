"""The one extraction function. Crawls, re-extraction and `ugcmill extract` all call it."""

from dataclasses import replace

from ugcmill.core.extraction import UNKNOWN_PAGE, Extraction, Rules, Thread
from ugcmill.core.links import Follow, Link, LinkRole
from ugcmill.core.outcomes import Gap, Outcome, Verdict
from ugcmill.core.records import CUT_SHORT, Page, cut_short
from ugcmill.core.urls import clean_url, same_host
from ugcmill.crawler.extract import walls
from ugcmill.crawler.extract.api import extract_json, find_route, read_embedded
from ugcmill.crawler.extract.content import read_content
from ugcmill.crawler.extract.counts import stated_posts
from ugcmill.crawler.extract.document import Document, parse
from ugcmill.crawler.extract.ids import post_blocks, text_blocks, thread_id
from ugcmill.crawler.extract.limits import (
    MAX_PAGE_BYTES,
    TooLargeError,
    check_tags,
    may_be_readable,
)
from ugcmill.crawler.extract.links.anchors import read_anchors
from ugcmill.crawler.extract.links.feeds import listed_links
from ugcmill.crawler.extract.links.gaps import find_gap
from ugcmill.crawler.extract.links.listings import may_be_listing, read_listing, site_links
from ugcmill.crawler.extract.links.pagination import comment_page_number, other_pages, read_paging
from ugcmill.crawler.extract.links.url_patterns import address, locates_post
from ugcmill.crawler.extract.optouts import OptOuts, read_opt_outs
from ugcmill.crawler.sources.base import HtmlPage

_BINARY = (b"%PDF", b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"PK\x03\x04", b"\x1f\x8b")


def _only(outcome: Outcome, detail: str | None = None) -> Extraction:
    return Extraction(trouble=Verdict(outcome, detail))


def extract(page: Page, rules: Rules = Rules()) -> Extraction:  # noqa: B008
    """Extract a response's blocks, not yet labelled, and the links that `rules.follow` asks for."""
    if verdict := walls.refusal(page):
        return Extraction(trouble=verdict)
    if page.status == 206:
        page = cut_short(page)
    try:
        extraction = _of_body(page, rules)
    except TooLargeError as error:
        return _only(Outcome.TOO_LARGE, str(error))
    if CUT_SHORT not in page.headers or extraction.verdict.outcome is Outcome.OPTED_OUT:
        return extraction
    if extraction.thread and not extraction.trouble:
        return replace(extraction, gap=Gap.CUT)
    return replace(_only(Outcome.NETWORK_ERROR, Gap.CUT), links=extraction.links)


def _of_body(page: Page, rules: Rules) -> Extraction:
    content_type = page.headers.get("content-type", "").partition(";")[0]
    if (listed := listed_links(page.body, page.url)) is not None:
        return Extraction(links=tuple(listed), trouble=Verdict(Outcome.LISTING))
    if not may_be_readable(content_type) or page.body.startswith(_BINARY):
        return _only(Outcome.NOT_HTML, content_type or None)
    if len(page.body) > MAX_PAGE_BYTES:
        raise TooLargeError(f"over {MAX_PAGE_BYTES >> 20} MB")
    check_tags(page.body)

    is_json = "json" in content_type or page.body.startswith((b'{"', b'[{"'))
    document = None if is_json else parse(page)
    if document and document.too_deep:
        raise TooLargeError("nested over 2,048 deep")
    opt_outs = read_opt_outs(page, document.metas if document else [], rules.site_reserves_mining)
    if opt_outs.mining_reserved and rules.obey_reservation:
        return _only(Outcome.OPTED_OUT, "TDM reservation")
    if document:
        extraction = _of_html(page, document, rules, opt_outs)
    elif from_api := extract_json(page, rules):
        extraction = from_api
    else:
        return _only(Outcome.NOT_HTML, "JSON of an unknown shape")
    return replace(extraction, train_ok=opt_outs.train_ok)


def _of_html(page: Page, document: Document, rules: Rules, opt_outs: OptOuts) -> Extraction:
    following = rules.follow is not Follow.NONE
    # Reading the content takes the tree apart, so these come first.
    stated, paging = stated_posts(document), read_paging(document, rules.thread)
    page_number = comment_page_number(document, paging)
    anchors = read_anchors(document) if following or may_be_listing(page.url) else []
    chosen = _chosen_pages(document, rules, page_number) if following else []
    gap = find_gap(document, page_number) if following else None

    if embedded := not rules.selectors and read_embedded(document):
        content, stated = embedded
    else:
        content = read_content(document, rules.selectors)
    if CUT_SHORT in page.headers:  # the last of them may be cut too
        content = replace(content, posts=content.posts[:-1], passages=content.passages[:-1])
        if not (content.posts or content.passages):
            return _only(Outcome.NETWORK_ERROR, Gap.CUT)
    if verdict := walls.detect_soft_error(document, content):
        return Extraction(trouble=verdict)

    listing = read_listing(document, paging, anchors, content)
    if listing and listing.of_forum:
        content = replace(content, posts=[], passages=[])
    pages = chosen or (other_pages(document, paging, anchors) if following else [])
    partial = bool(pages) or (stated or 0) > len(content.posts)
    route = find_route(HtmlPage(document, page.headers, content.posts, partial))
    url = (route and route.thread_url) or paging.url
    key = address(url).key if route and route.thread_url else paging.address.key
    id_ = paging.thread.id if paging.thread else thread_id(key)
    if rules.thread and rules.selectors and rules.selectors.next_page:
        id_, page_number = rules.thread.id, page_number or rules.thread.page_number
    if pages and not page_number and locates_post(paging.url):
        page_number = UNKNOWN_PAGE
    thread = Thread(id_, url, content.title, content.lang, stated, page_number)

    links: list[Link] = []
    trouble = walls.left_to_script(document, content)
    interface = route and route.url and clean_url(route.url)
    if following and interface and route and route.is_widget:
        links += [Link(interface, LinkRole.INTERFACE), *(pages if content.posts else ())]
        trouble = None
    elif following and interface:
        links.append(
            Link(interface, LinkRole.INTERFACE, fallback=tuple(link.url for link in pages))
        )
    elif content.posts:
        links += pages
    elif listing:
        trouble = Verdict(Outcome.LISTING)
        links += listing.links if following and opt_outs.follow_ok else ()
    if rules.follow is Follow.SITE and opt_outs.follow_ok:
        others = (link for link in site_links(document, anchors) if address(link.url).key != key)
        links = [*others, *links]  # for one URL, the later role counts
    blocks = (
        *text_blocks(page.url, thread, content),
        *post_blocks(page.url, thread, content.posts),
    )
    leads_on = any(link.page_number > page_number for link in pages)
    if interface or not content.posts or (leads_on and gap is not Gap.LOGIN):
        gap = None
    return Extraction(thread, blocks, tuple(links), trouble, gap=gap)


def _chosen_pages(document: Document, rules: Rules, page_number: int) -> list[Link]:
    """The pages that the user's `next_page` selector points to."""
    selector = rules.selectors and rules.selectors.next_page
    anchors = document.tree.cssselect(selector) if selector else []
    hrefs = (a.get("href") for anchor in anchors for a in anchor.iter("a", "link"))
    urls = (clean_url(document.link(href) or "") for href in hrefs)
    number = max(page_number, rules.thread.page_number if rules.thread else 0, 1) + 1
    return [
        Link(url, LinkRole.PAGE, page_number=address(url).page_number or number)
        for url in urls
        if url and same_host(url, document.url)
    ]
