"""Keeping posts' themes in step with new posts and with the analyst's edits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from ugcmill.annotate.analyses.themes import Themes
from ugcmill.annotate.run import annotate_posts
from ugcmill.annotate.scoring import has_own_valence
from ugcmill.annotate.themes.catalogue import read_catalogue, update_catalogue
from ugcmill.annotate.themes.edits import Editor, editing, read_edits
from ugcmill.annotate.themes.reader import Reader
from ugcmill.core.annotations import THEMES
from ugcmill.core.errors import UsageError
from ugcmill.core.query import Query
from ugcmill.core.records import Progress, no_progress
from ugcmill.core.sentiment import VALENCE
from ugcmill.storage.posts.read import ids_starting_with
from ugcmill.storage.posts.resolve import resolve
from ugcmill.storage.store import Store
from ugcmill.storage.themes import never_analysed, outdated, theme_counts
from ugcmill.storage.unread import note_complete

SAMPLE = 2500  # posts that are read in passing, where more than twice as many are waiting
MIN_ID = 8  # characters


@dataclass(frozen=True, slots=True)
class ThemeCount:
    name: str
    posts: int
    complaints: int
    praise: int
    words: list[str]  # that people use for it
    found: list[str]  # the found themes that it is made of; none if the analyst added it
    hidden: bool
    new: bool  # the latest posts brought it up


def update_themes(
    corpus: Store,
    selection: Query = Query(),
    progress: Progress = no_progress,
    *,
    sample: bool = True,
    anew: bool = False,
) -> None:
    """Give sentiment and themes to a selection's posts that lack them or have outdated ones.

    Of very many posts that were never read, it reads a `sample`, or else none.
    """
    themes = Themes(corpus, anew=anew)
    unfiltered = replace(
        selection, theme=(), complaint=(), praise=(), valence=None, editorial=False
    )
    posts = resolve(corpus, unfiltered)
    with corpus.database.read() as connection:
        waiting = never_analysed(connection, posts, 2 * SAMPLE + 1)
        if len(waiting) > 2 * SAMPLE:
            waiting = waiting[: SAMPLE if sample else 0]
        due = sorted({*waiting, *outdated(connection, posts, themes.info.version)})
    if due:
        sentiment = [] if has_own_valence(corpus) else [themes.sentiment]
        annotate_posts(corpus, [*sentiment, themes], due, progress)
        note_complete(corpus.database, [VALENCE, THEMES])


def list_themes(corpus: Store, selection: Query) -> list[ThemeCount]:
    """Count a resolved selection's posts for each theme, the largest theme first."""
    with corpus.database.read() as connection:
        catalogue, counts = read_catalogue(connection), theme_counts(connection, selection)
    listed = (
        ThemeCount(
            name,
            *counts.get(name, (0, 0, 0)),
            theme.words,
            theme.found,
            theme.hidden,
            new=bool(theme.new_in) and theme.new_in == catalogue.latest,
        )
        for name, theme in catalogue.themes(read_edits(corpus.folder)).items()
    )
    return sorted(listed, key=lambda theme: (theme.hidden, -theme.posts))


def edit_themes(corpus: Store, change: Callable[[Editor], None], progress: Progress) -> None:
    """Change themes.toml, and apply it to the posts."""
    with editing(corpus.folder, update_catalogue(corpus, Reader(corpus)).found) as editor:
        change(editor)
    update_themes(corpus, progress=progress, sample=False)


def exclude_quotes(corpus: Store, ids: Sequence[str]) -> None:
    """Keep reports from quoting the posts with these ids, or beginnings of ids."""
    whole: list[str] = []
    with corpus.database.read() as connection:
        for typed in ids:
            found = ids_starting_with(connection, start := typed.strip().lower())
            if len(start) < MIN_ID or len(found) != 1:
                raise UsageError(
                    f'No single post has the id "{typed}". Copy it from below the quote.'
                )
            whole += found
    with editing(corpus.folder, ()) as editor:
        editor.exclude_quotes(whole)
