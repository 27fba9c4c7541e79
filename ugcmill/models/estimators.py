"""Methods and trained models as scikit-learn estimators."""

from collections.abc import Iterable
from os import PathLike
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin

from ugcmill.classify import model_file
from ugcmill.classify.estimator import TextClassifier
from ugcmill.classify.judgements import (
    can_judge,
    judgements,
    label_of,
    scaled_scores,
)
from ugcmill.classify.methods.text_scorer import TextScorer
from ugcmill.classify.model import Card, Floats, Model, probability
from ugcmill.core.annotations import Post
from ugcmill.core.errors import UsageError
from ugcmill.models.methods import default_estimator


def _checked_texts(texts: Iterable[str]) -> list[str]:
    """List texts. A lone string or a DataFrame would be read as its letters or column names."""
    if isinstance(texts, str) or getattr(texts, "ndim", 1) != 1:
        raise UsageError('Give a list or one column of texts, such as ["..."] or frame.own_text.')
    listed = list(texts)
    for at, text in enumerate(listed):
        if not isinstance(text, str):
            raise UsageError(f"Text {at} is {text!r}, not a string. Drop or fill it.")
    return listed


class TrainedModel(ClassifierMixin, TransformerMixin, BaseEstimator):
    """A classifier that needs no fitting. Within a Pipeline it is a feature: its log-odds."""

    def __init__(self, model: Model) -> None:
        self.model = model

    @property
    def card(self) -> Card:
        return self.model.card

    @property
    def classes_(self) -> Any:
        return np.array(sorted([self.card.negative, self.card.positive]))

    def scores(self, texts: Iterable[str], lang: str | None = None) -> Floats:
        """Score as `ugcmill predict` does: NaN for no text, or a language that is not judged."""
        posts = [Post(text, lang) for text in _checked_texts(texts)]
        found = judgements(self.model, posts, [can_judge(self.card, post) for post in posts])
        return np.array([each.score if each else np.nan for each in found])

    def fit(self, texts: Iterable[str], y: Any = None) -> Self:
        """Do nothing, as the model is trained. A pipeline calls this."""
        return self

    def transform(self, texts: Iterable[str]) -> Floats:
        """Give the log-odds of the positive label, as one column."""
        return self.model.scorer.log_odds(_checked_texts(texts)).reshape(-1, 1)

    def decision_function(self, texts: Iterable[str]) -> Floats:
        """Give the log-odds of the second of `classes_`, as scikit-learn has it."""
        odds = self.transform(texts)[:, 0]
        return odds if self.classes_[1] == self.card.positive else -odds

    def predict_proba(self, texts: Iterable[str]) -> Floats:
        """Give each text's probability of each of `classes_`."""
        second = probability(self.decision_function(texts))
        return np.column_stack([1 - second, second])

    def predict(self, texts: Iterable[str]) -> Any:
        """Give the labels of `ugcmill predict`. For sentiment, "neutral" is among them."""
        scores = scaled_scores(self.card, self.transform(texts)[:, 0])
        return np.array([label_of(self.card, score) for score in scores.tolist()], dtype=str)

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        """Name the columns of `transform`."""
        return np.array([self.card.name], dtype=object)

    def __repr__(self, N_CHAR_MAX: int = 0) -> str:
        return f"TrainedModel({self.model.id})"

    def __sklearn_clone__(self) -> Self:
        return type(self)(self.model)  # nothing in it changes, so its weights need no copy

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit, tags.input_tags.string, tags.input_tags.two_d_array = False, True, False
        return tags


class TrainedTextModel(TrainedModel):
    """A model of the method `text`. Within a Pipeline its features are its probabilities."""

    @property
    def _scorer(self) -> TextScorer:
        assert isinstance(self.model.scorer, TextScorer)
        return self.model.scorer

    @property
    def classes_(self) -> Any:
        return np.sort(self._scorer.labels)

    def predict_proba(self, texts: Iterable[str]) -> Floats:
        return self._scorer.probabilities(_checked_texts(texts))[:, np.argsort(self._scorer.labels)]

    transform = predict_proba

    def decision_function(self, texts: Iterable[str]) -> Floats:
        if not self._scorer.is_binary:
            return self.predict_proba(texts)
        odds = self._scorer.log_odds(_checked_texts(texts))
        return odds if self.classes_[1] == self.card.positive else -odds

    def predict(self, texts: Iterable[str]) -> Any:
        """Give each text's label or, where there are several a text, a 0/1 matrix by `classes_`."""
        chosen = self._scorer.classify(_checked_texts(texts))[1][:, np.argsort(self._scorer.labels)]
        return chosen.astype(int) if self._scorer.multiple else self.classes_[chosen.argmax(axis=1)]

    def scores(self, texts: Iterable[str], lang: str | None = None) -> Floats:
        """Give the score of `ugcmill predict`, or NaN for no text."""
        listed = _checked_texts(texts)
        said = zip(listed, self._scorer.answers(listed), strict=True)
        return np.array([answer.score if text.strip() else np.nan for text, answer in said])

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        return self.classes_.astype(object)


def load_model(name: str | PathLike[str]) -> TrainedModel:
    """Load a shipped model by its name, or a file that `ugcmill train` wrote."""
    model = model_file.load_model(str(name))
    return (TrainedTextModel if isinstance(model.scorer, TextScorer) else TrainedModel)(model)


def estimator(method: str, **parameters: Any) -> TextClassifier:
    """Make the estimator for a method of `ugcmill train`, not yet fitted."""
    fresh: TextClassifier = default_estimator(method).set_params(**parameters)
    return fresh
