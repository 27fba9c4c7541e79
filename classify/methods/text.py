"""The method `text`: kernel ridge regression for each label, calibrated on held-out folds."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import minimize
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from ugcmill.classify.estimator import Examples, LabelMatrix, SideLabels, TextClassifier, calibrate
from ugcmill.classify.features.matrices import ngram_presence
from ugcmill.classify.folds import label_folds, numbered
from ugcmill.classify.methods.text_scorer import (
    Anchors,
    Matrix,
    Terms,
    TextScorer,
    as_probabilities,
    centred,
    chosen_labels,
    text_vectors,
)
from ugcmill.classify.model import Flags, Floats, Indices
from ugcmill.core.annotations import Post, as_post
from ugcmill.core.errors import UgcmillError

MAX_ANCHORS = 1500  # with more rows the kernel is approximated, so that time grows linearly
# Many labels are mostly subjects. A yes or no is often about how a thing is said.
WORDING_OF_TWO, WORDING_OF_MANY = 1.0, 0.3
SENTIMENT_SCALE = 0.1
MAX_TERMS = 100_000  # the commonest
CALIBRATION_FOLDS = 5
USUAL_SLOPE = 9.0  # logits for one unit of a ridge score
TOLERANCE = 0.003  # of the solver, as a share of the targets' length
MAX_STEPS = 200
_WORDED = re.compile(r"[^\W\d_]{3}|[^\x00-\u2e7f]")  # unlike "2" or "a1"


class AnyLabelClassifier(TextClassifier):
    """A calibrated classifier for two or more labels, or for several labels a text.

    `y` has a label for each text, or a list of labels for each, or is a 0/1 matrix of texts by
    labels. `ngram_weight` is what n-grams count beside the encoder, and a higher `smoothing`
    follows single rows less. Among three or more labels, a label's name is one more example of it.
    """

    scorer_: TextScorer

    def __init__(
        self, embeddings: bool = True, ngram_weight: float = 1.0, smoothing: float = 2.0
    ) -> None:
        self.embeddings, self.ngram_weight, self.smoothing = embeddings, ngram_weight, smoothing

    def fit(
        self,
        texts: Iterable[str | Post],
        y: Any,
        sample_weight: Any = None,
        groups: Any = None,
        side_labels: Sequence[SideLabels] | None = None,
    ) -> Self:
        plain = [as_post(each).text for each in texts]
        check_consistent_length(plain, y, sample_weight, groups)
        self.classes_, marks, multiple = _read_targets(y)
        weights = np.ones(len(plain)) if sample_weight is None else np.asarray(sample_weight, float)
        grouped = numbered(plain if groups is None else groups)
        rows = LabelMatrix(plain, list(map(str, self.classes_)), marks, grouped, multiple)
        self.scorer_ = self.learn_labels(rows, weights)
        return self

    def predict_proba(self, texts: Iterable[str | Post]) -> Floats:
        check_is_fitted(self)
        return self.scorer_.probabilities([as_post(each).text for each in texts])

    def decision_function(self, texts: Iterable[str | Post]) -> Floats:
        check_is_fitted(self)
        if self.scorer_.is_binary:
            return super().decision_function(texts)
        return self.predict_proba(texts)

    def predict(self, texts: Iterable[str | Post]) -> Any:
        """Give each text's label or, where there are several a text, a 0/1 matrix."""
        check_is_fitted(self)
        _, chosen = self.scorer_.classify([as_post(each).text for each in texts])
        return chosen.astype(int) if self.scorer_.multiple else self.classes_[chosen.argmax(axis=1)]

    def learn(self, examples: Examples, weights: Floats) -> TextScorer:
        marks = np.column_stack([~examples.truth, examples.truth])
        rows = LabelMatrix(examples.texts, ["0", "1"], marks, examples.groups, multiple=False)
        return self.learn_labels(rows, weights)

    def learn_labels(self, rows: LabelMatrix, weights: Floats | None = None) -> TextScorer:
        """Train on texts with any labels."""
        if self.smoothing <= 0 or self.ngram_weight <= 0:
            raise UgcmillError("smoothing and ngram_weight must be above 0.")
        many = len(rows.labels) > 2 or rows.multiple
        named = _named_labels(rows.labels) if many else {}
        marks = np.vstack([rows.marks, np.eye(len(rows.labels), dtype=bool)[list(named)]])
        weights = np.append(np.ones(len(rows)) if weights is None else weights, [1] * len(named))
        texts = [*rows.texts, *named.values()]
        features = _Features(texts, self.ngram_weight + (not self.embeddings))
        if self.embeddings:
            features.add_vectors(*text_vectors(texts), WORDING_OF_MANY if many else WORDING_OF_TWO)

        def ridge(without: Indices) -> Matrix:
            kept = weights.copy()
            kept[without] = 0
            return _ridge(features, marks, _balanced(marks, kept, rows.multiple), self.smoothing)

        held_out = np.zeros(rows.marks.shape)
        for _, left_out in label_folds(rows.marks, rows.groups, CALIBRATION_FOLDS):
            held_out[left_out] = features.kernel_times(ridge(left_out))[left_out]
        fit_scale = _scale_each if rows.multiple else _scale_together
        slopes, shifts = fit_scale(held_out, rows.marks, weights[: len(rows)])
        boosts = _boosts(held_out * slopes + shifts, rows)
        return features.scorer(rows, ridge(np.array([], np.intp)) * slopes, shifts, boosts)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = tags.classifier_tags.multi_label = True
        return tags


