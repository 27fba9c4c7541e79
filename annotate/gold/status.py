"""Where a gold set stands: progress, agreement and raters."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean, median

from ugcmill.annotate.gold.agreement import Agreement, agreement, multiple_choice_agreement
from ugcmill.annotate.gold.assignment import MISSES_TO_BAR, gold_score
from ugcmill.annotate.gold.codebook import Question
from ugcmill.annotate.gold.consensus import Ballot
from ugcmill.annotate.gold.sampling import leaking
from ugcmill.annotate.gold.study import State, Study
from ugcmill.core.formatting import pluralise
from ugcmill.core.gold import Rater, Standing, Vote, VotingRules

MIN_COMPARED = 30  # items, to judge a model by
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
class ModelStatus:
    """A language model's votes, which count in none of the other figures."""

    name: str
    votes: int  # model-labelled items, without gold questions
    skips: int  # items with no valid reply
    gold_right: int
    gold_asked: int
    agreement: dict[str, Agreement]  # by question, with the labels that people settled on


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
    models: list[ModelStatus]
    telltale_gold: int  # gold questions that lack the story that most items have
    leaking: int  # test items that share a thread with a training item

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
        if self.telltale_gold:
            lacking = pluralise(self.telltale_gold, "gold question")
            advice.append(f"Raters can spot {lacking} with no story. Give new ones a story.")
        if self.leaking:
            shared = pluralise(self.leaking, "test item")
            advice.append(f"Evaluation leaves out {shared} from the threads of training items.")
        return advice


def status(study: Study, all_votes: bool = False) -> Status:
    """Sum up a set's progress, agreement and raters."""
    rules = study.gold_set.rules
    states = Counter(outcome.state for outcome in study.outcomes)
    undecided = [outcome.item for outcome in study.outcomes if outcome.item.decision is None]
    first = None if all_votes else rules.votes
    questions = [_question(study, question, first) for question in study.codebook.questions]
    cast = defaultdict(list)
    for vote in study.votes:
        cast[vote.rater].append(vote)
    with_story = 2 * sum(bool(o.item.story) for o in study.outcomes) > len(study.outcomes)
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
        raters=[
            _rater(study, r, cast[r.id], overall.get(r.id)) for r in study.raters if not r.is_model
        ],
        models=[_model(study, rater, cast[rater.id]) for rater in study.raters if rater.is_model],
        telltale_gold=with_story * sum(bool(i.key and not i.story) for i in study.items),
        leaking=len(leaking(study.items)),
    )


def _question(study: Study, question: Question, first: int | None) -> QuestionStatus:
    answers = (outcome.labels.get(question.name) for outcome in study.outcomes)
    given = Counter(label for answer in answers for label in question.chosen(answer))
    return QuestionStatus(
        question.name,
        question.prompt,
        {label: given[label] for label in question.labels},
        _agreement(question, study.ballots(question, first)),
    )


def _agreement(question: Question, ballots: Sequence[Ballot]) -> Agreement:
    if question.multiple:
        return multiple_choice_agreement(ballots, question.labels)
    return agreement(ballots, question.labels, question.ordered)


def _model(study: Study, rater: Rater, votes: list[Vote]) -> ModelStatus:
    said, own = study.answers_of(rater), _rater(study, rater, votes, None)

    def with_people(question: Question) -> Agreement:
        ballots = [
            Ballot(outcome.item.code, who, answers[question.name])
            for outcome in study.outcomes
            for who, answers in (("people", outcome.labels), ("model", said.get(outcome.item.code)))
            if answers and question.name in answers
        ]
        return replace(_agreement(question, ballots), pairs=())

    figures = {question.name: with_people(question) for question in study.codebook.questions}
    return ModelStatus(rater.name, own.votes, own.skips, own.gold_right, own.gold_asked, figures)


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
    return figures * bool(found.items) + _verdict(found, question.agreement)


def _verdict(model: Agreement, people: Agreement) -> str:
    if not (model.alpha_interval and model.alpha is not None and model.items >= MIN_COMPARED):
        return f"Too few items to judge by: it takes {MIN_COMPARED} with people's labels."
    beside = "" if people.alpha is None else f" People reach {people.alpha:.2f} with each other."
    if model.alpha_interval[0] >= 0.667:
        return f"It agrees well enough with people to label more.{beside}"
    if model.alpha_interval[1] < 0.667:
        return f"It agrees too little with people to label in their place.{beside}"
    return f"It may agree well enough. Have people rate more items, to be sure.{beside}"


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
