"""What a page says: its posts, and the main text around them."""

import re

from ugcmill.core.selectors import Selectors
from ugcmill.core.text.language import PAGE_SAMPLE, page_language
from ugcmill.crawler.extract.article import cut, read_paragraphs
from ugcmill.crawler.extract.dates import Calendar, read_date, read_dates
from ugcmill.crawler.extract.document import Document
from ugcmill.crawler.extract.dom_index import DomIndex, strip_unread
from ugcmill.crawler.extract.heading import read_credit, read_meta, read_title
from ugcmill.crawler.extract.json_ld import read_items
from ugcmill.crawler.extract.limits import check_posts
from ugcmill.crawler.extract.posts.thread import find_posts
from ugcmill.crawler.extract.records import Content
from ugcmill.crawler.extract.widgets import find_widget

_DAY_FIRST_DOMAIN = re.compile(r"https?://[^/]*\.(uk|ie|au|nz|in|za)(?:[:/]|$)")


def read_content(document: Document, selectors: Selectors | None = None) -> Content:
    """Find a page's posts and main text. This takes `document.tree` apart."""
    items, meta = read_items(document.scripts), read_meta(document)
    strip_unread(document.tree)
    content = Content(title=read_title(document, meta))
    index = DomIndex(document.tree)
    found = find_posts(document, index, items, selectors)
    check_posts(found.posts)  # several sets may pass the limit together
    content.posts = found.posts
    content.widget = None if found.posts else find_widget(index, document.html)
    if not found.is_forum:  # which has no main text besides its posts
        content.passages = list(cut(read_paragraphs(index, found.parts, found.posts)))
    declared = document.declared_lang
    content.lang = page_language(_sample(content), declared and declared.partition("-")[0])
    # A region says whether 03/04 is in March, but only if the page is in that language at all.
    is_declared = declared and content.lang and declared.startswith(content.lang)
    lang = declared if is_declared else content.lang
    if lang == "en" and (country := _DAY_FIRST_DOMAIN.match(document.url)):
        lang = f"en-{country[1]}"
    calendar = Calendar(document.fetched_at, lang)
    author, written = read_credit(items, meta)
    dates = read_dates([post.date for post in content.posts], calendar, document.html, written)
    for post, date in zip(content.posts, dates, strict=True):
        post.date, post.relative_date = date or (None, False)
    if content.passages:
        content.author = author
        content.date = date.iso if written and (date := read_date(written, calendar)) else None
    return content


def _sample(content: Content) -> str:
    """The start of several blocks, so that no single one decides the language."""
    texts = content.passages[:2] + [post.own_text for post in content.posts[:20]]
    return " ".join(text[: PAGE_SAMPLE // min(len(texts), 3)] for text in texts)
