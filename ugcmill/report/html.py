"""A corpus's report as one HTML file that needs nothing else."""

import re
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from ugcmill.core.formats.files import write_text
from ugcmill.core.formatting import pluralise, printable
from ugcmill.core.query import FILTERS
from ugcmill.core.sentiment import SentimentCounts
from ugcmill.report import summary
from ugcmill.report.records import Filters, Report

# A second value of these adds posts. For the others, a row's value is one of the report's.
_INDEPENDENT = ("theme", "complaint", "praise", "valence")
_TOGETHER = re.compile(r" (?=<?\d+%\)|posts,)")  # spaces within "(14 posts, 15%)"
_LANGUAGES = {
    "ar": "Arabic", "cs": "Czech", "da": "Danish", "de": "German", "el": "Greek", "en": "English",
    "es": "Spanish", "fi": "Finnish", "fr": "French", "he": "Hebrew", "hi": "Hindi",
    "id": "Indonesian", "it": "Italian", "ja": "Japanese", "ko": "Korean", "nl": "Dutch",
    "no": "Norwegian", "pl": "Polish", "pt": "Portuguese", "ro": "Romanian", "ru": "Russian",
    "sv": "Swedish", "tr": "Turkish", "uk": "Ukrainian", "vi": "Vietnamese", "zh": "Chinese",
}  # fmt: skip


def write_report(report: Report, output: Path) -> None:
    """Write the page, which appears whole or not at all."""
    write_text(output, report_html(report))


class Served(NamedTuple):
    """How a server links a report to its other pages."""

    posts: Callable[[Filters], str]  # gives the URL of a selection
    post: Callable[[str], str]  # of one post, by its id
    may_link: Callable[[str], bool]  # whether an outside address is safe to follow from there


def report_html(report: Report, served: Served | None = None) -> str:
    """Render the whole page, or for a server its content, with numbers that lead to posts."""
    templates = Environment(
        loader=PackageLoader("ugcmill.report"),
        autoescape=True,
        undefined=StrictUndefined,
        lstrip_blocks=True,
    )
    whenever = {name: value for name, value in report.query.items() if name != "since"}
    templates.filters |= {
        "number": "{:,}".format,
        "some": pluralise,
        "percent": summary.percent,
        "language": lambda code: _LANGUAGES.get(code, code),
        "day": summary.long_date,
        "short_day": lambda day: f"{day.day}\xa0{day:%b}\xa0{day.year}",
        "day_before": lambda day: day - timedelta(1),
        "period": _period,
        "together": lambda parts: sum(parts, SentimentCounts()),
        "arguments": arguments,
        "combined": lambda one, other: one | other,
        "narrowed": lambda more, ever=False: narrowed(whenever if ever else report.query, more),
        "names": lambda sentence: re.split("“(.*?)”", _TOGETHER.sub("\xa0", sentence)),
    }
    link, may_link = (served.posts, served.may_link) if served else (None, bool)
    templates.globals |= {"served": served, "link": link, "may_link": may_link, "summary": summary}
    page = templates.get_template("corpus_body.html" if served else "corpus.html")
    return printable(page.render(r=report))


def arguments(filters: Filters) -> str:
    """Write filters as options of a command."""

    def parts() -> Iterator[str]:
        for name, given in filters.items():
            for value in given if isinstance(given, list) else [given]:
                yield f"--{FILTERS[name].option}"
                if value is not True:
                    yield _quoted(str(value))

    return " ".join(parts())


def narrowed(base: Filters, more: Filters) -> Filters | None:
    """Give the filters for the posts that pass both, or None if no filters can say that."""
    both = base | more
    for name in base.keys() & more.keys():
        if name in ("date", "rating"):
            both[name] = _overlap(name, base[name], more[name])
        elif name in _INDEPENDENT and base[name] not in (more[name], [more[name]]):
            return None
    return both


def _overlap(name: str, *ranges: str) -> str:
    spans = (FILTERS[name].parse(typed) for typed in ranges)
    firsts, lasts = zip(*spans, strict=True)
    # A date such as 2026 reaches to that year's last day.
    return f"{max(firsts)}..{min(lasts, key=lambda last: f'{last}~' if name == 'date' else last)}"


def _quoted(value: str) -> str:
    """Quote a value with double quotes, which all shells know, unless it needs single ones."""
    if re.fullmatch(r"[\w.=:+-]+", value):
        return value
    return (
        "'" + value.replace("'", "'\\''") + "'" if re.search(r'["$`\\!]', value) else f'"{value}"'
    )


def _period(start: date, unit: str) -> tuple[str, str]:
    """Give a period's name within the year, and the year."""
    names = {"month": f"{start:%b}", "quarter": f"Q{(start.month + 2) // 3}", "year": ""}
    return names.get(unit, f"{start.day} {start:%b}"), str(start.year)
