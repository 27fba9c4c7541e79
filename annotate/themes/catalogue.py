"""The themes that a corpus keeps: found once, and added to as posts arrive."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ugcmill.annotate.themes.clauses import Clauses, Text
from ugcmill.annotate.themes.discovery import without_boilerplate
from ugcmill.annotate.themes.edits import Edits
from ugcmill.annotate.themes.growth import with_more_themes, with_new_subjects, with_vectors
from ugcmill.annotate.themes.model import ThemeModel
from ugcmill.annotate.themes.novelty import MIN_POSTS
from ugcmill.annotate.themes.reader import Reader
from ugcmill.annotate.themes.terms import read_words, terms_of
from ugcmill.annotate.themes.vocabulary import Vocabulary
from ugcmill.core.batches import batched
from ugcmill.core.query import Query
from ugcmill.storage import themes as stored
from ugcmill.storage.database import Connection
from ugcmill.storage.posts.resolve import resolve
from ugcmill.storage.store import Store

SAMPLE_POSTS, SAMPLE_CLAUSES = 4000, 9000  # whichever is reached first
NEW_CLAUSES = 4000  # of new posts, that are searched for new subjects
NEWEST = 80  # posts by date, which stand in for new ones in a corpus of one run
MIN_ON_TOPIC = 20  # posts; with fewer, themes are found in all


@dataclass(frozen=True, slots=True)
class ThemeInfo:
    """A theme as the analyst has named it."""

    name: str
    found: list[str]  # the found themes that it is made of
    words: list[str]  # that people use for it, and the analyst's
    terms: list[str]  # the same, as `terms_of` gives them
    heads: list[str]  # those of them that it was named by
    hidden: bool
    new_in: dict[str, Any] | None  # the filter for the posts that brought it up


@dataclass(frozen=True, slots=True)
class Catalogue:
    """A corpus's found themes, and how far its posts have been searched for more."""

    model: ThemeModel = field(default_factory=ThemeModel)
    lang: str | None = None  # of most posts, and taken for those whose own is unknown
    clustered: int = 0  # how many posts there were when they were last clustered
    seen: int = 0  # the number of the last block that was searched for new subjects
    latest: dict[str, Any] | None = None  # the filter for the posts that were new then
    off_topic: bool = False  # the themes were found in all posts, as too few were on topic

    @property
    def found(self) -> list[str]:
        return [theme.name for theme in self.model.themes if theme.name]

    def themes(self, edits: Edits) -> dict[str, ThemeInfo]:
        """Give all themes by name, with the analyst's edits applied."""
        infos, by_name = {}, {edit.name: edit for edit in edits.themes}
        for name in edits.names(self.found):
            parts = [t for t in self.model.themes if t.name and edits.name_of(t.name) == name]
            own = by_name[name].words if name in by_name else ()
            terms = {term for words in own for term in terms_of(read_words(words, self.lang))}
            infos[name] = ThemeInfo(
                name,
                [part.name for part in parts],
                [*dict.fromkeys([*own, *(w for part in parts for w in part.keywords.values())])],
                sorted({term for part in parts for term in part.keywords} | terms),
                sorted({term for part in parts for term in part.heads} | terms),
                name in by_name and by_name[name].hidden,
                parts[0].new_in if len(parts) == 1 else None,
            )
        return infos


def read_catalogue(connection: Connection) -> Catalogue:
    """Read the corpus's themes. There are none before the first `update_catalogue`."""
    saved = stored.read_theme_model(connection)
    return Catalogue(**saved | {"model": ThemeModel.from_json(saved["model"])} if saved else {})


def save_catalogue(connection: Connection, catalogue: Catalogue) -> None:
    """Store the corpus's themes."""
    values = {name: getattr(catalogue, name) for name in catalogue.__slots__}
    stored.save_theme_model(connection, values | {"model": catalogue.model.as_json()})


