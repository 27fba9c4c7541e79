"""A corpus's report as one HTML file that needs nothing else."""

from datetime import date
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from ugcmill.core.formats.files import atomic_write
from ugcmill.core.formatting import pluralise, printable, rounded
from ugcmill.core.sentiment import SentimentCounts
from ugcmill.report.records import Report, Theme

MIN_SCORED = 5  # posts, for a theme to be called the best or the worst
_LANGUAGES = {
    "ar": "Arabic", "cs": "Czech", "da": "Danish", "de": "German", "el": "Greek", "en": "English",
    "es": "Spanish", "fi": "Finnish", "fr": "French", "he": "Hebrew", "hi": "Hindi",
    "id": "Indonesian", "it": "Italian", "ja": "Japanese", "ko": "Korean", "nl": "Dutch",
    "no": "Norwegian", "pl": "Polish", "pt": "Portuguese", "ro": "Romanian", "ru": "Russian",
    "sv": "Swedish", "tr": "Turkish", "uk": "Ukrainian", "vi": "Vietnamese", "zh": "Chinese",
}  # fmt: skip


def write_report(report: Report, output: Path) -> None:
    """Write the page, which appears whole or not at all."""
    with atomic_write(output) as draft:
        draft.write_text(report_html(report), encoding="utf-8", newline="\n")


def report_html(report: Report) -> str:
    templates = Environment(
        loader=PackageLoader("ugcmill.report"),
        autoescape=True,
        undefined=StrictUndefined,
    )
    templates.filters |= {
        "number": "{:,}".format,
        "some": pluralise,
        "percent": _percent,
        "signed": _signed,
        "language": lambda code: _LANGUAGES.get(code, code),
        "day": _day,
        "period": _period,
        "together": lambda parts: sum(parts, SentimentCounts()),
    }
    scale = report.total.posts / (report.sample.posts or 1)
    templates.filters["estimate"] = lambda count, *noun: _estimate(count, scale, *noun)
    worst, best = _extremes(report)
    page = templates.get_template("corpus.html").render(r=report, worst=worst, best=best)
    return printable(page)


def _extremes(report: Report) -> tuple[Theme | None, Theme | None]:
    """The themes that most outweigh the rest in negative posts, and in positive ones."""

    def leading(mood: str) -> Theme | None:
        usual = getattr(report.total, mood) / (report.total.scored or 1)

        def lead(theme: Theme) -> float:
            scored = theme.moods.scored
            return float((getattr(theme.moods, mood) / scored - usual) * scored**0.5)

        known = (theme for theme in report.themes if theme.moods.scored >= MIN_SCORED)
        marked = (t for t in known if 2 * getattr(t.moods, mood) > t.moods.scored and lead(t) > 0.5)
        return max(marked, key=lead, default=None)

    return leading("negative"), leading("positive")


def _estimate(count: int, scale: float, noun: str) -> str:
    """A count within the sample, as one of all posts."""
    if scale == 1:
        return pluralise(count, noun)
    return "about " + pluralise(rounded(count * scale), noun)


def _percent(share: float) -> str:
    return "<1%" if 0 < share < 0.005 else f"{share:.0%}"


def _signed(valence: float | None) -> str:
    return "–" if valence is None else f"{valence:+z.1f}".replace("-", "−").replace("+0.0", "0.0")


def _day(day: date) -> str:
    return f"{day.day} {day:%B %Y}"


def _period(start: date, unit: str) -> tuple[str, str]:
    """Its name within the year, and the year."""
    names = {"month": f"{start:%b}", "quarter": f"Q{(start.month + 2) // 3}", "year": ""}
    return names.get(unit, f"{start.day} {start:%b}"), str(start.year)
