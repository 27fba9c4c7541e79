"""A report's answer in sentences, for its page, its alerts and the terminal."""

from collections.abc import Iterator, Sequence
from datetime import date

from ugcmill.core.formatting import pluralise
from ugcmill.report.records import Cell, Finding, NewSubject, Report, Row, Theme, Trend

MIN_POSTS = 30  # in the report, for it to have any headline
MIN_HEADLINE = 8  # posts with a complaint or praise, for it to be one
NAMED = 3  # in a sentence
CHARTED = 10  # themes
NOUNS = {"negative": "complaints about", "positive": "praise for"}


def percent(share: float) -> str:
    """Write a share as a whole percentage, and never a small one as 0%."""
    return "<1%" if 0 < share < 0.005 else f"{share:.0%}"


def long_date(day: date) -> str:
    """Write a day as "3 May 2026"."""
    return f"{day.day} {day:%B %Y}"


def headlines(report: Report) -> Iterator[tuple[str, str]]:
    """Give each main statement with its label. None says more than the data supports."""
    if report.analysed < MIN_POSTS:
        few = pluralise(report.analysed, "post")
        yield "Too few posts", f"With {few}, take all that follows as anecdote."
        return
    yield "Complaints", _most_common(report.complaints, "complain about")
    yield "Praise", _most_common(report.praise, "praise")
    for subject in report.new_subjects[:NAMED]:
        yield "New", new_sentence(subject)
    yield from _trends(report)
    yield from _ratings(report.complaints)
    if report.comparison:
        yield f"By {report.comparison.by}", next(differences(report), _no_difference(report))
    yield from _weight(report)


def most_judged(report: Report) -> list[Theme]:
    """Give the top findings' themes and others with many opinions, the most complaints first."""
    top = {finding.theme for finding in (*report.complaints, *report.praise)}
    judged = sorted(
        report.themes, key=lambda t: (t.name not in top, -t.counts.negative - t.counts.positive)
    )
    return sorted(judged[:CHARTED], key=lambda theme: (-theme.counts.negative, theme.name))


def other_words(theme: Theme) -> list[str]:
    """Give a few of a theme's words that its name does not have."""
    return [word for word in theme.words if word.casefold()[:5] not in theme.name.casefold()][:5]


def _listed(parts: Sequence[str]) -> str:
    return f"{', '.join(parts[:-1])} and {parts[-1]}" if len(parts) > 1 else parts[0]


def _most_common(findings: Sequence[Finding], verb: str) -> str:
    named = [f for f in findings[:NAMED] if f.posts >= MIN_HEADLINE]
    if not named:
        return f"Too few posts {verb} the same thing for it to stand out."
    first, *others = named
    parts = [f"“{first.theme}” ({pluralise(first.posts, 'post')}, {percent(first.share)})"]
    parts += (f"“{f.theme}” ({f.posts:,}, {percent(f.share)})" for f in others)
    return f"Most often about {_listed(parts)}."


def _since(trend: Trend) -> str:
    assert trend.start
    now, before = trend.hits / trend.posts, trend.earlier_hits / trend.earlier_posts
    return (
        f"{percent(now)} of the {trend.posts:,} posts written since {long_date(trend.start)}, "
        f"against {percent(before)} before"
    )


def change_sentence(finding: Finding) -> str:
    """Say how a complaint or praise has risen or fallen."""
    subject = f"{NOUNS[finding.sentiment].capitalize()} “{finding.theme}”"
    return f"{subject}: {_since(finding.trend)}."


def new_sentence(subject: NewSubject) -> str:
    """Say how many posts raise a new subject."""
    before = f"{subject.earlier_hits:,}" if subject.earlier_hits else "none"
    late = " They were written long ago and found late, so this is no trend." * subject.found_late
    return (
        f"“{subject.theme}” comes up in {subject.hits:,} of the {subject.posts:,} latest posts, "
        f"and in {before} of the {subject.earlier_posts:,} before.{late}"
    )


def _ratings(complaints: Sequence[Finding]) -> Iterator[tuple[str, str]]:
    """Name the two complaints whose posts fall short of the others by most stars in all."""
    lower = [
        (stars.rated * (stars.others - stars.mean), each.theme, stars.mean, stars.others)
        for each in complaints
        if (stars := each.stars) and stars.verdict == "lower" and stars.mean and stars.others
    ]
    if lower:
        (_, theme, mean, others), *rest = sorted(lower, reverse=True)[:2]
        first = f"about “{theme}” give {mean:.1f} stars, against {others:.1f} for the rest"
        second = "".join(f"; about “{t}”, {m:.1f} against {o:.1f}" for _, t, m, o in rest)
        yield "Ratings", f"Posts that complain {first}{second}."


def _trends(report: Report) -> Iterator[tuple[str, str]]:
    new = {subject.theme for subject in report.new_subjects}
    for finding in [each for each in report.changes if each.theme not in new][:2]:
        yield finding.trend.verdict.capitalize(), change_sentence(finding)
    if report.trend.is_change:
        yield report.trend.verdict.capitalize(), f"Negative posts: {_since(report.trend)}."
    elif not (report.changes or new):
        yield (
            "Trend",
            {
                "no dates": "The posts have no dates, so nothing can be said of growth.",
                "too few posts": "Too few posts are dated to tell whether anything grows.",
            }.get(
                report.trend.verdict,
                "No complaint or praise has changed more than chance explains.",
            ),
        )


def differences(report: Report) -> Iterator[str]:
    """Say where groups clearly differ: complaints first, and the widest gap first."""
    assert report.comparison
    columns = report.comparison.columns

    def order(found: tuple[Row, str, Cell]) -> tuple[bool, float]:
        row, _, cell = found
        return (
            row.sentiment != "negative",
            cell.other_hits / cell.other_posts - cell.hits / cell.posts,
        )

    cells = (
        (r, *pair) for r in report.comparison.rows for pair in zip(columns, r.cells, strict=True)
    )
    for row, name, cell in sorted((each for each in cells if each[2].verdict == "more"), key=order):
        yield (
            f"{name} has more {NOUNS[row.sentiment]} “{row.theme}”: "
            f"{percent(cell.hits / cell.posts)} of its posts, "
            f"against {percent(cell.other_hits / cell.other_posts)} of the others."
        )


def _no_difference(report: Report) -> str:
    assert report.comparison
    rows = report.comparison.rows
    if any(cell.verdict for row in rows for cell in row.cells):
        return "Some themes are clearly rarer in one group: see the comparison."
    if len(report.comparison.columns) < 2:
        return "Too few posts to compare the groups."
    return "On no theme do the groups differ by more than chance explains."


def _weight(report: Report) -> Iterator[tuple[str, str]]:
    posts, (site, largest) = report.total.posts, next(iter(report.sites.items()))
    thread = report.busiest[0] if report.busiest and report.threads > 1 else None
    if thread and thread.counts.posts > 0.25 * posts:
        title = f"“{thread.title[:110]}”" if thread.title else "an untitled one"
        yield (
            "Mind",
            f"One thread, {title}, gave {percent(thread.counts.posts / posts)} of the posts.",
        )
    elif len(report.sites) > 1 and largest.posts > (0.3 if len(report.sites) > 5 else 0.7) * posts:
        yield "Mind", f"One site, {site}, gave {percent(largest.posts / posts)} of the posts."
