"""Posts on a site that we know nothing about."""

import math
from collections.abc import Sequence

from ugcmill.crawler.extract.dom_index import DomIndex
from ugcmill.crawler.extract.posts import scoring
from ugcmill.crawler.extract.posts.candidates import (
    repeated,
)
from ugcmill.crawler.extract.posts.page_type import PageType
from ugcmill.crawler.extract.posts.record import Parts, Record
from ugcmill.crawler.extract.posts.search import Reading, Search
from ugcmill.crawler.extract.posts.singles import add_opener, add_singles
from ugcmill.crawler.extract.posts.weights import weigh

SURE = 4.0  # log odds that no other reading of the same elements need be compared with
LIKELY = 1.5
MAX_SETS = 60


def detect(index: DomIndex, page_type: PageType) -> list[Record]:
    """Find the posts of a page."""
    search = Search(index, page_type)
    doubtful: list[Reading] = []
    groups = sorted(repeated(index, search.families.values()), key=_extent, reverse=True)
    for group in groups[:MAX_SETS]:
        if len(group := search.free(group)) > 1:
            reading = search.judge(group)
            if reading.score >= SURE:
                _take_if_posts(search, _fullest(reading, doubtful))
            elif reading.score > 0:
                doubtful.append(reading)
    for reading in sorted(doubtful, key=_rank, reverse=True):
        _take_if_posts(search, _fullest(reading, doubtful))
    add_singles(search)
    if search.records:
        add_opener(search)
    return search.records


def _rank(reading: Reading) -> float:
    return reading.score + weigh("posts", scoring.size_signs(len(reading.group)))


def _fullest(reading: Reading, rivals: list[Reading]) -> Reading:
    """A likely set with all the same posts and more is better, even if the others are scanty."""
    likely = (rival for rival in rivals if rival.score > LIKELY)
    fuller = (rival for rival in likely if set(rival.group) > set(reading.group))
    return max(fuller, key=_rank, default=reading)


def _take_if_posts(search: Search, reading: Reading) -> None:
    """Accept a set, or what the posts found since it was judged have left of it."""
    if reading.known != len(search.records):
        reading = search.judge(search.free(reading.group))
    if reading.score > 0:
        search.take(reading.group, reading.sample)


def _extent(group: Sequence[Parts]) -> float:
    """Whole posts come before their parts, and a list of posts before its sections."""
    nodes = sum(parts[-1].end - parts[0].start for parts in group)
    return len(group) * math.sqrt(nodes / len(group))
