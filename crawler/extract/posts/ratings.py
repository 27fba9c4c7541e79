"""A review's rating, on the scale from 1 to 5."""

import re

from ugcmill.crawler.extract import class_roles
from ugcmill.crawler.extract.dom_index import Node
from ugcmill.crawler.extract.posts.record import Record

_NUMBER = r"(?<![\d.,])(\d{1,3}(?:[.,]\d+)?)"
_OUT_OF = re.compile(
    rf"{_NUMBER} ?(?:stars? |sterne? )?(?:/|out of|of|von|sur|de|su|van|z|из) ?(5|10|100)\b(?!/)",
    re.I,
)
_WITH_SCALE = re.compile(rf"{_NUMBER} ?(?:%|(?:/|out of|of) ?(\d{{1,3}}))")
_SCALE_FIRST = re.compile(rf"(5|10) ?(?:つ星のうち|点満点中|개 중|üzerinden) ?{_NUMBER}")
_STARS = re.compile(
    rf"{_NUMBER}[ -]?(?:stars?|stern|étoile|estrel|stell|sterren|星|颗星|顆星|звезд|gwiazd|yıldız)",
    re.I,
)
_RATED = re.compile(rf"(?:(?:rated|rating|bewertung|note):? ?)?{_NUMBER}", re.I)
_IN_CLASS = re.compile(r"(?:stars?|rating|rated|bubble)[-_]{0,2}([1-5])(?:[-_.]?([05]))?(?![\w-])")
_WIDTH = re.compile(r"width: ?(\d{2,3})(?:\.\d+)?%")
_FULL = re.compile(r"full|filled|active|checked|[-_ ]on\b")
_EMPTY = re.compile(r"empty|[-_ ]off\b|star-o\b|inactive|outline")
_SPOKEN = ("aria-label", "title", "alt")


def scaled(value: object, best: object = None, worst: object = None) -> float | None:
    """Put a rating on the scale from 1 to 5. From 0 or 1 it keeps its proportion: 8 of 10 is 4."""
    if value is None:
        return None
    if isinstance(value, str) and (found := _WITH_SCALE.fullmatch(value.strip())):
        value, best = found[1], found[2] or 100
    try:
        given, top, bottom = (
            float(str(number).replace(",", ".")) for number in (value, best or 5, worst or 0)
        )
    except ValueError:
        return None
    if not bottom <= given <= top or top <= bottom or not (given or bottom):
        return None
    fifths = 5 * given / top if 0 <= bottom <= 1 else 1 + 4 * (given - bottom) / (top - bottom)
    return round(max(1.0, fifths), 2)


def find_rating(record: Record) -> float | None:
    """Find a post's rating, around its text."""
    nodes = record.surroundings()
    marked = [at for at, node in enumerate(nodes) if node.roles & class_roles.RATING]
    stated = {
        nodes[at].element.get("itemprop"): nodes[at].element.get("content") or nodes[at].text
        for at in reversed(marked)
    }
    if "ratingValue" in stated:
        return scaled(*map(stated.get, ("ratingValue", "bestRating", "worstRating")))
    resume = 0
    for at in marked:
        if (node := nodes[at]).start >= resume and node.size < 80:
            resume = node.end
            if rating := rating_in([inner for inner in nodes[at : at + 40] if node.holds(inner)]):
                return rating
    unnamed = next(
        filter(None, map(_in_stars, (nodes if record.is_loose else record.frame)[:40])), None
    )
    return unnamed or scaled(record.root.element.get("data-rating"))


def rating_in(nodes: list[Node]) -> float | None:
    """Read the rating that an element and its descendants show."""
    for node in nodes:
        element = node.element
        for words in (*map(element.get, _SPOKEN), node.label):
            if words and (found := _SCALE_FIRST.search(words)):
                return scaled(found[2], found[1])
            found = (_OUT_OF.search(words) or _STARS.search(words)) if words else None
            if found and (node is nodes[0] or not _is_one_of_five(node)):
                return scaled(*found.groups())
        for attribute in ("data-rating", "data-score", "data-value", "content"):
            if (rating := scaled(element.get(attribute))) and not _is_one_of_five(node):
                return rating
        if (found := _IN_CLASS.search(node.name)) and not _is_one_of_five(node):
            return scaled(f"{found[1]}.{found[2] or 0}")
        if found := _WIDTH.search(element.get("style", "")):
            return scaled(found[1], 100)
    label = nodes[0].label
    if label.count("★") and (label.count("★") < 5 or len(nodes) == 1):
        return scaled(label.count("★"))
    icons = [node.name for node in nodes[1:] if node.parent is nodes[-1].parent]
    if len(icons) == 5 and any(_FULL.search(name) or _EMPTY.search(name) for name in icons):
        if any(map(_EMPTY.search, icons)):
            return scaled(sum(not _EMPTY.search(name) for name in icons))
        return scaled(sum(bool(_FULL.search(name)) for name in icons))
    return scaled(found[1]) if (found := _RATED.fullmatch(label)) and _is_starred(nodes) else None


def _is_starred(nodes: list[Node]) -> bool:
    """A bare number may as well be a count of votes."""
    return any(n.roles & class_roles.REVIEW for n in (nodes[0], *nodes[0].ancestors(4)))


def _is_one_of_five(node: Node) -> bool:
    return node.parent is not None and sum(e.tag == node.tag for e in node.parent.element[:6]) >= 5


def _in_stars(node: Node) -> float | None:
    """A rating that no class announces has to speak of stars."""
    if node.text[:1] == "★" and node.size <= 5:
        return scaled(node.text.count("★")) if not _is_one_of_five(node) else None
    words = node.element.get("aria-label") or node.element.get("alt") or node.text[:40]
    if "5" in words or "tar" in words:
        if node.name and (found := _OUT_OF.fullmatch(words.strip("()"))) and _is_starred([node]):
            return scaled(*found.groups())
        found = _OUT_OF.search(words) or _STARS.search(words)
        if found and re.search("star|stern|étoile|estrel|stell|rat(ed|ing)", words, re.I):
            return None if _is_one_of_five(node) else scaled(*found.groups())
    return None
