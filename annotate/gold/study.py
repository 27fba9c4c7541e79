"""A gold set with all its votes, and the labels that follow from them."""

import math
from collections import defaultdict
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from ugcmill.annotate.gold.assignment import votes_wanted
from ugcmill.annotate.gold.codebook import Codebook, Question, parse_codebook
from ugcmill.annotate.gold.consensus import TICKED, Ballot, Verdict, ballots_on, verdicts
from ugcmill.core.gold import Answers, GoldSet, Item, Rater, Vote


class State(StrEnum):
    RESOLVED = "resolved"  # by the votes
    ADJUDICATED = "adjudicated"
    DISPUTED = "disputed"  # waits for the owner
    OPEN = "open"  # waits for votes
    DROPPED = "dropped"  # by the owner


@dataclass(frozen=True, slots=True)
class Outcome:
    item: Item
    state: State
    labels: Answers  # a disputed item has those that are not in dispute
    consensus: dict[str, float]


@dataclass(frozen=True)
class Study:
    """A gold set as it was read at one moment, with its items, raters and votes."""

    gold_set: GoldSet
    items: list[Item]  # gold questions too
    raters: list[Rater]
    votes: list[Vote]  # in the order of casting

    @property
    def codebook(self) -> Codebook:
        return parse_codebook(self.gold_set.codebook)

    @cached_property
    def names(self) -> dict[int, str]:
        return {rater.id: rater.name for rater in self.raters}

    @cached_property
    def keys(self) -> dict[str, Answers]:
        return {item.code: item.key for item in self.items if item.key}

    @cached_property
    def _uncounted(self) -> set[int]:
        return {rater.id for rater in self.raters if not rater.counted}

    @cached_property
    def _active(self) -> set[int]:
        return {rater.id for rater in self.raters if rater.active}

    @cached_property
    def _by_item(self) -> dict[str, list[Vote]]:
        by_item = defaultdict(list)
        for vote in self.votes:
            by_item[vote.item].append(vote)
        return by_item

    def counts(self, vote: Vote) -> bool:
        """Say whether a vote counts towards a label."""
        return (
            bool(vote.answers) and vote.rater not in self._uncounted and vote.item not in self.keys
        )

    def votes_on(self, item: Item) -> list[Vote]:
        """List an item's votes and skips, less those of barred raters and of models."""
        return [vote for vote in self._by_item[item.code] if vote.rater not in self._uncounted]

    def answers_on(self, item: Item) -> list[Answers]:
        """List the answers that count for an item."""
        return [vote.answers for vote in self.votes_on(item) if vote.answers]

    def anyone_left(self, item: Item) -> bool:
        """Say whether an item is untouched, or an active rater has yet to answer or skip it."""
        seen_by = {vote.rater for vote in self.votes_on(item)}
        return not seen_by or not self._active <= seen_by

    def wanted(self, item: Item) -> int:
        """Say how many more votes an item should get."""
        answers = list(map(self.codebook.single_choices, self.answers_on(item)))
        return votes_wanted(item, answers, self.gold_set.rules)

    def answers_of(self, rater: Rater) -> dict[str, Answers]:
        """Give a rater's answers by item, whether or not they count."""
        return {v.item: v.answers for v in self.votes if v.rater == rater.id and v.answers}

    def ballots(self, question: Question, first: int | None = None) -> list[Ballot]:
        """Give the answers to a question among all of each item's counted votes, or the `first`."""
        return [
            Ballot(code, self.names[vote.rater], vote.answers[question.name])
            for code, votes in self._by_item.items()
            for vote in list(filter(self.counts, votes))[:first]
            if question.name in vote.answers
        ]

    @cached_property
    def outcomes(self) -> list[Outcome]:
        """One for each item that is not a gold question."""
        found = {question.name: self._verdicts(question) for question in self.codebook.questions}
        return [self._outcome(item, found) for item in self.items if not item.key]

    def _verdicts(self, question: Question) -> dict[str, Verdict]:
        rules = self.gold_set.rules
        # A follow-up is put only to those who gave the answer that leads to it.
        asked = math.ceil(rules.votes * rules.threshold) if question.only_if else rules.votes
        ballots, terms = self.ballots(question), (rules.method, rules.threshold, max(asked, 1))
        if not question.multiple:
            return verdicts(ballots, *terms)
        # Each choice is settled by itself, and an answer needs them all.
        each = {c: verdicts(ballots_on(c, ballots), *terms) for c in question.labels}
        return {
            task: _joint(question, {choice: found[task] for choice, found in each.items()})
            for task in {ballot.task for ballot in ballots}
        }

    def _outcome(self, item: Item, found: dict[str, dict[str, Verdict]]) -> Outcome:
        if item.decision is not None:
            state = State.ADJUDICATED if item.decision else State.DROPPED
            return Outcome(item, state, item.decision, {})
        if len(self.answers_on(item)) < self.gold_set.rules.votes and self.anyone_left(item):
            return Outcome(item, State.OPEN, {}, {})
        state = State.RESOLVED
        labels: dict[str, str] = {}
        consensus: dict[str, float] = {}
        for question in self.codebook.questions:
            if question.applies(labels):
                label, consensus[question.name] = found[question.name].get(item.code, (None, 0.0))
                if label is None:
                    state = State.DISPUTED
                else:
                    labels[question.name] = label
        if state == State.DISPUTED and self._lacks_raters(item):
            return Outcome(item, State.OPEN, {}, {})
        return Outcome(item, state, labels, consensus)

    def _lacks_raters(self, item: Item) -> bool:
        """Say whether nobody disagrees, and the set has too few raters for the item's votes."""
        too_few = len(self._active) < self.gold_set.rules.votes
        lacking = 0 < len(self.answers_on(item)) < self.gold_set.rules.votes
        return too_few and lacking and not self.is_split(item)

    def is_split(self, item: Item) -> bool:
        """Say whether raters answered an item differently, even if a majority settles it."""
        answers = self.answers_on(item)
        return any(each != answers[0] for each in answers)


def _joint(question: Question, by_choice: dict[str, Verdict]) -> Verdict:
    consensus = min(verdict.consensus for verdict in by_choice.values())
    if any(verdict.label is None for verdict in by_choice.values()):
        return Verdict(None, consensus)
    ticked = [choice for choice, verdict in by_choice.items() if verdict.label == TICKED]
    return Verdict(question.answer(ticked), consensus)
