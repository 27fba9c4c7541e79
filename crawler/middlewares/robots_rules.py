"""What a site allows: robots.txt by RFC 9309, with its AI signals, and TDMRep's well-known file."""

import json
import re
from dataclasses import dataclass
from fnmatch import fnmatchcase
from urllib.parse import unquote, urlsplit

from protego import Protego

from ugcmill.core.outcomes import Outcome, Verdict
from ugcmill.core.records import CUT_SHORT, Page
from ugcmill.crawler.extract.optouts import BOT_NAME, allows_training
from ugcmill.crawler.extract.walls import challenge

ROBOTS_BYTES = 512 * 1024
TDMREP_BYTES = 64 * 1024
MAX_TRAINING_RULES = 200

_AGENT_LINE = re.compile(r"(?i)^\s*user[ -]?agent\b\s*:?([^#]*)")
_RULE = re.compile(r"\s*([\w-]+)\s*:([^#]*)")


@dataclass(frozen=True, slots=True)
class Permission:
    robots: Protego | None = None
    closed: Verdict | None = None  # robots.txt could not be read, so nothing is allowed
    training: tuple[tuple[str, bool], ...] = ()  # path patterns, first match wins
    reservations: tuple[tuple[str, bool], ...] = ()  # path patterns, first match wins

    def refusal(self, url: str) -> Verdict | None:
        """Give the reason why a URL may not be fetched, if there is one."""
        if self.robots and not self.robots.can_fetch(url, BOT_NAME):
            return Verdict(Outcome.ROBOTS, "disallowed")
        return self.closed

    @property
    def crawl_delay(self) -> float:
        return (self.robots and self.robots.crawl_delay(BOT_NAME)) or 0.0

    def reserves_mining(self, url: str) -> bool:
        """Tell whether tdmrep.json reserves a URL."""
        return _first_match(self.reservations, url, default=False)

    def allows_training(self, url: str) -> bool:
        """Tell whether robots.txt lets models be trained on a URL."""
        return _first_match(self.training, url, default=True)


def _first_match(rules: tuple[tuple[str, bool], ...], url: str, default: bool) -> bool:
    if not rules:
        return default
    parts = urlsplit(url)
    path = unquote(f"{parts.path}?{parts.query}" if parts.query else parts.path)
    return next((value for rule, value in rules if fnmatchcase(path, rule)), default)


def read_robots(page: Page) -> Permission:
    """Read the rules that a robots.txt has for us."""
    if wall := challenge(page):
        return Permission(closed=Verdict(Outcome.WALL, f"{wall.detail} on robots.txt"))
    if page.status == 429 or page.status >= 500:
        return Permission(closed=Verdict(Outcome.ROBOTS, f"robots.txt answered {page.status}"))
    if page.status >= 300:
        return Permission()
    if CUT_SHORT in page.headers:
        return Permission(closed=Verdict(Outcome.ROBOTS, "robots.txt was cut short"))
    text = page.body[:ROBOTS_BYTES].decode("utf-8-sig", errors="replace")
    lines = list(map(_with_plain_agent, text.splitlines()))
    return Permission(Protego.parse("\n".join(lines)), training=_training_rules(lines))


def _with_plain_agent(line: str) -> str:
    """Rewrite a user-agent line. Protego would miss "ugcmill/0.1", and take "ugc" for us."""
    if not (agent := _AGENT_LINE.match(line)):
        return line
    is_ours = BOT_NAME in re.findall(r"[\w-]+", agent[1].lower())
    return f"user-agent: {BOT_NAME if is_ours else '*' if '*' in agent[1].split() else 'other'}"


def _training_rules(lines: list[str]) -> tuple[tuple[str, bool], ...]:
    """What the groups that name us say of training, or else those for everyone."""
    rules: dict[str, list[tuple[str, bool]]] = {BOT_NAME: [], "*": [], "other": []}
    agents, in_rules = {"*"}, True
    for rule in filter(None, map(_RULE.match, lines)):
        name, value = rule[1].lower(), rule[2].strip()
        if name == "user-agent":
            agents = ({value} if in_rules else agents | {value}) & rules.keys()
        in_rules = name != "user-agent"
        allowed = allows_training(value) if name in ("content-signal", "content-usage") else None
        for agent in agents if allowed is not None else ():
            rules[agent].append((value.split()[0] if value[0] == "/" else "/", bool(allowed)))
    ours = rules[BOT_NAME] or rules["*"]
    if len(ours) > MAX_TRAINING_RULES:  # too slow to match on each page
        return (("*", all(allowed for _, allowed in ours)),)
    ours.sort(key=lambda rule: (-len(rule[0]), rule[1]))  # the longest path wins, and then a no
    return tuple((_pattern(path), allowed) for path, allowed in ours)


def read_reservations(page: Page) -> tuple[tuple[str, bool], ...]:
    """Read tdmrep.json: path patterns, each with whether it is reserved."""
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
    """Turn a location into a glob. As in robots.txt it is a prefix, with * and a closing $."""
    glob = re.sub(r"[?\[]", r"[\g<0>]", unquote(location))
    return glob[:-1] if glob.endswith("$") else f"{glob}*"