def _read_targets(y: Any) -> tuple[Any, Flags, bool]:
    """Give the classes, a matrix of texts by them, and whether a text may have several."""
    listed = list(y) if getattr(y, "ndim", 1) == 1 else []
    if getattr(y, "ndim", 1) == 2:
        return np.arange(y.shape[1]), np.asarray(y, dtype=bool), True
    if any(isinstance(each, list | tuple | set | frozenset) for each in listed):
        classes = sorted(set().union(*listed))
        return np.array(classes), np.array([[c in each for c in classes] for each in listed]), True
    found, codes = np.unique(listed, return_inverse=True)
    if len(found) < 2:
        raise UgcmillError(f"Training needs two labels or more, and got {found.tolist()}.")
    return found, np.eye(len(found), dtype=bool)[codes], False


def _named_labels(labels: Sequence[str]) -> dict[int, str]:
    """Give the labels that are words, as texts, by their place."""
    names = (re.sub(r"[_#]+", " ", label).lower() for label in labels)
    return {at: name for at, name in enumerate(names) if _WORDED.search(name)}


class _Features:
    """The training rows' n-grams and kernel features, each centred and scaled to one spread."""

    def __init__(self, texts: Sequence[str], ngram_weight: float) -> None:
        found = ngram_presence(texts, topical=True)
        ids, counts = np.unique(found.indices, return_counts=True)
        kept = np.sort(np.argsort(-counts, kind="stable")[:MAX_TERMS])
        idf = 1 + np.log((1 + len(texts)) / (1 + np.append(counts[kept], 0)))
        self.terms = Terms(ids[kept].astype(np.uint32), idf.astype(np.float32))
        self.sparse = self.terms.matrix(found)
        self.mean = self.sparse.mean(axis=0)
        spread = self.sparse.data @ self.sparse.data / len(texts) - self.mean @ self.mean
        self.sparse_scale = np.float32(ngram_weight / max(spread, 1e-3))
        self.anchors: Anchors | None = None
        self.dense = np.zeros((len(texts), 0), np.float32)

    def add_vectors(self, vectors: Matrix, sentiment: Matrix, wording: float) -> None:
        """Add Nyström features, whose products are the kernel if every row is an anchor."""
        from ugcmill.classify.features.encoder import version

        centre = vectors.mean(axis=0)
        chosen = vectors[np.random.default_rng(0).permutation(len(vectors))[:MAX_ANCHORS]]
        self.anchors = Anchors(
            version(), wording, centre, centred(chosen, centre, wording).astype(np.float16)
        )
        among = self.anchors.closeness(chosen).astype(float)
        self.root = cholesky((among + among.T) / 2 + 0.01 * np.eye(len(among)), lower=True)
        closeness = self.anchors.closeness(vectors)
        self.usual_closeness = closeness.mean(axis=0)
        closeness -= self.usual_closeness
        self.dense = solve_triangular(self.root.astype(np.float32), closeness.T, lower=True).T
        self.dense_scale = 1 / max(np.linalg.norm(self.dense) / np.sqrt(len(vectors)), 0.03)
        self.usual_sentiment = sentiment.mean(axis=0)
        leanings = (sentiment - self.usual_sentiment) * SENTIMENT_SCALE
        self.dense = np.hstack([self.dense * np.float32(self.dense_scale), leanings])

    def kernel_times(self, duals: Matrix) -> Matrix:
        """Multiply by the kernel of all rows, which is never formed. It includes an intercept."""
        weights = self._term_weights(duals)
        scores = self.sparse @ weights - self.mean @ weights + duals.sum(axis=0)
        product: Matrix = scores + self.dense @ (self.dense.T @ duals)
        return product

    def _term_weights(self, duals: Matrix) -> Matrix:
        weights: Matrix = self.sparse.T @ duals - np.outer(self.mean, duals.sum(axis=0))
        return weights * self.sparse_scale

    def scorer(self, rows: LabelMatrix, duals: Any, shifts: Floats, boosts: Floats) -> TextScorer:
        """Fold the dual weights into weights for terms and anchors."""
        term_weights = self._term_weights(duals).astype(np.float16)
        biases = shifts + duals.sum(axis=0) - self.mean @ term_weights.astype(float)
        anchor_weights = sentiment_weights = np.zeros((0, len(rows.labels)), np.float32)
        if self.anchors:
            of_kernel, of_sentiment = np.split(self.dense.T @ duals, [len(self.root)])
            folded = solve_triangular(self.root, of_kernel, trans="T", lower=True)
            anchor_weights = (folded * self.dense_scale).astype(np.float32)
            sentiment_weights = (of_sentiment * SENTIMENT_SCALE).astype(np.float32)
            biases -= self.usual_closeness @ anchor_weights
            biases -= self.usual_sentiment @ sentiment_weights
        parts = self.terms, term_weights, self.anchors, anchor_weights, sentiment_weights
        return TextScorer(rows.labels, rows.multiple, *parts, biases, boosts)


