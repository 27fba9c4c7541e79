"""What a site allows: robots.txt by RFC 9309, with Content-Signal, and TDMRep's well-known file."""

import json
import re
from dataclasses import dataclass
from fnmatch import fnmatchcase
from urllib.parse import unquote, urlsplit

from protego import Protego

from ugcmill.core.outcomes import Outcome, Verdict
from ugcmill.core.records import Page
from ugcmill.crawler.extract.optouts import BOT_NAME, forbids_training
from ugcmill.crawler.extract.walls import challenge

ROBOTS_BYTES = 512 * 1024
TDMREP_BYTES = 64 * 1024


@dataclass(frozen=True, slots=True)
class Permission:
    robots: Protego | None = None
    closed: Verdict | None = None  # robots.txt could not be read, so nothing is allowed
    train_ok: bool = True
    reservations: tuple[tuple[str, bool], ...] = ()  # path patterns, first match wins

    def refusal(self, url: str) -> Verdict | None:
        if self.robots and not self.robots.can_fetch(url, BOT_NAME):
            return Verdict(Outcome.ROBOTS, "disallowed")
        return self.closed

    @property
    def crawl_delay(self) -> float:
        return (self.robots and self.robots.crawl_delay(BOT_NAME)) or 0.0

    def reserves_mining(self, url: str) -> bool:
        if not self.reservations:
            return False
        parts = urlsplit(url)
        path = unquote(f"{parts.path}?{parts.query}" if parts.query else parts.path)
        return next((value for rule, value in self.reservations if fnmatchcase(path, rule)), False)


def read_robots(page: Page) -> Permission:
    if wall := challenge(page):
        return Permission(closed=Verdict(Outcome.WALL, f"{wall.detail} on robots.txt"))
    if page.status == 429 or page.status >= 500:
        return Permission(closed=Verdict(Outcome.ROBOTS, f"robots.txt answered {page.status}"))
    if page.status >= 300:
        return Permission()
    text = page.body[:ROBOTS_BYTES].decode("utf-8-sig", errors="replace")
    return Permission(Protego.parse(text), train_ok=not forbids_training(_our_signals(text)))


def _our_signals(robots: str) -> str:
    """The Content-Signal lines of the groups that name us, or else of those for everyone."""
    signals: dict[str, str] = {}
    agents, in_rules = ["*"], True
    for name, value in re.findall(r"(?m)^[ \t]*([\w-]+)[ \t]*:([^#\r\n]*)", robots.lower()):
        if name == "user-agent":
            agents = [value.strip()] if in_rules else [*agents, value.strip()]
        in_rules = name != "user-agent"
        if name == "content-signal":
            signals |= {agent: f"{signals.get(agent, '')},{value}" for agent in agents[:50]}
    return signals.get(BOT_NAME, signals.get("*", ""))


def read_reservations(page: Page) -> tuple[tuple[str, bool], ...]:
    if page.status == 200 and len(page.body) > TDMREP_BYTES:  # too slow to match on each page
        return (("*", True),) if b'"tdm-reservation"' in page.body else ()
    try:
        rules = json.loads(page.body) if page.status == 200 else []
    except (ValueError, RecursionError):
        return ()
    return tuple(
        (_pattern(rule["location"]), str(rule.get("tdm-reservation")) == "1")
        for rule in (rules if isinstance(rules, list) else ())
        if isinstance(rule, dict) and isinstance(rule.get("location"), str)
    )


def _pattern(location: str) -> str:
    """Locations match as in robots.txt: by prefix, with * and a closing $."""
    glob = re.sub(r"[?\[]", r"[\g<0>]", unquote(location))
    return glob[:-1] if glob.endswith("$") else f"{glob}*"
