"""A page's JSON-LD, in which any value may be a string, an object or a list of either."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from html import unescape
from typing import Any

from lxml.html import HtmlElement

from ugcmill.crawler.extract.text import squeeze

Item = dict[str, Any]


def is_linked_data(script: HtmlElement) -> bool:
    """Tell whether a script holds JSON-LD."""
    return "ld+json" in script.get("type", "")


def read_items(scripts: Iterable[HtmlElement]) -> list[Item]:
    """Read the top-level items. A broken script costs only its own."""
    items = []
    for script in filter(is_linked_data, scripts):
        with suppress(ValueError, RecursionError):
            source = (script.text or "").strip().removeprefix("<![CDATA[").removesuffix("]]>")
            for top in _listed(json.loads(source.rstrip("; \n"), strict=False)):
                if isinstance(top, dict):
                    items += [top, *_listed(top.get("@graph"))]
    return [item for item in items if isinstance(item, dict)]


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def first(value: Any) -> Any:
    """Give a value, or the first of a list of them."""
    return next(iter(_listed(value)), None)


def types_of(item: Item) -> set[str]:
    """Give the names of an item's types."""
    return {name.rpartition("/")[2] for name in _listed(item.get("@type")) if isinstance(name, str)}


def by_id(items: list[Item]) -> dict[str, Item]:
    """Give the items that others can point to, by their "@id"."""
    return {
        item["@id"]: item for item in items if isinstance(item.get("@id"), str) and len(item) > 1
    }


def author_of(item: Item, known: dict[str, Item]) -> Any:
    """Give the author, who may be described elsewhere and only pointed to by "@id"."""
    author = first(item.get("author") or item.get("creator"))
    key = author.get("@id") if isinstance(author, dict) and "name" not in author else author
    return known.get(key, author) if isinstance(key, str) else author


def name_of(person: Any) -> str | None:
    """Read a person's name from a string or an object."""
    person = first(person)
    if isinstance(person, dict):
        keys = ("name", "displayName", "display_name", "username", "nickname")
        person = first(next(filter(None, map(person.get, keys)), None))
    if not isinstance(person, str) or person.startswith(("http://", "https://")):
        return None
    return squeeze(re.sub(r"</?\w+>", "", unescape(person))) or None
