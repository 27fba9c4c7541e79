"""Items with their votes, and the owner's decisions on them: one by one, or in a sheet."""

import textwrap
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from ugcmill.annotate.gold import sheets
from ugcmill.annotate.gold.codebook import Question
from ugcmill.annotate.gold.import_votes import read_item_table
from ugcmill.annotate.gold.load import find_set, load_study, read_study
from ugcmill.annotate.gold.masking import mask_for, masked
from ugcmill.annotate.gold.recount import recount, recount_all
from ugcmill.annotate.gold.sets import typed_answers
from ugcmill.annotate.gold.study import Outcome, State, Study
from ugcmill.core.errors import NotFoundError, UgcmillError, UsageError
from ugcmill.core.formats.cells import label_key
from ugcmill.core.formats.files import atomic_write
from ugcmill.core.gold import Answers, Channel, Item
from ugcmill.core.privacy.mask import Mask
from ugcmill.storage.gold import sets
from ugcmill.storage.store import Store

SPLIT, NOTED = "split", "noted"
VIEWS = (*State, SPLIT, NOTED)
LEAVE_OUT = "leave out"  # in place of an answer, in a sheet of decisions


@dataclass(frozen=True, slots=True)
class Opinion:
    rater: str
    answers: Answers
    note: str


@dataclass(frozen=True, slots=True)
class Case:
    """An item with its votes, as the owner sees it."""

    item: Item  # masked
    state: State
    labels: Answers
    opinions: list[Opinion]
    more_coming: bool  # a rater may yet settle it

    def voters(self, question: Question, label: str) -> list[str]:
        """List the raters who chose a label."""
        return [
            one.rater
            for one in self.opinions
            if label in question.chosen(one.answers.get(question.name))
        ]


def listed(study: Study, view: str | None) -> list[Outcome]:
    """List all items, those in a state, those on which votes differ, or those with a note."""
    if view == SPLIT:
        return [outcome for outcome in study.outcomes if study.is_split(outcome.item)]
    if view == NOTED:
        return [o for o in study.outcomes if any(vote.note for vote in study.votes_on(o.item))]
    return [outcome for outcome in study.outcomes if view in (None, outcome.state)]


def noted_gold_questions(study: Study) -> list[Outcome]:
    """List the gold questions with a note. That of a barred rater may say that the key is wrong."""
    noted = {vote.item for vote in study.votes if vote.note and vote.channel != Channel.MODEL}
    asked = (item for item in study.items if item.key and item.code in noted)
    return [Outcome(item, State.ADJUDICATED, item.key or {}, {}) for item in asked]


def case(study: Study, outcome: Outcome, mask: Mask | None) -> Case:
    """Put an item together with its votes."""
    item = outcome.item
    votes = study.votes_on(item)
    if item.key:
        votes = [v for v in study.votes if v.item == item.code and v.channel != Channel.MODEL]
    return Case(
        masked(item, mask),
        outcome.state,
        outcome.labels,
        [Opinion(study.names[vote.rater], vote.answers, vote.note) for vote in votes],
        more_coming=study.wanted(item) > 0 and study.anyone_left(item),
    )


def find_outcome(study: Study, item: str) -> Outcome:
    """Find an item by its code or id."""
    if outcome := _outcomes(study).get(item):
        return outcome
    raise NotFoundError(f'"{study.gold_set.name}" has no item {item}.')


def next_dispute(study: Study, after: str | None = None) -> str | None:
    """Find the code of the next disputed item, going round to the start."""
    codes = [outcome.item.code for outcome in study.outcomes]
    start = codes.index(after) + 1 if after in codes else 0
    turn = study.outcomes[start:] + study.outcomes[:start]
    return next((outcome.item.code for outcome in turn if outcome.state == State.DISPUTED), None)


def adjudicate(corpus: Store, name: str, item: str, typed: Mapping[str, str] | None) -> None:
    """Settle an item, by its code or id. No answers leave it out; None takes a decision back."""
    with corpus.database.write() as connection:
        study = load_study(connection, find_set(connection, name))
        outcome = find_outcome(study, item)
        try:
            decision = typed and _decision(study, outcome, typed)
        except ValueError as error:
            raise UsageError(f"{error}.") from None
        sets.save_decision(connection, outcome.item, decision)
        recount(connection, study.gold_set, replace(outcome.item, decision=decision))


def _outcomes(study: Study) -> dict[str, Outcome]:
    return {key: each for each in study.outcomes for key in (each.item.id, each.item.code)}


