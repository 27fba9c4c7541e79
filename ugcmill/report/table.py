"""A report's posts as columns of numbers, with no text."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ugcmill.core.query import Query
from ugcmill.core.sentiment import SENTIMENTS, SentimentCounts
from ugcmill.report.significance import Subset
from ugcmill.storage.database import Connection
from ugcmill.storage.posts.context import selected_numbers
from ugcmill.storage.stats.report import post_columns, theme_columns

Array = NDArray[Any]
_POST: dict[str, type] = {
    "number": np.int64,
    **dict.fromkeys(("thread", "voice", "day", "site", "lang"), np.int32),
    "rating": float,
    "valence": float,
    "analysed": bool,
}
_MENTION: dict[str, type] = {
    "number": np.int64,
    "theme": np.int32,
    "valence": float,
    "fit": np.float32,
}


class _Codes(defaultdict[Any, int]):
    """Numbers values as they are met."""

    def __init__(self) -> None:
        super().__init__(count().__next__)

    def of(self, values: Iterable[Hashable]) -> list[int]:
        return list(map(self.__getitem__, values))


def _by_number(batches: Iterable[Sequence[Any]], types: Mapping[str, type]) -> dict[str, Array]:
    """Join batches of columns, in the order of the posts' numbers."""
    parts: dict[str, list[Array]] = {name: [np.empty(0, type_)] for name, type_ in types.items()}
    for batch in batches:
        for (name, type_), column in zip(types.items(), batch, strict=True):
            parts[name].append(np.array(column, type_))
    order = np.argsort(np.concatenate(parts["number"]), kind="stable")
    return {name: np.concatenate(parts.pop(name))[order] for name in types}


class Mentions(NamedTuple):
    """The posts that have one theme."""

    rows: Array  # of the table
    valence: Array  # of their clause on it
    fit: Array

    def on_side(self, sentiment: str) -> "Mentions":
        """Keep the mentions with this sentiment."""
        return self.among(is_sentiment(self.valence, sentiment))

    def among(self, kept: Subset) -> "Mentions":
        """Keep some of the mentions."""
        return Mentions(self.rows[kept], self.valence[kept], self.fit[kept])


def is_sentiment(valence: Array, sentiment: str) -> Subset:
    """Tell which scores are negative, neutral or positive, as the filters do."""
    low, high = SENTIMENTS[sentiment]
    return np.asarray((valence >= low) & (valence <= high))


def sentiment_counts(valence: Array) -> SentimentCounts:
    """Count scores by sentiment. NaN stands for a post that has none."""
    scored = valence[~np.isnan(valence)]
    counts = {name: int(np.count_nonzero(is_sentiment(scored, name))) for name in SENTIMENTS}
    mean = float(scored.mean()) if len(scored) else None
    return SentimentCounts(len(valence), valence=mean, **counts)


class PostTable:
    """The posts of a query. Those before its `since` are here too, to compare with."""

    def __init__(self, connection: Connection, selection: Query) -> None:
        self.connection, self.selection = connection, selection
        self.ever = replace(selection, since=None)
        threads, voices, days, sites, langs, themes = (_Codes() for _ in range(6))

        def coded() -> Iterator[Sequence[Any]]:
            for number, thread, alone, day, site, lang, *rest in post_columns(
                connection, self.ever
            ):
                voice = (n if own else t for n, t, own in zip(number, thread, alone, strict=True))
                codes = threads.of(thread), voices.of(voice), days.of(day), sites.of(site)
                yield number, *codes, langs.of(lang), *rest

        self.posts = posts = _by_number(coded(), _POST)
        self.values = {"thread": [*threads], "day": [*days], "site": [*sites], "lang": [*langs]}
        self.voices, self.rating, self.valence = posts["voice"], posts["rating"], posts["valence"]
        self.analysed: Subset = posts["analysed"]
        self.shown = self.fitting(selection) if selection.since else np.ones_like(self.analysed)
        said = (
            (n, themes.of(key), *rest) for n, key, *rest in theme_columns(connection, self.ever)
        )
        found = _by_number(said, _MENTION)
        every = Mentions(
            np.searchsorted(posts["number"], found["number"]), found["valence"], found["fit"]
        )
        self.themes = {name: every.among(found["theme"] == themes[name]) for name in sorted(themes)}

    def fitting(self, selection: Query) -> Subset:
        """Tell which posts a resolved query selects."""
        numbers = np.fromiter(selected_numbers(self.connection, selection), np.int64)
        return np.isin(self.posts["number"], numbers)

    def having(self, mentions: Mentions) -> Subset:
        """Tell which posts these mentions are in."""
        mask = np.zeros_like(self.analysed)
        mask[mentions.rows] = True
        return mask

    def written(self, first: str, last: str) -> Subset:
        """Tell which posts are dated from one day to another, as `--date` does."""
        inside = [
            bool(day) and first <= day[: len(first)] and day[: len(last)] <= last
            for day in self.values["day"]
        ]
        return np.asarray(np.array(inside, bool)[self.posts["day"]])

    def counts_by(self, column: str) -> dict[Any, SentimentCounts]:
        """Count the shown posts by a column's value, the largest group first."""
        rows = np.flatnonzero(self.shown & (self.posts[column] == self.posts[column]))  # not NaN
        keys = self.posts[column][rows]
        order = np.argsort(keys, kind="stable")
        found, starts = np.unique(keys[order], return_index=True)
        names: Iterable[Hashable] = found.tolist()
        if column in self.values:
            names = [self.values[column][code] for code in found]
        counts = map(sentiment_counts, np.split(self.valence[rows[order]], starts[1:]))
        pairs = zip(names, counts, strict=False)  # with no rows, there is still one part
        return dict(sorted(pairs, key=lambda pair: (-pair[1].posts, str(pair[0]))))

    def mean_rating(self, among: Subset) -> float | None:
        """Give the mean stars of those posts that have any."""
        rated = self.rating[among & ~np.isnan(self.rating)]
        return float(rated.mean()) if len(rated) else None
