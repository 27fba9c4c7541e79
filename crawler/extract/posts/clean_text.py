"""A post's text, without what the site put around it."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

from lxml.html import HtmlElement

from ugcmill.core.records import Kind
from ugcmill.crawler.extract import class_roles
from ugcmill.crawler.extract.dates import looks_like_date
from ugcmill.crawler.extract.dom_index import Node, joint_roles, pruned, without_digits
from ugcmill.crawler.extract.posts.record import Record
from ugcmill.crawler.extract.posts.staff import RESPONSE
from ugcmill.crawler.extract.records import Post
from ugcmill.crawler.extract.text import render, squeeze, with_headline

MAX_FURNITURE = 150  # characters
MIN_COPY = 20
MAX_COMMON_LINES = 4
_BUTTONS = (
    r"reply(?: to this(?: comment)?)?|log in to reply|permalink|report(?: abuse)?|antworten|"
    r"antwort|zitieren|répondre|(?:read|show|see) (?:more|less)|like(?: or dislike)?|loading|"
    r"gefällt mir|wird geladen|click to expand|expand full comment"
)
_BYLINE_WORDS = r"quote|link|edit|share|says?|said|wrote|sagt|posted|by|on|at|kommentar von|am|um"
_BUTTON_LINE = re.compile(rf"[\W\d]*(?:(?:{_BUTTONS})\b[\W\d]*)+", re.I)
_BYLINE_LINE = re.compile(rf"[\W\d]*(?:(?:{_BUTTONS}|{_BYLINE_WORDS})\b[\W\d]*)+", re.I)
_EDIT_LINE = re.compile(
    r"\W*(?:last edited (?:by|on)|edited .{0,40}\d.{0,20}\bby |edited \d+ time|geändert von|"
    r"zuletzt (?:bearbeitet|geändert)|dernière (?:modification|édition)|"
    r"this (?:post|reply|topic|comment) (?:has been|was) (?:edited|modified) (?:by|on|\d|an? )|"
    r"this post (?:has been|was) edited|modifié par|(?:última|ultima) (?:edición|modifica)|"
    r"ostatnio (?:edytowan|zmienion)|laatst (?:bewerkt|aangepast|gewijzigd)|"
    r"последний раз редактировалось|本帖最后由)",
    re.I,
)
# What apps and plug-ins add below a post.
_APP_LINE = re.compile(
    r"\W*(?:sent from my|gesendet von meinem|von meinem|envoyé de(?:puis)? mon|"
    r"enviado (?:desde mi|do meu|de meu)|inviato dal? (?:mio)?|verstuurd vanaf mijn) ?"
    r"(?:.{0,50}(?:tapatalk|(?:using|mit|via) .{0,30}\bapp)|"
    r"(?:iphone|ipad|android|samsung|galaxy|blackberry|pixel|huawei|(?:smart|mobile )?phone|mobile)"
    r"(?: [\w+-]+){0,2})\W*|"
    r".{1,50}(?: recently posted| last (?:blog|post)(?: post)?) ?(?:\.\.|…).{0,200}",
    re.I,
)
_CUT = re.compile(
    r"(?:\.\.\.|…)[ )\]]*(?:\W*(?:(?:read|show|see) )?(?:more|full review|mehr|weiterlesen)\W*)?$",
    re.I,
)
_RATING_LINE = re.compile(r"\(?\d(?:[.,]\d)? ?(?:/|of|out of) ?(?:5|10)(?: stars)?\)?|[★☆ ]+")
_COLON = re.compile(r"^[:：] ?(?=.)")
_ALERT = re.compile("error|alert|warning")
_STUB = re.compile(
    r"[(\[](?:deleted|removed|gelöscht|flagged|dead)[)\]]|\{\{[^{}]*\}\}|\W*(?:"
    r"(?:this |the )?(?:comment|post|message|reply|review|topic) (?:has been |was |is )?"
    r"(?:deleted|removed|hidden|withdrawn|awaiting moderation)"
    r"(?: by (?:an? |the |its )?(?:[\w ]{0,12}(?:moderator|admin|author|user|staff|community).*))?|"
    r"(?:dieser |der )?(?:kommentar|beitrag) (?:wurde .{0,40})?(?:gelöscht|entfernt)|"
    r"ce (?:commentaire|message) a été supprimé.{0,80}|"
    r"this topic (?:was automatically|has been) closed .{0,80}no longer allowed|"
    r"(?:the )?comments (?:(?:to|for|on) this \w+ )?are closed|"
    r"(?:there are )?no (?:comments|reviews|replies) yet|be the first to (?:comment|review).*|"
    r"(?:pingback|trackback)(?::| from| by).*)\W*",
    re.I,
)
_NO_HEADLINE = re.compile(
    r"\(.*\)$|(?:re|aw) ?:|[\W\d]*$|(?:\d+|one) (?:comm|resp|review|komm|antw)|"
    r"(?:comments?|reviews?|kommentare?)$|most helpful",
    re.I,
)
_SIGNATURE_RULE = re.compile(r"\n_{15,18}\n(?=.{0,400}\Z)", re.S)
_NEVER_TEXT = class_roles.SIGNATURE | class_roles.REMOVED
_ALWAYS_OMITTED = _NEVER_TEXT | class_roles.FORM
_SMALL_OMITTED = class_roles.CONTROLS | class_roles.OTHER_TIME
_BESIDE_TEXT = class_roles.FURNITURE & ~class_roles.TITLE | class_roles.REPLY | class_roles.HIDDEN


def is_stub(text: str) -> bool:
    """Tell whether the site wrote this in place of a post."""
    if text.startswith(("[…]", "[...]")) and text.endswith(("[…]", "[...]")):
        return True  # a pingback: a machine's excerpt from another blog
    return len(text) < 200 and bool(_STUB.fullmatch(text))


def mark_common_parts(records: Sequence[Record]) -> None:
    """Mark as the site's what most bodies have in the same markup and words, whoever wrote them."""
    if len(records) < 3:
        return
    holders: defaultdict[tuple[str, str], dict[Record, Node]] = defaultdict(dict)
    for record in records:
        for node in pruned(record.inside[1:], lambda node: node.roles & class_roles.QUOTE):
            if node.name and node.own and node.size <= MAX_FURNITURE:
                holders[node.name, without_digits(node.text)][record] = node
    for nodes in holders.values():
        if len(nodes) >= max(3, 0.7 * len(records)) and len({r.author for r in nodes}) > 2:
            for record, node in nodes.items():
                if 2 * node.own > node.size and node.size < sum(n.size for n in record.body):
                    node.roles |= class_roles.REMOVED


