"""The analysis that gives posts their themes, each with a clause and its sentiment."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ugcmill.annotate.analyses import sentiment
from ugcmill.annotate.analyses.base import Analysis
from ugcmill.annotate.themes.catalogue import update_catalogue
from ugcmill.annotate.themes.edits import read_edits
from ugcmill.annotate.themes.labelling import Mention, ThemeLabeller
from ugcmill.annotate.themes.reader import Reader
from ugcmill.annotate.themes.terms import all_word_lists
from ugcmill.core.annotations import THEMES, AnalysisInfo, AnalysisKind, Annotation, Post
from ugcmill.storage.annotations import all_analyses, save_analyses
from ugcmill.storage.store import Store
from ugcmill.storage.themes import rename_themes, save_theme_names, theme_names

METHOD = 1  # raise it when the same themes would go to other clauses


class Themes(Analysis):
    """Gives each post its themes. Making it finds any themes that the corpus lacks."""

    def __init__(self, corpus: Store, *, anew: bool = False) -> None:
        """Bring the corpus's themes up to date, and apply themes.toml to them."""
        edits, self._reader = read_edits(corpus.folder), Reader(corpus)
        self.sentiment = sentiment.load(corpus)
        catalogue = update_catalogue(corpus, self._reader, anew=anew)
        self._lang = catalogue.lang
        self._labeller = ThemeLabeller(
            catalogue.model,
            edits,
            lambda examples: self._reader.texts([Post(text, self._lang) for text in examples]),
        )
        shown = [info for info in catalogue.themes(edits).values() if not info.hidden]
        own = {edit.name: (edit.words, edit.examples) for edit in edits.themes}
        # The names are no part of the version, so renaming a theme reads no post again.
        parts = [(info.found, own.get(info.name, ((), ()))) for info in shown]
        method = METHOD, all_word_lists(), self.sentiment.info.version
        decisive = method, catalogue.model.as_json(), parts
        digest = hashlib.sha256(json.dumps(decisive).encode()).hexdigest()[:8]
        name = "themes-embeddings" if self._reader.encodes else "themes"
        self.info = AnalysisInfo(THEMES, f"{name}@{digest}", AnalysisKind.THEME)
        self._edits, self._names = edits, [info.name for info in shown]
        self._publish(corpus, self._names)

    def key_now(self, key: str) -> str | None:
        """Follow a theme through renames and merges. A hidden one is gone."""
        return next((name for name in (key, self._edits.name_of(key)) if name in self._names), None)

    def _publish(self, corpus: Store, names: list[str]) -> None:
        with corpus.database.read() as connection:
            before, same = theme_names(connection), self.info in all_analyses(connection)
        if names != before or not same:
            with corpus.database.write() as connection:
                if same and before:
                    pairs = zip(before, names, strict=True)
                    rename_themes(connection, {old: new for old, new in pairs if old != new})
                save_theme_names(connection, names)
                save_analyses(connection, [self.info])

    def run(self, posts: Sequence[Post]) -> Iterator[list[Annotation]]:
        """Give each post its themes, the main one first."""
        posts = [replace(post, lang=post.lang or self._lang) for post in posts]
        texts = self._reader.texts(posts)
        labelled = self._labeller.label(texts)
        spans = [sorted({m.span for each in found.values() for m in each}) for found in labelled]
        scores = self.sentiment.span_scores(posts, spans)
        for found, own, its_scores in zip(labelled, spans, scores, strict=True):
            valence = dict(zip(own, its_scores, strict=True))
            yield [_annotation(name, mentions, valence) for name, mentions in found.items()]


def _annotation(
    name: str, mentions: Sequence[Mention], valence: dict[tuple[int, int], float | None]
) -> Annotation:
    """Annotate a theme by one of its clauses: the one that fits best and takes a side."""
    span, fit = max(mentions, key=lambda each: each.fit * (0.5 + abs(valence[each.span] or 0)))
    return Annotation(name, valence[span], span=span, confidence=round(fit, 3))
