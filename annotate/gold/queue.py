"""A rater's queue: assigning items, and taking votes.

Each step is one transaction and can be repeated, so a browser may resend it until it hears back.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import timedelta

from ugcmill.annotate.gold import assignment
from ugcmill.annotate.gold.codebook import parse_codebook
from ugcmill.annotate.gold.load import load_study
from ugcmill.annotate.gold.masking import masked
from ugcmill.annotate.gold.study import Study
from ugcmill.annotate.gold.tags import update_tags
from ugcmill.core.errors import NotFoundError, UsageError
from ugcmill.core.gold import Answers, Channel, GoldSet, Item, Method, Rater, Standing, Vote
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


def recount(connection: Connection, gold_set: GoldSet, item: Item) -> None:
    """Note the votes that an item still wants, and its tags. Call it when its votes change."""
    raters, cast = sets.raters_of(connection, gold_set), votes.votes_on(connection, item)
    study = Study(gold_set, [item], raters, cast)
    sets.save_wanted(connection, {item.code: study.wanted(item)})
    # Under Dawid-Skene one vote can move any label, but only a complete item is worth that work.
    if gold_set.rules.method == Method.DAWID_SKENE and any(o.consensus for o in study.outcomes):
        study = load_study(connection, gold_set)
    update_tags(connection, gold_set, study.outcomes)


def recount_all(connection: Connection, gold_set: GoldSet) -> None:
    """Note the wanted votes and the tags of every item. Call it when rules or raters change."""
    study = load_study(connection, gold_set)
    sets.save_wanted(connection, {item.code: study.wanted(item) for item in study.items})
    update_tags(connection, gold_set, study.outcomes)


def set_standing(connection: Connection, rater: Rater, to: Standing) -> Rater:
    """Bar or reinstate a rater. Call `recount_all` after this, since other votes then count."""
    rater = replace(rater, standing=to)
    if to == Standing.REINSTATED:
        rater = replace(rater, forgiven=votes.last_vote_number(connection, rater))
    sets.save_rater(connection, rater)
    if rater.barred:
        leases.release(connection, rater)
    return rater


def fails(connection: Connection, gold_set: GoldSet, rater: Rater) -> bool:
    """Say whether a rater is now to be barred for missing gold questions."""
    answered = votes.gold_answers(connection, rater, after=rater.forgiven)
    score = assignment.gold_score(answered, parse_codebook(gold_set.codebook))
    return rater.counted and score.fails(gold_set.rules.bar)


def is_final(vote: Vote | None, item: Item, gold_set: GoldSet) -> bool:
    """Say whether a vote is a miss in the browser, which stands since the answer was shown."""
    if not (vote and vote.answers and item.key and vote.channel == Channel.BROWSER):
        return False
    return not parse_codebook(gold_set.codebook).passes(vote.answers, item.key)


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
            if item.key and fails(connection, gold_set, rater):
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
    """The rater as of this transaction: the owner may have acted since they were let in."""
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
