"""Seeded samples from a stream of any length, in any order."""

import hashlib
import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

from ugcmill.core.gold import Item


class Candidate(NamedTuple):
    id: str
    digest: str
    stratum: str = ""
    certainty: float = 0.0  # of a model; the least certain are taken first


class Sample(NamedTuple):
    ids: list[str]  # in a random order
    pool: int  # how many candidates there were


def seeded_random(seed: int, purpose: str, name: str) -> float:
    """Draw a number from 0 to 1 that depends on nothing else, not even the Python version."""
    digest = hashlib.blake2b(f"{seed} {purpose} {name}".encode(), digest_size=6).digest()
    return int.from_bytes(digest) / 2**48


def middle_lengths(lengths: Iterable[int]) -> range:
    """Give the lengths from the first quartile to the third."""
    counts = sorted(Counter(lengths).items())
    if not counts:
        return range(0)
    below = list(accumulate(count for _, count in counts))
    ranked = [(length, up_to / below[-1]) for (length, _), up_to in zip(counts, below, strict=True)]
    low = next(length for length, share in ranked if share > 0.25)
    high = next(length for length, share in ranked if share >= 0.75)
    return range(low, high + 1)


def draw(candidates: Iterable[Candidate], size: int, seed: int, *, equal: bool = False) -> Sample:
    """Draw up to `size` different texts: from each stratum in proportion, or `equal`ly."""
    sizes: Counter[str] = Counter()
    strata: dict[str, dict[str, tuple[float, float, str]]] = defaultdict(dict)
    for candidate in candidates:
        sizes[candidate.stratum] += 1
        # The lot falls on the text, so a text has one chance however many copies there are.
        rank = (candidate.certainty, seeded_random(seed, "draw", candidate.digest), candidate.id)
        best = strata[candidate.stratum]
        best[candidate.digest] = min(rank, best.get(candidate.digest, rank))
        if len(best) > 2 * size:
            strata[candidate.stratum] = dict(heapq.nsmallest(size, best.items(), key=_rank))

    # Each stratum takes turns at its own pace. A random start gives small ones their fair chance.
    turns = []
    for stratum, best in strata.items():
        start, pace = seeded_random(seed, "start", stratum), 1 if equal else sizes[stratum]
        for turn, (digest, (_, _, id_)) in enumerate(sorted(best.items(), key=_rank)):
            turns.append(((turn + start) / pace, digest, id_))
    chosen: dict[str, str] = {}
    for _, digest, id_ in sorted(turns):
        if len(chosen) < size:
            chosen.setdefault(digest, id_)
    return Sample(shuffled(chosen.values(), seed, "order"), sizes.total())


def _rank(entry: tuple[str, tuple[float, float, str]]) -> tuple[float, float, str]:
    return entry[1]


def shuffled(ids: Iterable[str], seed: int, purpose: str) -> list[str]:
    """Put ids in a random order that depends only on the seed and the purpose."""
    return sorted(ids, key=lambda id_: seeded_random(seed, purpose, id_))


def reserve_groups(sizes: Mapping[str, int], wanted: int, seed: int) -> set[str]:
    """Choose whole groups at random for the test part, with about `wanted` items between them."""
    reserved: set[str] = set()
    for group in shuffled(sizes, seed, "test"):
        if sizes[group] < 2 * wanted and len(reserved) < len(sizes) - 1:  # closer with than without
            reserved.add(group)
            wanted -= sizes[group]
    return reserved


def has_threads(items: Iterable[Item]) -> bool:
    """Say whether any two items share a thread."""
    groups = [item.group for item in items if item.group]
    return len(set(groups)) < len(groups)


def leaking(items: Sequence[Item]) -> set[str]:
    """Give the codes of the test items that share a thread with a training item."""
    trained = {item.group for item in items if item.group and not (item.test or item.key)}
    return {item.code for item in items if item.test and item.group in trained}
