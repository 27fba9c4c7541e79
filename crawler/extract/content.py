"""What a page says: its posts, and the main text around them."""

import re

from ugcmill.core.language import page_language
from ugcmill.core.records import Kind
from ugcmill.core.selectors import Selectors
from ugcmill.crawler.extract.article import read_passages
from ugcmill.crawler.extract.document import Document
from ugcmill.crawler.extract.found import Content, Post
from ugcmill.crawler.extract.text import line, render

_POST_ID = re.compile(r"(comment|post|review|p|msg)[-_]?(\d+)")
_KINDS = {"comment": Kind.COMMENT, "review": Kind.REVIEW}


def read_content(document: Document, selectors: Selectors | None = None) -> Content:
    """Cuts the posts out of `document.tree`."""
    tree = document.tree
    posts = []
    for element in reversed(tree.findall(".//*[@id]")):
        if found := _POST_ID.fullmatch(element.get("id", "")):
            text, own_text = render(element)
            if text:
                kind = _KINDS.get(found[1], Kind.POST)
                posts.append(Post(kind, text, own_text, "records", source_id=found[2]))
                element.drop_tree()
    posts.reverse()
    title = tree.find(".//title")
    passages = read_passages(tree)
    sample = " ".join([*passages[:2], *(post.own_text for post in posts[:9])])
    declared = document.declared_lang and document.declared_lang[:2]
    return Content(
        posts, passages, page_language(sample, declared), None if title is None else line(title)
    )
