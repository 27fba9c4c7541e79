"""One walk over a page that notes each element's role and amount of text.

Nodes are numbered in page order, so that a subtree is a slice and containment a comparison.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cached_property, lru_cache
from itertools import islice

from lxml import etree
from lxml.html import HtmlElement

from ugcmill.crawler.extract import class_roles
from ugcmill.crawler.extract.class_roles import roles_of
from ugcmill.crawler.extract.dates import MAX_LENGTH, looks_like_date, may_be_stamp
from ugcmill.crawler.extract.text import line

MAX_LABEL_NODES = 30
_TEXTLESS_TAGS = [
    "script", "style", "template", "select", "iframe", "link", "source", "path", "g", "use",
    "defs", "symbol", "circle", "ellipse", "rect", "line", "polyline", "polygon", "area",
]  # fmt: skip
_CONTENT_TAGS = ("h1", "article", "main", "time", "blockquote", "cite")
_MENU_NAME = re.compile(r"menu|nav|categor|archive|blogroll|xoxo|footer").search
MIN_MENU = 5
_TAG_ROLES = {
    "time": class_roles.DATE | class_roles.STAMP,
    "relative-time": class_roles.DATE | class_roles.STAMP,
    "blockquote": class_roles.QUOTE,
    "aside": class_roles.ASIDE,
    "nav": class_roles.ASIDE,
    "header": class_roles.DETAILS,
    "footer": class_roles.DETAILS | class_roles.ASIDE,
    "button": class_roles.CONTROLS,
    "label": class_roles.CONTROLS,
    "svg": class_roles.CONTROLS,
    "textarea": class_roles.FORM,
    **dict.fromkeys(["h1", "h2", "h3", "h4", "h5", "h6"], class_roles.TITLE),
}
_NAMING_ATTRIBUTES = frozenset(
    ["id", "itemprop", "data-testid", "data-test", "data-hook", "data-role", "data-qa", "component"]
)
_TIME_ATTRIBUTES = frozenset(["title", "datetime", "data-date"])
_TELLING_ATTRIBUTES = _NAMING_ATTRIBUTES | _TIME_ATTRIBUTES | {"itemtype", "style"}
_HIDDEN = re.compile(r"display: ?none").search
_DIGITS = re.compile("[0-9]+")


class Node:
    """Only `DomIndex` makes nodes, and fills them in itself: a call for each would be slow."""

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

    element: HtmlElement
    tag: str
    parent: "Node | None"
    start: int
    end: int  # where the subtree ends
    name: str  # the class, or else what other attribute names the element
    roles: int
    text: str  # the first text that is directly inside
    own: int  # characters directly inside
    size: int  # characters in the subtree
    linked: int  # those of them that are in links

    def holds(self, other: "Node") -> bool:
        """Tell whether another node is this one or lies within it."""
        return self.start <= other.start < self.end

    def ancestors(self, limit: int) -> list["Node"]:
        """List the nearest ancestors. A limit keeps deep pages cheap."""
        found, node = [], self.parent
        while node and limit:
            found.append(node)
            node = node.parent
            limit -= 1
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
    """Remove a text's digits."""
    return _DIGITS.sub("", text)


def joint_roles(nodes: Iterable[Node]) -> int:
    """Give the roles that any of these nodes has."""
    roles = 0
    for node in nodes:
        roles |= node.roles
    return roles


def pruned(nodes: list[Node], unwanted: Callable[[Node], object]) -> list[Node]:
    """List nodes in page order, less the subtrees of the unwanted among those that have a role."""
    kept, resume = [], 0
    for node in nodes:
        if node.start >= resume:
            if node.roles and unwanted(node):
                resume = node.end
            else:
                kept.append(node)
    return kept


def strip_unread(tree: HtmlElement) -> None:
    """Let lxml drop what no reader needs, which is much quicker than to walk over it."""
    etree.strip_elements(tree, *_TEXTLESS_TAGS, with_tail=False)
    for head in tree.iterchildren("head"):
        etree.strip_elements(head, "meta")
    for box in list(tree.iter("nav", "ul", "header", "footer")):
        # With any of these inside, it holds content, or was never closed.
        if _is_menu(box) and next(box.iter(*_CONTENT_TAGS), None) is None:
            box.clear(keep_tail=True)


def _is_menu(box: HtmlElement) -> bool:
    if box.tag == "ul":
        if len(box) < MIN_MENU:
            return False
        parent = box.getparent()
        name = f"{box.get('class')} {box.get('id')} {parent is not None and parent.get('class')}"
        return bool(_MENU_NAME(name.lower())) and next(box.iter("p"), None) is None
    return box.tag == "nav" or next(islice(box.iter("a"), 4 * MIN_MENU, None), None) is not None


