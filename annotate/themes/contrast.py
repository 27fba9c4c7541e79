"""The terms that set some posts apart from others."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from ugcmill.annotate.themes.vocabulary import (
    Post,
    Vocabulary,
    is_dominant,
    is_shared,
    thread_sizes,
    users,
)
from ugcmill.annotate.themes.words import roots

FALSE_DISCOVERIES = 0.15  # the share of the terms found that may be chance
MAX_CHANCE = 0.01
MIN_RATIO = 1.5
MIN_SPOKEN = 10  # posts of the other side in a term's language
PHRASE_SHARE = 0.5  # of a word's posts, from which a phrase stands in for it


@dataclass(frozen=True, slots=True)
class Difference:
    term: str
    posts: list[Post]  # those on the side that uses it more
    others: int  # posts on the other side


def surprise(seen: int, total: int, expected_share: float) -> float:
    """The log-likelihood ratio G² of `seen` in `total`; 0 unless that is more than expected."""
    cautious = seen - 0.5  # Yates's correction, for small counts
    if cautious <= total * expected_share:
        return 0
    parts = ((cautious, expected_share), (total - cautious, 1 - expected_share))
    return 2 * sum(count * math.log(count / (total * share)) for count, share in parts)


def distinct(ranked: Iterable[str], counts: Counter[str], limit: int) -> list[str]:
    """The first terms that share no root. A word gives way to the phrase that it is mostly in."""
    phrases = {
        word: term
        for term, count in sorted(counts.items(), key=lambda item: (item[1], item[0]))
        if " " in term
        for word in term.split()
        if count > PHRASE_SHARE * counts[word]
    }
    chosen: list[str] = []
    for term in (phrases.get(term, term) for term in ranked):
        if not any(roots(term) & roots(other) for other in chosen):
            chosen.append(term)
        if len(chosen) == limit:
            break
    return chosen


def differences(
    vocabulary: Vocabulary,
    these: Sequence[Post],
    others: Sequence[Post],
    limit: int,
    ignored: Collection[str] = (),
) -> list[Difference]:
    """The clearest first, and only those that chance does not explain."""
    size, other_size = (sum(len(post.terms) for post in side) for side in (these, others))
    if not size or not other_size:
        return []
    # Long posts hold more of every term, though not in proportion.
    share = (size / (size + other_size) + len(these) / (len(these) + len(others))) / 2
    used, elsewhere = users(these), Counter(term for post in others for term in post.terms)
    totals = {term: len(used[term]) + elsewhere[term] for term in vocabulary.usage}
    scores = {
        term: surprise(len(used[term]), total, share)
        for term, total in totals.items()
        # A term too rare ever to stand out would only raise the bar for the others.
        if share**total < MAX_CHANCE and not all(word in ignored for word in term.split())
    }
    ranked = sorted(scores, key=lambda term: (-scores[term], term))
    threads, spoken = thread_sizes(these), Counter(post.lang for post in others)

    def is_clear(term: str) -> bool:
        """Also without the thread that uses it most, unless that dominates this side."""
        ((lang, _),) = Counter(post.lang for post in used[term]).most_common(1)
        if spoken[lang] < min(MIN_SPOKEN, len(others)):  # or any German word would stand out
            return False
        ((main, inside),) = thread_sizes(used[term]).most_common(1)
        shares = [len(used[term]) / len(these)]
        if not is_dominant(main, threads):
            shares.append((len(used[term]) - inside) / (len(these) - threads[main]))
        usual = elsewhere[term] / len(others)
        return min(shares) >= MIN_RATIO * usual and is_shared(used[term], threads)

    found = list(filter(is_clear, ranked[: _discoveries([scores[term] for term in ranked])]))
    terms = distinct(found, Counter({term: len(used[term]) for term in found}), limit)
    return [Difference(term, used[term], elsewhere[term]) for term in terms]


def _discoveries(falling: Sequence[float]) -> int:
    """How many of these one-sided G² values pass Benjamini and Hochberg's test."""
    chances = (math.erfc(math.sqrt(max(score, 0) / 2)) / 2 for score in falling)
    passing = (n for n, p in enumerate(chances, 1) if p <= FALSE_DISCOVERIES * n / len(falling))
    return max(passing, default=0)
