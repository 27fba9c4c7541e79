"""Where a gold set stands: progress, agreement and raters."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from statistics import fmean, median

from ugcmill.annotate.gold.agreement import Agreement, agreement
from ugcmill.annotate.gold.assignment import MISSES_TO_BAR, gold_score
from ugcmill.annotate.gold.codebook import Question
from ugcmill.annotate.gold.study import State, Study
from ugcmill.core.formatting import pluralise
from ugcmill.core.gold import Rater, Standing, Vote, VotingRules

MAX_COMPARED = 10  # raters in the pairwise table; the JSON has every pair


@dataclass(frozen=True, slots=True)
class RaterStatus:
    name: str
    standing: str
    has_link: bool
    revoked: bool
    votes: int  # without gold questions
    skips: int
    gold_right: int
    gold_asked: int
    accuracy: float | None  # on gold questions
    agreement: float | None  # with the other raters, on the first question
    median_seconds: float | None


@dataclass(frozen=True, slots=True)
class QuestionStatus:
    name: str
    prompt: str
    labels: dict[str, int]  # how many items have each
    agreement: Agreement


@dataclass(frozen=True, slots=True)
class Status:
    name: str
    title: str
    rules: VotingRules
    items: int
    test_items: int
    gold_questions: int
    states: dict[State, int]
    votes: int  # that count
    votes_missing: int  # until every item has its first votes
    first_votes: int | None  # of each item, on which agreement is measured
    questions: list[QuestionStatus]
    raters: list[RaterStatus]

    @property
    def labelled(self) -> int:
        return self.states[State.RESOLVED] + self.states[State.ADJUDICATED]

    @property
    def advice(self) -> list[str]:
        active = [r for r in self.raters if r.standing != Standing.BARRED and not r.revoked]
        advice = []
        if self.votes_missing and len(active) < self.rules.votes:
            lacking = pluralise(self.rules.votes - len(active), "more rater")
            planned = pluralise(self.rules.votes, "vote")
            advice.append(f"Invite {lacking}: each item should get {planned}.")
        idle = [rater.name for rater in active if not rater.votes]
        if self.states[State.OPEN] and self.votes and idle:
            advice.append(f"Not yet started: {', '.join(idle)}. Revoke a link to stop waiting.")
        if self.gold_questions < MISSES_TO_BAR:
            advice.append(f"It takes {MISSES_TO_BAR} gold questions to catch a careless rater.")
        return advice


def status(study: Study, all_votes: bool = False) -> Status:
    rules = study.gold_set.rules
    states = Counter(outcome.state for outcome in study.outcomes)
    undecided = [outcome.item for outcome in study.outcomes if outcome.item.decision is None]
    first = None if all_votes else rules.votes
    questions = [_question(study, question, first) for question in study.codebook.questions]
    cast = defaultdict(list)
    for vote in study.votes:
        cast[vote.rater].append(vote)
    overall = _agreement_with_others(study, first)
    return Status(
        name=study.gold_set.name,
        title=study.codebook.title,
        rules=rules,
        items=len(study.outcomes),
        test_items=sum(item.test for item in study.items),
        gold_questions=len(study.keys),
        states={state: states[state] for state in State},
        votes=sum(map(study.counts, study.votes)),
        votes_missing=sum(max(rules.votes - len(study.answers_on(item)), 0) for item in undecided),
        first_votes=first,
        questions=questions,
        raters=[_rater(study, r, cast[r.id], overall.get(r.id)) for r in study.raters],
    )


def _question(study: Study, question: Question, first: int | None) -> QuestionStatus:
    given = Counter(outcome.labels.get(question.name) for outcome in study.outcomes)
    ballots = study.ballots(question, first)
    return QuestionStatus(
        question.name,
        question.prompt,
        {label: given[label] for label in question.labels},
        agreement(ballots, question.labels, question.ordered),
    )


def _rater(study: Study, rater: Rater, votes: list[Vote], agreeing: float | None) -> RaterStatus:
    answered = [vote for vote in votes if vote.answers]
    gold = [(vote.answers, study.keys[vote.item]) for vote in answered if vote.item in study.keys]
    score = gold_score(gold, study.codebook)
    seconds = [vote.seconds for vote in answered if vote.seconds is not None]
    return RaterStatus(
        name=rater.name,
        standing=rater.standing,
        has_link=bool(rater.token_hash),
        revoked=rater.revoked,
        votes=len(answered) - score.asked,
        skips=len(votes) - len(answered),
        gold_right=score.right,
        gold_asked=score.asked,
        accuracy=score.right / score.asked if score.asked else None,
        agreement=agreeing,
        median_seconds=round(median(seconds), 1) if seconds else None,
    )


def _agreement_with_others(study: Study, first: int | None) -> dict[int, float]:
    """For barred raters too, since that helps the owner to decide on reinstating them."""
    question = study.codebook.questions[0]
    panel: dict[str, dict[str, str]] = defaultdict(dict)
    for code, name, label in study.ballots(question, first):
        panel[code][name] = label
    same: dict[int, list[bool]] = defaultdict(list)
    for vote in study.votes:
        name, labels = study.names[vote.rater], panel[vote.item]
        if vote.answers and (name in labels or not study.counts(vote)):
            own = vote.answers[question.name]
            same[vote.rater] += (own == label for other, label in labels.items() if other != name)
    return {rater: fmean(pairs) for rater, pairs in same.items() if pairs}


def pairwise_table(figures: Agreement) -> dict[str, list[float | None]]:
    """A row for each of the busiest raters: their agreement with each, in the same order."""
    shared: Counter[str] = Counter()
    for pair in figures.pairs:
        shared.update(dict.fromkeys(pair.raters, pair.items))
    names = sorted(name for name, _ in shared.most_common(MAX_COMPARED))
    found = {frozenset(pair.raters): pair.agreement for pair in figures.pairs}
    return {one: [found.get(frozenset((one, other))) for other in names] for one in names}


def pace(seconds: float | None) -> str:
    return "–" if seconds is None else f"{seconds:.1f} s"


def rules_in_words(rules: VotingRules) -> str:
    more = f", up to {rules.max_votes} while raters disagree" * (rules.max_votes > rules.votes)
    return (
        f"{pluralise(rules.votes, 'vote')} an item{more}. Labels by {rules.method}, at a consensus "
        f"of {rules.threshold:g}. Raters need {rules.bar:.0%} of gold questions right."
    )


def votes_measured(first: int | None) -> str:
    if first is None:
        return "Agreement counts all votes, though later ones may have gone to disputed items."
    return f"Agreement counts each item's first {first} votes, as later ones go to disputed items."


def percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.0%}"


def coefficients(figures: Agreement) -> dict[str, str]:
    """The figures as people read them, by name."""

    def decimal(value: float | None) -> str:
        return "undefined" if value is None else f"{value:.3f}"

    alpha = decimal(figures.alpha)
    if figures.alpha_interval:
        alpha += " (95% CI {:.2f} to {:.2f})".format(*figures.alpha_interval)
    shown = {
        "Agreement": "undefined" if figures.percent is None else f"{figures.percent:.1%}",
        "Randolph's kappa": decimal(figures.randolph_kappa),
        "Fleiss' kappa": decimal(figures.fleiss_kappa),
        "Krippendorff's alpha": alpha,
    }
    if figures.ordinal_alpha is not None:
        shown["Ordinal alpha"] = decimal(figures.ordinal_alpha)
    return shown
