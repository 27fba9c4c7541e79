"""What people say in a corpus, as data. `ugcmill.report.html` makes a page of it."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import NamedTuple, TypeVar

from ugcmill.annotate.themes.vocabulary import Vocabulary
from ugcmill.core.errors import UsageError
from ugcmill.core.privacy.mask import Mask
from ugcmill.core.query import ANY_FLAG, Query
from ugcmill.core.records import now
from ugcmill.core.sentiment import VALENCE, SentimentCounts
from ugcmill.report.coverage import annotator_trust, labeller_trust, problems, reach
from ugcmill.report.insights import Reader, mood
from ugcmill.report.records import BusyThread, Change, ModelQuality, Report, Sample, StarCheck
from ugcmill.report.timeline import day_after, timeline
from ugcmill.storage.annotations import all_analyses
from ugcmill.storage.crawl.runs import RunKind, all_runs
from ugcmill.storage.posts.authors import writers_in
from ugcmill.storage.posts.read import StoredBlock, all_masked
from ugcmill.storage.stats.report import Posts
from ugcmill.storage.store import Store

SAMPLE = 4000  # posts; half as many on each side of a change
BUSIEST, MIN_BUSY = 5, 5  # threads, and posts in each
MIN_SIDE = 10  # posts with a valence, for a trend
MIN_RISE = 0.02  # of the negative share; less is no news, however sure

Key = TypeVar("Key", bound=Hashable)


class _Split(NamedTuple):
    by: str
    start: date
    later: Posts
    earlier: Posts


def build_report(corpus: Store, selection: Query, identify: bool) -> Report:
    """Sum up the posts of a resolved query."""
    with corpus.database.read() as connection:
        return _report(corpus, Posts(connection, selection), identify)


def _report(corpus: Store, posts: Posts, identify: bool) -> Report:
    connection, selection = posts.connection, posts.selection
    mask = None if identify else corpus.mask()
    masked: Callable[[str], str] = mask.text if mask else str
    queries, made_at = corpus.settings.queries, now()

    groups = list(posts.moods_by("site", "lang", "rating"))
    languages = _ranked((lang or "unknown", moods) for (_, lang, _), moods in groups)
    rated = _ranked((rating, moods) for (_, _, rating), moods in groups if rating is not None)
    stars = _ranked((math.floor(rating + 0.5), moods) for rating, moods in rated.items())
    days = {day: moods for (day,), moods in posts.moods_by("day")}
    split = _split(posts, days)

    shown: dict[str, StoredBlock] = {}

    def draw(some: Posts, size: int) -> list[StoredBlock]:
        drawn = list(some.sample(size))
        new = [block for block in drawn if block.id not in shown]
        new.sort(key=lambda block: block.thread_id)  # so that a thread's names are read once
        shown.update((block.id, block) for block in all_masked(new, mask))
        return [shown[block.id] for block in drawn]

    sample = draw(posts, SAMPLE)
    sides = [draw(side, SAMPLE // 2) for side in (split.later, split.earlier)] if split else []
    authors = writers_in(connection, {block.thread_id for block in shown.values()})
    vocabulary = Vocabulary(shown.values(), authors)
    reader = Reader(vocabulary, (*queries, selection.search or ""))
    themes = reader.themes(sample)
    negative = [block for block in sample if mood(block) == "negative"]
    others = (block for block in sample if mood(block) in ("neutral", "positive"))
    negative_words = reader.contrasts(negative, others)
    change = None
    if split:
        later, earlier = split.later.moods(), split.earlier.moods()
        trend, rising = _trend(split, later, earlier), reader.contrasts(*sides)
        change = Change(split.by, split.start, later, earlier, trend, rising)

    coverage = reach(connection, selection.first_seen, masked)
    return Report(
        title=masked(", ".join(queries) or corpus.folder.resolve().name),
        made_at=made_at,
        filters=selection.describe(None if identify else corpus.hide_names),
        on_topic=selection.on_topic and bool(queries),
        identified=identify,
        problems=list(problems(connection, coverage)),
        total=sum(languages.values(), SentimentCounts()),
        threads=posts.count_threads(),
        left_out=posts.left_out(),
        timeline=timeline(days, made_at.date()),
        sites=_ranked((site, moods) for (site, _, _), moods in groups),
        languages=languages,
        busiest=list(_busiest(posts, mask)),
        ratings=dict(sorted(stars.items(), reverse=True)),
        rating=_mean_rating(rated),
        sample=Sample(len(sample), len(sample) - len(vocabulary.of(sample))),
        themes=themes,
        negative_words=negative_words,
        complaints=reader.complaints(negative),
        change=change,
        queries=[
            replace(reader.side(query, sample), query=masked(query))
            for query in (queries if len(queries) > 1 else ())
        ],
        coverage=coverage,
        models=_models(corpus, posts, languages, crawled=bool(coverage.last_run)),
        star_check=_star_check(stars),
    )


def _busiest(posts: Posts, mask: Mask | None) -> Iterator[BusyThread]:
    for block, moods in posts.busiest_threads(BUSIEST, MIN_BUSY):
        shown = block.masked(mask) if mask else block
        yield BusyThread(shown.title, shown.site, shown.link, moods)


def _ranked(pairs: Iterable[tuple[Key, SentimentCounts]]) -> dict[Key, SentimentCounts]:
    """The sum for each key, the largest first."""
    sums: dict[Key, SentimentCounts] = defaultdict(SentimentCounts)
    for key, moods in pairs:
        sums[key] += moods
    return dict(sorted(sums.items(), key=lambda item: (-item[1].posts, str(item[0]))))


def _mean_rating(rated: Mapping[float, SentimentCounts]) -> float | None:
    posts = sum(moods.posts for moods in rated.values())
    return sum(rating * moods.posts for rating, moods in rated.items()) / posts if posts else None


def _star_check(stars: Mapping[int, SentimentCounts]) -> StarCheck:
    low, high = (
        sum((stars.get(n, SentimentCounts()) for n in pair), SentimentCounts())
        for pair in ((1, 2), (4, 5))
    )
    both = low + high
    return StarCheck(both.negative + both.positive, low.negative + high.positive)


def _split(posts: Posts, days: Mapping[str | None, SentimentCounts]) -> _Split | None:
    """What is new, and what came before. After one run, only the posts' own dates can tell."""
    runs = [run for run in all_runs(posts.connection) if run.kind is not RunKind.REPROCESS]
    if runs and (moment := posts.selection.first_seen or runs[-1].started_at) > runs[0].started_at:
        later, earlier = posts.seen_since(moment)
        if any(earlier.sample(1)):
            return _Split("run", moment.astimezone().date(), later, earlier)
    day = day_after(0.5, days)
    if day and day != day_after(0, days):
        return _Split("date", day, *posts.written_since(day.isoformat()))
    return None


