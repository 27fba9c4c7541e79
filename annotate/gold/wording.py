"""A gold set's figures in words, for the terminal, the pages and the methods paragraph."""

from collections import Counter

from ugcmill.annotate.gold.agreement import (
    TENTATIVE,
    Agreement,
)
from ugcmill.annotate.gold.status import ModelStatus, QuestionStatus
from ugcmill.core.formatting import pluralise
from ugcmill.core.gold import VotingRules

MIN_COMPARED = 30  # items, to judge a model by
MAX_COMPARED = 10  # raters in the pairwise table; the JSON has every pair
HOW_TO_READ = (
    "Kappa and alpha are 1 for full agreement and 0 for chance. Randolph's kappa takes every label "
    "as equally likely by chance. Fleiss' kappa and alpha use the labels' real shares, so they are "
    "lower where one label dominates."
)


def model_summary(model: ModelStatus) -> str:
    """Say how much a model has labelled."""
    skips = f", {model.skips:,} with no valid reply" * bool(model.skips)
    gold = f" Gold questions right: {model.gold_right} of {model.gold_asked}." * bool(
        model.gold_asked
    )
    return (
        f"{pluralise(model.votes, 'item')} model-labelled{skips}.{gold} "
        "Its votes count in no label and in none of people's figures."
    )


def model_agreement(model: ModelStatus, question: QuestionStatus) -> str:
    """Say how well a model agrees with people, and whether it can stand in for them."""
    found = model.agreement[question.name]
    figures = (
        f"{percent(found.percent)} the same as people's labels on "
        f"{pluralise(found.items, 'item')}, alpha {alpha_text(found)}. "
    )
    return figures * bool(found.items) + _model_verdict(found, question.agreement)


def _model_verdict(model: Agreement, people: Agreement) -> str:
    if not (model.alpha_interval and model.alpha is not None and model.items >= MIN_COMPARED):
        return f"Too few items to judge by: it takes {MIN_COMPARED} with people's labels."
    beside = "" if people.alpha is None else f" People reach {people.alpha:.2f} with each other."
    if model.alpha_interval[0] >= TENTATIVE:
        return f"It agrees well enough with people to label more.{beside}"
    if model.alpha_interval[1] < TENTATIVE:
        return f"It agrees too little with people to label in their place.{beside}"
    return f"It may agree well enough. Have people rate more items, to be sure.{beside}"


def pairwise_table(figures: Agreement) -> dict[str, list[float | None]]:
    """Lay out the busiest raters' agreement with each other, a row for each."""
    shared: Counter[str] = Counter()
    for pair in figures.pairs:
        shared.update(dict.fromkeys(pair.raters, pair.items))
    names = sorted(name for name, _ in shared.most_common(MAX_COMPARED))
    found = {frozenset(pair.raters): pair.agreement for pair in figures.pairs}
    return {one: [found.get(frozenset((one, other))) for other in names] for one in names}


def pace(seconds: float | None) -> str:
    """Write the seconds that a vote takes, or a dash."""
    return "–" if seconds is None else f"{seconds:.1f} s"


def rules_in_words(rules: VotingRules) -> str:
    """Describe a set's voting rules."""
    more = f", up to {rules.max_votes} while raters disagree" * (rules.max_votes > rules.votes)
    return (
        f"{pluralise(rules.votes, 'vote')} an item{more}. Labels by {rules.method}, at a consensus "
        f"of {rules.threshold:g}. Raters need {rules.bar:.0%} of gold questions right."
    )


def votes_measured(first: int | None) -> str:
    """Say which votes the agreement was measured on."""
    if first is None:
        return "Agreement counts all votes, though later ones may have gone to disputed items."
    return f"Agreement counts each item's first {first} votes, as later ones go to disputed items."


def percent(share: float | None) -> str:
    """Write a share as a whole percentage, or a dash."""
    return "–" if share is None else f"{share:.0%}"


def alpha_text(figures: Agreement) -> str:
    """Write Krippendorff's alpha with its interval."""
    if figures.alpha is None:
        return "undefined"
    interval = figures.alpha_interval and " (95% CI {:.2f} to {:.2f})".format(
        *figures.alpha_interval
    )
    return f"{figures.alpha:.3f}{interval or ''}"


def coefficients(figures: Agreement) -> dict[str, str]:
    """Give the figures as people read them, by name."""

    def decimal(value: float | None) -> str:
        return "undefined" if value is None else f"{value:.3f}"

    alpha = alpha_text(figures)
    shown = {
        "Agreement": "undefined" if figures.percent is None else f"{figures.percent:.1%}",
        "Randolph's kappa": decimal(figures.randolph_kappa),
        "Fleiss' kappa": decimal(figures.fleiss_kappa),
        "Krippendorff's alpha": alpha,
    }
    if figures.by_choice:
        return {"Agreement": shown["Agreement"], "Krippendorff's alpha (MASI)": alpha}
    if figures.ordinal_alpha is not None:
        shown["Ordinal alpha"] = decimal(figures.ordinal_alpha)
    return shown
