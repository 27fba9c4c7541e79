"""How many posts a page says that its thread has."""

import re

from lxml import etree
from lxml.html import HtmlElement

from ugcmill.crawler.extract.document import Document

# Reviews are left out: their counts include stars given without a word.
# The pattern starts with its rarest letter, which the engine can skip ahead to.
_IN_DATA = re.compile(r'Count"(?:(?<="commentCount")|(?<="answerCount"))\s*:\s*"?(\d{1,6})')
_PAGINATION = etree.XPath("descendant::div[@class = 'pagination']")
_COUNT = re.compile(
    r"(?<![\w.,])(\d{1,3}(?:[.,]?\d{3})?)\s+(?:comments|responses|replies|thoughts|posts|answers"
    r"|kommentare|antworten|beiträge|gedanken|commentaires|réponses|comentarios)\b",
    re.IGNORECASE,
)


def _heads_comments(heading: HtmlElement) -> bool:
    if heading.tag == "h1":
        return False
    parent = heading.getparent()
    in_comments = parent is not None and parent.get("id") == "comments"
    return in_comments or "comment" in f"{heading.get('class')} {heading.get('id')}"


def stated_posts(document: Document) -> int | None:
    """Read how many posts a page says that its thread has."""
    # Several counts belong to several articles, as in a list of related ones.
    if len(counts := set(_IN_DATA.findall(document.html))) == 1:
        return int(counts.pop())
    phpbb = _PAGINATION(document.tree) if "viewtopic" in document.url else []
    for element in (*filter(_heads_comments, document.headings), *phpbb):
        if found := _COUNT.search(element.text_content()[:200]):
            return int(re.sub(r"\D", "", found[1]))
    return None
