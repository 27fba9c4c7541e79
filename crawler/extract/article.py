"""A page's main text, cut into passages."""

from collections.abc import Iterable, Iterator

from lxml.html import HtmlElement

PASSAGE_LENGTH = 1500
MIN_PASSAGE_LENGTH = 300


def read_passages(outline, parts, posts) -> list[str]:
    from trafilatura import bare_extraction

    tree = outline.nodes[0].element
    for part in parts:
        if part.element.getparent() is not None:
            part.element.drop_tree()

    found = bare_extraction(tree, fast=True, include_comments=False)
    text = getattr(found, "text", None) or ""
    return list(cut(text.split("\n"))) if text else []


def cut(paragraphs: Iterable[str]) -> Iterator[str]:
    passage: list[str] = []
    length = 0
    for paragraph in paragraphs:
        if length >= MIN_PASSAGE_LENGTH and length + len(paragraph) > PASSAGE_LENGTH:
            yield "\n\n".join(passage)
            passage, length = [], 0
        passage.append(paragraph)
        length += len(paragraph)
    if passage:
        yield "\n\n".join(passage)