def strip_common_lines(posts: Sequence[Post]) -> None:
    """Strip the first and last lines that most posts share, whoever wrote them."""
    for end in (0, -1) if len(posts) > 2 else ():
        for _ in range(MAX_COMMON_LINES):
            if not (sharing := _sharing_a_line(posts, end)):
                break
            for post in sharing:
                # The line may be a quotation's, which the own text lacks.
                if post.own_text.split("\n")[end] == post.text.split("\n")[end]:
                    post.own_text = _without_end(post.own_text, end)
                post.text = _without_end(post.text, end)
    # As in "Ann: text", where the name has an element of its own.
    if len(posts) > 1 and all(post.text.startswith((":", "：")) for post in posts[1:]):
        for post in posts:
            post.text, post.own_text = (_COLON.sub("", text) for text in (post.text, post.own_text))


def _sharing_a_line(posts: Sequence[Post], end: int) -> list[Post]:
    lines = [p.text.rpartition("\n")[2] if end else p.text.partition("\n")[0] for p in posts]
    edges = [without_digits(line[:200]) for line in lines]
    line, count = Counter(edges).most_common(1)[0]
    if count < max(3, 0.8 * len(posts)) or len(line) >= 100:
        return []
    sharing = [post for post, edge in zip(posts, edges, strict=True) if edge == line]
    is_common = len({post.author for post in sharing}) > 2
    return sharing if is_common and all("\n" in post.text for post in sharing) else []


def _without_end(text: str, end: int) -> str:
    return (text.rpartition("\n")[0] if end else text.partition("\n")[2]).strip()


def read_text(record: Record, posts: Collection[HtmlElement]) -> tuple[str, str]:
    """Read the text and own text. `posts` are the elements of all posts, which may be nested."""
    byline = [n for n in (record.author_node, record.date_node) if n and record.in_body(n)]
    omitted = {node.element for node in _furniture(record, byline)}
    own_parts = {part.element for part in record.parts}
    text, own_text = render(
        [node.element for node in record.body],
        lambda element: element in omitted or (element in posts and element not in own_parts),
    )
    text, own_text = _uncut(record, text, own_text)
    trimmed = _trim(text, record, bool(byline))
    own_text = trimmed if own_text == text else _trim(own_text, record, bool(byline))
    signed = any(node.roles & _NEVER_TEXT for node in record.inside)
    # A short comment may be all in its subject line. A review's may only name its rating.
    may_have_one = trimmed or signed or (record.kind is Kind.COMMENT and record.date)
    headline = _headline(record) if may_have_one and record.kind is not Kind.POST else ""
    return with_headline(headline, trimmed, own_text)


