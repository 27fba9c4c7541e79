"""Filters as people type them, made into a selection and checked against the corpus."""

import difflib
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date

from ugcmill.core.errors import UgcmillError, UsageError
from ugcmill.core.privacy.mask import PSEUDONYM
from ugcmill.core.records import Kind
from ugcmill.core.sentiment import SENTIMENTS
from ugcmill.core.text.expressions import parse_expression
from ugcmill.core.urls import fetchable, host_of, site_of
from ugcmill.storage.annotations import VALENCE, flag_names
from ugcmill.storage.crawl.runs import all_runs, moment_of
from ugcmill.storage.posts.authors import accounts_on
from ugcmill.storage.posts.read import ANY_FLAG, Selection, Span, all_sites
from ugcmill.storage.stats.facets import count_without_valence
from ugcmill.storage.store import Store

SCORED_IN_PASSING = 20_000  # posts, which take some seconds
_PERIOD = re.compile(r"[0-9]{4}(-[0-9]{2}){0,2}")


def _ends(typed: str, lowest: str, highest: str) -> tuple[str, str]:
    """Of "A..B", "A..", "..B" or "A"."""
    first, dots, last = (part.strip() for part in typed.partition(".."))
    return (first or lowest, last or highest) if dots else (first, first)


def _span(typed: str, lowest: int, highest: int, advice: str) -> Span:
    with suppress(ValueError):
        low, high = (
            float(end.replace(",", ".")) for end in _ends(typed, f"{lowest}", f"{highest}")
        )
        if lowest <= low <= high <= highest:
            return low, high
    raise UsageError(advice)


def rating_span(typed: str) -> Span:
    advice = f"--rating {typed}: give stars from 1 to 5, such as 1, 1..2 or 4.."
    return _span(typed, 1, 5, advice)


def valence_span(typed: str) -> Span:
    advice = (
        f"--valence {typed}: give {', '.join(SENTIMENTS)}, or a range within -2..2 such as ..-1"
    )
    low, high = SENTIMENTS.get(typed.lower()) or _span(typed, -2, 2, advice)
    return (low - 0.5, high + 0.5) if low == high else (low, high)  # scores are seldom whole


def date_span(typed: str) -> tuple[str, str]:
    first, last = _ends(typed, "0001", "9999")
    with suppress(ValueError):
        for end in (first, last):
            date.fromisoformat(f"{end}-01-01"[:10])
        if _PERIOD.fullmatch(first) and _PERIOD.fullmatch(last) and first[: len(last)] <= last:
            return first, last
    raise UsageError(
        f"--date {typed}: give a year, month or day, or a range of them with the earlier first, "
        "such as 2026, 2026-03..2026-06 or 2026-03-15.."
    )


def language_code(typed: str) -> str | None:
    """Of "de", "DE" or "de-AT"."""
    found = re.fullmatch(r"([a-z]{2})(?:[-_]\w+)*", typed.strip().lower())
    return found[1] if found else None


def language_option(typed: str) -> str:
    if not (code := language_code(typed)):
        raise UsageError(f"--lang {typed}: give a two-letter code, such as en or de.")
    return code


def site_name(typed: str) -> str:
    """The registered domain of an address, or else the name itself."""
    url = fetchable(typed if "://" in typed else f"http://{typed}") if "." in typed else None
    return site_of(host_of(url)) if url else typed.strip().lower()


def _each(values: Sequence[str] | None) -> tuple[str, ...]:
    """An option may be repeated, or list its values with commas."""
    return tuple(part.strip() for value in values or () for part in value.split(","))


def typed_selection(
    *,
    expression: str | None = None,
    site: Sequence[str] | None = None,
    lang: Sequence[str] | None = None,
    date: str | None = None,
    kind: Sequence[str] | None = None,
    rating: str | None = None,
    valence: str | None = None,
    flag: Sequence[str] | None = None,
    upheld: bool = False,
    thread: Sequence[str] | None = None,
    author: Sequence[str] | None = None,
    on_topic: bool = False,
    editorial: bool = False,
) -> Selection:
    """From the options of a command, or the same in the address of a page."""
    kinds = tuple(map(str.lower, _each(kind)))
    if unknown := set(kinds) - set(Kind):
        raise UsageError(f"--kind {min(unknown)}: choose from {', '.join(Kind)}.")
    return Selection(
        editorial=editorial,
        on_topic=on_topic,
        expression=expression,
        sites=_each(site),
        languages=tuple(map(language_option, _each(lang))),
        kinds=kinds,
        threads=_each(thread),
        authors=tuple(author or ()),  # a name may hold a comma
        flags=_each(flag),
        upheld=upheld,
        dates=None if date is None else date_span(date),
        rating=None if rating is None else rating_span(rating),
        valence=None if valence is None else valence_span(valence),
    )


def require_choice(option: str, name: str, known: Sequence[str]) -> str:
    if name not in known:
        near = difflib.get_close_matches(name, known, 8, cutoff=0)
        raise UsageError(f"{option} {name}: this corpus has only {', '.join(near) or 'none'}.")
    return name


def resolve(corpus: Store, selection: Selection, since: str | None = None) -> Selection:
    """With names as the corpus has them. A filter that nothing could pass is an error."""
    if selection.expression is not None:
        parse_expression(selection.expression)
    with corpus.database.read() as connection:
        if since:
            selection = replace(selection, since=moment_of(all_runs(connection), since))
        if selection.sites:
            known = all_sites(connection)
            named = (site if site in known else site_name(site) for site in selection.sites)
            selection = replace(
                selection, sites=tuple(require_choice("--site", s, known) for s in named)
            )
        if pseudonyms := set(filter(PSEUDONYM.fullmatch, selection.authors)):
            mask = corpus.mask()  # with its site, or a namesake elsewhere would be found too
            known = list(selection.sites) or all_sites(connection)
            sites = (s for s in known if any(mask.may_be_from(name, s) for name in pseudonyms))
            accounts = (a for a in accounts_on(connection, sites) if mask.author(*a) in pseudonyms)
            selection = replace(selection, accounts=tuple(accounts))
        if selection.flags:
            if not (models := flag_names(connection)):
                raise UgcmillError("No model has looked for flags yet. Run: ugcmill annotate")
            for flag in selection.flags:
                require_choice("--flag", flag, [*models, ANY_FLAG])
    if selection.valence and not complete_valence(corpus, selection):
        raise UgcmillError("Some of these posts have no valence yet. Run: ugcmill annotate")
    return selection


def complete_valence(corpus: Store, selection: Selection) -> bool:
    """Score the posts that a filter on valence would silently miss. Whether that could be done."""
    posts = replace(selection, valence=None, editorial=False)
    with corpus.database.read() as connection:
        missing = count_without_valence(connection, posts, SCORED_IN_PASSING + 1)
    if not missing:
        return True
    from ugcmill.annotate.run import annotate, has_own_valence

    if missing > SCORED_IN_PASSING or has_own_valence(corpus):
        return False
    annotate(corpus.folder, [VALENCE], posts)
    return True
