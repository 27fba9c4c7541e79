"""What a page's headers and meta tags say about mining, training and following."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from lxml.html import HtmlElement

from ugcmill.core.records import Page
from ugcmill.core.urls import covers, host_of

BOT_NAME = "ugcmill"
# Kept among a stored page's headers, so that re-extraction knows what robots.txt said.
ROBOTS_SIGNAL = "x-ugcmill-robots-content-signal"
# Their terms allow reading, but bar collecting text to train models.
NO_TRAINING_SITES = (
    "stackexchange.com",
    "stackoverflow.com",
    "superuser.com",
    "serverfault.com",
    "askubuntu.com",
    "mathoverflow.net",
)
_RULES_WITH_VALUES = {"max-snippet", "max-image-preview", "max-video-preview", "unavailable_after"}


@dataclass(frozen=True, slots=True)
class OptOuts:
    mining_reserved: bool
    train_ok: bool
    follow_ok: bool


def _rules_for_us(header: str) -> set[str]:
    """In X-Robots-Tag, "somebot:" scopes the rules after it, to the end of that header."""
    rules = set()
    for line in header.lower().split("\n"):
        ours = True
        for rule in map(str.strip, line.split(",")):
            name, colon, rest = map(str.strip, rule.partition(":"))
            if colon and name not in _RULES_WITH_VALUES and " " not in name:
                ours, rule = name == BOT_NAME, rest
            if ours:
                rules.add(rule)
    return rules


def allows_training(preferences: str) -> bool | None:
    """Read what a Content-Signal or Content-Usage value says of training. A no outweighs a yes."""
    said = re.findall(r"\b(?:ai-train|train-ai)\s*=\s*(y|n)(?:es|o)?\b", preferences.lower())
    return "n" not in said if said else None


def read_opt_outs(page: Page, metas: Iterable[HtmlElement], site_reserves: bool) -> OptOuts:
    """Read a page's opt-outs. By TDMRep the header overrides the site's file, and the tag both."""
    rules = _rules_for_us(page.headers.get("x-robots-tag", ""))
    in_header, in_tags = re.split(r"[,\n]", page.headers.get("tdm-reservation", "")), []
    for meta in metas:
        name = meta.get("name", "").lower()
        if name in ("robots", BOT_NAME):
            rules.update(map(str.strip, meta.get("content", "").lower().split(",")))
        elif name == "tdm-reservation":
            in_tags.append(meta.get("content", ""))
    levels = ({value.strip() for value in level} & {"0", "1"} for level in (in_header, in_tags))
    stated = ["1" in values for values in levels if values]
    signals = (
        page.headers.get(name, "") for name in ("content-signal", "content-usage", ROBOTS_SIGNAL)
    )
    host = host_of(page.url)
    barred = "noai" in rules or any(covers(site, host) for site in NO_TRAINING_SITES)
    return OptOuts(
        mining_reserved=stated[-1] if stated else site_reserves,
        train_ok=not barred and False not in map(allows_training, signals),
        follow_ok=rules.isdisjoint({"nofollow", "none"}),
    )