def _uncut(record: Record, text: str, own_text: str) -> tuple[str, str]:
    """Pages hold a long post twice: cut short, and whole but hidden until a click."""
    if len(text) < 2 * MIN_COPY:
        return text, own_text
    head = text[:MIN_COPY]
    if (at := text.find(head, MIN_COPY)) > 0 and text == own_text:
        short, whole = sorted((text[:at].strip(), text[at:].strip()), key=len)
        start = _CUT.sub("", short)
        is_copy = start != short or joint_roles(record.inside) & class_roles.UNSEEN
        if is_copy and squeeze(whole).startswith(squeeze(start)):
            return whole, whole
    if _CUT.search(text[-40:]):
        for node in record.frame:
            if node.text.startswith(head) and not node.holds(record.body[0]):
                outer = [n for n in node.ancestors(2) if not n.holds(record.body[0])]
                box = next((n for n in (node, *outer) if n.roles & class_roles.UNSEEN), node)
                if len((copy := render([box.element]))[0]) > len(text):
                    return copy
    return text, own_text


def _furniture(record: Record, byline: list[Node]) -> list[Node]:
    body = record.body
    size = sum(node.size for node in body)
    is_loose = bool(byline) or body == record.parts
    found = [_line_of(node, record) for node in byline if node.own < 100 and node.size < size]
    for node in record.inside:
        # The whole body is no furniture, but a post may be only a title and a signature.
        is_signature = node.roles & _NEVER_TEXT and not node.roles & class_roles.POST_BODY
        if not node.roles or not node.size or (node.size == size and not is_signature):
            continue
        if (node.roles & _ALWAYS_OMITTED and node.tag != "form") or (
            node.roles & class_roles.UNSEEN and _is_hidden_form(node)
        ):
            found.append(node)
        elif node.size <= MAX_FURNITURE and not node.roles & class_roles.POST_BODY:
            in_sentence = node.parent and node.parent.own > 20 and node.tag in ("a", "span", "time")
            in_code = any(above.tag in ("pre", "code") for above in node.ancestors(3))
            is_quoted = node.tag == "blockquote" or (
                node.roles & class_roles.BODY
                and any(n.tag == "blockquote" for n in node.ancestors(2))
            )
            if not (in_sentence or in_code or is_quoted) and node.roles & (
                _BESIDE_TEXT if is_loose else _SMALL_OMITTED
            ):
                found.append(node)
    return found


def _is_hidden_form(node: Node) -> bool:
    has_field = next(node.element.iter("textarea", "input"), None) is not None
    return has_field or bool(_ALERT.search(node.name))


def _line_of(node: Node, record: Record) -> Node:
    """The largest element around a name or a date that has no more than a few words of its own."""
    size = sum(part.size for part in record.body)
    for above in node.ancestors(4):
        rest = above.size - above.linked - (node.size - node.linked)
        if not record.in_body(above) or above.size == size or rest > 30:
            break
        node = above
    return node


def _trim(text: str, record: Record, is_loose: bool) -> str:
    if "\n_____" in text:
        text = _SIGNATURE_RULE.split(text)[0]
    lines = text.split("\n")
    start, end = 0, len(lines)
    while end - start > 1 and _is_sites(lines[end - 1], record, is_loose):
        end -= 1
    while end - start > 1 and is_loose and _is_sites(lines[start], record, is_loose):
        start += 1
    is_rating = record.rating and _RATING_LINE.fullmatch(lines[start])
    if is_loose and (is_rating or lines[start] == record.date):
        start += 1  # a byline without a word
    return "\n".join(lines[start:end]).strip()


def _is_sites(line: str, record: Record, is_loose: bool) -> bool:
    if not line or _EDIT_LINE.match(line) or (len(line) < 250 and _APP_LINE.fullmatch(line)):
        return True
    if len(line) > 100:
        return False
    if not is_loose:
        return bool(_BUTTON_LINE.fullmatch(line))
    label, _, value = line.partition(":")
    is_name = line.strip(" :|·-–—,") in ("", record.author) or (
        value.strip() == record.author and len(label) < 20
    )
    return bool(
        is_name
        or _is_date_line(line, record)
        or _BYLINE_LINE.fullmatch(line)
        or RESPONSE.match(line)
        or (record.rating and _RATING_LINE.fullmatch(line))
    )


def _is_date_line(line: str, record: Record) -> bool:
    return bool(record.date and record.date in line and looks_like_date(line))


def _headline(record: Record) -> str:
    """Who writes a review or a comment writes its headline too."""
    for node in record.frame:
        if node.roles & class_roles.TITLE and not node.roles & (
            class_roles.AUTHOR | class_roles.RATING
        ):
            others = filter(None, (record.author_node, record.date_node, record.body[0]))
            is_named = node.roles & class_roles.ANY_POST or record.kind is Kind.REVIEW
            if is_named and not any(map(node.holds, others)) and node.start < record.body[0].start:
                return "" if _NO_HEADLINE.match(node.label) else node.label
    return ""
