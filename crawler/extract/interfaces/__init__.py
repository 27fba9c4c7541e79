"""JSON interfaces, for platforms whose HTML shows only a part of a thread.

A platform is a module with two functions: `route` gives the interface's URL for an HTML page that
needs it, and `read` gives the posts of a reply, or None if the reply is not that platform's.
"""

import json

from ugcmill.core.records import Page
from ugcmill.crawler.extract.interfaces import discourse, hackernews, wordpress
from ugcmill.crawler.extract.interfaces.reply import Reply, Route, Shown

_PLATFORMS = (discourse, hackernews, wordpress)


def find_route(shown: Shown) -> Route | None:
    routes = (platform.route(shown) for platform in _PLATFORMS)
    return next(filter(None, routes), None)


def read_reply(page: Page) -> Reply | None:
    """None for JSON of any other shape: a site can put anything at these addresses."""
    try:
        data = json.loads(page.body)
        return next(filter(None, (platform.read(page, data) for platform in _PLATFORMS)), None)
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError, OverflowError):
        return None
