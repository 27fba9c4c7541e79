"""How much each post has to do with its story, as the insults paper scores it."""

import hashlib
import json
from collections.abc import Iterator, Sequence

from ugcmill.annotate.analyses.base import Analysis
from ugcmill.classify.papers.relevance import Relevance
from ugcmill.core.annotations import AnalysisInfo, Annotation, Post
from ugcmill.core.query import Query
from ugcmill.storage.gold.pool import pool_blocks
from ugcmill.storage.store import Store

RELEVANCE = "relevance"  # also the name of its filter


class RelevanceAnalysis(Analysis):
    """Document frequencies come from the whole corpus, so new posts renew every score."""

    def __init__(self, corpus: Store) -> None:
        with corpus.database.read() as connection:
            blocks = pool_blocks(connection, Query(editorial=True))
            self.relevance = found = Relevance.of(block.text for block in blocks)
        deciding = json.dumps([found.documents, found.words, found.frequencies.tolist()])
        digest = hashlib.sha256(deciding.encode()).hexdigest()[:8]
        self.info = AnalysisInfo(RELEVANCE, f"{RELEVANCE}@{digest}")

    def run(self, posts: Sequence[Post]) -> Iterator[list[Annotation]]:
        """Score the posts that respond to something. An opening or a review has no story."""
        stories = [post.subject if post.responds else "" for post in posts]
        scores = self.relevance.scores([post.text for post in posts], stories).tolist()
        for story, score in zip(stories, scores, strict=True):
            yield [Annotation(score=round(score, 4))] if story else []
