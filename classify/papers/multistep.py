"""The multistep classifier for malicious intent: four first steps, and an SVM over their output."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from sklearn.svm import LinearSVC

from ugcmill.classify.estimator import Examples, TextClassifier, balanced, calibrate
from ugcmill.classify.folds import Split
from ugcmill.classify.metrics import Confusion
from ugcmill.classify.model import (
    Flags,
    Floats,
    PostScorer,
    Scorer,
    probability,
)
from ugcmill.classify.papers.insult_svm import SWEEP, TermSvm, margin_confusion
from ugcmill.classify.papers.relevance import Relevance
from ugcmill.core.annotations import Post

SIGNALS = ("valence", "relevance", "insult", "insult object")
INSULT, INSULT_OBJECT = TermSvm("stems"), TermSvm("bigrams-stems")  # the paper's best
UNKNOWN = np.nan


@dataclass(frozen=True, eq=False)
class FirstSteps:
    """The four models whose scores are the signals for the last step."""

    valence: Scorer | None
    relevance: Relevance
    insult: Scorer
    insult_object: Scorer | None  # none if no insult was aimed at a third party

    def signals(self, posts: Sequence[Post]) -> Floats:
        """Give a row of SIGNALS for each post."""
        texts = [post.text for post in posts]

        def scores(scorer: Scorer | None) -> Floats:
            return probability(scorer.log_odds(texts)) if scorer else np.full(len(texts), UNKNOWN)

        relevance = self.relevance.scores(texts, [post.subject for post in posts])
        return np.column_stack(
            [scores(self.valence), relevance, scores(self.insult), scores(self.insult_object)]
        )


@dataclass(frozen=True, eq=False)
class Stacker:
    """Signals are scaled to run from 0 to 1. An unknown one takes its `usual` value."""

    lows: Floats
    spans: Floats
    usual: Floats
    weights: Floats
    bias: float

    def __post_init__(self) -> None:
        if not self.spans.all():
            raise ValueError("a signal has no range")

    @classmethod
    def scaler(cls, signals: Floats) -> "Stacker":
        """Learn the signals' ranges, and no weights."""
        known = np.ma.masked_invalid(signals)
        lows, highs, usual = (
            np.ma.filled(f(axis=0), 0) for f in (known.min, known.max, known.mean)
        )
        return cls(lows, np.where(highs > lows, highs - lows, 1), usual, np.zeros(len(lows)), 0)

    @classmethod
    def learn(cls, signals: Floats, truth: Flags, weights: Floats) -> "Stacker":
        """Train the last step on the first steps' signals."""
        scaler = cls.scaler(signals)
        scaled, weights = scaler.scaled(signals), balanced(truth, weights)
        svm = LinearSVC(dual=False).fit(scaled, truth, sample_weight=weights)
        (slope,), _ = calibrate([svm.decision_function(scaled)], truth, weights, [1.0], shift=False)
        return replace(scaler, weights=slope * svm.coef_[0], bias=slope * float(svm.intercept_[0]))

    def scaled(self, signals: Floats) -> Floats:
        """Bring each signal between 0 and 1. A missing one takes its usual value."""
        filled = np.where(np.isnan(signals), self.usual, signals)
        return np.clip((filled - self.lows) / self.spans, 0, 1)

    def log_odds(self, signals: Floats) -> Floats:
        """Score rows of signals."""
        return self.scaled(signals) @ self.weights + self.bias


@dataclass(frozen=True, eq=False)
class MultistepScorer(PostScorer):
    first: FirstSteps
    stacker: Stacker

    def score_posts(self, posts: Sequence[Post]) -> Floats:
        return self.stacker.log_odds(self.first.signals(posts))

    def explain_post(self, post: Post) -> dict[str, float]:
        """Give each signal's part, and the words behind the insult signal."""
        parts = self.stacker.scaled(self.first.signals([post]))[0] * self.stacker.weights
        named = {f"({name})": part for name, part in zip(SIGNALS, parts.tolist(), strict=True)}
        return self.first.insult.explain(post.text) | named


class Multistep(TextClassifier):
    """The positive label is malicious intent; side labels say if a text insults a third party.

    The stacker learns from signals that first steps gave to rows they had not seen. Without
    `relevance`, document frequencies come from the training texts and their stories.
    """

    def __init__(self, valence: Scorer | None = None, relevance: Relevance | None = None) -> None:
        self.valence, self.relevance = valence, relevance

    def learn(self, examples: Examples, weights: Floats) -> MultistepScorer:
        first, signals = self._signals(examples, weights)
        return MultistepScorer(first, Stacker.learn(signals, examples.truth, weights))

    def sweep(self, examples: Examples, splits: Sequence[Split]) -> dict[float, Confusion]:
        """Give the verdicts on the left-out rows for each cost factor of the last step."""
        margins = np.full((len(SWEEP), len(examples)), -1.0)  # at a factor of 0, nothing is flagged
        for train, left_out in splits:
            part = examples.subset(train)
            first, signals = self._signals(part, np.ones(len(train)))
            scaler = Stacker.scaler(signals)
            known, new = (
                scaler.scaled(signals),
                scaler.scaled(first.signals(examples.subset(left_out).posts)),
            )
            for at, factor in enumerate(SWEEP[1:], 1):
                svm = LinearSVC(dual=False).fit(known, part.truth, np.where(part.truth, factor, 1))
                margins[at, left_out] = svm.decision_function(new)
        tested = np.concatenate([rows for _, rows in splits])
        truth = examples.truth[tested]
        return {
            f: margin_confusion(truth, row[tested]) for f, row in zip(SWEEP, margins, strict=True)
        }

    def _signals(self, examples: Examples, weights: Floats) -> tuple[FirstSteps, Floats]:
        """Train the first steps, and give each row's signals from ones that had not seen it."""
        stories = {post.subject for post in examples.posts} - {""}
        relevance = self.relevance or Relevance.of([*examples.texts, *stories])
        signals = np.full((len(examples), len(SIGNALS)), UNKNOWN)
        for train, left_out in examples.inner_folds():
            first = self._first_steps(examples.subset(train), weights[train], relevance)
            signals[left_out] = first.signals(examples.subset(left_out).posts)
        return self._first_steps(examples, weights, relevance), signals

    def _first_steps(self, examples: Examples, weights: Floats, relevance: Relevance) -> FirstSteps:
        insults = examples.truth | [known.insults for known in examples.side_labels]
        rows, insult_object = np.flatnonzero(insults), None
        if not examples.truth[rows].all():
            insult_object = INSULT_OBJECT.learn(examples.subset(rows), weights[rows])
        labelled = examples if insults.all() else replace(examples, truth=insults)
        return FirstSteps(self.valence, relevance, INSULT.learn(labelled, weights), insult_object)


def missing_signals(examples: Examples) -> dict[str, str]:
    """Name the signals that these rows cannot give, each with what it takes."""
    missing = {}
    if not any(post.subject for post in examples.posts):
        missing["relevance"] = 'a column "article" or "parent_text"'
    if not (~examples.truth & [known.insults for known in examples.side_labels]).any():
        missing["insult object"] = 'a column "insult" that also marks insults to third parties'
    return missing