class DomIndex:
    def __init__(self, tree: HtmlElement) -> None:
        self.by_element: dict[HtmlElement | None, Node] = {}
        self.ids: set[str] = set()
        self.attributes: set[str] = set()  # the names of those that say nothing of a role
        self._short_texts: list[tuple[Node, str]] = []
        self._walk(tree)
        self.nodes = list(self.by_element.values())
        self._add_up()

    def mark_stamps(self) -> None:
        """Note which elements show a date. A platform's rule may not need this."""
        while self._short_texts:
            node, text = self._short_texts.pop()
            if looks_like_date(text):
                node.roles |= class_roles.STAMP

    @cached_property
    def marked(self) -> list[Node]:
        """The nodes that have a role."""
        self.mark_stamps()
        return [node for node in self.nodes if node.roles]

    @cached_property
    def names(self) -> str:
        """All class names of the page, to search for a part of one."""
        return " ".join({node.name for node in self.nodes})

    def _walk(self, tree: HtmlElement) -> None:
        by_element, short_texts = self.by_element, self._short_texts
        for start, element in enumerate(tree.iter(etree.Element)):
            by_element[element] = node = Node()
            node.element, node.start, node.end = element, start, start + 1
            node.parent = parent = by_element.get(element.getparent())
            tag: str = element.tag  # type: ignore[assignment]
            node.tag, node.size, node.linked = tag, 0, 0
            name, roles = "", _TAG_ROLES.get(tag, 0)
            for attribute in element.keys():  # noqa: SIM118 (an element iterates its children)
                if attribute == "class":
                    name = element.get(b"class", "").strip()
                    roles |= roles_of(name)
                elif attribute in _TELLING_ATTRIBUTES:
                    value = element.get(attribute, "")
                    if attribute in _NAMING_ATTRIBUTES:
                        name = name or value
                        if attribute == "id":
                            self.ids.add(value)
                        if value.count("-") < 4:  # a longer id is made from a headline
                            roles |= roles_of(value.rstrip("0123456789"))
                    elif attribute in _TIME_ATTRIBUTES:
                        if "20" in value and len(value) <= 45:
                            short_texts.append((node, value))
                    elif attribute == "itemtype":
                        roles |= class_roles.TYPED
                    elif "none" in value and _HIDDEN(value):
                        roles |= class_roles.HIDDEN
                else:
                    self.attributes.add(attribute)
            node.name, node.roles = name, roles
            # Templates indent even within a line, which must not make it seem long.
            if (text := element.text) and (text := text.strip()):
                node.text = text = " ".join(text.split()) if "\n" in text else text
                node.own = size = len(text)
                if 3 <= size <= MAX_LENGTH and may_be_stamp(text):
                    short_texts.append((node, text))
            else:
                node.text, node.own = "", 0
            if (text := element.tail) and (text := text.strip()) and parent:
                text = " ".join(text.split()) if "\n" in text else text
                parent.text = parent.text or text
                parent.own += len(text)
                if 3 <= len(text) <= MAX_LENGTH and may_be_stamp(text):
                    short_texts.append((parent, text))

    def _add_up(self) -> None:
        for node in reversed(self.nodes):
            parent = node.parent
            if size := node.size + node.own:
                node.size = size
                if node.tag == "a":
                    node.linked = size
                if parent:
                    parent.size += size
                    parent.linked += node.linked
            if parent and node.end > parent.end:
                parent.end = node.end

    def children(self, node: Node) -> Iterator[Node]:
        """Give a node's children."""
        return self.siblings_from(node.start + 1, node.end)

    def siblings_from(self, start: int, end: int) -> Iterator[Node]:
        """Give the node at an index, and its later siblings before another."""
        while start < end:
            yield (node := self.nodes[start])
            start = node.end

    def outermost(self, node: Node, test: Callable[[Node], object]) -> set[Node]:
        """Find a node's descendants that pass a test, without looking inside those that do."""
        found, at = set(), node.start + 1
        while at < node.end:
            if test(inner := self.nodes[at]):
                found.add(inner)
                at = inner.end
            else:
                at += 1
        return found

    def subtree(self, node: Node, without: Collection[Node] = ()) -> list[Node]:
        """List the node and its descendants in page order, less the subtrees of some."""
        if not without:
            return self.nodes[node.start : node.end]
        found, at = [node], node.start + 1
        nodes, end = self.nodes, node.end
        while at < end:
            if (inner := nodes[at]) in without:
                at = inner.end
            else:
                found.append(inner)
                at += 1
        return found
