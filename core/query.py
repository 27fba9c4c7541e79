"""Which posts are meant. Each filter is declared here, once.

Command options, URL fields, Python keywords, the tables of corpus.toml and the wording in reports
all follow from the fields of `Query`. What a filter keeps is in storage/posts/filters.py.
"""

import datetime as dt
import difflib
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal, TypeAlias

from ugcmill.core.dates import start_of
from ugcmill.core.errors import UsageError
from ugcmill.core.formats.cells import column_key
from ugcmill.core.formatting import storable
from ugcmill.core.records import Kind
from ugcmill.core.sentiment import SENTIMENTS
from ugcmill.core.text.expressions import parse_expression

ANY_FLAG = "any"
MAX_RELEVANCE = 1000  # above any score
Span: TypeAlias = tuple[float, float]  # with both ends
_LISTS = (list, tuple, set, frozenset)
_PERIOD = re.compile(r"[0-9]{4}(-[0-9]{2}){0,2}")


def _several(given: Any) -> list[str]:
    is_one = isinstance(given, str) or not isinstance(given, Iterable)
    return [str(given)] if is_one else list(map(str, given))


def _ends(typed: str, lowest: str, highest: str) -> tuple[str, str]:
    """Split "A..B", "A..", "..B" or "A"."""
    first, dots, last = (part.strip() for part in typed.partition(".."))
    return (first or lowest, last or highest) if dots else (first, first)


def _span(typed: str, lowest: int, highest: int, advice: str) -> Span:
    with suppress(ValueError):
        ends = _ends(typed, f"{lowest}", f"{highest}")
        low, high = (float(end.replace(",", ".")) for end in ends)
        if lowest <= low <= high <= highest:
            return low, high
    raise UsageError(advice)


def rating_span(typed: str) -> Span:
    """Read a range of stars."""
    return _span(typed, 1, 5, f"--rating {typed}: give stars from 1 to 5, such as 1, 1..2 or 4..")


def _valence_span(typed: str) -> Span:
    advice = (
        f"--valence {typed}: give {', '.join(SENTIMENTS)}, or a range within -2..2 such as ..-1"
    )
    low, high = SENTIMENTS.get(typed.lower()) or _span(typed, -2, 2, advice)
    return (low - 0.5, high + 0.5) if low == high else (low, high)  # scores are seldom whole


def _relevance_span(typed: str) -> Span:
    advice = f"--relevance {typed}: give a range of scores from 0, such as ..0.1 or 0.1.."
    return _span(typed, 0, MAX_RELEVANCE, advice)


def _relevant(span: Span) -> str:
    is_open = span[1] == MAX_RELEVANCE
    return f"with relevance {f'from {span[0]:g}' if is_open else _between(span)}"


def _date_span(typed: str) -> tuple[str, str]:
    first, last = _ends(typed, "0001", "9999")
    with suppress(ValueError):
        for end in (first, last):
            start_of(end)
        if _PERIOD.fullmatch(first) and _PERIOD.fullmatch(last) and first[: len(last)] <= last:
            return first, last
    raise UsageError(
        f"--date {typed}: give a year, month or day, or a range of them with the earlier first, "
        "such as 2026, 2026-03..2026-06 or 2026-03-15.."
    )


def language_code(typed: str) -> str | None:
    """Read "de", "DE" or "de-AT" as "de"."""
    found = re.fullmatch(r"([a-z]{2})(?:[-_]\w+)*", typed.strip().lower())
    return found[1] if found else None


def language_option(typed: str) -> str:
    """Read the value of `--lang`, or say how to write it."""
    if not (code := language_code(typed)):
        raise UsageError(f"--lang {typed}: give a two-letter code, such as en or de.")
    return code


def _kind(typed: str) -> str:
    if typed.lower() not in set(Kind):
        raise UsageError(f"--kind {typed}: choose from {', '.join(Kind)}.")
    return typed.lower()


def _expression(typed: str) -> str:
    parse_expression(typed)
    return typed


def require_choice(option: str, name: str, known: Sequence[str]) -> str:
    """Give `name` back if the corpus has it, and else name the nearest that it has."""
    if name not in known:
        near = difflib.get_close_matches(name, known, 8, cutoff=0)
        raise UsageError(f"{option} {name}: this corpus has only {', '.join(near) or 'none'}.")
    return name


def require_name(option: str, typed: str, known: Sequence[str]) -> str:
    """Give the name that the corpus has for what was typed in any case, or name the nearest."""
    alike = (name for name in known if name.casefold() == " ".join(typed.casefold().split()))
    return require_choice(option, typed if typed in known else next(alike, typed), known)


def _field_value(typed: str) -> str:
    name, equals, value = typed.partition("=")
    if not (equals and name.strip()):
        raise UsageError(f"--where {typed}: give a column and its value, such as country=Spain.")
    return f"{column_key(name)}={value.strip()}"


