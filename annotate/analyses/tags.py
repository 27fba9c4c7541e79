"""A model of the method `text` as an analysis: its answers are tags."""

from collections.abc import Iterator, Sequence
from itertools import compress

from ugcmill.annotate.analyses.base import Analysis
from ugcmill.classify.judgements import knows_language
from ugcmill.classify.methods.text_scorer import TextScorer
from ugcmill.classify.model import Model
from ugcmill.core.annotations import AnalysisInfo, AnalysisKind, Annotation, Post
from ugcmill.core.tags import tag_annotations


class TagAnalysis(Analysis):
    """Gives each post the labels of a model as values of one tag."""

    def __init__(self, name: str, model: Model) -> None:
        assert isinstance(model.scorer, TextScorer)
        self.card, self.scorer = model.card, model.scorer
        self.uses_encoder = self.scorer.anchors is not None
        version, labels = f"{name}@{model.digest}", self.scorer.labels
        self.info = AnalysisInfo(
            name, version, AnalysisKind.TAG, None, labels[-1], labels[0], self.scorer.tag or name
        )

    def run(self, posts: Sequence[Post]) -> Iterator[list[Annotation]]:
        """Tag the posts in the languages that the model was trained on."""
        known = [knows_language(self.card, post.lang, post.text) for post in posts]
        answers = self.scorer.answers([post.text for post in compress(posts, known)])
        tags = (
            tag_annotations(labels, [chances[label] for label in labels])
            for labels, _, chances in answers
        )
        return (next(tags) if is_known else [] for is_known in known)
