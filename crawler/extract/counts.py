"""How many posts a page says that its thread has."""

import re

from lxml import etree

from ugcmill.crawler.extract.document import Document

# Reviews are left out: their counts include stars given without a word.
_IN_DATA = re.compile(r'"(?:commentCount|answerCount)"\s*:\s*"?(\d{1,6})')
_HEADINGS = etree.XPath(
    "(//h2|//h3|//h4)[contains(@class, 'comment') or contains(@id, 'comment')"
    " or ../@id = 'comments']"
)
_PAGINATION = etree.XPath("//div[@class = 'pagination']")
_COUNT = re.compile(
    r"(?<![\w.,])(\d{1,3}(?:[.,]?\d{3})?)\s+(?:comments|responses|replies|thoughts|posts|answers"
    r"|kommentare|antworten|beiträge|gedanken|commentaires|réponses|comentarios)\b",
    re.IGNORECASE,
)


def stated_posts(document: Document) -> int | None:
    # Several counts belong to several articles, as in a list of related ones.
    if len(counts := set(_IN_DATA.findall(document.html))) == 1:
        return int(counts.pop())
    phpbb = _PAGINATION(document.tree) if "viewtopic" in document.url else []
    for element in (*_HEADINGS(document.tree), *phpbb):
        if found := _COUNT.search(element.text_content()[:200]):
            return int(re.sub(r"\D", "", found[1]))
    return None
