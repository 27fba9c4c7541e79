"""One walk over a page that notes each element's role and amount of text.

Nodes are numbered in page order, so that a subtree is a slice and containment a comparison.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import lru_cache
from itertools import islice

from lxml import etree
from lxml.html import HtmlElement

from ugcmill.crawler.extract import names
from ugcmill.crawler.extract.dates import MAX_LENGTH, looks_like_date
from ugcmill.crawler.extract.names import roles_of
from ugcmill.crawler.extract.text import line

MAX_LABEL_NODES = 30
_TEXTLESS_TAGS = [
    "script", "style", "template", "select", "iframe", "link", "source", "path", "g", "use",
    "defs", "symbol",
]  # fmt: skip
_CONTENT_TAGS = ("h1", "article", "main", "time", "blockquote", "cite")
_MENU_NAME = re.compile(r"menu|nav|categor|archive|blogroll|xoxo|footer", re.I).search
MIN_MENU = 5
_TAG_ROLES = {
    "time": names.DATE | names.STAMP,
    "relative-time": names.DATE | names.STAMP,
    "blockquote": names.QUOTE,
    "aside": names.ASIDE,
    "nav": names.ASIDE,
    "header": names.DETAILS,
    "footer": names.DETAILS | names.ASIDE,
    "button": names.CONTROLS,
    "label": names.CONTROLS,
    "svg": names.CONTROLS,
    "textarea": names.FORM,
    **dict.fromkeys(["h1", "h2", "h3", "h4", "h5", "h6"], names.TITLE),
}
_NAMING_ATTRIBUTES = frozenset(
    ["id", "itemprop", "data-testid", "data-test", "data-hook", "data-role", "data-qa", "component"]
)
_TELLING_ATTRIBUTES = _NAMING_ATTRIBUTES | {"itemtype", "style", "title", "datetime", "data-date"}
_HIDDEN = re.compile(r"display: ?none").search
_MAY_BE_DATE = re.compile(r"\d| ago\b|^vor ein|^last ").search
_NO_DIGITS = str.maketrans("", "", "0123456789")


class Node:
    __slots__ = (
        "element",
        "end",
        "linked",
        "name",
        "own",
        "parent",
        "roles",
        "size",
        "start",
        "tag",
        "text",
    )

    def __init__(
        self,
        element: HtmlElement,
        tag: str,
        parent: "Node | None",
        start: int,
        name: str,
        roles: int,
        text: str,
    ) -> None:
        self.element = element
        self.tag = tag
        self.parent = parent
        self.start = start
        self.end = start + 1  # where the subtree ends
        self.name = name  # the class, or else what other attribute names the element
        self.roles = roles
        self.text = text  # the first text that is directly inside
        self.own = len(text)  # characters directly inside
        self.size = 0  # characters in the subtree
        self.linked = 0  # those of them that are in links

    def holds(self, other: "Node") -> bool:
        return self.start <= other.start < self.end

    def ancestors(self, limit: int) -> list["Node"]:
        """The nearest ones. A limit keeps deep pages cheap."""
        found, node = [], self.parent
        while node and limit:
            found.append(node)
            node, limit = node.parent, limit - 1
        return found

    @property
    def shape(self) -> str:
        """What the same part of a template has in common from one use to the next."""
        return _shape(self.tag, self.name)

    @property
    def place(self) -> str:
        return self.shape + (self.parent or self).shape

    @property
    def words_before(self) -> str:
        before = self.element.getprevious()
        if before is None:
            return ((self.parent and self.parent.element.text) or "").strip()
        return (before.tail or "").strip() or (before.text or "").strip()

    @property
    def label(self) -> str:
        """The text of a small element, or else nothing."""
        if self.end - self.start == 1:
            return " ".join(self.text.split()) if self.size <= 2 * MAX_LENGTH else ""
        is_small = self.size <= MAX_LENGTH and self.end - self.start <= MAX_LABEL_NODES
        return line(self.element) if is_small else ""


@lru_cache(maxsize=10_000)
def _shape(tag: str, name: str) -> str:
    return f"{tag}.{without_digits(name.partition(' ')[0])}"


def without_digits(text: str) -> str:
    return text.translate(_NO_DIGITS)


def joint_roles(nodes: Iterable[Node]) -> int:
    roles = 0
    for node in nodes:
        roles |= node.roles
    return roles


def pruned(nodes: list[Node], unwanted: Callable[[Node], object]) -> list[Node]:
    """Nodes in page order, less the subtrees of the unwanted among those that have a role."""
    kept, resume = [], 0
    for node in nodes:
        if node.start >= resume:
            if node.roles and unwanted(node):
                resume = node.end
            else:
                kept.append(node)
    return kept


def _tidy(text: str | None) -> str:
    """Templates indent even within a line of text, which must not make it seem long."""
    text = text.strip() if text else ""
    return " ".join(text.split()) if "\n" in text else text


def _is_stamp(text: str) -> bool:
    return 3 <= len(text) <= MAX_LENGTH and bool(_MAY_BE_DATE(text)) and looks_like_date(text)


def _other_roles(attribute: str, value: str) -> int:
    if attribute == "itemtype":
        return names.TYPED
    if attribute == "style":
        return names.HIDDEN if "none" in value and _HIDDEN(value) else 0
    return names.STAMP if len(value) <= 45 and "20" in value and looks_like_date(value) else 0


def strip_unread(tree: HtmlElement) -> None:
    """Let lxml drop what no reader needs, which is much quicker than to walk over it."""
    etree.strip_elements(tree, *_TEXTLESS_TAGS, with_tail=False)
    if (head := tree.find("head")) is not None:
        etree.strip_elements(head, "meta")
    for box in list(tree.iter("nav", "ul", "header", "footer")):
        # With any of these inside, it holds content, or was never closed.
        if _is_menu(box) and next(box.iter(*_CONTENT_TAGS), None) is None:
            box.clear(keep_tail=True)


def _is_menu(box: HtmlElement) -> bool:
    if box.tag == "ul":
        parent = box.getparent()
        name = f"{box.get('class')} {box.get('id')} {parent is not None and parent.get('class')}"
        return len(box) >= MIN_MENU and bool(_MENU_NAME(name)) and box.find(".//p") is None
    return box.tag == "nav" or next(islice(box.iter("a"), 4 * MIN_MENU, None), None) is not None


class Outline:
    def __init__(self, tree: HtmlElement) -> None:
        self.by_element: dict[HtmlElement | None, Node] = {}
        self._walk(tree)
        self.nodes = list(self.by_element.values())
        self._add_up()
        self.marked = [node for node in self.nodes if node.roles]

    def _walk(self, tree: HtmlElement) -> None:
        by_element = self.by_element
        for start, element in enumerate(tree.iter(etree.Element)):
            tag: str = element.tag  # type: ignore[assignment]
            name, roles = "", _TAG_ROLES.get(tag, 0)
            for attribute in element.keys():  # noqa: SIM118 (an element iterates its children)
                if attribute == "class":
                    name = element.get("class", "").strip()
                    roles |= roles_of(name)
                elif attribute in _TELLING_ATTRIBUTES:
                    value = element.get(attribute, "")
                    if attribute in _NAMING_ATTRIBUTES:
                        name = name or value
                        if value.count("-") < 4:  # a longer id is made from a headline
                            roles |= roles_of(value.rstrip("0123456789"))
                    else:
                        roles |= _other_roles(attribute, value)
            text = _tidy(element.text)
            if text and _is_stamp(text):
                roles |= names.STAMP
            parent = by_element.get(element.getparent())
            by_element[element] = Node(element, tag, parent, start, name, roles, text)
            if (tail := _tidy(element.tail)) and parent:
                parent.own += len(tail)
                parent.text = parent.text or tail
                if _is_stamp(tail):
                    parent.roles |= names.STAMP

    def _add_up(self) -> None:
        for node in reversed(self.nodes):
            node.size += node.own
            if node.tag == "a":
                node.linked = node.size
            if parent := node.parent:
                parent.size += node.size
                parent.linked += node.linked
                if node.end > parent.end:
                    parent.end = node.end

    def children(self, node: Node) -> Iterator[Node]:
        return self.siblings_from(node.start + 1, node.end)

    def siblings_from(self, start: int, end: int) -> Iterator[Node]:
        while start < end:
            yield (node := self.nodes[start])
            start = node.end

    def subtree(self, node: Node, without: Collection[Node] = ()) -> list[Node]:
        """The node and its descendants in page order, less the subtrees of some."""
        if not without:
            return self.nodes[node.start : node.end]
        found, at = [node], node.start + 1
        while at < node.end:
            inner = self.nodes[at]
            if inner in without:
                at = inner.end
            else:
                found.append(inner)
                at += 1
        return found
