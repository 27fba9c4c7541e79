"""What a report says. `ugcmill report --json` prints these fields."""

from dataclasses import dataclass
from datetime import date, datetime

from ugcmill.classify.model import Measurement
from ugcmill.core.sentiment import SentimentCounts
from ugcmill.storage.crawl.runs import Run, Search
from ugcmill.storage.stats.report import LeftOut


@dataclass(frozen=True, slots=True)
class Quote:
    id: str
    text: str
    mark: tuple[int, int]  # where in `text` the word stands that it is an example of
    site: str
    author: str | None
    date: str | None
    rating: float | None
    mood: str | None  # of the whole post
    lang: str | None
    link: str | None


@dataclass(frozen=True, slots=True)
class Theme:
    name: str
    words: list[str]  # those that often stand in the same sentence
    moods: SentimentCounts  # within the sample
    threads: int
    sites: int
    quotes: list[Quote]


@dataclass(frozen=True, slots=True)
class Contrast:
    """A word that one group of posts uses more than the other."""

    word: str
    posts: int
    threads: int
    share: float
    other_share: float
    quote: Quote | None


@dataclass(frozen=True, slots=True)
class Period:
    start: date
    moods: SentimentCounts


@dataclass(frozen=True, slots=True)
class Timeline:
    unit: str  # day, week, month, quarter or year
    periods: list[Period]
    undated: int  # posts with no date, or too rough a one for the unit
    outlying: int  # posts dated far before the rest, or in the future


@dataclass(frozen=True, slots=True)
class Change:
    """Later posts against earlier ones."""

    by: str  # "run": first seen since `start`. "date": written since, as there is only one run
    start: date
    later: SentimentCounts
    earlier: SentimentCounts
    trend: str | None  # of the negative share: "worse", "better", "unclear"; None for too few posts
    rising: list[Contrast]


@dataclass(frozen=True, slots=True)
class QuerySide:
    query: str
    moods: SentimentCounts  # within the sample
    rating: float | None  # the mean
    themes: list[str]
    words: list[str]  # those that set it apart from the other queries


@dataclass(frozen=True, slots=True)
class BusyThread:
    title: str | None
    site: str
    link: str | None
    moods: SentimentCounts  # of those of its posts that the report covers


@dataclass(frozen=True, slots=True)
class Sample:
    """The posts that themes, words and quotes come from."""

    posts: int
    unread: int  # of them, in a language without word lists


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
class Reach:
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
    filters: list[str]
    on_topic: bool
    identified: bool
    problems: list[str]  # of the last harvest
    total: SentimentCounts
    threads: int
    left_out: LeftOut
    timeline: Timeline
    sites: dict[str, SentimentCounts]
    languages: dict[str, SentimentCounts]
    busiest: list[BusyThread]
    ratings: dict[int, SentimentCounts]  # by the nearest whole star
    rating: float | None  # the mean
    sample: Sample
    themes: list[Theme]
    negative_words: list[Contrast]
    complaints: list[Quote]  # the most negative posts
    change: Change | None
    queries: list[QuerySide]
    coverage: Reach
    models: list[ModelQuality]
    star_check: StarCheck
