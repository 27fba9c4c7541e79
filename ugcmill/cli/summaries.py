"""Coverage in words, for the end of a harvest and for `status`."""

from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from ugcmill.cli.console import corpus_flag
from ugcmill.core.formats.text_table import table
from ugcmill.core.formatting import pluralise
from ugcmill.core.outcomes import MEANINGS, READ, Gap, Outcome

if TYPE_CHECKING:
    from ugcmill.storage.stats.coverage import Counts, Coverage

SHOWN_SITES = 15
SHOWN_THREADS = 5


def headline(coverage: "Coverage", new: bool) -> str:
    """Say in one line how many posts there are."""
    total = coverage.total
    sites = sum(counts.ugc > 0 for counts in coverage.sites.values())
    line = pluralise(total.ugc, "new UGC block" if new else "UGC block")
    if total.ugc:
        line += f" from {pluralise(sites, 'site')}"
    if total.on_topic != total.ugc or (total.ugc and coverage.queries):
        line += f", {total.on_topic:,} of them on topic"
    others = [
        pluralise(count, *noun)
        for count, *noun in (
            (total.editorial, "editorial block"),
            (total.copies, "copy", "copies"),
            (coverage.edited, "edited post"),
            (coverage.gone, "post now gone", "posts now gone"),
        )
        if count
    ]
    return f"{line}." + (f" Also {', '.join(others)}." if others else "")


def outcome_lines(coverage: "Coverage") -> Iterator[str]:
    """List what became of the URLs."""

    def meaning(outcome: Outcome) -> str:
        causes = Counter(coverage.causes.get(outcome))
        for gap in Gap if outcome in READ else ():  # `gap_lines` has these
            del causes[gap]
        if not causes or outcome in (Outcome.SOFT_404, Outcome.OPTED_OUT):
            return MEANINGS[outcome]
        named = ", ".join(cause[:40] for cause, _ in causes.most_common(3))
        return f"{MEANINGS[outcome]}: {named}{', ...' * (len(causes) > 3)}"

    return table(
        (coverage.outcomes[o], o.value, meaning(o)) for o in Outcome if coverage.outcomes[o]
    )


def count_lines(
    heading: str, urls: str, counts: Mapping[str, "Counts"], limit: int | None
) -> Iterator[str]:
    """Tabulate the counts of sites or queries, the largest first."""
    ranked = sorted(counts.items(), key=lambda item: (-item[1].ugc, -item[1].urls, item[0]))
    rows = [(name, c.urls, c.stored, c.ugc, c.on_topic, c.editorial) for name, c in ranked[:limit]]
    yield from table([(heading, urls, "with UGC", "UGC blocks", "on topic", "editorial"), *rows])
    if len(ranked) > len(rows):
        yield f"  and {len(ranked) - len(rows):,} more; --json lists all"


def gap_lines(coverage: "Coverage", corpus: Path, threads: int) -> Iterator[str]:
    """List the threads and pages that may lack posts."""
    if short := coverage.short_threads:
        end = ":" if threads else "."
        yield f"{pluralise(len(short), 'thread')} gave fewer posts than stated{end}"
        yield from (f"  {t.stored:,} of {t.stated:,}  {t.url}" for t in short[:threads])
    read = [coverage.causes.get(outcome, Counter()) for outcome in READ]
    if gaps := [(count, gap.value) for gap in Gap if (count := sum(c[gap] for c in read))]:
        pages = pluralise(sum(count for count, _ in gaps), "page")
        yield f"Posts may be missing from {pages} (ugcmill status{corpus_flag(corpus)} --urls):"
        yield from table(gaps)
    if unjudged := coverage.by_structure:
        languages = ", ".join(f"{lang} {count:,}" for lang, count in unjudged.most_common(6))
        yield (
            f"Structure alone labelled {pluralise(unjudged.total(), 'block')}, "
            f"in languages that the model cannot judge ({languages})."
        )
    yield from _export_lines(coverage, corpus)
    if coverage.queued:
        yield (
            f"{pluralise(coverage.queued, 'URL is', 'URLs are')} still queued, with revisits. "
            f"To go on: ugcmill harvest{corpus_flag(corpus)}"
        )


def _export_lines(coverage: "Coverage", corpus: Path) -> Iterator[str]:
    """Say what can be imported in place of the sites that a harvest could not read."""
    if not coverage.closed:
        return
    from ugcmill.crawler.sources.tables.layouts import exports_for

    if (offers := exports_for(coverage.closed)) or coverage.outcomes[Outcome.TERMS]:
        yield f"For what is barred or closed, `ugcmill import FILE{corpus_flag(corpus)}` reads:"
        yield from table(
            [*offers, ("any site", "a table of its posts, with a column for their text")]
        )


def next_steps(corpus: Path, *, has_posts: bool, has_urls: bool) -> Iterator[str]:
    """Suggest the commands to run next."""
    flag = corpus_flag(corpus)
    if not has_posts:
        yield "The corpus has no posts yet. " + (
            f"To see why: ugcmill status{flag} --urls"
            if has_urls
            else "Search for fewer or commoner words, or name the forums that you know with --urls."
        )
        return
    yield "Next:"
    yield from table(
        [
            (f"ugcmill serve{flag}", "the report and its posts, in the web app"),
            (f"ugcmill report{flag}", "complaints, praise and trends, in one file"),
            (f"ugcmill export{flag} --on-topic -o posts.csv", "the posts on topic, for Excel"),
            (f"ugcmill search{flag} WORD", "read what they say"),
            (f"ugcmill status{flag}", "counts by outcome, site and query"),
        ]
    )
