"""`gold status` in words."""

import textwrap
from collections.abc import Iterator, Sequence

from ugcmill.annotate.gold.adjudication import Case, votes_in_words
from ugcmill.annotate.gold.agreement import Agreement
from ugcmill.annotate.gold.status import Status
from ugcmill.annotate.gold.study import Study
from ugcmill.annotate.gold.vote_tables import VoteTable
from ugcmill.annotate.gold.wording import (
    HOW_TO_READ,
    alpha_text,
    coefficients,
    model_agreement,
    model_summary,
    pace,
    pairwise_table,
    percent,
    rules_in_words,
    votes_measured,
)
from ugcmill.core.formats.text_table import TextTable
from ugcmill.core.formatting import pluralise
from ugcmill.core.gold import VotingRules

WIDTH = 96


def set_report(status: Status) -> str:
    """Put a gold set's status into words."""
    states = ", ".join(f"{count:,} {state}" for state, count in status.states.items() if count)
    lines = [
        f"{status.name}: {status.title}",
        f"{pluralise(status.items, 'item')}: {states}. {status.test_items:,} reserved for testing.",
        f"{pluralise(status.votes, 'vote')}, {status.votes_missing:,} still to come. "
        f"{pluralise(status.gold_questions, 'gold question')}.",
        textwrap.fill(rules_in_words(status.rules), WIDTH),
        *status.advice,
    ]
    for question in status.questions:
        labels = ", ".join(f"{label} ({count:,})" for label, count in question.labels.items())
        lines += ["", f"{question.name}: {question.prompt}", f"  Labels: {labels}"]
        lines += _agreement(question.agreement)
    if status.raters:
        header = ["Rater", "Votes", "Skips", "Gold right", "Agreement", "Pace", "Standing"]
        rows = [
            [
                *(rater.name, f"{rater.votes:,}", f"{rater.skips:,}"),
                f"{rater.gold_right} of {rater.gold_asked}" if rater.gold_asked else "–",
                *(percent(rater.agreement), pace(rater.median_seconds)),
                rater.standing + (", revoked" if rater.revoked else ""),
            ]
            for rater in status.raters
        ]
        lines += ["", *_table([header, *rows])]
    for model in status.models:
        lines += ["", textwrap.fill(f"{model.name}: {model_summary(model)}", WIDTH)]
        for question in status.questions:
            said = f"  {question.name}: {model_agreement(model, question)}"
            lines.append(textwrap.fill(said, WIDTH, subsequent_indent="    "))
    if any(question.agreement.items for question in status.questions):
        lines += ["", _footnote(status.first_votes)]
    return "\n".join(lines)


def table_report(table: VoteTable, figures: Agreement, all_votes: bool) -> str:
    """Put the agreement in a table of votes into words."""
    workers = len({ballot.worker for ballot in table.ballots})
    size = (
        f"{pluralise(len(table.ballots), 'vote')} by {pluralise(workers, 'worker')} "
        f"on {pluralise(len(table.tasks), 'task')}."
    )
    first = None if all_votes else VotingRules().votes
    return "\n".join([size, *_agreement(figures), "", _footnote(first)])


def _footnote(first: int | None) -> str:
    return textwrap.fill(f"{votes_measured(first)} {HOW_TO_READ}", WIDTH)


def _agreement(figures: Agreement) -> Iterator[str]:
    if figures.items:
        yield from (f"  {name:21} {value}" for name, value in coefficients(figures).items())
    yield f"  {figures.reading}"
    if each := figures.by_choice:
        rows = [[name, percent(one.percent), alpha_text(one)] for name, one in each.items()]
        yield ""
        yield from (f"  {line}" for line in _table([["Choice", "Agreement", "Alpha"], *rows]))
    if pairs := pairwise_table(figures):
        rows = [[name, *map(percent, shares)] for name, shares in pairs.items()]
        yield ""
        yield from (f"  {line}" for line in _table([["Pairs", *(n[:8] for n in pairs)], *rows]))


def _table(rows: Sequence[list[str]]) -> list[str]:
    return TextTable("", rows[0], list(rows[1:])).lines()


def case_report(study: Study, case: Case) -> str:
    """Show an item with its votes."""
    text = textwrap.fill(
        case.item.text, WIDTH, initial_indent="  ", subsequent_indent="  ", max_lines=8
    )
    return "\n".join([case.item.id, text, *(f"  - {v}" for v in votes_in_words(study, case)), ""])
