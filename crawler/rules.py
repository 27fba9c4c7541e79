"""The rules for extracting one URL, from the corpus's settings and from how it was reached."""

from collections.abc import Iterable

from ugcmill.core.extraction import Rules
from ugcmill.core.links import Link, Role
from ugcmill.core.settings import Settings
from ugcmill.core.topic import Topic
from ugcmill.core.urls import host_of
from ugcmill.storage.database import Database
from ugcmill.storage.frontier import Entry
from ugcmill.storage.threads import thread_of


def rules_for(database: Database, settings: Settings, entry: Entry, url: str) -> Rules:
    selectors = settings.site(host_of(url)).selectors
    # Other pages say themselves which thread they are.
    if entry.role is not Role.INTERFACE and not (selectors and selectors.next_page):
        return Rules(selectors, settings.follow)
    with database.read() as connection:
        return Rules(selectors, settings.follow, thread_of(connection, entry))


def wanted_links(entry: Entry, links: Iterable[Link], topic: Topic) -> Iterable[Link]:
    """An index or feed that the user listed is read in full; one that a search hit, by topic."""
    if entry.role in (Role.LISTED, Role.ENTRY, Role.INDEX):
        return links
    return (
        link
        for link in links
        if link.role in (Role.PAGE, Role.INTERFACE, Role.SITE)
        or (entry.role is Role.SITE and link.role is not Role.ENTRY)
        or (entry.role is Role.HIT and link.role is not Role.INDEX and topic.matches(link.text))
    )
