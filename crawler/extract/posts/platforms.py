"""Posts by CSS selectors: a platform's, from platforms.toml, or the user's own."""

from dataclasses import asdict, dataclass, fields, replace
from functools import cache, lru_cache

from cssselect import HTMLTranslator
from cssselect.xpath import XPathExpr
from lxml import etree

from ugcmill.core.formats.packaged import packaged_toml
from ugcmill.core.records import Kind
from ugcmill.core.selectors import Selectors
from ugcmill.crawler.extract import class_roles
from ugcmill.crawler.extract.dom_index import DomIndex, Node
from ugcmill.crawler.extract.limits import check_posts
from ugcmill.crawler.extract.posts.author import read_bylines
from ugcmill.crawler.extract.posts.author_names import name_in
from ugcmill.crawler.extract.posts.body import find_bodies
from ugcmill.crawler.extract.posts.ratings import rating_in, scaled
from ugcmill.crawler.extract.posts.record import Record, make_record
from ugcmill.crawler.extract.posts.timestamps import written_date


@dataclass(frozen=True, slots=True)
class Platform:
    name: str
    marker: str
    selectors: Selectors
    kind: Kind = Kind.POST
    id: str | None = None  # the element whose id attribute is the post's
    number: str | None = None  # or the one whose text is


@cache
def platforms() -> list[Platform]:
    """Load the rules of platforms.toml."""
    table = packaged_toml(__package__, "platforms.toml")
    found = []
    for name, rule in table.items():
        selectors = Selectors(**{f.name: rule.pop(f.name, None) for f in fields(Selectors)})
        found.append(
            Platform(name, selectors=selectors, kind=Kind(rule.pop("kind", "post")), **rule)
        )
    return found


class _Translator(HTMLTranslator):
    """Tests an element's ancestors, where cssselect would search below each one: one pass."""

    def xpath_descendant_combinator(self, left: XPathExpr, right: XPathExpr) -> XPathExpr:
        return right.add_condition(f"ancestor::{left}")

    def xpath_child_combinator(self, left: XPathExpr, right: XPathExpr) -> XPathExpr:
        return right.add_condition(f"parent::{left}")

    def xpath_direct_adjacent_combinator(self, left: XPathExpr, right: XPathExpr) -> XPathExpr:
        return right.add_condition(f"preceding-sibling::*[1]/self::{left}")

    def xpath_indirect_adjacent_combinator(self, left: XPathExpr, right: XPathExpr) -> XPathExpr:
        return right.add_condition(f"preceding-sibling::{left}")


@lru_cache(maxsize=1024)
def _compiled(css: str) -> etree.XPath:
    return etree.XPath(_Translator().css_to_xpath(css))


def select(index: DomIndex, css: str | None, within: Node | None = None) -> list[Node]:
    """Find the nodes that a selector matches, on the page or within one node."""
    matches = _compiled(css)((within or index.nodes[0]).element) if css else []
    return [index.by_element[element] for element in matches]


def platform_records(index: DomIndex, users: Selectors) -> list[Record]:
    """Find posts by the first platform's rule that fits. The user's selectors replace its own."""
    for platform in platforms():
        if platform.marker in index.names:
            changes = {field: css for field, css in asdict(users).items() if css}
            rule = replace(platform, selectors=replace(platform.selectors, **changes))
            if records := _records_by(rule, index):
                return records
    return []


def _records_by(platform: Platform, index: DomIndex) -> list[Record]:
    selectors = platform.selectors
    roots = select(index, selectors.post)
    bodies = select(index, selectors.text) if roots else []
    # With many more bodies than posts, a theme has renamed the posts.
    if not roots or len(bodies) > 1.5 * len(roots) + 1:
        return []
    records = _records(index, roots)
    _set_bodies(records, set(bodies))
    records = apply(index, replace(selectors, text=None), records)
    box = _box(index, records)
    ids, numbers = (set(select(index, css, box)) for css in (platform.id, platform.number))
    for record in records:
        record.kind, record.found_by = platform.kind, platform.name
        if node := _first(record, ids):
            record.source_id = node.element.get("id")
        elif node := _first(record, numbers):
            record.source_id = (node.element.get("content") or node.text).lstrip("#")
    return records


def select_records(index: DomIndex, selectors: Selectors) -> list[Record]:
    """Find posts by the user's selectors."""
    records = _records(index, select(index, selectors.post))
    if records and not selectors.text:
        find_bodies(records)
    return apply(index, selectors, records)


def _records(index: DomIndex, roots: list[Node]) -> list[Record]:
    check_posts(roots)
    others = set(roots)
    return [make_record(index, (root,), others) for root in roots]


def _box(index: DomIndex, records: list[Record]) -> Node | None:
    """The smallest element around some records, to which a search for their parts can keep."""
    above = records[0].root.ancestors(len(index.nodes)) if records else []
    return next((node for node in above if all(node.holds(r.root) for r in records)), None)


def _set_bodies(records: list[Record], bodies: set[Node]) -> None:
    for record in records if bodies else ():
        if body := next(filter(bodies.__contains__, record.nodes), None):
            record.set_body((body,))


def apply(index: DomIndex, selectors: Selectors, records: list[Record]) -> list[Record]:
    """Read the fields that have a selector by it, and the others as on any site."""
    if not records:
        return []
    box = _box(index, records)
    texts, authors, dates, links, ratings, badges = (
        set(select(index, getattr(selectors, field), box))
        for field in ("text", "author", "date", "permalink", "rating", "staff")
    )
    authors = {node for node in authors if node.size}  # not the link on an avatar
    for unwanted in select(index, selectors.remove):
        unwanted.roles |= class_roles.REMOVED
    _set_bodies(records, texts)
    records = [record for record in records if record.body]
    for record in records:
        if node := _first(record, authors):
            record.author, record.author_node = _name(index, node), node
        if node := _first(record, dates):
            record.date, record.date_node = written_date(node), node
        if node := _first(record, links):
            record.href = node.element.get("href")
        if node := _first(record, ratings):
            record.rating = rating_in(index.subtree(node)) or scaled(node.label)
        record.staff = record.staff or _first(record, badges) is not None
    if not all(record.date for record in records):
        index.mark_stamps()
    read_bylines(records)
    return records


def _name(index: DomIndex, node: Node) -> str | None:
    inner = (each for each in index.subtree(node) if each.own > 1)
    return next(filter(None, map(name_in, inner)), node.label or None)


def _first(record: Record, matches: set[Node]) -> Node | None:
    """The first match, by preference outside the body, which may quote other posts."""
    first = None
    for node in filter(matches.__contains__, record.nodes if matches else ()):
        if not record.in_body(node):
            return node
        first = first or node
    return first
