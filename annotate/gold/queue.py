"""A rater's queue: assigning items, and taking votes.

Each step is one transaction and can be repeated, so a browser may resend it until it hears back.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import timedelta

from ugcmill.annotate.gold import assignment
from ugcmill.annotate.gold.codebook import parse_codebook
from ugcmill.annotate.gold.masking import masked
from ugcmill.annotate.gold.recount import is_final, recount, recount_all, set_standing, should_bar
from ugcmill.core.errors import NotFoundError, UsageError
from ugcmill.core.gold import Answers, GoldSet, Item, Rater, Standing, Vote
from ugcmill.core.records import now
from ugcmill.storage.database import Connection
from ugcmill.storage.gold import leases, sets, votes
from ugcmill.storage.store import Store

BATCH = 3  # items that a browser has ready
LEASE = timedelta(minutes=10)
MAX_NOTE = 2000
ALREADY_ANSWERED = "You had already answered that item elsewhere. Your first answer stands."


@dataclass(frozen=True, slots=True)
class Card:
    """All that a rater may see of an item."""

    code: str
    text: str
    story: str | None
    parent_text: str | None
    lang: str | None
    note: str = ""


@dataclass(frozen=True, slots=True)
class Miss:
    text: str
    given: Answers
    right: Answers
    explanation: str | None


@dataclass(frozen=True, slots=True)
class Queue:
    cards: list[Card]
    done: int
    left: int  # an estimate, since others rate too
    can_undo: str | None  # the code of the latest vote
    barred: bool
    waiting: int = 0  # items that are leased to others, and that may yet come free
    miss: Miss | None = None
    notice: str | None = None


def assign_items(
    connection: Connection, rater: Rater, size: int | None, duration: timedelta
) -> list[Item]:
    """Fill a rater's batch to `size` items, or with all that are free, and lease it to them."""
    if not rater.active:
        return []
    moment = now()
    batch = leases.leased_items(connection, rater, moment)
    if size is None or len(batch) < size:
        room = size and size - len(batch)
        fresh = leases.free_items(connection, rater, moment, room)
        leased_gold = [item for item in batch if item.key]
        gold = [
            item for item in leases.unanswered_gold(connection, rater) if item not in leased_gold
        ]
        items, asked = _assigned(connection, rater)
        so_far = assignment.Assignment(items + len(batch), asked + len(leased_gold))
        last = room is None or len(fresh) < room
        batch += assignment.mix_in_gold(fresh, gold, so_far, rater.id, last=last)
    leases.release(connection, rater, ended_by=moment)
    leases.lease(connection, rater, batch, moment + duration)
    return batch


def _assigned(connection: Connection, rater: Rater) -> assignment.Assignment:
    asked = len(votes.gold_answers(connection, rater))
    return assignment.Assignment(votes.count_votes(connection, rater), asked)


def open_queue(corpus: Store, rater: Rater) -> Queue:
    """Lease a rater's next items, and give them masked."""
    with corpus.database.write() as connection:
        rater = _current(connection, rater)
        batch = assign_items(connection, rater, BATCH, LEASE)
    return _queue(corpus, rater, batch)


def cast_vote(
    corpus: Store,
    rater: Rater,
    code: str,
    typed: Mapping[str, str],
    note: str = "",
    seconds: float | None = None,
) -> Queue:
    """Store a vote, or with no answers a skip. It is on disk when this returns."""
    with corpus.database.write() as connection:
        rater = _current(connection, rater)
        gold_set = sets.set_of(connection, rater)
        item = _item(connection, gold_set, code)
        try:
            answers = typed and parse_codebook(gold_set.codebook).read(typed)
        except ValueError as error:
            raise UsageError(f"{error}.") from None
        vote = votes.find_vote(connection, item, rater)
        # Two windows may show one item. Only Undo takes an answer back.
        clashes = bool(vote and vote.answers and vote.answers != answers)
        if vote is None or not (clashes or is_final(vote, item, gold_set)):
            vote = Vote(code, rater.id, answers, note.strip()[:MAX_NOTE], seconds)
            votes.save_votes(connection, [vote])
            recount(connection, gold_set, item)
            if item.key and should_bar(connection, gold_set, rater):
                rater = set_standing(connection, rater, Standing.BARRED)
                recount_all(connection, gold_set)
        batch = assign_items(connection, rater, BATCH, LEASE)
    queue = _queue(corpus, rater, batch)
    if item.key and is_final(vote, item, gold_set):
        text = masked(item, corpus.mask()).text
        return replace(queue, miss=Miss(text, vote.answers, item.key, item.explanation))
    return replace(queue, notice=ALREADY_ANSWERED) if clashes else queue


def undo_vote(corpus: Store, rater: Rater, code: str) -> Queue:
    """Take a vote back, and put its item first in the queue, with the note that it had."""
    with corpus.database.write() as connection:
        rater = _current(connection, rater)
        gold_set = sets.set_of(connection, rater)
        item = _item(connection, gold_set, code)
        vote = votes.find_vote(connection, item, rater)
        batch = assign_items(connection, rater, BATCH, LEASE)
        if vote and rater.active and not is_final(vote, item, gold_set):
            votes.delete_vote(connection, vote)
            recount(connection, gold_set, item)
            batch = [item, *batch]
            leases.lease(connection, rater, batch, now() + LEASE)
    queue = _queue(corpus, rater, batch)
    cards = [replace(c, note=vote.note) if vote and c.code == code else c for c in queue.cards]
    return replace(queue, cards=cards)


def _current(connection: Connection, rater: Rater) -> Rater:
    """Read a rater again, since the owner may have acted after they were let in."""
    current = sets.find_rater(connection, rater.id)
    if current is None:
        raise NotFoundError("This set has been deleted.")
    return current


def _item(connection: Connection, gold_set: GoldSet, code: str) -> Item:
    item = sets.find_item(connection, gold_set, code)
    if item is None:
        raise NotFoundError("That item is no longer in the set.")
    return item


def _undoable(connection: Connection, rater: Rater) -> str | None:
    code = votes.latest_item(connection, rater)
    if code is None or not rater.active:
        return None
    gold_set = sets.set_of(connection, rater)
    item = _item(connection, gold_set, code)
    return None if is_final(votes.find_vote(connection, item, rater), item, gold_set) else code


def _queue(corpus: Store, rater: Rater, batch: list[Item]) -> Queue:
    with corpus.database.read() as connection:
        so_far = _assigned(connection, rater)
        items = leases.count_open(connection, rater, now())
        gold = assignment.gold_to_come(
            items, len(leases.unanswered_gold(connection, rater)), so_far
        )
        can_undo = _undoable(connection, rater)
        waiting = 0 if batch else leases.count_leased_to_others(connection, rater, now())
    mask = corpus.mask()
    shown = [masked(item, mask) for item in batch[:BATCH]]
    return Queue(
        cards=[Card(i.code, i.text, i.story, i.parent_text, i.lang) for i in shown],
        done=so_far.items,
        left=max(items + gold, len(batch)) if batch else 0,
        can_undo=can_undo,
        barred=rater.barred,
        waiting=waiting,
    )
