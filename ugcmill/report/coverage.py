"""What the harvests reached and missed, and what is known of the models' quality."""

from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from ugcmill.classify.model_file import load_model, shipped_names
from ugcmill.core.annotations import AnalysisInfo
from ugcmill.core.errors import UgcmillError
from ugcmill.core.outcomes import MEANINGS, Outcome
from ugcmill.report.records import HarvestCoverage, Miss, ModelQuality
from ugcmill.storage.crawl.runs import all_runs, last_crawl, searches_of
from ugcmill.storage.database import Connection
from ugcmill.storage.stats.coverage import collapsed_sites, measure

NAMED_SITES = 3


def harvest_coverage(
    connection: Connection, since: datetime | None, masked: Callable[[str], str]
) -> HarvestCoverage:
    """Sum up what the harvests reached and missed."""
    coverage, last = measure(connection, since), last_crawl(connection)
    sites = {
        outcome: sorted(urls, key=lambda site: (-urls[site], site))
        for outcome, urls in coverage.outcome_sites.items()
    }
    return HarvestCoverage(
        runs=len(all_runs(connection)),
        last_run=last,
        searches=[
            replace(
                search, query=masked(search.query), detail=search.detail and masked(search.detail)
            )
            for search in (searches_of(connection, last) if last else ())
        ],
        urls=coverage.total.urls,
        outcomes=[
            Miss(outcome, MEANINGS[Outcome(outcome)], urls, sites[outcome][:NAMED_SITES])
            for outcome, urls in sorted(coverage.outcomes.items(), key=lambda item: -item[1])
        ],
        editorial=coverage.total.editorial,
        short_threads=len(coverage.short_threads),
        missing_posts=sum(thread.stated - thread.stored for thread in coverage.short_threads),
        by_structure=coverage.by_structure.total(),
    )


def problems(connection: Connection, found: HarvestCoverage) -> Iterator[str]:
    """Say why the last harvest may have missed posts that an ordinary one would have found."""
    if not (run := found.last_run):
        return
    if not run.finished_at:
        yield "It has not finished."
    for query in dict.fromkeys(search.query for search in found.searches):
        tried = [search for search in found.searches if search.query == query]
        if all(search.detail and not search.hits for search in tried):
            causes = "; ".join(f"{search.service}: {search.detail}" for search in tried)
            yield f'"{query}" could not be searched. {causes}'
    for site, (lost, pages) in collapsed_sites(connection, run).items():
        yield f"{site} has gone quiet: {lost} of {pages} pages that used to give posts gave none."


def labeller_quality(source: str, languages: Collection[str]) -> ModelQuality:
    """Give the figures of the model that tells UGC from editorial text, in these languages."""
    with suppress(UgcmillError):  # its file may have moved since
        model = load_model(source)
        foreign = set(model.card.languages) - set(languages or model.card.languages)
        quality = [each for each in model.card.quality if each.on.partition(",")[0] not in foreign]
        return ModelQuality("ugc", model.id, model.card.languages, quality)
    return ModelQuality("ugc", None, [], [])


def analysis_quality(analysis: AnalysisInfo) -> ModelQuality:
    """Give an applied model's figures. Only a shipped one's card can be found from its version."""
    name = analysis.version.partition("@")[0]
    if (
        name in shipped_names()
        and (model := load_model(name)).id == analysis.version.partition("+")[0]
    ):
        return ModelQuality(analysis.name, model.id, model.card.languages, model.card.quality)
    return ModelQuality(analysis.name, analysis.version, [], [])