def values_by_name(pairs: Sequence[str]) -> dict[str, list[str]]:
    """Group the NAME=VALUE pairs of `--where` or `--tag`. A post needs one value of each name."""
    choices: dict[str, list[str]] = {}
    for name, _, value in (pair.partition("=") for pair in pairs):
        choices.setdefault(name, []).append(value)
    return choices


def _where(where: Sequence[str]) -> str:
    choices = values_by_name(where).items()
    return "with " + " and ".join(
        f"{n} {' or '.join(v or 'empty' for v in vs)}" for n, vs in choices
    )


def _between(span: Span) -> str:
    low, high = span
    return f"{low:g}" if low == high else f"{low:g} to {high:g}"


def _written(span: tuple[str, str]) -> str:
    first, last = span
    ends = f" from {first}" * (first != "0001") + f" until {last}" * (last != "9999")
    return f"written in {first}" if first == last else f"written{ends}"


def _sentiment(span: Span) -> str:
    names = (name for name, its_span in SENTIMENTS.items() if its_span == span)
    return next(names, f"with valence {_between(span)}")


def _tagged(tags: Sequence[str]) -> str:
    each = (f"{name}={' or '.join(values)}" for name, values in values_by_name(tags).items())
    return f"tagged {' and '.join(each)}"


def _first_seen(moment: dt.datetime) -> str:
    return f"first seen since {moment.astimezone():%Y-%m-%d %H:%M %Z}"


@dataclass(frozen=True, slots=True)
class Filter:
    """How people write one filter, and how we describe it to them."""

    shape: Literal["switch", "one", "range", "many"]
    metavar: str
    help: str
    words: str | Callable[[Any], str] | None  # in a description; {} stands for the value
    parse: Callable[[str], Any] = str  # of one typed value; raises a UsageError
    commas: bool = True  # separate several values
    personal: bool = False  # its value may name someone, and is masked in descriptions
    score: str = ""  # what it measures, if it bounds the score of the analysis of its name
    option: str = ""  # in commands and URLs, where that is not the field's name

    def read(self, name: str, given: Any) -> Any:
        """Turn what a command, URL, script or TOML file gave into the field's value."""
        if self.shape == "switch":
            if not isinstance(given, bool):
                raise UsageError(f"{name} is true or false, not {given!r}.")
            return given
        typed = list(map(storable, self.typed(given)))  # a terminal may send bytes of no character
        if self.shape == "many":
            if not typed:
                raise UsageError(f"{name} is empty. Leave it out to take all.")
            return tuple(map(self.parse, typed))
        if self.shape == "one" and isinstance(given, _LISTS):
            raise UsageError(f"{name} takes one value, not a list.")
        return self.parse(typed[0])

    def typed(self, given: Any) -> list[str]:
        """Give the same as one would type it after the option, once or several times."""
        if self.shape == "many":
            if isinstance(given, Mapping):  # where={"country": "Spain"}
                given = [f"{key}={one}" for key, value in given.items() for one in _several(value)]
            values = _several(given)
            return (
                [p.strip() for value in values for p in value.split(",")] if self.commas else values
            )
        if self.shape == "range":
            listed = given if isinstance(given, _LISTS) else [given]
            ends = (end.date() if isinstance(end, dt.datetime) else end for end in listed)
            return ["..".join("" if end is None else str(end) for end in ends)]
        return [str(given)]

    def describe(self, value: Any) -> str | None:
        """Put the filter into words."""
        if isinstance(self.words, str):
            return self.words.format(" or ".join(value) if self.shape == "many" else value)
        return self.words(value) if self.words else None


def declare(shape: Any, *details: Any, **more: Any) -> Any:
    """Make a field of `Query`, which is off by default. Takes the arguments of `Filter`."""
    off = {"switch": False, "many": ()}.get(shape)
    return field(default=off, metadata={Filter: Filter(shape, *details, **more)})


