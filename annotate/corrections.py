"""Correcting one post's sentiment, themes or topic by hand."""

from collections.abc import Mapping
from pathlib import Path

from ugcmill.annotate.analyses.registry import load_analysis, usual_analyses
from ugcmill.annotate.run import annotate_posts
from ugcmill.core.annotations import THEMES, WHOLE_POST
from ugcmill.core.errors import NotFoundError, UsageError
from ugcmill.core.query import require_choice, require_name
from ugcmill.core.sentiment import VALENCE
from ugcmill.storage.annotations import drop_annotations
from ugcmill.storage.corrections import (
    TOPIC,
    Scores,
    corrections_of,
    drop_corrections,
    save_corrections,
)
from ugcmill.storage.database import Connection
from ugcmill.storage.posts.context import numbers_of
from ugcmill.storage.posts.topics import score_blocks
from ugcmill.storage.stats.totals import invalidate_counts_of
from ugcmill.storage.store import Store
from ugcmill.storage.themes import theme_names

SCORES = {"negative": -1.5, "neutral": 0.0, "positive": 1.5}


def _number(connection: Connection, block_id: str) -> int:
    if not (number := numbers_of(connection, [block_id]).get(block_id)):
        raise NotFoundError("The corpus has no such post, or no longer.")
    return number


def _score(sentiment: str) -> float:
    return SCORES[require_choice("sentiment", sentiment.lower(), list(SCORES))]


def correct(
    corpus: Store,
    block_id: str,
    sentiment: str | None,
    on_topic: bool | None,
    themes: Mapping[str, str | None],
) -> None:
    """Store what a person says of a post, and apply it."""
    if on_topic is not None and not corpus.topic.queries:
        raise UsageError("This corpus has no query, so every post is on topic.")
    said: dict[str, Scores] = {}
    if sentiment:
        said[VALENCE] = {WHOLE_POST: _score(sentiment)}
    if on_topic is not None:
        said[TOPIC] = {WHOLE_POST: float(on_topic)}
    with corpus.database.write() as connection:
        number, known = _number(connection, block_id), theme_names(connection) or []
        for name, tone in themes.items():
            score = None if tone is None else _score(tone)
            said.setdefault(THEMES, {})[require_name("theme", name, known)] = score
        for analysis, scores in said.items():
            save_corrections(connection, number, analysis, scores)
    _annotate_again(corpus, number, list(said))


def uncorrect(corpus: Store, block_id: str) -> None:
    """Take back all corrections of a post."""
    with corpus.database.write() as connection:
        number = _number(connection, block_id)
        analyses = [analysis for _, analysis in corrections_of(connection, [number])]
        drop_corrections(connection, number)
    _annotate_again(corpus, number, analyses)


def _annotate_again(corpus: Store, number: int, names: list[str]) -> None:
    """Run the named analyses on a post again, which applies its corrections."""
    sources = {Path(source).stem: source for source in usual_analyses(corpus)}
    analyses = [load_analysis(corpus, sources.get(n, n)) for n in names if n != TOPIC]
    with corpus.database.write() as connection:
        invalidate_counts_of(connection, number)
        if TOPIC in names and corpus.topic.queries:
            score_blocks(connection, corpus.topic, [number])
        for analysis in analyses:
            drop_annotations(connection, analysis.info.name, [number])
    annotate_posts(corpus, analyses, [number])
