"""Markup to plain text, with paragraphs kept and quotations told apart."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache

from lxml import etree
from lxml.html import HtmlElement

from ugcmill.crawler.extract.document import parse_html

LINE, PARAGRAPH = "\x01", "\x02"  # stand for breaks until white space has been collapsed
_BREAKS = {
    **dict.fromkeys(["td", "th"], " "),
    **dict.fromkeys(
        [
            "div", "li", "tr", "dt", "dd", "section", "article", "header", "footer", "aside",
            "address", "caption", "figcaption", "summary", "details", "center", "fieldset",
            "legend", "form", "main", "nav",
        ],
        LINE,
    ),
    **dict.fromkeys(
        [
            "p", "h1", "h2", "h3", "h4", "h5", "h6", "blockquote", "pre", "ul", "ol", "dl",
            "table", "hr", "figure",
        ],
        PARAGRAPH,
    ),
}  # fmt: skip
BLOCK_TAGS = frozenset(_BREAKS)
UNSEEN_TAGS = frozenset(
    [
        "script", "style", "template", "svg", "button", "select", "textarea", "input", "iframe",
        "object", "noscript", "head",
    ]
)  # fmt: skip
# The preview of a link is another's words too.
_QUOTE_CLASS = re.compile(
    r"(?<![a-z])(?:block|bb_?|bbcode_?)?(?:quote|zitat|citation|onebox|unfurl)(?!s)", re.I
)
_INVISIBLE = re.compile(r"[\x00-\x08\x0e-\x1f\x7f\u00ad\u200b\ufeff]")
_BREAK_RUN = re.compile("[\x01-\x03][\x01-\x03 ]*")
_BR, _KEPT_SPACE, _KEPT_ANGLE = "\x03", "\x04", "\x05"
_KEPT_LAYOUT = str.maketrans({"\n": _BR, " ": _KEPT_SPACE, "\t": 4 * _KEPT_SPACE, ">": _KEPT_ANGLE})


def squeeze(text: str | None) -> str:
    """Collapse white space."""
    return " ".join(text.split()) if text else ""


def visible(text: str) -> str:
    """Drop control characters, soft hyphens and spaces of no width."""
    return text if text.isprintable() else _INVISIBLE.sub("", text)


def line(element: HtmlElement) -> str:
    """Give all of an element's text, on one line."""
    if not len(element):
        return squeeze(element.text)
    return squeeze(" ".join(element.itertext()))


def is_quote(element: HtmlElement) -> bool:
    """Tell whether an element is a quotation."""
    if element.tag == "blockquote":
        return True
    names = element.get("class")
    return bool(names and element.tag in BLOCK_TAGS and _names_quote(names))


@lru_cache(maxsize=4096)
def _names_quote(names: str) -> bool:
    return bool(_QUOTE_CLASS.search(names))


def render(
    body: Sequence[HtmlElement], omit: Callable[[HtmlElement], bool] | None = None
) -> tuple[str, str]:
    """Give the text of some siblings, and the same less quotations and what `omit` picks."""
    pieces: list[str] = []
    own: list[str] = []
    quote = pre = None
    only = body[0] if len(body) == 1 else None  # may be a <blockquote> and yet no quotation
    for part in body:
        walk = etree.iterwalk(part, events=("start", "end"))
        for event, element in walk:
            tag: str = element.tag  # type: ignore[assignment]
            piece = _BREAKS.get(tag, "")
            if event == "end":
                if element is quote:
                    quote, piece = None, PARAGRAPH
                if element is pre:
                    pre = None
                words = None if element is body[-1] else element.tail
            elif element is not only and (
                tag in UNSEEN_TAGS
                or (omit and omit(element))
                or (tag == "div" and _is_file_caption(element))
            ):
                walk.skip_subtree()
                continue
            else:
                words = element.text
                if piece and quote is None and element is not only and is_quote(element):
                    quote = element
                if tag == "br":
                    piece = _BR
                elif tag == "img":
                    piece = _emoji(element)
                elif tag == "pre" and pre is None:
                    pre = element
            if words:
                words = words if words.isprintable() else _INVISIBLE.sub("", words)
                piece += words if pre is None else words.translate(_KEPT_LAYOUT)
            if piece:
                pieces.append(piece)
                if quote is None:
                    own.append(piece)
    text = _join(pieces)
    own_text = _without_typed_quotes(text if len(own) == len(pieces) else _join(own))
    return text.replace(_KEPT_ANGLE, ">"), own_text.replace(_KEPT_ANGLE, ">")


def fragment_text(html: str) -> tuple[str, str]:
    """Give the text and own text of a post's body, as a JSON interface gives it."""
    return render([parse_html(f"<body>{html}")])


def titled(title: str, text: str) -> str:
    """Put a review's title before its text, unless the site made the title from its start."""
    title = squeeze(title)
    if not title or squeeze(text).startswith(title.rstrip(".…").strip() or title):
        return text
    return f"{title}\n\n{text}".strip()


def with_headline(headline: str, text: str, own_text: str) -> tuple[str, str]:
    """Title a text and its own text. A headline made from a quotation goes into neither."""
    whole = titled(headline, text)
    return whole, own_text if whole == text else titled(headline, own_text)


def _is_file_caption(box: HtmlElement) -> bool:
    """Discourse puts a picture's file name and size in its link, to show under the pointer."""
    parent = box.getparent() if box.get("class") == "meta" else None
    return parent is not None and "lightbox" in parent.get("class", "")


def _emoji(image: HtmlElement) -> str:
    """Sites swap the emoji that a writer typed for pictures of them."""
    alt = image.get("alt") or ""
    is_emoji = 0 < len(alt) <= 8 and alt[0] >= "\u2190" and not any(map(str.isalnum, alt))
    return alt if is_emoji else ""


def _break(run: re.Match[str]) -> str:
    return "\n\n" if PARAGRAPH in run[0] or run[0].count(_BR) > 1 else "\n"


def _join(pieces: list[str]) -> str:
    text = _BREAK_RUN.sub(_break, " ".join("".join(pieces).split()))
    return text.replace(" \n", "\n").replace(_KEPT_SPACE, " ").strip()


def _without_typed_quotes(text: str) -> str:
    """Where a site has no quote markup, writers start a line with ">", as in e-mail."""
    if not text.startswith(">") and "\n>" not in text:
        return text
    kept = "\n".join(row for row in text.split("\n") if not re.match(r">+ ?[\w\"'“*(\[]|>+$", row))
    return re.sub(r"\n{3,}", "\n\n", kept).strip()