def _balanced(marks: Flags, weights: Floats, multiple: bool) -> Floats:
    """Weigh each row and label, so that all labels, or a label and its absence, count alike."""
    total, having = weights.sum(), weights @ marks
    if multiple:
        scales = np.where(marks, 1 / np.maximum(having, 1e-9), 1 / np.maximum(total - having, 1e-9))
        each: Floats = weights[:, None] * scales * total / 2
        return each
    scales = total / np.count_nonzero(having) / np.maximum(having, 1e-9)
    return np.repeat((weights * (marks @ scales))[:, None], marks.shape[1], axis=1)


def _ridge(features: _Features, marks: Flags, weights: Floats, smoothing: float) -> Matrix:
    """Solve for the dual weights of all labels at once, by conjugate gradients."""
    roots = np.sqrt(weights).astype(np.float32)
    usual = (weights * marks).sum(axis=0) / np.maximum(weights.sum(axis=0), 1e-9)
    residual = roots * (marks - usual).astype(np.float32)
    solution, direction = np.zeros_like(residual), residual.copy()
    error = np.square(residual).sum(axis=0)
    enough = error * TOLERANCE**2
    for _ in range(MAX_STEPS):
        if (error <= enough).all():
            break
        product = roots * features.kernel_times(roots * direction) + smoothing * direction
        step = error / np.maximum((direction * product).sum(axis=0), 1e-20)
        solution += step * direction
        residual -= step * product
        earlier, error = error, np.square(residual).sum(axis=0)
        direction = residual + error / np.maximum(earlier, 1e-20) * direction
    duals: Matrix = roots * solution
    return duals


def _scale_each(scores: Floats, marks: Flags, weights: Floats) -> tuple[Floats, Floats]:
    """Fit Platt scaling for each label, with slopes as multiples of the usual one."""
    shares = (weights @ marks + 1) / (weights.sum() + 2)
    fits = [
        calibrate([USUAL_SLOPE * column], has, weights, [1.0], expected_bias=np.log(s / (1 - s)))
        for column, has, s in zip(scores.T, marks.T, shares, strict=True)
    ]
    return USUAL_SLOPE * np.array([slope for (slope,), _ in fits]), np.array([b for _, b in fits])


def _scale_together(scores: Floats, marks: Flags, weights: Floats) -> tuple[Floats, Floats]:
    """Fit one temperature for the softmax, and how far the labels' shares count beside it."""
    log_shares = np.log(weights @ marks + 1)
    columns = np.stack([USUAL_SLOPE * scores, np.broadcast_to(log_shares, scores.shape)])
    expected = np.array([1.0, 0.5])

    def loss(values: Floats) -> tuple[float, Floats]:
        found = as_probabilities(np.tensordot(values, columns, 1), multiple=False)
        drift = values - expected
        misfit = -weights @ np.log(found[marks] + 1e-12)
        gradient = np.tensordot(columns, weights[:, None] * (found - marks), 2)
        return float(misfit + 2 * drift @ drift), gradient + 4 * drift

    slope, share = minimize(loss, expected, jac=True, bounds=[(0.1, None), (0, 1)]).x
    return np.full(len(log_shares), USUAL_SLOPE * slope), share * (log_shares - log_shares.mean())


def _boosts(logits: Floats, rows: LabelMatrix) -> Floats:
    """Favour rare labels just so far as gives the best macro F1.

    F1 is the one that the held-out probabilities expect, which is steadier than a count of hits.
    """
    shares = (rows.marks.sum(axis=0) + 1) / (len(rows) + 2)
    rarity = np.log((1 - shares) / shares) if rows.multiple else np.log(shares.max() / shares)
    probabilities = as_probabilities(logits, multiple=rows.multiple)

    def expected_f1(boosts: Floats) -> float:
        chosen = chosen_labels(logits + boosts, multiple=rows.multiple)
        hits = (chosen * probabilities).sum(axis=0)
        return float(np.mean(2 * hits / ((chosen + probabilities).sum(axis=0) + 1e-9)))

    best: Floats = max((step / 10 * rarity for step in range(11)), key=expected_f1)
    return best