def update_catalogue(corpus: Store, reader: Reader, *, anew: bool = False) -> Catalogue:
    """Find the themes, or add those that newer posts bring. `anew` forgets the old ones."""
    with corpus.database.read() as connection:
        before, posts = read_catalogue(connection), Query(on_topic=True, no_copies=True)
        if before.off_topic or not before.found or anew:
            few = stored.extent(connection, posts).posts < MIN_ON_TOPIC
            posts = replace(posts, on_topic=not few)
            # Themes of posts off topic only stand in until there are enough on it.
            anew |= before.off_topic and not few and bool(corpus.settings.queries)
        before = Catalogue() if anew else before
        new = stored.extent(connection, posts, before.seen)
        lacks_vectors = reader.encodes and bool(before.found) and before.model.centre is None
        if not (anew or lacks_vectors or new.posts >= (MIN_POSTS if before.found else 1)):
            return before
        whole = stored.extent(connection, posts)
    finder = _Finder(corpus, reader, posts, before.lang)
    after = replace(before, seen=whole.last_number, off_topic=not posts.on_topic)
    if lacks_vectors:
        after = replace(after, model=with_vectors(after.model, finder.sample()))
    if whole.posts >= 2 * before.clustered or not before.found:
        sample = finder.sample()
        model = with_more_themes(after.model, sample, finder.vocabulary(sample))
        after = replace(after, model=model, clustered=whole.posts, lang=finder.lang)
    latest = {"since": new.first_run} if before.seen else finder.latest(whole)
    if new.posts and latest:
        after = replace(after, model=finder.with_new_subjects(after.model, latest), latest=latest)
    with corpus.database.write() as connection:
        save_catalogue(connection, after)
        return read_catalogue(connection)  # as later runs will see it


class _Finder:
    """Reads samples of a corpus."""

    def __init__(self, corpus: Store, reader: Reader, posts: Query, lang: str | None) -> None:
        self._corpus, self._reader, self._posts, self.lang = corpus, reader, posts, lang
        self._texts: dict[int, Text] = {}

    def _draw(self, selection: Query) -> Sequence[int]:
        with self._corpus.database.read() as connection:
            return stored.shuffled_numbers(connection, selection, SAMPLE_POSTS)

    def _read(self, numbers: Sequence[int], most_clauses: int) -> list[Text]:
        texts: list[Text] = []
        for batch in batched(numbers, 100):
            self._texts |= self._reader.anonymous([n for n in batch if n not in self._texts])
            texts += (self._texts[number] for number in batch if number in self._texts)
            if sum(len(text.spans) for text in texts) >= most_clauses:
                break
        known = Counter(text.lang for text in texts if text.lang)
        self.lang = self.lang or max(known, key=known.__getitem__, default="en")
        return [text if text.lang else replace(text, lang=self.lang) for text in texts]

    def sample(self) -> Clauses:
        return without_boilerplate(Clauses.of(self._read(self._draw(self._posts), SAMPLE_CLAUSES)))

    def vocabulary(self, clauses: Clauses) -> Vocabulary:
        """Make the vocabulary of some clauses, in which the queries' words name no theme."""
        langs = {text.lang for text in clauses.texts}
        queries = self._corpus.settings.queries
        asked = (terms_of(read_words(query, lang)) for query in queries for lang in langs)
        return Vocabulary(clauses, set().union(*asked))

    def latest(self, whole: stored.Extent) -> dict[str, Any] | None:
        """Give the filter for what is new at the first look: the last run, or the newest posts."""
        with self._corpus.database.read() as connection:
            day = stored.day_of_newest(connection, self._posts, NEWEST)
        for latest in ({"since": whole.last_run}, {"date": f"{day}.."} if day else None):
            if latest and whole.posts and 3 * self._count(latest) <= whole.posts:
                return latest
        return None

    def _selecting(self, latest: Mapping[str, Any]) -> Query:
        return resolve(self._corpus, replace(self._posts, **Query.parse(latest).active()))

    def _count(self, latest: Mapping[str, Any]) -> int:
        selection = self._selecting(latest)
        with self._corpus.database.read() as connection:
            return stored.extent(connection, selection).posts

    def with_new_subjects(self, model: ThemeModel, latest: dict[str, Any]) -> ThemeModel:
        selection = self._selecting(latest)
        with self._corpus.database.read() as connection:
            earlier = stored.shuffled_numbers(connection, self._posts, SAMPLE_POSTS, selection)
        old = self._read(earlier, SAMPLE_CLAUSES)
        texts = old + self._read(self._draw(selection), NEW_CLAUSES)
        clauses, is_new = without_boilerplate(Clauses.of(texts)), np.arange(len(texts)) >= len(old)
        encode = self._reader.vectors if self._reader.encodes else None
        return with_new_subjects(model, clauses, self.vocabulary(clauses), is_new, latest, encode)
