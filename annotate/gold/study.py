"""A gold set with all its votes, and the labels that follow from them."""

import math
from collections import defaultdict
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from ugcmill.annotate.gold.assignment import votes_wanted
from ugcmill.annotate.gold.codebook import Codebook, Question, parse_codebook
from ugcmill.annotate.gold.consensus import Ballot, Verdict, verdicts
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
    def _barred(self) -> set[int]:
        return {rater.id for rater in self.raters if rater.barred}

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
        return bool(vote.answers) and vote.rater not in self._barred and vote.item not in self.keys

    def votes_on(self, item: Item) -> list[Vote]:
        """With skips, but without the votes of barred raters."""
        return [vote for vote in self._by_item[item.code] if vote.rater not in self._barred]

    def answers_on(self, item: Item) -> list[Answers]:
        return [vote.answers for vote in self.votes_on(item) if vote.answers]

    def anyone_left(self, item: Item) -> bool:
        """Whether an item is untouched, or an active rater has yet to answer or skip it."""
        seen_by = {vote.rater for vote in self.votes_on(item)}
        return not seen_by or not self._active <= seen_by

    def wanted(self, item: Item) -> int:
        return votes_wanted(item, self.answers_on(item), self.gold_set.rules)

    def ballots(self, question: Question, first: int | None = None) -> list[Ballot]:
        """The answers to a question among all of each item's counted votes, or the `first`."""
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
        return verdicts(self.ballots(question), rules.method, rules.threshold, max(asked, 1))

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
        return Outcome(item, state, labels, consensus)
