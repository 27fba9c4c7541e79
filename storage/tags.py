"""Tags: annotations whose keys are the values of a tag, from a person, a gold set or a model."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import sqlalchemy as sa

from ugcmill.core.annotations import AnalysisInfo, Origin
from ugcmill.core.batches import batched
from ugcmill.core.tags import tag_annotations
from ugcmill.storage.annotations import (
    IS_KEYED,
    Analysed,
    analyses,
    annotations,
    drop_annotations,
    save_analyses,
    save_annotations,
)
from ugcmill.storage.database import Connection

BATCH = 2000


def _precedence(of: sa.FromClause) -> sa.ColumnElement[Any]:
    """Lower for the origin that wins, as `core.tags.tags_of` has it."""
    places = {origin.value: str(place) for place, origin in enumerate(Origin)}
    return sa.case(places, value=of.c.origin).concat(of.c.name)


def _is_overruled() -> sa.ColumnElement[bool]:
    """For `annotations` joined with `analyses`: a better origin gave the post this tag too."""
    said, other = annotations.alias(), analyses.alias()
    has_spoken = sa.exists().where(
        said.c.block_number == annotations.c.block_number,
        said.c.analysis == other.c.name,
        said.c.key == "",
        said.c.label.is_not(None),
    )
    return sa.exists().where(
        other.c.tag == analyses.c.tag,
        other.c.name != analyses.c.name,
        _precedence(other) < _precedence(analyses),
        has_spoken.correlate(annotations, other),
    )


def tag_values(name: str) -> sa.Select[int, str, str]:
    """Select `block_number`, `value` and `origin` for each value that a block has of a tag."""
    sources = sa.select(analyses.c.name).where(analyses.c.tag == name).correlate(None)
    query = sa.select(
        annotations.c.block_number, annotations.c.key.label("value"), analyses.c.origin
    )
    query = query.join_from(annotations, analyses).correlate(None)
    return query.where(IS_KEYED, annotations.c.analysis.in_(sources), ~_is_overruled())


def with_tag(name: str, values: Collection[str]) -> sa.Select[Any]:
    """Select the numbers of the blocks with any of these values of a tag."""
    found = tag_values(name).where(annotations.c.key.in_(values))
    return found.with_only_columns(annotations.c.block_number)


def known_tags(connection: Connection) -> dict[str, list[str]]:
    """List the values in use of each tag. This takes one step in the index for each."""
    known: dict[str, set[str]] = defaultdict(set)
    sources = sa.select(analyses.c.name, analyses.c.tag).where(analyses.c.tag.is_not(None))
    for source, tag in connection.execute(sources).all():
        first = sa.select(sa.func.min(annotations.c.key))
        first, key = first.where(IS_KEYED, annotations.c.analysis == source), ""
        while key := connection.scalar(first.where(annotations.c.key > key)):
            known[tag].add(key)
    return {tag: sorted(known[tag]) for tag in sorted(known)}


def save_tags(
    connection: Connection, info: AnalysisInfo, values: Mapping[int, Sequence[str] | None]
) -> None:
    """Give blocks, by number, their values of a tag from one source. None takes that back."""
    save_analyses(connection, [info])
    for batch in batched(values.items(), BATCH):
        drop_annotations(connection, info.name, [n for n, given in batch if given is None])
        new = [
            Analysed(n, "", "", tag_annotations(given)) for n, given in batch if given is not None
        ]
        save_annotations(connection, info, new)


def source_values(
    connection: Connection, source: str, numbers: Sequence[int]
) -> dict[int, list[str]]:
    """Give the values from one source, for each of these blocks that it has spoken of."""
    query = sa.select(annotations.c.block_number, annotations.c.key).order_by(annotations.c.rank)
    found: dict[int, list[str]] = {}
    for batch in batched(numbers, BATCH):
        these = annotations.c.block_number.in_(batch)
        for number, key in connection.execute(query.where(these, annotations.c.analysis == source)):
            found.setdefault(number, []).extend(filter(None, [key]))
    return found


def peoples_values(connection: Connection, name: str) -> dict[int, list[str]]:
    """Give the values of a tag that blocks have by hand or from a gold set, by block number."""
    query = sa.select(annotations.c.block_number, annotations.c.key).join_from(
        annotations, analyses
    )
    query = query.where(analyses.c.tag == name, analyses.c.origin != Origin.MODEL, ~_is_overruled())
    found: dict[int, list[str]] = {}
    for number, key in connection.execute(query.order_by(annotations.c.rank)):
        found.setdefault(number, []).extend(filter(None, [key]))
    return found
