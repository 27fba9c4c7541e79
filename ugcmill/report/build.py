"""What people say in a corpus, as data. `ugcmill.report.html` makes a page of it."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from ugcmill.annotate.themes.catalogue import Catalogue, ThemeInfo, read_catalogue
from ugcmill.annotate.themes.edits import read_edits
from ugcmill.core.annotations import THEMES
from ugcmill.core.errors import UsageError
from ugcmill.core.privacy.mask import NAME, PSEUDONYM, Mask
from ugcmill.core.query import ANY_FLAG, FILTERS, Query
from ugcmill.core.records import now
from ugcmill.core.sentiment import VALENCE, SentimentCounts
from ugcmill.report.comparison import compare, groups_by
from ugcmill.report.coverage import analysis_quality, harvest_coverage, labeller_quality, problems
from ugcmill.report.findings import Findings
from ugcmill.report.quotes import Quoter
from ugcmill.report.records import (
    BusyThread,
    Filters,
    ModelQuality,
    NewSubject,
    Report,
    StarCheck,
)
from ugcmill.report.table import PostTable, sentiment_counts
from ugcmill.report.timeline import timeline
from ugcmill.storage.annotations import all_analyses
from ugcmill.storage.crawl.runs import all_runs
from ugcmill.storage.posts.read import blocks_by_number
from ugcmill.storage.posts.resolve import resolve
from ugcmill.storage.stats.report import left_out
from ugcmill.storage.store import Store

BUSIEST, MIN_BUSY = 5, 5  # threads, and posts in each
MAX_TITLE = 160  # characters

Key = TypeVar("Key", bound=Hashable)


def build_report(
    corpus: Store, filters: Filters, identify: bool, by: str | None = None, title: str | None = None
) -> Report:
    """Sum up the posts that `filters` select. With several queries, `by` defaults to "query"."""
    selection, edits = resolve(corpus, Query.parse(filters)), read_edits(corpus.folder)
    mask = None if identify else corpus.mask()
    masked: Callable[[str], str] = mask.text if mask else str
    hide = None if identify else cache(corpus.hide_names)
    queries, made_at = corpus.settings.queries, now()
    by = by or ("query" if len(queries) > 1 else None)
    with corpus.database.read() as connection:
        table, catalogue = PostTable(connection, selection), read_catalogue(connection)
        themes = catalogue.themes(edits)
        periods = timeline(table.counts_by("day"), made_at.date())
        quoter = Quoter(table, mask, edits.exclude_quotes, catalogue.lang)
        findings = Findings(table, themes, periods, quoter, made_at.date())
        new_subjects = sorted(
            _new_subjects(corpus, table, catalogue, themes, findings),
            key=lambda subject: (subject.found_late, -subject.complaints),
        )
        languages = {lang or "unknown": counts for lang, counts in table.counts_by("lang").items()}
        stars = _ranked(
            (math.floor(r + 0.5), counts) for r, counts in table.counts_by("rating").items()
        )
        coverage = harvest_coverage(connection, selection.first_seen, masked)
        shown = _shown(table, filters, hide)
        versions = {info.name: info.version for info in all_analyses(connection)}
        return Report(
            title=(title or masked(", ".join(queries) or _name_of(corpus.folder)))[:MAX_TITLE],
            made_at=made_at,
            filters=selection.describe(hide),
            query=shown,
            on_topic=selection.on_topic and bool(queries),
            identified=identify,
            problems=list(problems(connection, coverage)),
            total=sentiment_counts(table.valence[table.shown]),
            analysed=int((table.shown & table.analysed).sum()),
            threads=len(np.unique(table.posts["thread"][table.shown])),
            left_out=left_out(connection, selection),
            complaints=findings.top("negative"),
            praise=findings.top("positive"),
            changes=findings.changes(),
            new_subjects=new_subjects,
            trend=findings.trend,
            themes=findings.themes(),
            themes_by="encoder" if "embeddings" in versions.get(THEMES, "") else "words",
            comparison=compare(table, *groups_by(corpus, table, by, shown, mask), findings.subjects)
            if by
            else None,
            timeline=periods,
            sites=table.counts_by("site"),
            languages=languages,
            busiest=list(_busiest(table, mask)),
            ratings=dict(sorted(stars.items(), reverse=True)),
            rating=table.mean_rating(table.shown),
            coverage=coverage,
            models=_models(corpus, table, languages, crawled=bool(coverage.last_run)),
            star_check=_star_check(stars),
        )


def _shown(table: PostTable, filters: Filters, hide: Callable[[str], str] | None) -> Filters:
    """Give the filters as the page may name them: masked, and with "last-run" as its number."""
    shown: Filters = {}
    for name in table.selection.active():
        spec, given = FILTERS[name], filters[name]
        typed: list[Any] = [True] if spec.shape == "switch" else spec.typed(given)
        if hide and name == "author":
            typed = [each if PSEUDONYM.fullmatch(each) else NAME for each in typed]
        elif hide and spec.personal:
            typed = list(map(hide, typed))
        shown[name] = typed if spec.shape == "many" else typed[0]
    runs = {run.started_at: run.id for run in all_runs(table.connection)}
    moment = table.selection.first_seen
    return shown | ({"since": str(runs[moment])} if moment in runs else {})


def _new_subjects(
    corpus: Store,
    table: PostTable,
    catalogue: Catalogue,
    themes: Mapping[str, ThemeInfo],
    findings: Findings,
) -> Iterator[NewSubject]:
    """Give the subjects that came with the latest posts, or since the report's `since`."""
    since = table.selection.first_seen
    for name, theme in themes.items():
        if theme.new_in and not theme.hidden:
            own = resolve(corpus, Query.parse(theme.new_in))
            within = since and own.first_seen and own.first_seen >= since
            if theme.new_in == catalogue.latest or within:
                found = findings.new_subject(name, table.fitting(own), theme.new_in)
                yield from filter(None, [found])


