"""The rules for extracting one URL, from the corpus's settings and from how it was reached."""

from collections.abc import Iterable

from ugcmill.core.extraction import Rules
from ugcmill.core.links import Link, LinkRole
from ugcmill.core.settings import Settings
from ugcmill.core.text.topic import Topic
from ugcmill.core.urls import host_of
from ugcmill.storage.crawl.frontier import Entry
from ugcmill.storage.database import Database
from ugcmill.storage.posts.threads import thread_of


def rules_for(database: Database, settings: Settings, entry: Entry, url: str) -> Rules:
    """Give what extraction must know of a URL: its site's selectors, and its thread."""
    selectors = settings.site(host_of(url)).selectors
    if not entry.thread_id:
        return Rules(selectors, settings.follow)
    with database.read() as connection:
        return Rules(selectors, settings.follow, thread_of(connection, entry))


def wanted_links(entry: Entry, links: Iterable[Link], topic: Topic) -> Iterable[Link]:
    """Choose the links to follow.

    An index or feed that the user listed is read in full; one that a search hit, by topic.
    """
    if entry.role in (LinkRole.LISTED, LinkRole.ENTRY, LinkRole.INDEX):
        return links
    return (
        link
        for link in links
        if link.role in (LinkRole.PAGE, LinkRole.INTERFACE, LinkRole.SITE)
        or (entry.role is LinkRole.SITE and link.role is not LinkRole.ENTRY)
        or (
            entry.role is LinkRole.HIT
            and link.role is not LinkRole.INDEX
            and topic.matches(link.text)
        )
    )
