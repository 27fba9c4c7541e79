"""Dumps that need more than names for their columns: Reddit's, and Disqus's and WordPress's XML.

Each reader gives rows with our own column names. One that is no post says why in `left_out`.
"""

import re
from collections.abc import Iterable, Iterator
from html import unescape
from typing import Any

from lxml import etree

from ugcmill.core.errors import UgcmillError
from ugcmill.core.formats.rows import Row
from ugcmill.core.formats.streams import InputFile

LEFT_OUT = "left_out"

_REMOVED = re.compile(r"\[ ?(?:deleted|removed)(?: by \w+)? ?\]", re.IGNORECASE)
_ENTITY = re.compile(r"&(?:amp;)?(?:amp|lt|gt|nbsp|#x200B);")
_ROOT = re.compile(r"<(?![?!])([\w:]+)")
_FORBIDDEN = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")  # in XML, yet in real exports
_CONTENT = "{http://purl.org/rss/1.0/modules/content/}encoded"
_DSQ_ID = "{http://disqus.com/disqus-internals}id"


def reddit_rows(rows: Iterable[Row]) -> Iterator[Row]:
    """Read comments and submissions as Reddit's API, and so the dumps, have them."""
    for row in rows:
        cell = row.cells.get
        is_comment = bool(cell("link_id"))
        id_, title = cell("id", ""), _unescaped(cell("title", ""))
        body = cell("body" if is_comment else "selftext", "")
        body = "" if (removed := _REMOVED.fullmatch(body)) else _unescaped(body)
        thread = cell("link_id", "").removeprefix("t3_") or id_
        path = cell("permalink") or f"/comments/{thread}/" + (f"_/{id_}/" if is_comment else "")
        cells = {
            "text": body,
            "headline": title,
            "title": title or _unescaped(cell("link_title", "")),
            "id": id_ if is_comment else id_ and f"t3_{id_}",
            "thread_id": thread,
            "parent_id": _reddit_parent(cell("parent_id", ""), thread),
            "author": "" if _REMOVED.fullmatch(author := cell("author", "")) else author,
            "date": cell("created_utc", ""),
            "kind": "comment" if is_comment else "post",
            "position": "" if is_comment else "0",
            "permalink": f"https://www.reddit.com{path}" if path.startswith("/") else path,
            "url": f"https://www.reddit.com/comments/{thread}/",
            "label": "editorial" if author == "AutoModerator" else "",
            LEFT_OUT: "deleted or removed" if removed and not _is_title(title) else "",
        }
        yield Row(row.number, {**row.cells, **cells})


def _is_title(title: str) -> bool:
    """A submission whose text was deleted keeps its title, unless that went too."""
    return bool(title) and not _REMOVED.fullmatch(title)


def _unescaped(text: str) -> str:
    """Undo Reddit's escapes, and remove the zero-width spaces that its editor adds."""

    def character(found: re.Match[str]) -> str:
        is_space = found[0].endswith(("nbsp;", "#x200B;"))
        return " " * found[0].endswith("nbsp;") if is_space else unescape(found[0])

    return _ENTITY.sub(character, text) if "&" in text else text


def _reddit_parent(parent: str, thread: str) -> str:
    """Give the id of the comment that is answered, if any. Some dumps have ids in base 10."""
    if parent.isdecimal() and len(parent) < 20:
        from numpy import base_repr

        parent = base_repr(int(parent), 36).lower()
    return "" if parent.startswith("t3_") or parent == thread else parent.removeprefix("t1_")


def xml_rows(file: InputFile) -> tuple[str, Iterator[Row]] | None:
    """Give the layout and the rows of an XML export, or None if the file is not XML."""
    if file.is_zip or not re.match(r"\s*<(?:\?xml|!DOCTYPE|!--|disqus\b|rss\b)", file.head):
        return None
    if re.search(r"<!(?:ENTITY|DOCTYPE[^<>]*\[)", file.head.partition("<![CDATA[")[0]):
        raise UgcmillError(
            f"{file.path} declares XML entities, which no export does and which can fill any "
            "memory. Export it again."
        )
    root = _ROOT.search(re.sub(r"<!--.*?(?:-->|$)", "", file.head, flags=re.DOTALL))
    name = root[1] if root else ""
    if name != "disqus" and not (name == "rss" and "wordpress.org/export/" in file.head):
        raise UgcmillError(
            f"{file.path} is XML or HTML, but no export of Disqus or WordPress. For a web page use "
            "`ugcmill extract`, and for a feed `ugcmill harvest --urls`."
        )
    if f"</{name}>" not in file.tail:
        raise file.cut_short("its XML")
    return ("disqus", _disqus_rows(file)) if name == "disqus" else ("wordpress", _wxr_rows(file))


def _elements(file: InputFile, *tags: str) -> Iterator[Any]:
    """Each element with one of these names, once it is whole. The caller removes it when done."""
    parser = etree.XMLPullParser(
        ["end"],
        tag=[f"{{*}}{tag}" for tag in tags],
        encoding="utf-8",
        resolve_entities=False,
        remove_comments=True,
    )
    try:
        with file.text() as stream:
            chunk = stream.read(2**16).lstrip()
            while chunk:
                parser.feed(_FORBIDDEN.sub("", chunk).encode())
                yield from (element for _, element in parser.read_events())
                chunk = stream.read(2**16)
        parser.close()
    except etree.XMLSyntaxError as error:
        raise UgcmillError(f"{file.path} is not valid XML: {error.msg}. Export it again.") from None