@dataclass(frozen=True, slots=True)
class Query:
    """A block must pass each filter that is set, with any one of its values."""

    search: str | None = declare(
        "one", "EXPRESSION", 'Words, "phrases", prefix*, OR, NOT, NEAR.', "matching {}",
        _expression, personal=True,
    )  # fmt: skip
    query: tuple[str, ...] = declare(
        "many", "QUERY", "Only blocks on topic for this saved query.", "for the query {}",
        commas=False, personal=True,
    )  # fmt: skip
    site: tuple[str, ...] = declare("many", "SITE", "Only from this site.", "from {}")
    lang: tuple[str, ...] = declare(
        "many", "CODE", "Only in this language.", "in language {}", language_option
    )
    date: tuple[str, str] | None = declare(
        "range", "FROM..TO", "When written: 2026, 2026-03..2026-06.", _written, _date_span
    )
    kind: tuple[str, ...] = declare(
        "many", "KIND", "post, comment, review or text.", "of kind {}", _kind
    )
    rating: Span | None = declare(
        "range", "FROM..TO", "Stars: 1, 1..2, 4..", lambda s: f"rated {_between(s)}", rating_span
    )
    valence: Span | None = declare(
        "range", "FROM..TO", "Sentiment: negative, neutral, positive, or as -2..-1.",
        _sentiment, _valence_span, score="sentiment",
    )  # fmt: skip
    relevance: Span | None = declare(
        "range", "FROM..TO", "To the thread's story: ..0.1 is beside the point.", _relevant,
        _relevance_span, score="relevance",
    )  # fmt: skip
    theme: tuple[str, ...] = declare("many", "NAME", "Only with this theme.", "on {}", commas=False)
    complaint: tuple[str, ...] = declare(
        "many", "THEME", "Only negative on this theme.", "complaining about {}", commas=False
    )
    praise: tuple[str, ...] = declare(
        "many", "THEME", "Only positive on this theme.", "praising {}", commas=False
    )
    where: tuple[str, ...] = declare(
        "many", "FIELD=VALUE", "By another column of an imported table.", _where, _field_value,
        commas=False, personal=True,
    )  # fmt: skip
    tag: tuple[str, ...] = declare(
        "many", "NAME=VALUE", "With this tag. A value or a name alone will do.", _tagged,
        commas=False,
    )  # fmt: skip
    flag: tuple[str, ...] = declare(
        "many", "MODEL", "Flagged by this model, or by any.", "flagged by {}"
    )
    upheld: bool = declare(
        "switch", "", "With a flag that a moderator upheld.", "with an upheld flag"
    )
    thread: tuple[str, ...] = declare("many", "ID", "Only in this thread.", "in thread {}")
    author: tuple[str, ...] = declare(
        "many", "NAME", "Only by this name or pseudonym.", "by {}", commas=False
    )
    on_topic: bool = declare("switch", "", "Only blocks on topic.", None)
    no_copies: bool = declare("switch", "", "Leave out copies of other posts.", None)
    since: str | dt.datetime | None = declare(
        "one", "WHEN", "Only what is new since last-run, a run's number or a date.", _first_seen
    )
    editorial: bool = declare(
        "switch", "", "Add editorial blocks.", "with editorial text", option="all"
    )
    # Set by `resolve`: the real names and sites behind the pseudonyms in `author`.
    accounts: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    # Likewise: the languages whose inflections `search` finds, the corpus's main one first.
    inflect: tuple[str, ...] = field(default=(), repr=False)
    # Likewise: the filter that the fewest blocks pass, if they are few. It changes no result.
    rarest: str | None = field(default=None, repr=False)

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> "Query":
        """Read filters as people write them. None stands for one that is not set."""
        for name in given.keys() - FILTERS.keys():
            raise UsageError(f"There is no filter {name}. Use: {', '.join(FILTERS)}.")
        return cls(**{n: FILTERS[n].read(n, v) for n, v in given.items() if v is not None})

    @property
    def first_seen(self) -> dt.datetime | None:
        """The moment that `since` stands for, once the query is resolved against a corpus."""
        assert not isinstance(self.since, str)
        return self.since

    def active(self) -> dict[str, Any]:
        """Give the filters that are set, with their values."""
        values = {name: getattr(self, name) for name in FILTERS}
        return {name: value for name, value in values.items() if value not in (None, False, ())}

    def scores(self) -> dict[str, Span]:
        """Give the range that is set for each analysis's score."""
        return {name: span for name, span in self.active().items() if FILTERS[name].score}

    def describe(self, hide: Callable[[str], str] | None) -> list[str]:
        """Put the filters into words. `hide` takes people's names out of a value."""
        from ugcmill.core.privacy.columns import stand_in_for
        from ugcmill.core.privacy.mask import NAME, PSEUDONYM

        def phrases() -> Iterator[str | None]:
            for name, value in self.active().items():
                if hide and name == "author":  # a name, whether or not the corpus knows it
                    value = tuple(a if PSEUDONYM.fullmatch(a) else NAME for a in value)
                elif hide and name == "where":  # a column's heading says what its values are
                    value = tuple(
                        f"{column}={(cell and stand_in_for(column)) or hide(cell)}"
                        for column, _, cell in (pair.partition("=") for pair in value)
                    )
                elif hide and FILTERS[name].personal:
                    value = hide(value) if isinstance(value, str) else tuple(map(hide, value))
                yield FILTERS[name].describe(value)

        return list(filter(None, phrases()))


FILTERS: dict[str, Filter] = {
    each.name: replace(spec, option=spec.option or each.name.replace("_", "-"))
    for each in fields(Query)
    if (spec := each.metadata.get(Filter))
}
