"""What follows from a vote: the votes that an item still wants, its tags, and who is barred."""

from dataclasses import replace

from ugcmill.annotate.gold import assignment
from ugcmill.annotate.gold.codebook import parse_codebook
from ugcmill.annotate.gold.load import load_study
from ugcmill.annotate.gold.study import Study
from ugcmill.annotate.gold.tags import update_tags
from ugcmill.core.gold import Channel, GoldSet, Item, Method, Rater, Standing, Vote
from ugcmill.storage.database import Connection
from ugcmill.storage.gold import leases, sets, votes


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


def should_bar(connection: Connection, gold_set: GoldSet, rater: Rater) -> bool:
    """Say whether a rater is now to be barred for missing gold questions."""
    answered = votes.gold_answers(connection, rater, after=rater.forgiven)
    score = assignment.gold_score(answered, parse_codebook(gold_set.codebook))
    return rater.counted and score.fails(gold_set.rules.bar)


def is_final(vote: Vote | None, item: Item, gold_set: GoldSet) -> bool:
    """Say whether a vote is a miss in the browser, which stands since the answer was shown."""
    if not (vote and vote.answers and item.key and vote.channel == Channel.BROWSER):
        return False
    return not parse_codebook(gold_set.codebook).passes(vote.answers, item.key)