def _texts(element: Any) -> dict[str, str]:
    """The texts of an element's children, by their names without the namespace."""
    children = element.iterchildren(etree.Element)
    return {child.tag.rpartition("}")[2]: (child.text or "").strip() for child in children}


def _discard(element: Any) -> None:
    """Free an element that was read. The parser still needs the newest, so that is emptied."""
    element.clear()
    if (previous := element.getprevious()) is not None and previous.tag == element.tag:
        element.getparent().remove(previous)


def _disqus_rows(file: InputFile) -> Iterator[Row]:
    threads: dict[str, tuple[str, str]] = {}  # they all come before the posts
    for element in _elements(file, "thread", "post"):
        if element.getparent().getparent() is not None:  # a post's pointer to its thread
            continue
        said = _texts(element)
        if element.tag.endswith("thread"):
            threads[element.get(_DSQ_ID, "")] = said.get("link", ""), said.get("title", "")
        else:
            thread, parent = (
                "" if (other := element.find(f"{{*}}{tag}")) is None else other.get(_DSQ_ID, "")
                for tag in ("thread", "parent")
            )
            url, title = threads.get(thread, ("", ""))
            id_ = element.get(_DSQ_ID, "")
            flags = {"isSpam": "spam", "isDeleted": "deleted or removed"}
            cells = {
                "text": said.get("message", ""),
                "id": id_,
                "thread_id": thread,
                "parent_id": parent,
                "title": unescape(title),
                "url": url,
                "permalink": url and f"{url.partition('#')[0]}#comment-{id_}",
                "author": element.findtext("{*}author/{*}name", "").strip(),
                "date": said.get("createdAt", ""),
                LEFT_OUT: next((why for f, why in flags.items() if said.get(f) == "true"), ""),
            }
            yield Row(element.sourceline, cells)
        _discard(element)


def _paragraphs(content: str) -> str:
    """Turn stored content into HTML. WordPress adds the tags for line breaks only on display."""
    return re.sub(r"<!-- /?wp:[^<\n]*?-->", "", content).replace("\n", "<br>")


def _wxr_rows(file: InputFile) -> Iterator[Row]:
    page: dict[str, str] | None = None  # of the item that is being read; its comments come last
    for element in _elements(file, "item", "comment"):
        if element.tag == "item":
            yield from _bbpress_row(element)
            page = None
        else:
            article = {}
            if page is None:
                page = _texts(item := element.getparent())
                is_public = page.get("status") == "publish" and not page.get("post_password")
                article = {"article": _paragraphs(item.findtext(_CONTENT, "")) if is_public else ""}
            yield Row(element.sourceline, _wxr_comment(element, page) | article)
        _discard(element)


def _wxr_date(said: dict[str, str], name: str) -> str:
    date = said.get(f"{name}_gmt", "")
    return date if date and not date.startswith("0000") else said.get(name, "")


def _wxr_comment(element: Any, page: dict[str, str]) -> dict[str, str]:
    said = _texts(element)
    metas = map(_texts, element.iterfind("{*}commentmeta"))
    rating = next((m.get("meta_value", "") for m in metas if m.get("meta_key") == "rating"), "")
    kind, approved = said.get("comment_type") or "comment", said.get("comment_approved", "1")
    left_out = ""
    if kind not in ("comment", "review"):
        left_out = "pingbacks, trackbacks and notes"
    elif approved != "1":
        left_out = {"0": "not approved", "spam": "spam"}.get(approved, "deleted or removed")
    url, id_ = page.get("link", ""), said.get("comment_id", "")
    return {
        "text": _paragraphs(said.get("comment_content", "")),
        "id": id_,
        "thread_id": page.get("post_id", ""),
        "parent_id": said.get("comment_parent", ""),
        "title": unescape(page.get("title", "")),
        "url": url,
        "permalink": url and f"{url}#comment-{id_}",
        "author": unescape(said.get("comment_author", "")),
        "date": _wxr_date(said, "comment_date"),
        "rating": rating,
        "kind": "review" if rating or kind == "review" else "comment",
        LEFT_OUT: left_out,
    }


def _bbpress_row(item: Any) -> Iterator[Row]:
    """Give the row of an item that is a bbPress topic or reply."""
    said = _texts(item)
    if (kind := said.get("post_type")) not in ("topic", "reply"):
        return
    status = said.get("status", "publish")
    left_out = {"publish": "", "closed": "", "spam": "spam", "trash": "deleted or removed"}
    cells = {
        "text": _paragraphs(item.findtext(_CONTENT, "")),
        "id": f"post-{said.get('post_id', '')}",  # comments count on their own
        "thread_id": said.get("post_id" if kind == "topic" else "post_parent", ""),
        "title": unescape(said.get("title", "")) if kind == "topic" else "",
        "permalink": said.get("link", ""),
        "author": said.get("creator", ""),
        "date": _wxr_date(said, "post_date"),
        "kind": "post",
        LEFT_OUT: left_out.get(status, "not approved"),
    }
    yield Row(item.sourceline, cells)
