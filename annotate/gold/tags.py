"""A gold set's labels as tags of the corpus's posts. They follow every vote and decision."""

from collections.abc import Sequence

from ugcmill.annotate.gold.codebook import Question, parse_codebook
from ugcmill.annotate.gold.study import Outcome
from ugcmill.core.annotations import AnalysisInfo, AnalysisKind, Origin
from ugcmill.core.formats.cells import label_key
from ugcmill.core.gold import REVIEW_PREFIX, GoldSet
from ugcmill.core.tags import tag_name
from ugcmill.storage.annotations import drop_analysis
from ugcmill.storage.database import Connection
from ugcmill.storage.posts.context import numbers_of
from ugcmill.storage.tags import save_tags, source_values


def tag_of(set_name: str, question: str) -> str:
    """Name the tag for a question. One that is just called "label" takes its set's name."""
    return tag_name(set_name if question == "label" else question)


def _source(gold_set: GoldSet, question: Question) -> AnalysisInfo:
    name, tag = f"gold:{gold_set.name}:{question.name}", tag_of(gold_set.name, question.name)
    return AnalysisInfo(name, gold_set.name, AnalysisKind.TAG, tag=tag, origin=Origin.GOLD)


def gives_tags(gold_set: GoldSet) -> bool:
    """Say whether a set's labels are tags. A moderator's decisions are flags."""
    return not gold_set.name.startswith(REVIEW_PREFIX)


def update_tags(connection: Connection, gold_set: GoldSet, outcomes: Sequence[Outcome]) -> None:
    """Make the tags of these items' posts what the outcomes say."""
    labels = {each.item.block_id: each.labels for each in outcomes if each.item.block_id}
    numbers = numbers_of(connection, list(labels))
    for question in parse_codebook(gold_set.codebook).questions if gives_tags(gold_set) else ():
        source, changes = _source(gold_set, question), dict[int, list[str] | None]()
        stored = source_values(connection, source.name, list(numbers.values()))
        for id_, number in numbers.items():
            answer = labels[id_].get(question.name)
            values = None if answer is None else list(map(label_key, question.chosen(answer)))
            if values != stored.get(number):
                changes[number] = values
        if changes:
            save_tags(connection, source, changes)


def drop_tags(connection: Connection, gold_set: GoldSet) -> None:
    """Take a set's labels off the posts."""
    for question in parse_codebook(gold_set.codebook).questions:
        drop_analysis(connection, _source(gold_set, question).name)
