"""Keeping posts' sentiment up to date without being asked: in a harvest, or before a reader."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from ugcmill.annotate.analyses import sentiment
from ugcmill.annotate.analyses.registry import load_analysis
from ugcmill.annotate.run import annotate_posts
from ugcmill.annotate.vectors import uses_encoder
from ugcmill.core.query import Query
from ugcmill.core.sentiment import VALENCE
from ugcmill.storage.annotations import all_analyses, drop_other_versions
from ugcmill.storage.posts.context import unanalysed_numbers
from ugcmill.storage.posts.resolve import resolve
from ugcmill.storage.store import Store, open_store
from ugcmill.storage.unread import note_complete

SCORED_BEFORE_A_FILTER = 20_000  # posts
# A harvest or an import scores what is left only if that takes seconds: so many posts, with the
# encoder and without.
SCORED_AT_THE_END = {True: 1000, False: 5000}
WORTH_A_NOTICE = 1000  # posts, with the encoder
PAUSE = 0.3  # seconds
IDLE = 0.25  # the share of a core under which a crawl is mostly waiting
STEP = 48  # posts that are scored between two looks at the crawl

_log = logging.getLogger(__name__)


def _version(corpus: Store) -> str | None:
    with corpus.database.read() as connection:
        return next((i.version for i in all_analyses(connection) if i.name == VALENCE), None)


def has_own_valence(corpus: Store) -> bool:
    """Say whether the scores are the user's model's, which are neither replaced nor mixed."""
    version = _version(corpus)
    return bool(version and not sentiment.is_shipped(version))


def score_selection(corpus: Store, selection: Query) -> None:
    """Score the posts that a filter on sentiment would otherwise miss, if they are few.

    The scores of another shipped model count as lacking, and are deleted in any case.
    """
    if has_own_valence(corpus):
        return
    analysis = load_analysis(corpus, VALENCE)
    if _version(corpus) not in (None, analysis.info.version):
        with corpus.database.write() as connection:
            drop_other_versions(connection, analysis.info)
    posts = resolve(corpus, replace(selection, valence=None, editorial=False))
    if numbers := _unscored(corpus, posts, SCORED_BEFORE_A_FILTER):
        if analysis.uses_encoder and len(numbers) > WORTH_A_NOTICE:
            _log.warning("Scoring the sentiment of %s posts first.", f"{len(numbers):,}")
        annotate_posts(corpus, [analysis], numbers)
        note_complete(corpus.database, [VALENCE])


def _unscored(corpus: Store, selection: Query, most: int) -> Sequence[int]:
    """List the selected posts that have no sentiment, or none if they are more than `most`."""
    with corpus.database.read() as connection:
        numbers = unanalysed_numbers(connection, selection, VALENCE, most + 1)
    return numbers if len(numbers) <= most else ()


def _may_score(corpus: Store) -> bool:
    """Say whether to score now. While a wanted encoder is missing, scores would not last."""
    is_ready = not corpus.settings.embeddings or uses_encoder(corpus, download=False)
    return is_ready and not has_own_valence(corpus)


def score_new(folder: Path) -> None:
    """Score the posts that a harvest or an import has left, if they are few."""
    with open_store(folder, durable=False) as corpus:
        if not _may_score(corpus):
            return
        most = SCORED_AT_THE_END[bool(corpus.settings.embeddings)]
        if numbers := _unscored(corpus, Query(), most):
            annotate_posts(corpus, [load_analysis(corpus, VALENCE)], numbers)
        note_complete(corpus.database, [VALENCE])


@contextmanager
def scoring_while_idle(folder: Path) -> Iterator[Callable[[], None]]:
    """Score posts in a thread whenever this process has little else to do.

    Call the function that it gives once the corpus is open. Later calls do nothing.
    """
    done = threading.Event()
    thread = threading.Thread(target=_score_until, args=(folder, done), daemon=True)
    try:
        yield lambda: None if thread.ident else thread.start()
    finally:
        done.set()
        if thread.ident:
            thread.join()


def _idle_moments(done: threading.Event) -> Iterator[None]:
    while True:
        before = time.process_time()
        if done.wait(PAUSE):
            return
        if time.process_time() - before < IDLE * PAUSE:
            yield


def _score_until(folder: Path, done: threading.Event) -> None:
    analysis, last = None, 0
    try:
        with open_store(folder, durable=False) as corpus:
            for _ in _idle_moments(done):
                if not (analysis or _may_score(corpus)):
                    return
                analysis = analysis or load_analysis(corpus, VALENCE)
                until = time.monotonic() + 5 * PAUSE
                while time.monotonic() < until and not done.is_set():
                    with corpus.database.read() as connection:
                        numbers = unanalysed_numbers(connection, Query(), VALENCE, STEP, last)
                    if not numbers:
                        break
                    annotate_posts(corpus, [analysis], numbers)
                    last = numbers[-1]
    except Exception:  # the harvest matters more, and whatever scores next will say what is wrong
        _log.info("Scoring during the harvest stopped.", exc_info=True)
