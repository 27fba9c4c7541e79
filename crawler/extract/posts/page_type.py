"""What kind of page the posts would be on."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from urllib.parse import urlsplit

from ugcmill.crawler.extract import class_roles
from ugcmill.crawler.extract.document import Document
from ugcmill.crawler.extract.dom_index import DomIndex, Node

_FORUM_URL = re.compile(
    r"forum|\bforo|\bboards?\b|communit|discuss|viewtopic|showthread|/threads?\b|/topics?/.*\d|"
    r"/t/|/questions?/|/fragen?/|\bbbs\b",
    re.I,
)
_BLOG_URL = re.compile(r"blog|/(?:news|articles?|stor(?:y|ies)|recipes?|20\d\d/\d\d?)/")
# A headline in an address may be about a community or a discussion without being one.
_HEADLINE = re.compile(r"(?<!/)/(?:[^/?_-]+[-_]){3,}[^/?]*/?(?=\?|$)")
POST_TYPES = frozenset(
    ["Comment", "UserComments", "Answer", "Question", "Review", "DiscussionForumPosting"]
)
_POSTS = r"[ck]omm?ent|review|reacti|lesermein|leserkomm|kundenbewert|bewertung|avis|комментар"
_ANNOUNCEMENT = re.compile(
    r"\W*(?:(?:[1-9][\d,.]*|one|eine?|un) (?:\w+ )?"
    rf"(?:{_POSTS}|respons|repl|thought|antwort|gedanke)|"
    r"there (?:are [1-9]\d*|is one|is 1) (?:comment|respons)|"
    rf"(?:(?:all|reader|user|customer|your|vos|les) )?(?:{_POSTS})\w*(?: \(?[1-9]\d*\)?)?\W*$)",
    re.I,
)
# Outside a heading, only words that the "3 comments" under a teaser would not have.
_PLAIN_ANNOUNCEMENT = re.compile(
    r"(?:[1-9]\d*|one) (?:response|comment|thought|repl)\w* (?:to|on) [“\"‘']", re.I
)
_PLAIN_TAGS = frozenset(["div", "p", "b", "strong", "i"])
ANNOUNCED_WITHIN = 40  # elements
_FORUM_TYPES = frozenset(["DiscussionForumPosting", "QAPage"])
_ARTICLE_TYPES = frozenset(["NewsArticle", "BlogPosting", "Recipe", "Product", "LiveBlogPosting"])


@dataclass(frozen=True, slots=True)
class PageType:
    path: str
    heading: Node | None
    is_forum: bool  # by its address, name or markup
    is_article: bool  # or a product, by its markup
    is_blog: bool  # or a news site, by its address
    is_live_blog: bool
    announcements: list[int]  # where the headings such as "3 comments" end

    def announces(self, node: Node) -> bool:
        """Tell whether an element closely follows a heading such as "3 comments"."""
        at = bisect_right(self.announcements, node.start)
        return at > 0 and node.start - self.announcements[at - 1] < ANNOUNCED_WITHIN


def item_type(node: Node) -> str:
    """Give the name of an element's schema.org type, if it has one."""
    address = node.element.get("itemtype", "") if node.roles & class_roles.TYPED else ""
    return address.strip().rpartition("/")[2]


def is_announcement(node: Node) -> bool:
    """Tell whether an element is a heading such as "3 comments"."""
    if node.roles & class_roles.TITLE:
        return bool(node.size and _ANNOUNCEMENT.match(node.text or node.label))
    return node.tag in _PLAIN_TAGS and bool(_PLAIN_ANNOUNCEMENT.match(node.text))


def read_page_type(document: Document, index: DomIndex, stated_types: set[str]) -> PageType:
    """Tell what kind of page this is, by its address, title and markup."""
    types = stated_types | {
        item_type(node) for node in index.marked if node.roles & class_roles.TYPED
    }
    headings = [node for node in index.marked if node.tag == "h1" and node.size]
    heading = max(headings, key=lambda node: node.size, default=None)
    top = [node for node in index.children(index.nodes[0]) if node.tag == "body"]
    address = _HEADLINE.sub(lambda slug: re.sub(r"[^\d/]", "", slug[0]), document.url)
    hinted = (
        bool(_FORUM_URL.search(address) or re.search(r"\bforums?\b", document.title, re.I))
        or any(node.roles & class_roles.FORUM for node in top)
        or ("Question" in types and "FAQPage" not in types)
    )
    is_article = types & _ARTICLE_TYPES or any("single-post" in node.name for node in top)
    is_forum = bool(types & _FORUM_TYPES or (hinted and not is_article))
    short = (
        node
        for node in index.nodes
        if 0 < node.size < 250
        and (node.roles & class_roles.TITLE or (node.own > 10 and node.text[0] in "123456789Oo"))
    )
    announcements = sorted(node.end for node in filter(is_announcement, short))
    path, is_live_blog = urlsplit(document.url).path, "LiveBlogPosting" in types
    is_blog = not is_forum and bool(_BLOG_URL.search(document.url))
    return PageType(path, heading, is_forum, bool(is_article), is_blog, is_live_blog, announcements)
