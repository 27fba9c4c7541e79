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
    """Measure each rater's agreement with the others. Barred raters get theirs too."""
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
