"""What a report says. `ugcmill report --json` prints these fields."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Any, TypeAlias

from ugcmill.classify.model import Measurement
from ugcmill.core.runs import Run
from ugcmill.core.sentiment import SentimentCounts
from ugcmill.storage.crawl.runs import Search
from ugcmill.storage.stats.report import LeftOut

Filters: TypeAlias = dict[str, Any]  # as keywords for `Corpus.search`


@dataclass(frozen=True, slots=True)
class Quote:
    id: str
    text: str
    mark: tuple[int, int]  # where in `text` the clause on the theme stands
    site: str
    author: str | None
    date: str | None
    rating: float | None
    sentiment: str | None  # of that clause
    lang: str | None
    link: str | None


@dataclass(frozen=True, slots=True)
class Trend:
    """The posts written from `start` to `end`, against those written before."""

    verdict: str  # rising, falling, no clear change, too few posts, or no dates
    start: date | None = None
    end: date | None = None
    hits: int = 0  # posts with the complaint or praise
    posts: int = 0
    earlier_hits: int = 0
    earlier_posts: int = 0

    @property
    def is_change(self) -> bool:
        return self.verdict in ("rising", "falling")


@dataclass(frozen=True, slots=True)
class Stars:
    """The mean rating of the posts with a complaint or praise, against that of the rest."""

    verdict: str  # lower, higher, no clear difference, or too few posts
    rated: int
    mean: float | None
    others: float | None


@dataclass(frozen=True, slots=True)
class Finding:
    """What people complain about, or praise."""

    theme: str
    sentiment: str  # negative for a complaint, positive for praise
    filters: Filters  # which, added to the report's, select its posts
    posts: int
    share: float  # of the analysed posts
    threads: int
    trend: Trend
    stars: Stars | None  # None where posts have no ratings
    history: list[float | None]  # its share in each period of the timeline that has enough posts
    quotes: list[Quote]


@dataclass(frozen=True, slots=True)
class NewSubject:
    """A theme that the latest posts brought up."""

    theme: str
    filters: Filters  # which select those latest posts
    hits: int  # of them, with the theme
    posts: int
    earlier_hits: int
    earlier_posts: int
    complaints: int  # among the hits
    praise: int
    found_late: bool  # the hits were written long ago
    quotes: list[Quote]


@dataclass(frozen=True, slots=True)
class Theme:
    name: str
    words: list[str]  # that people use for it
    counts: SentimentCounts  # its posts, by the sentiment of what each says on it
    rating: float | None  # their mean


@dataclass(frozen=True, slots=True)
class Group:
    name: str
    filters: Filters
    counts: SentimentCounts
    rating: float | None
    rating_verdict: str | None  # higher or lower than the other posts', where that is clear
    enough: bool  # posts, to be compared
    top_complaint: str | None


@dataclass(frozen=True, slots=True)
class Cell:
    hits: int
    posts: int
    other_hits: int  # outside the group
    other_posts: int
    verdict: str | None  # more or fewer than in the other posts, where that is clear


@dataclass(frozen=True, slots=True)
class Row:
    theme: str
    sentiment: str
    cells: list[Cell]  # one for each of the comparison's `columns`


@dataclass(frozen=True, slots=True)
class Comparison:
    by: str
    groups: list[Group]  # the largest first
    more_groups: int  # that are not listed
    columns: list[str]  # the groups that are compared theme by theme
    rows: list[Row]


@dataclass(frozen=True, slots=True)
class Period:
    start: date
    dates: str  # its range, for `--date`
    counts: SentimentCounts


@dataclass(frozen=True, slots=True)
class Timeline:
    unit: str  # day, week, month, quarter or year
    periods: list[Period]
    undated: int  # posts with no date, or too rough a one for the unit
    outlying: int  # posts dated far before the rest, or in the future


@dataclass(frozen=True, slots=True)
class BusyThread:
    id: str
    title: str | None
    site: str
    link: str | None
    counts: SentimentCounts  # of those of its posts that the report covers


@dataclass(frozen=True, slots=True)
class ModelQuality:
    model: str
    version: str | None
    languages: list[str]
    quality: list[Measurement]  # from its card; empty if that is not at hand


@dataclass(frozen=True, slots=True)
class Miss:
    outcome: str
    meaning: str
    urls: int
    sites: list[str]  # the most affected


@dataclass(frozen=True, slots=True)
class HarvestCoverage:
    """How the corpus came about, whatever the report's filters other than `since`."""

    runs: int
    last_run: Run | None
    searches: list[Search]  # of the last harvest
    urls: int
    outcomes: list[Miss]
    editorial: int  # blocks
    short_threads: int  # that gave fewer posts than they state
    missing_posts: int  # in those
    by_structure: int  # blocks that were labelled without the model


@dataclass(frozen=True, slots=True)
class StarCheck:
    """The valence against the writers' own stars, where both take a side."""

    posts: int
    agreeing: int


@dataclass(frozen=True, slots=True)
class Report:
    title: str
    made_at: datetime
    filters: list[str]  # in words
    query: Filters  # what selects the report's posts
    on_topic: bool
    identified: bool
    problems: list[str]  # of the last harvest
    total: SentimentCounts
    analysed: int  # posts that have been read for themes; fewer than all in a sample
    threads: int
    left_out: LeftOut
    complaints: list[Finding]  # the most common first
    praise: list[Finding]
    changes: list[Finding]  # all that rise or fall, however few their posts
    new_subjects: list[NewSubject]
    trend: Trend  # of the share of negative posts
    themes: list[Theme]
    themes_by: str  # encoder or words
    comparison: Comparison | None
    timeline: Timeline
    sites: dict[str, SentimentCounts]
    languages: dict[str, SentimentCounts]
    busiest: list[BusyThread]
    ratings: dict[int, SentimentCounts]  # by the nearest whole star
    rating: float | None  # the mean
    coverage: HarvestCoverage
    models: list[ModelQuality]
    star_check: StarCheck
