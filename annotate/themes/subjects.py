"""Themes: the things that many people name, in many threads."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from ugcmill.annotate.themes.contrast import distinct, surprise
from ugcmill.annotate.themes.vocabulary import (
    MIN_POSTS,
    Post,
    Vocabulary,
    is_shared,
    thread_sizes,
    users,
)

MAX_SHARE = 0.8  # a term in more of the posts is the topic itself
MAX_OVERLAP = 0.65  # of two themes' posts together, the share that is in both
PHRASE_WEIGHT = 2.0  # "customer service" says more than either word
COMPANIONS = 5
MIN_SURPRISE = 6.6  # G² at p = 0.01


@dataclass(frozen=True, slots=True)
class Subject:
    term: str
    posts: list[Post]  # those that use it
    companions: list[str]  # the terms that stand in the same sentences


def subjects(
    vocabulary: Vocabulary, posts: Sequence[Post], ignored: Collection[str], limit: int
) -> list[Subject]:
    threads, everywhere = thread_sizes(posts), users(posts)
    return [
        Subject(term, everywhere[term], _companions(vocabulary, term, everywhere, threads, ignored))
        for term in main_terms(vocabulary, posts, ignored, limit)
    ]


def main_terms(
    vocabulary: Vocabulary, posts: Sequence[Post], ignored: Collection[str], limit: int
) -> list[str]:
    """The largest first. No theme is made only of `ignored` words, such as the query's."""
    threads, everywhere = thread_sizes(posts), users(posts)
    fewest = len(posts).bit_length() - 1  # 3 of 12 posts, 6 of 100, 11 of 4,000
    nouns = {
        term: using
        for term, using in everywhere.items()
        if term in vocabulary.usage
        and vocabulary.usage[term].is_noun
        and not all(word in ignored for word in term.split())
        and fewest <= len(using) <= MAX_SHARE * len(posts)
        and is_shared(using, threads)
    }
    ranked = sorted(
        nouns, key=lambda term: (-_weight(vocabulary, term, nouns[term], ignored), term)
    )
    counts = Counter({term: len(using) for term, using in nouns.items()})
    chosen: dict[str, set[Post]] = {}
    for term in distinct(ranked, counts, 4 * limit):
        using = set(nouns[term])
        if all(len(using & other) <= MAX_OVERLAP * len(using | other) for other in chosen.values()):
            chosen[term] = using
    return sorted(list(chosen)[:limit], key=lambda term: -counts[term])


def _weight(
    vocabulary: Vocabulary, term: str, posts: Sequence[Post], topic: Collection[str]
) -> float:
    """High for a noun in many threads that posts come back to, or say along with the topic."""
    usage = vocabulary.usage[term]
    spread = sum(size**0.7 for size in thread_sizes(posts).values())
    dwelling = sum(sum(t == term for s in p.sentences for t, _ in s.terms()) > 1 for p in posts)
    beside = [not _beside(post, term).isdisjoint(topic) for post in posts]
    # Elsewhere, a post may name the topic in passing and then talk of something else.
    about = sum(
        near or not p.title.isdisjoint(topic) for p, near in zip(posts, beside, strict=True)
    )
    weight = spread * math.sqrt(usage.noun_share) * (dwelling + sum(beside) + 2) / (len(posts) + 10)
    weight *= (about + 1) / (len(posts) + 1) if topic else 1
    return float(weight * (PHRASE_WEIGHT if " " in term else 1))


def _companions(
    vocabulary: Vocabulary,
    term: str,
    everywhere: dict[str, list[Post]],
    threads: Counter[str],
    ignored: Collection[str],
) -> list[str]:
    near = users(
        replace(post, terms=_beside(post, term) & vocabulary.usage.keys())
        for post in everywhere[term]
    )
    share = sum(map(len, near.values())) / sum(map(len, everywhere.values()))
    scores = {
        other: surprise(len(posts), len(everywhere[other]), share)
        for other, posts in near.items()
        if len(posts) >= MIN_POSTS
        and not all(word in ignored or word in term.split() for word in other.split())
        and is_shared(posts, threads)
    }
    ranked = sorted((t for t in scores if scores[t] >= MIN_SURPRISE), key=lambda t: (-scores[t], t))
    return distinct(ranked, Counter({t: len(near[t]) for t in ranked}), COMPANIONS)


def _beside(post: Post, term: str) -> frozenset[str]:
    each = ({t for t, _ in sentence.terms()} for sentence in post.sentences)
    return frozenset(other for terms in each if term in terms for other in terms)
