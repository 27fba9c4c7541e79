"""Complaints, praise and new subjects: how many, whether they grow, and their stars."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import date

import numpy as np

from ugcmill.annotate.themes.catalogue import ThemeInfo
from ugcmill.report.quotes import Quoter
from ugcmill.report.records import Filters, Finding, NewSubject, Stars, Theme, Timeline
from ugcmill.report.significance import Subset, compare_means
from ugcmill.report.table import PostTable, is_sentiment, sentiment_counts
from ugcmill.report.trends import TOO_FEW, trends

TOP = 5  # complaints, and as many kinds of praise
QUOTES = 2  # for each
MIN_POSTS = 4  # for a complaint, praise or new subject to be listed
MIN_RATED = 6  # posts on each side, for their stars to be compared
MIN_PERIOD = 5  # posts, for a period to have a share
FALSE_ALARMS = 0.05
FILTER_OF = {"negative": "complaint", "positive": "praise"}
_ALL_NEGATIVE = ("", "negative")


class Findings:
    """Works out a report's complaints, praise, changes and new subjects."""

    def __init__(
        self,
        table: PostTable,
        themes: Mapping[str, ThemeInfo],
        timeline: Timeline,
        quoter: Quoter,
        today: date,
    ) -> None:
        self._table, self._themes, self._quoter = table, themes, quoter
        self._known = table.shown & table.analysed
        self._periods = [
            table.analysed & table.shown & table.written(*period.dates.split(".."))
            for period in timeline.periods
        ]
        # For each theme and sentiment, the posts that say so.
        self.subjects = {
            (name, side): table.having(mentions.on_side(side))
            for name, mentions in table.themes.items()
            for side in FILTER_OF
        }
        negative = {_ALL_NEGATIVE: is_sentiment(table.valence, "negative")}
        self._trends = trends(table, self.subjects | negative, today)
        self.trend = self._trends.pop(_ALL_NEGATIVE)
        self._sizes = {key: int((hit & table.shown).sum()) for key, hit in self.subjects.items()}
        self._made: dict[tuple[str, str], Finding] = {}

    def top(self, sentiment: str) -> list[Finding]:
        """Give the most common complaints, or the most common praise."""
        keys = [
            key for key, size in self._sizes.items() if key[1] == sentiment and size >= MIN_POSTS
        ]
        return [self._finding(key) for key in sorted(keys, key=lambda k: -self._sizes[k])[:TOP]]

    def changes(self) -> list[Finding]:
        """Give all that rises or falls: rising complaints first, and the steepest of them first."""

        def order(key: tuple[str, str]) -> tuple[bool, bool, float]:
            trend = self._trends[key]
            gap = abs(trend.hits / trend.posts - trend.earlier_hits / trend.earlier_posts)
            return key[1] != "negative", trend.verdict != "rising", -gap

        changed = (key for key, trend in self._trends.items() if trend.is_change)
        return list(map(self._finding, sorted(changed, key=order)))

    def themes(self) -> list[Theme]:
        """Count each theme's posts by what they say on it, the largest theme first."""
        table, found = self._table, []
        for name, every in table.themes.items():
            mentions = every.among(table.shown[every.rows])
            if len(mentions.rows):
                words = self._themes[name].words if name in self._themes else []
                rating = table.mean_rating(table.having(mentions))
                found.append(Theme(name, words, sentiment_counts(mentions.valence), rating))
        return sorted(found, key=lambda theme: -theme.counts.posts)

    def new_subject(self, name: str, latest: Subset, filters: Filters) -> NewSubject | None:
        """Set the `latest` posts against the others, if enough of them have the theme."""
        table = self._table
        if name not in table.themes:
            return None
        every = table.themes[name]
        hit, mentions = table.having(every), every.among(latest[every.rows])
        recent, earlier = latest & table.analysed, ~latest & table.analysed
        hits, posts, before, others = (
            int(m.sum()) for m in (hit & recent, recent, hit & earlier, earlier)
        )
        if hits < MIN_POSTS or hits * others < 3 * before * posts:
            return None
        quotes = self._quoter.quotes(name, mentions, self._themes.get(name), QUOTES, sided=False)
        late = self._typical_day(hit & recent, 0.5) < self._typical_day(earlier, 0.75, "")
        complaints, praise = (len(mentions.on_side(side).rows) for side in FILTER_OF)
        return NewSubject(
            name, filters, hits, posts, before, others, complaints, praise, late, quotes
        )

    def _typical_day(self, among: Subset, quantile: float, default: str = "9999") -> str:
        names = self._table.values["day"]
        days = sorted(
            filter(None, (names[code] for code in self._table.posts["day"][among].tolist()))
        )
        return str(days[int(quantile * len(days))]) if days else default

    def _finding(self, key: tuple[str, str]) -> Finding:
        if key not in self._made:
            table, (name, side) = self._table, key
            hit = self.subjects[key] & table.shown
            mentions = table.themes[name].on_side(side)
            mentions = mentions.among(table.shown[mentions.rows])
            self._made[key] = Finding(
                name,
                side,
                {FILTER_OF[side]: name},
                self._sizes[key],
                self._sizes[key] / max(1, int(self._known.sum())),
                len(np.unique(table.posts["thread"][hit])),
                self._trends[key],
                self._stars(hit),
                [float(hit[p].mean()) if p.sum() >= MIN_PERIOD else None for p in self._periods],
                self._quoter.quotes(name, mentions, self._themes.get(name), QUOTES),
            )
        return self._made[key]

    def _stars(self, hit: Subset) -> Stars | None:
        table = self._table
        rated = self._known & ~np.isnan(table.rating)
        if not rated.any():
            return None
        ours, theirs = table.rating[rated & hit], table.rating[rated & ~hit]
        if min(len(ours), len(theirs)) < MIN_RATED:
            return Stars(TOO_FEW, len(ours), None, None)
        stars = Stars("no clear difference", len(ours), float(ours.mean()), float(theirs.mean()))
        if compare_means(ours, theirs) * 2 * TOP > FALSE_ALARMS:
            return stars
        return replace(stars, verdict="lower" if ours.mean() < theirs.mean() else "higher")