def _trend(split: _Split, later: SentimentCounts, earlier: SentimentCounts) -> str | None:
    """By a z-test of the two negative shares, at 5%. One angry thread is no trend."""
    if min(later.scored, earlier.scored) < MIN_SIDE:
        return None
    pooled = (later + earlier).negative_share
    error = math.sqrt(
        sum(
            max(pooled * (1 - pooled) / moods.scored, side.variance_by_thread(moods.negative_share))
            for side, moods in ((split.later, later), (split.earlier, earlier))
        )
    )
    rise = later.negative_share - earlier.negative_share
    if abs(rise) <= max(1.96 * error, MIN_RISE):
        return "unclear"
    return "worse" if rise > 0 else "better"


def _models(
    corpus: Store, posts: Posts, languages: Iterable[str], crawled: bool
) -> list[ModelQuality]:
    """Those that the report rests on. No model labels imported posts."""
    flags = posts.selection.flag
    used = [
        annotator_trust(model)
        for model in all_analyses(posts.connection)
        if model.name in (VALENCE, *flags) or ANY_FLAG in flags
    ]
    source = corpus.settings.model_source(corpus.folder)
    return [labeller_trust(source, list(languages)), *used] if crawled else used


def check_report_name(output: Path) -> None:
    if output.suffix.lower() not in (".html", ".htm") and not output.is_dir():
        raise UsageError(
            f"{output}: a report is a web page, so end its name in .html. "
            "For a PDF, open that page and print it."
        )
