"""Posts with no twin: the only one on its page, a lone remark, or one that opens a thread."""

from collections.abc import Iterator
from itertools import chain, islice, takewhile

from ugcmill.core.records import Kind
from ugcmill.crawler.extract import class_roles as roles
from ugcmill.crawler.extract.dom_index import Node
from ugcmill.crawler.extract.posts import scoring
from ugcmill.crawler.extract.posts.author_names import is_profile, link_around
from ugcmill.crawler.extract.posts.candidates import (
    MAX_PARTS,
    closed_run,
)
from ugcmill.crawler.extract.posts.page_type import POST_TYPES, item_type
from ugcmill.crawler.extract.posts.record import Parts, Record
from ugcmill.crawler.extract.posts.search import Search
from ugcmill.crawler.extract.posts.weights import weigh

MAX_SINGLES = 30
MAX_OPENERS = 12
MAX_LEAD = 600  # elements from an opening post's byline to the first reply


def add_singles(search: Search) -> None:
    """Accept posts with no twin, such as the only one on its page."""
    items = (n for n in search.index.marked if n.roles & roles.TYPED and n not in search.taken)
    typed = [(n,) for n in items if item_type(n) in POST_TYPES and n not in search.around]
    scored = []
    for parts in dict.fromkeys(islice(chain(typed[:3], _single_parts(search)), MAX_SINGLES)):
        if not parts[0].roles & roles.PING:
            *_, score, sample = search.judge([parts])
            scored += [(score, record) for record in sample if record.author or record.date]
    scored.sort(key=lambda pair: (-pair[0], pair[1].root.size))
    is_first, page_type = not search.records, search.page_type
    added: list[Record] = []
    for score, record in scored:
        hosts = {search.taken.get(node) for node in record.nodes}
        if len(hosts) > 1 or not hosts.isdisjoint(added):
            continue
        if is_first and added and not page_type.is_forum:
            score += weigh("posts", {"second_kind": 1})
        elif is_first and len(added) == 1 and added[0].root.start < record.root.start:
            # The only reply is as much likelier as the first post looks like an opening one.
            score += max(weigh("opener", scoring.opener_signs(added[0], [record], page_type)), 0)
        if score > 0:
            search.accept([record])
            added.append(record)


def _single_parts(search: Search) -> Iterator[Parts]:
    """The elements above or before each date and author that no post has claimed."""
    seen: set[Node] = set()
    page_type = search.page_type
    # What comes before a forum's replies is weighed as their opening post.
    start = min((r.root.start for r in search.records if r.kind is Kind.POST), default=0)
    for mark in search.index.marked:
        if not mark.roles & (roles.STAMP | roles.AUTHOR):
            continue
        if mark in search.taken:
            if mark.roles & (roles.STAMP | roles.BYLINE) == roles.STAMP:
                yield from _lone_remark(search, mark)
            continue
        may_close = mark.roles & roles.STAMP and page_type.announces(mark)
        if may_close and not search.records and (run := closed_run(search.index, mark)):
            yield run
        if mark.parent in seen or not mark.size or mark.start < start:
            continue
        for node in (ancestors := mark.ancestors(8)):
            if node in seen or node.tag in ("body", "html") or node in search.around:
                break
            seen.add(node)
            if node.roles & roles.FORM:
                break
            if node is not ancestors[-1] and _is_wrapped(node):
                continue
            grows = node.size > max(mark.size, node.linked)
            is_named = node.roles & scoring.SPOKEN or item_type(node) in POST_TYPES
            if grows and (
                is_named or page_type.announces(node) or (page_type.is_forum and not start)
            ):
                yield (node,)


def _is_wrapped(node: Node) -> bool:
    """Whether the parent has the same text and is named as a post, and so the better candidate."""
    parent = node.parent
    if not parent or parent.size > node.size or parent.tag in ("body", "ol", "ul"):
        return False
    return bool(parent.roles & scoring.SPOKEN) and not parent.roles & roles.FORM


def _lone_remark(search: Search, date: Node) -> Iterator[Parts]:
    """The element around a second date in a post, if its name calls it a post as well."""
    post = search.taken[date]
    if post.kind is not Kind.REVIEW and date.start >= post.body[-1].end:
        above = takewhile(lambda node: node.start >= post.body[-1].end, date.ancestors(5))
        for node in above:
            is_named = node.roles & roles.ANY_POST and not node.roles & roles.FURNITURE
            if is_named and not node.roles & roles.BYLINE and search.may_be_remark((node,)):
                yield (node,)


def add_opener(search: Search) -> None:
    """Accept the post that the others answer, where it has markup of its own."""
    replies = sorted(search.records, key=lambda record: record.root.start)
    first, page_type = replies[0], search.page_type
    if first.kind is Kind.REVIEW or (page_type.is_article and first.kind is Kind.COMMENT):
        return
    scored = []
    for parts in islice(_opener_parts(search, replies), MAX_OPENERS):
        for record in search.read([parts], 1):
            if (record.author or record.date) and record.body[0].start < first.root.start:
                signs = scoring.opener_signs(record, replies, page_type)
                scored.append((weigh("opener", signs), record))
    score, opener = max(scored, key=lambda pair: pair[0], default=(0, first))
    if score > 0:
        search.accept([opener])
        opener.kind = Kind.POST


def _opener_parts(search: Search, replies: list[Record]) -> Iterator[Parts]:
    """What is around each date and name before the first reply, the nearest first."""
    index, first = search.index, replies[0].root
    # A blog's comments are by visitors. Where members write them, one may have written the topic.
    links = (link_around(reply.author_node) or "" for reply in replies[:5] if reply.author_node)
    is_thread = replies[0].kind is Kind.POST or any(map(is_profile, links))
    is_thread = is_thread or (first.parent is not None and first.parent.own > 20)
    seen: set[Node] = set()
    before = index.nodes[max(first.start - MAX_LEAD, 0) : first.start] if is_thread else []
    for mark in reversed(before):
        is_mark = mark.roles & (roles.STAMP | roles.AUTHOR) and mark.size
        if not is_mark or mark.holds(first):
            continue
        for node in (mark, *mark.ancestors(8)):
            if node in seen or not node.parent or node.tag == "body":
                break
            seen.add(node)
            if node.holds(first):
                # Its text may lie loose between the byline and the replies.
                if node.own > 20 and node.end - node.start < 2 * len(search.taken) + 60:
                    yield (node,)
                break
            if node.size > max(mark.size + 15, node.linked) and node.size < node.parent.size:
                yield (node,)
            if node.parent.holds(first):  # the byline and the text may be side by side
                run = index.siblings_from(node.start, first.start)
                parts = tuple(islice(takewhile(lambda n: not n.holds(first), run), MAX_PARTS))
                if len(parts) > 1 and sum(n.size - n.linked for n in parts[1:]) > 20:
                    yield parts
