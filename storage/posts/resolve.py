"""Checking a query against a corpus. This only reads."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ugcmill.core.errors import UgcmillError
from ugcmill.core.privacy.mask import PSEUDONYM
from ugcmill.core.query import (
    ANY_FLAG,
    FILTERS,
    Query,
    require_choice,
    require_name,
    values_by_name,
)
from ugcmill.core.runs import moment_of
from ugcmill.core.tags import resolve_tag
from ugcmill.core.text.inflections import INFLECTED_LANGUAGES
from ugcmill.core.urls import site_name
from ugcmill.storage.annotations import flag_names
from ugcmill.storage.crawl.runs import all_runs
from ugcmill.storage.database import Connection
from ugcmill.storage.posts.authors import accounts_on
from ugcmill.storage.posts.fields import field_names
from ugcmill.storage.posts.filters import find_rarest, selected
from ugcmill.storage.posts.read import all_sites, has_site
from ugcmill.storage.schema import blocks
from ugcmill.storage.stats.totals import posts_by_language
from ugcmill.storage.store import Store
from ugcmill.storage.tags import known_tags
from ugcmill.storage.themes import theme_names
from ugcmill.storage.unread import unread


def resolve(store: Store, selection: Query) -> Query:
    """Put in sites, writers and times as the corpus has them.

    A filter that nothing could pass, or that would silently miss posts, is an error.
    """
    with store.database.read() as connection:
        if isinstance(selection.since, str):
            selection = replace(selection, since=moment_of(all_runs(connection), selection.since))
        if selection.search:
            selection = replace(selection, inflect=_main_languages(connection))
        if selection.query:
            named = (require_name("--query", q, store.settings.queries) for q in selection.query)
            selection = replace(selection, query=tuple(named))
        if selection.site:
            sites = tuple(_site(connection, typed) for typed in selection.site)
            selection = replace(selection, site=sites)
        if any(map(PSEUDONYM.fullmatch, selection.author)):
            selection = replace(selection, accounts=_accounts(store, connection, selection))
        if selection.flag:
            if not (models := flag_names(connection)):
                raise UgcmillError("No model has looked for flags yet. Run: ugcmill annotate")
            for flag in selection.flag:
                require_choice("--flag", flag, [*models, ANY_FLAG])
        for name in ("theme", "complaint", "praise"):
            if typed := getattr(selection, name):
                selection = replace(selection, **{name: _themes(connection, f"--{name}", typed)})
        if selection.tag:
            tags = known_tags(connection)
            meant = (each for typed in selection.tag for each in resolve_tag(typed, tags))
            selection = replace(selection, tag=tuple(meant))
        for name in values_by_name(selection.where):
            require_choice("--where", name, field_names(connection))
        selection = replace(selection, rarest=find_rarest(connection, selection))
        unbounded: dict[str, Any] = dict.fromkeys(selection.scores())
        for name in unbounded:
            if _has_unanalysed(connection, replace(selection, editorial=False, **unbounded), name):
                raise UgcmillError(
                    f"Some of these posts have no {FILTERS[name].score} yet. "
                    f"Run: ugcmill annotate {name}"
                )
    return selection


def _main_languages(connection: Connection) -> tuple[str, ...]:
    """Those with known inflections that a hundredth of the posts are in. Each costs a search."""
    counts = posts_by_language(connection)
    common = (lang for lang, posts in counts.most_common() if 100 * posts >= counts.total())
    return tuple(lang for lang in common if lang in INFLECTED_LANGUAGES) or INFLECTED_LANGUAGES[:1]


def _site(connection: Connection, typed: str) -> str:
    if has_site(connection, typed):
        return typed
    return require_choice("--site", site_name(typed), all_sites(connection))


def _themes(connection: Connection, option: str, typed: Sequence[str]) -> Any:
    if (known := theme_names(connection)) is None:
        raise UgcmillError("No themes have been found yet. Run: ugcmill annotate themes")
    return tuple(require_name(option, name, known) for name in typed)


def _accounts(
    store: Store, connection: Connection, selection: Query
) -> tuple[tuple[str, str], ...]:
    """Each with its site, or a namesake elsewhere would be found too."""
    mask, pseudonyms = store.mask(), set(filter(PSEUDONYM.fullmatch, selection.author))
    known = list(selection.site) or all_sites(connection)
    sites = (site for site in known if any(mask.may_be_from(name, site) for name in pseudonyms))
    return tuple(a for a in accounts_on(connection, sites) if mask.author(*a) in pseudonyms)


def _has_unanalysed(connection: Connection, selection: Query, analysis: str) -> bool:
    query = selected(selection, blocks.c.number)
    return connection.scalar(query.where(unread(connection, analysis)).limit(1)) is not None
