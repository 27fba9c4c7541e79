"""Valence by Reasoning Through Search (Sood, Owsley, Hammond and Birnbaum, 2007)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array

from ugcmill.classify.estimator import Examples, TextClassifier, balanced
from ugcmill.classify.features.matrices import unit_rows
from ugcmill.classify.folds import numbered
from ugcmill.classify.model import Floats, Indices
from ugcmill.classify.papers.bag_of_words import Bag, inverse_frequencies, tf_idf

QUERY_WORDS = 20
RETRIEVED = 50  # reviews
NEAREST_DOMAIN = 2  # what a review from it counts
PRIOR_REVIEWS = 2  # keep a rare word's magnitude small
SUREST = 0.9999


@dataclass(frozen=True, eq=False)
class SearchScorer:
    """A case base of reviews. The score is the valence of those that a text's query retrieves."""

    bag: Bag
    polarities: Floats  # of each word; the absolute value is its sentiment magnitude
    domain_words: NDArray[np.float32]  # each domain's tf-idf centroid
    word_reviews: Indices  # the inverted index, as the indices and
    word_ends: Indices  # column pointers of a sparse matrix
    valences: Floats  # of each review, -2 to +2
    votes: Floats  # what each counts, so that praise does not win by being commoner
    domains: Indices

    def __post_init__(self) -> None:
        reviews, words = self._index.shape
        of_reviews = {self.valences.shape, self.votes.shape, self.domains.shape}
        of_words = {self.polarities.shape, self.domain_words[0].shape, (len(self.bag.vocabulary),)}
        if (of_reviews, of_words) != ({(reviews,)}, {(words,)}) or self.votes.min() <= 0:
            raise ValueError("the arrays do not fit each other")

    def log_odds(self, texts: Sequence[str]) -> Floats:
        present = self.bag.matrix(texts)
        queries = np.split(present.indices, present.indptr[1:-1])[: len(texts)]
        halves = np.clip([self._valence(words) / 2 for words in queries], -SUREST, SUREST)
        odds: Floats = 2 * np.arctanh(halves)
        return odds

    def explain(self, text: str) -> dict[str, float]:
        return self.bag.shares(text, self.polarities)

    def _valence(self, words: Indices) -> float:
        magnitudes = np.abs(self.polarities[words])
        query = np.argsort(-magnitudes, kind="stable")[:QUERY_WORDS]
        matches = self._index[:, words[query]] @ magnitudes[query] / self._lengths
        found = np.flatnonzero(matches)
        found = found[np.argsort(-matches[found], kind="stable")[:RETRIEVED]]
        if not len(found):
            return 0.0
        nearest = self.domains[found] == self.domain_words[:, words].sum(axis=1).argmax()
        votes = matches[found] * self.votes[found] * np.where(nearest, NEAREST_DOMAIN, 1)
        return float(np.average(self.valences[found], weights=votes))

    @cached_property
    def _index(self) -> Any:
        parts = np.ones(len(self.word_reviews)), self.word_reviews, self.word_ends
        index = csc_array(parts, shape=(len(self.valences), len(self.polarities)))
        index.check_format()  # it may come from a file, and scipy trusts its indices
        return index

    @cached_property
    def _lengths(self) -> Floats:
        """Without these, the longest reviews would answer every query."""
        lengths: Floats = np.sqrt(1 + self._index @ np.abs(self.polarities))
        return lengths


class ReasoningThroughSearch(TextClassifier):
    """A review's domain is its first category. Without stars it has one or five."""

    def learn(self, examples: Examples, weights: Floats) -> SearchScorer:
        known = examples.side_labels
        ends = np.where(examples.truth, 5, 1)
        valences = np.array([k.stars or end for k, end in zip(known, ends, strict=True)]) - 3.0
        bag = Bag.of(examples.texts, "unigrams", presence=True)
        present = bag.matrix(examples.texts)
        # The share of the best reviews that hold a word, against that of the worst.
        best, worst = (present[valences == end] for end in (valences.max(), valences.min()))
        prior = PRIOR_REVIEWS / min(best.shape[0], worst.shape[0])
        polarities = np.log(best.mean(axis=0) + prior) - np.log(worst.mean(axis=0) + prior)
        domains = numbered(post.categories[:1] for post in examples.posts)
        idf = inverse_frequencies(present)
        vectors = tf_idf(present, idf)
        sums = np.array([vectors[domains == d].sum(axis=0) for d in range(domains.max() + 1)])
        centroids = idf * unit_rows(sums)
        index = present.tocsc()
        return SearchScorer(
            bag=bag,
            polarities=polarities.astype(float),
            domain_words=centroids.astype(np.float32),
            word_reviews=index.indices,
            word_ends=index.indptr,
            valences=valences,
            votes=balanced(examples.truth, weights),
            domains=domains,
        )