def _busiest(table: PostTable, mask: Mask | None) -> Iterator[BusyThread]:
    threads = table.posts["thread"]
    sizes = np.bincount(threads[table.shown])
    for thread in np.argsort(-sizes, kind="stable")[:BUSIEST]:
        if sizes[thread] >= MIN_BUSY:
            own = table.shown & (threads == thread)
            (block,) = blocks_by_number(
                table.connection, table.posts["number"][own][:1].tolist()
            ).values()
            shown, counts = (
                block.masked(mask) if mask else block,
                sentiment_counts(table.valence[own]),
            )
            yield BusyThread(block.thread_id, shown.title, shown.site, shown.link, counts)


def _ranked(pairs: Iterable[tuple[Key, SentimentCounts]]) -> dict[Key, SentimentCounts]:
    """Sum the counts of each key, the largest first."""
    sums: dict[Key, SentimentCounts] = defaultdict(SentimentCounts)
    for key, counts in pairs:
        sums[key] += counts
    return dict(sorted(sums.items(), key=lambda item: (-item[1].posts, str(item[0]))))


def _star_check(stars: Mapping[int, SentimentCounts]) -> StarCheck:
    low, high = (
        sum((stars.get(n, SentimentCounts()) for n in pair), SentimentCounts())
        for pair in ((1, 2), (4, 5))
    )
    both = low + high
    return StarCheck(both.negative + both.positive, low.negative + high.positive)


def _models(
    corpus: Store, table: PostTable, languages: Iterable[str], crawled: bool
) -> list[ModelQuality]:
    """Give the quality of the models that the report rests on. None labels imported posts."""
    flags = table.selection.flag
    used = [
        analysis_quality(model)
        for model in all_analyses(table.connection)
        if model.name in (VALENCE, *flags) or ANY_FLAG in flags
    ]
    source = corpus.settings.model_source(corpus.folder)
    return [labeller_quality(source, list(languages)), *used] if crawled else used


def check_report_name(output: Path) -> None:
    """Refuse a file name that is not a web page's."""
    if output.suffix.lower() not in (".html", ".htm") and not output.is_dir():
        raise UsageError(
            f"{output}: a report is a web page, so end its name in .html. "
            "For a PDF, open that page and print it."
        )


def _name_of(folder: Path) -> str:
    """Make a title of a folder's name, unless that is the default."""
    name = folder.resolve().name
    return "Your posts" if name == "corpus" else name
