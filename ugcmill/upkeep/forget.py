"""Removing an author, a site, a thread or old posts for good."""

import re
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

from ugcmill.annotate.themes.forget import prune_themes
from ugcmill.core.errors import UgcmillError, UsageError
from ugcmill.core.records import now
from ugcmill.core.settings import FILE_NAME, read_settings
from ugcmill.core.urls import clean_url, fetchable, host_of, site_of
from ugcmill.crawler.extract.ids import thread_id
from ugcmill.crawler.extract.links.url_patterns import address
from ugcmill.jobs import FOLDER as JOBS
from ugcmill.jobs import remove_jobs
from ugcmill.storage.database import REVISION, Database, read_metadata
from ugcmill.storage.posts.authors import accounts_on
from ugcmill.storage.posts.forget import (
    ErasurePlan,
    Target,
    erase,
    plan_erasure,
    threads_at,
    traces_of_target,
)
from ugcmill.storage.posts.read import all_sites
from ugcmill.storage.posts.traces import Traces
from ugcmill.storage.store import DATABASE_NAME, SQLITE_ENDINGS, Store, connect, open_store
from ugcmill.upkeep.move import old_copies

_DAYS = {"d": 1, "w": 7, "mo": 30, "y": 365}


def _cutoff(age: str) -> datetime:
    try:
        if found := re.fullmatch(r"(\d+) ?(d|w|mo|y)(?:ay|eek|nth|ear)?s?", age.strip().lower()):
            return now() - timedelta(int(found[1]) * _DAYS[found[2]])
        return datetime.fromisoformat(age).astimezone()
    except (ValueError, OverflowError):
        raise UsageError(
            f"--older-than {age}: give an age such as 90d, 6mo or 2y, or a date such as 2026-01-31."
        ) from None


def _with_author(corpus: Store, target: Target, given: str) -> Target:
    """Narrow a target to a name in any letter case, or to a pseudonym and its one site."""
    mask = corpus.mask()
    with corpus.database.read() as connection:
        known = list(accounts_on(connection, all_sites(connection)))
    for name, site in known:
        if mask.author(name, site) == given.strip() and target.site in (None, site):
            given, target = name, replace(target, site=site)
    same = {name for name, _ in known if mask.author(name, None) == mask.author(given, None)}
    return replace(target, authors=(given, *sorted(same)))


def _with_url(corpus: Store, target: Target, url: str) -> Target:
    if not (whole := fetchable(url)):
        raise UsageError(f"--url {url} is not an http(s) URL.")
    with corpus.database.read() as connection:
        known = threads_at(connection, [url, whole, clean_url(url) or url])
    return replace(target, thread_ids=(*known, thread_id(address(whole).key)))


def files_beside(folder: Path) -> list[Path]:
    """List what else is in the corpus folder: trained models, reports and exports."""
    copies = (copy for copy in old_copies(folder, read_settings(folder)) if isinstance(copy, Path))
    databases = [DATABASE_NAME, *(copy.name for copy in copies)]
    ours = {FILE_NAME, JOBS, *(name + end for name in databases for end in SQLITE_ENDINGS)}
    others = (path for path in folder.iterdir() if path.name not in {*ours, "models"})
    others = (path for path in others if not path.name.endswith(".lock"))
    return sorted([*others, *(path for path in folder.glob("models/**/*") if path.is_file())])


def forget(
    folder: Path,
    agree: Callable[[ErasurePlan], bool],
    author: str | None = None,
    site: str | None = None,
    url: str | None = None,
    older_than: str | None = None,
) -> ErasurePlan | None:
    """Remove what fits all that is given, if `agree` says so on seeing it."""
    given = [value for value in (author, site, url, older_than) if value is not None]
    if not given or not all(map(str.strip, given)):
        raise UsageError("Say what to forget: --author, --site, --url or --older-than, none empty.")
    target = Target(before=_cutoff(older_than) if older_than else None)
    if site:
        host = host_of(fetchable(site) or "") or site.strip().lower()
        if site_of(host) != host.removeprefix("www."):
            raise UsageError(f"--site {site}: sites are whole domains. Give {site_of(host)}.")
        target = replace(target, site=site_of(host))

    def stored_in(corpus: Store) -> Target:
        found = _with_url(corpus, target, url) if url else target
        return _with_author(corpus, found, author) if author else found

    with open_store(folder) as corpus:
        with corpus.exclusive():
            found, copies = stored_in(corpus), old_copies(folder, corpus.settings)
            with corpus.database.read() as connection:
                traces = traces_of_target(connection, found)
                plan = plan_erasure(connection, found, traces)
            files = tuple(map(str, files_beside(folder)))
            plan = replace(plan, old_copies=tuple(map(str, copies)), files=files)
            if not agree(plan):
                return None
            _erase(corpus.database, found, traces)
            remove_jobs(folder)  # their logs, commands and uploads may hold what was erased
            corpus.database.scrub()
        failures = []
        for location in copies:
            try:
                _forget_in_copy(corpus, location, stored_in)
            except UgcmillError as error:
                failures.append(str(error))
    if failures:
        raise UgcmillError(
            "The posts are gone from the corpus, but may remain in an old copy. "
            f"{' '.join(failures)} Forget them again once that is mended. If you have deleted "
            f"the copy, take it out of old_databases in {FILE_NAME}."
        )
    return plan


def _erase(database: Database, target: Target, traces: Traces) -> None:
    with database.write() as connection:
        erase(connection, target, traces)
        prune_themes(connection)


def _key_of(database: Database) -> str:
    with database.read() as connection:
        return str(read_metadata(connection, "pseudonym_key"))


def _forget_in_copy(
    corpus: Store, location: Path | str, stored_in: Callable[[Store], Target]
) -> None:
    """Remove the same from an old copy, unless its database now holds another corpus, or none."""
    with connect(location) as database:
        if not (revision := database.revision()) or _key_of(database) != _key_of(corpus.database):
            return
        if revision != REVISION:
            database.migrate()
        with database.exclusive():
            target = stored_in(replace(corpus, database=database))
            with database.read() as connection:
                traces = traces_of_target(connection, target)
            _erase(database, target, traces)
            database.scrub()
