"""A moderator's decisions. Each is a vote in the gold set of the model that it is about."""

from collections.abc import Mapping
from dataclasses import replace

import tomlkit

from ugcmill.annotate.gold.codebook import parse_codebook
from ugcmill.annotate.gold.draw import block_item
from ugcmill.annotate.gold.recount import recount
from ugcmill.core.annotations import DISMISSED, UPHELD, AnalysisInfo
from ugcmill.core.errors import NotFoundError, UsageError
from ugcmill.core.gold import REVIEW_PREFIX, GoldSet, Item, Rater, Vote, VotingRules
from ugcmill.core.stored_block import StoredBlock
from ugcmill.core.text.digests import text_digest
from ugcmill.storage.annotations import all_analyses
from ugcmill.storage.database import Connection
from ugcmill.storage.gold import sets, votes
from ugcmill.storage.gold.sets import item_with
from ugcmill.storage.posts.read import find_block
from ugcmill.storage.review import Flag, drop_review, flags_of, save_review
from ugcmill.storage.store import Store

RATER = "moderator"
QUESTION = "label"


def set_name(model: str) -> str:
    """Name the gold set that holds the decisions on a model's flags."""
    return REVIEW_PREFIX + model


def _codebook(model: AnalysisInfo) -> str:
    question = {
        "name": QUESTION,
        "prompt": f"Should {model.name} flag this post?",
        "choices": [
            {"label": model.positive, "title": "Flag it"},
            {"label": model.negative, "title": "Let it pass"},
        ],
    }
    title = f"Decisions on the flags of {model.name}"
    return tomlkit.dumps({"title": title, "context": ["story", "parent"], "questions": [question]})


def _set_of(connection: Connection, model: AnalysisInfo) -> GoldSet:
    name = set_name(model.name)
    gold_set = next((one for one in sets.all_sets(connection) if one.name == name), None)
    if gold_set is None:
        gold_set = sets.add_set(
            connection, name, _codebook(model), VotingRules(votes=1, max_votes=1)
        )
        draw = f"the posts that a moderator reviewed, as the model {model.name} ranked them"
        sets.save_set(connection, replace(gold_set, draws=(draw,)))
    questions = parse_codebook(gold_set.codebook).questions
    if [(each.name, len(each.labels)) for each in questions] != [(QUESTION, 2)]:
        raise UsageError(f'The gold set "{name}" asks other questions. Export it, then delete it.')
    return gold_set


def _moderator(connection: Connection, gold_set: GoldSet) -> Rater:
    known = (rater for rater in sets.raters_of(connection, gold_set) if rater.name == RATER)
    return next(known, None) or sets.add_rater(connection, gold_set, RATER)


def judged_text(block: StoredBlock, flag: Flag) -> str | None:
    """Give the text that a flag is about, with or without quotes. None if it was edited since."""
    texts = (block.own_text, block.text)
    return next((text for text in texts if text_digest(text) == flag.digest), None)


def _item(connection: Connection, gold_set: GoldSet, block: StoredBlock) -> Item:
    digest = text_digest(block.own_text)
    code = item_with(connection, gold_set.id, "digest", digest)
    if known := code and sets.find_item(connection, gold_set, code):
        return known
    item = block_item(connection, block)
    if item_with(connection, gold_set.id, "id", block.id):  # its text before an edit has the id
        item = replace(item, id=f"{block.id}-{digest[:8]}")
    sets.add_items(connection, gold_set, [item])
    return item


def decide(corpus: Store, block_id: str, decisions: Mapping[str, bool | None]) -> None:
    """Store a decision for each model: True upholds, False dismisses, None takes one back."""
    with corpus.database.write() as connection:
        block = find_block(connection, block_id)
        flags = {flag.model: flag for flag in flags_of(connection, block_id)}
        if block is None or not decisions.keys() <= flags.keys():
            raise NotFoundError("That post or flag is no longer there. Reload the page.")
        for model in all_analyses(connection):
            if model.name not in decisions:
                continue
            if (text := judged_text(block, flags[model.name])) is None:
                raise UsageError("This post has been edited since. Reload the page.")
            _vote(connection, model, replace(block, own_text=text), decisions[model.name])


def _vote(
    connection: Connection, model: AnalysisInfo, block: StoredBlock, right: bool | None
) -> None:
    gold_set = _set_of(connection, model)
    item, rater = _item(connection, gold_set, block), _moderator(connection, gold_set)
    positive, negative = parse_codebook(gold_set.codebook).question(QUESTION).labels
    vote = Vote(item.code, rater.id, {QUESTION: positive if right else negative})
    votes.save_votes(connection, [vote])
    save_review(connection, model.name, item.digest, UPHELD if right else DISMISSED, item.code)
    if right is None:
        votes.delete_vote(connection, vote)
        drop_review(connection, model.name, item.digest)
    recount(connection, gold_set, item)
