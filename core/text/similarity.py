"""How alike two texts are, and which stored post a changed one continues."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from ugcmill.core.records import Block, Kind

_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|\w+")
MIN_LIKENESS = 0.6
DISTINCTIVE_WORDS = 8  # shorter posts recur by chance: "Thanks, that worked"
COMMON_PAIR = 20  # a pair of words in more posts than this points to none of them


def words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def word_pairs(text: str) -> set[str]:
    found = words(text)
    return set(map(" ".join, pairwise(found))) or {" ".join(found) or text}


@dataclass(frozen=True, slots=True)
class Earlier:
    """A stored block that the page in hand does not name by its key."""

    id: str
    kind: str
    source_id: str | None
    author: str | None
    date: str | None
    relative_date: bool
    own_text: str
    same_page: bool


def _may_continue(block: Block, earlier: Earlier, identical: bool) -> bool:
    if (block.kind is Kind.TEXT) != (earlier.kind == Kind.TEXT):
        return False
    if not earlier.same_page and len(words(block.own_text)) < DISTINCTIVE_WORDS:
        return False
    if block.source_id and earlier.source_id and block.source_id != earlier.source_id:
        # Only a better extractor changes a post's id, and then nothing else.
        same = (block.author, block.date) == (earlier.author, earlier.date)
        return identical and earlier.same_page and same
    if block.author and earlier.author and block.author != earlier.author:
        return False
    if block.date and earlier.date and not (block.relative_date or earlier.relative_date):
        precision = min(len(block.date), len(earlier.date), len("2027-01-02T03:04"))
        return block.kind is Kind.TEXT or block.date[:precision] == earlier.date[:precision]
    return True


def _likeness(ours: set[str], theirs: set[str]) -> float:
    shared = len(ours & theirs)
    dice = 2 * shared / (len(ours) + len(theirs))
    # An edit often only adds: "EDIT: solved it, here is how".
    kept = shared / min(len(ours), len(theirs)) if shared >= DISTINCTIVE_WORDS // 2 else 0
    return max(dice, 0.75 * kept)


def recognise(blocks: Sequence[Block], candidates: Sequence[Earlier]) -> dict[str, str]:
    """The stored id for each block that continues a candidate, by the block's own id."""
    pairs = [word_pairs(candidate.own_text) for candidate in candidates]
    holders: defaultdict[str, list[int]] = defaultdict(list)
    for index, held in enumerate(pairs):
        for feature in (*held, f"{candidates[index].author}\n{candidates[index].own_text}"):
            holders[feature].append(index)
    ranked = []
    for block in blocks:
        ours = word_pairs(block.own_text)
        telling = (holders.get(feature, []) for feature in ours)
        shared = Counter(i for found in telling if len(found) <= COMMON_PAIR for i in found)
        same = holders.get(f"{block.author}\n{block.own_text}", [])[:COMMON_PAIR]
        for index in {*sorted(shared, key=lambda i: (-shared[i], i))[:5], *same}:
            likeness = _likeness(ours, pairs[index])
            if likeness >= MIN_LIKENESS and _may_continue(block, candidates[index], likeness == 1):
                ranked.append((-likeness, block.position or 0, index, block.id))
    recognised: dict[str, str] = {}
    taken = set()
    for _, _, index, key in sorted(ranked):
        if key not in recognised and index not in taken:
            recognised[key] = candidates[index].id
            taken.add(index)
    return recognised