def _decision(study: Study, outcome: Outcome, typed: Mapping[str, str]) -> Answers:
    """Read typed answers as a decision. Undisputed questions keep their label by default."""
    for name in typed:
        study.codebook.question(name)
    given = {name: answer for name, answer in typed.items() if answer}
    return study.codebook.read({**outcome.labels, **given}, strict=False)


def votes_in_words(study: Study, one: Case) -> list[str]:
    """Write a line for each vote on a case."""
    questions = [question.name for question in study.codebook.questions]

    def said(answers: Answers) -> str:
        named = (f"{name}={answers[name]}" for name in questions if name in answers)
        return " ".join(answers.values() if len(questions) == 1 else named) or "skipped"

    return [
        f"{each.rater}: {said(each.answers)}{f' ({each.note})' * bool(each.note)}"
        for each in one.opinions
    ]


def write_disputes(corpus: Store, name: str, path: Path) -> int:
    """Write the disputed items with their votes as a sheet to fill in, and count them."""
    sheets.check_new_sheet(path)
    study, mask = read_study(corpus, name), corpus.mask()
    cases = [case(study, outcome, mask) for outcome in listed(study, State.DISPUTED)]
    if not cases:
        raise UgcmillError(f'No item of "{name}" is disputed.')
    questions = [question.name for question in study.codebook.questions]
    context = sheets.context_of(cases[0].item, study.codebook)
    rows = [["item", *context, "text", "votes", *questions]]
    for one in cases:
        votes = mask_for(one.item, mask).text("\n".join(votes_in_words(study, one)), one.item.site)
        texts = [*sheets.context_of(one.item, study.codebook).values(), one.item.text, votes]
        settled = (one.labels.get(question, "") for question in questions)
        rows.append([one.item.code, *map(sheets.fitted_cell, texts), *settled])
    how = f'Fill in the empty answers. To leave an item out, write "{LEAVE_OUT}" as its answer.'
    with atomic_write(path) as draft:
        draft.write_bytes(sheets.sheet_bytes(path, rows, study.codebook, how))
    return len(cases)


def import_decisions(corpus: Store, name: str, path: Path) -> int:
    """Take all decisions of a sheet or none, and count those that are new."""
    table = read_item_table(path)
    with corpus.database.write() as connection:
        study = load_study(connection, find_set(connection, name))
        first, outcomes = study.codebook.questions[0].name, _outcomes(study)
        if not (table.has(first) or table.has("label")):
            raise UgcmillError(f'{path} has no column "{first}" or "label". Add the decisions.')
        if table.has("rater") or table.has("worker"):
            raise UgcmillError(
                f"{path} holds a rater's votes. Use: ugcmill gold import {name} FILE"
            )
        decisions: dict[str, Answers] = {}
        for row in table.rows:
            key = row["item"] or row["task"] or row["id"]
            try:
                if not (outcome := outcomes.get(key) or outcomes.get(key.removeprefix("'"))):
                    raise ValueError(f'"{name}" has no item "{key[:40]}"')
                decision = _row_decision(study, outcome, typed_answers(row, study.codebook))
                if decision is None:
                    continue
                if decisions.setdefault(outcome.item.code, decision) != decision:
                    raise ValueError("an earlier row decides this item otherwise; keep one")
            except ValueError as error:
                raise UgcmillError(f"{table.where(row)}: {error}. Nothing was imported.") from None
        for code, decision in decisions.items():
            sets.save_decision(connection, outcomes[code].item, decision)
        recount_all(connection, study.gold_set)
    return len(decisions)


def _row_decision(study: Study, outcome: Outcome, typed: Mapping[str, str]) -> Answers | None:
    """Read a sheet's row as a decision, or None if it adds nothing to what is settled."""
    given = {name: answer for name, answer in typed.items() if answer}
    if LEAVE_OUT in map(label_key, given.values()):
        return None if outcome.state == State.DROPPED else {}
    read = {name: study.codebook.question(name).read(answer) for name, answer in given.items()}
    return None if read.items() <= outcome.labels.items() else _decision(study, outcome, read)


def decision_in_words(study: Study, one: Case) -> str:
    """Confirm what the owner has just done with an item."""
    text = textwrap.shorten(one.item.text[:200], 60, placeholder="…")
    if one.item.decision is None:
        return f"Took back your decision on “{text}”."
    asked = (question for question in study.codebook.questions if question.name in one.labels)
    labels = " · ".join(question.caption(one.labels[question.name]) for question in asked)
    return f"Decided “{text}”: {labels}." if labels else f"Left out “{text}”."
