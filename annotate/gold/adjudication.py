"""What the owner reads: items with their votes, to adjudicate or to look through."""

from dataclasses import dataclass

from ugcmill.annotate.gold.queue import masked
from ugcmill.annotate.gold.study import Outcome, State, Study
from ugcmill.core.errors import NotFoundError
from ugcmill.core.gold import Answers, Item
from ugcmill.core.privacy.mask import Mask

NOTED = "noted"


@dataclass(frozen=True, slots=True)
class Opinion:
    rater: str
    answers: Answers
    note: str


@dataclass(frozen=True, slots=True)
class Case:
    item: Item  # masked
    state: State
    labels: Answers
    opinions: list[Opinion]
    more_coming: bool  # a rater may yet settle it

    def voters(self, question: str, label: str) -> list[str]:
        return [one.rater for one in self.opinions if one.answers.get(question) == label]


def listed(study: Study, view: str | None) -> list[Outcome]:
    """All items, those in a state, or those with a note."""
    if view == NOTED:
        return [o for o in study.outcomes if any(vote.note for vote in study.votes_on(o.item))]
    return [outcome for outcome in study.outcomes if view in (None, outcome.state)]


def case(study: Study, outcome: Outcome, mask: Mask) -> Case:
    item = outcome.item
    votes = study.votes_on(item)
    return Case(
        masked(item, mask),
        outcome.state,
        outcome.labels,
        [Opinion(study.names[vote.rater], vote.answers, vote.note) for vote in votes],
        more_coming=study.wanted(item) > 0 and study.anyone_left(item),
    )


def find_case(study: Study, code: str, mask: Mask) -> Case:
    for outcome in study.outcomes:
        if outcome.item.code == code:
            return case(study, outcome, mask)
    raise NotFoundError(f'"{study.gold_set.name}" has no item {code}.')


def next_dispute(study: Study, after: str | None = None) -> str | None:
    """The code of the next disputed item, going round to the start."""
    codes = [outcome.item.code for outcome in study.outcomes]
    start = codes.index(after) + 1 if after in codes else 0
    turn = study.outcomes[start:] + study.outcomes[:start]
    return next((outcome.item.code for outcome in turn if outcome.state == State.DISPUTED), None)
