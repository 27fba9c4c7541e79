"""What analyses said of each block, and what a moderator said of their flags."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import asdict, fields
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy import Boolean, Column, Float, ForeignKey, Table

from ugcmill.core.annotations import (
    UPHELD,
    WHOLE_POST,
    AnalysisInfo,
    AnalysisKind,
    Annotation,
    Result,
)
from ugcmill.storage.database import Connection, save_rows
from ugcmill.storage.encodings import drop_encodings
from ugcmill.storage.gold.schema import items
from ugcmill.storage.schema import (
    Integer,
    Text,
    blocks,
    is_filled,
    metadata,
    optional_index,
    partial_index,
)

analyses = Table(
    "analyses",
    metadata,
    Column("name", Text, primary_key=True),
    Column("version", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("threshold", Float),
    Column("positive", Text, nullable=False),
    Column("negative", Text, nullable=False),
    Column("tag", Text),
    Column("origin", Text, nullable=False),
    Column("complete_version", Text),  # the one that has read every post; see unread.py
)

# Every block that an analysis has read has a row for the whole post, even if it says nothing.
annotations = Table(
    "annotations",
    metadata,
    Column("block_number", ForeignKey("blocks.number", ondelete="CASCADE"), primary_key=True),
    Column("analysis", ForeignKey("analyses.name"), primary_key=True),
    Column("key", Text, primary_key=True),
    Column("rank", Integer, nullable=False),  # 0 for the whole post, 1 for its main key, and so on
    Column("score", Float),
    Column("label", Text),
    Column("span_start", Integer),
    Column("span_end", Integer),
    Column("confidence", Float),
    Column("flagged", Boolean, nullable=False),
    Column("words", sa.JSON(none_as_null=True)),
    # Only the row for the whole post has these.
    Column("version", Text),
    Column("digest", Text),  # of the text, and shared by its copies
    Column("basis", Text),  # a hash of all that the analysis was shown
    sqlite_with_rowid=False,
)
_NO_KEY = sa.literal_column("''", Text)  # a bound one would not match the index
IS_KEYED = annotations.c.key != _NO_KEY
IS_WHOLE_POST = annotations.c.key == _NO_KEY
IS_FLAGGED = annotations.c.flagged == sa.true()
partial_index("annotations_keyed", IS_KEYED, *annotations.c["analysis", "key"])
partial_index("annotations_flagged", IS_FLAGGED, annotations.c.analysis)
optional_index(annotations.c.digest)

# A decision is about a text, so it holds for its copies and lapses with an edit.
reviews = Table(
    "reviews",
    metadata,
    Column("model", Text, primary_key=True),
    Column("digest", Text, primary_key=True),
    Column("decision", Text, nullable=False),
    Column("item", ForeignKey(items.c.code, ondelete="CASCADE"), nullable=False, index=True),
)

REVIEWED = annotations.outerjoin(
    reviews,
    (reviews.c.model == annotations.c.analysis) & (reviews.c.digest == annotations.c.digest),
)
# On `REVIEWED`. The moderator has the last word.
IS_UPHELD = reviews.c.decision == UPHELD
IS_ACTIVE_FLAG = sa.case((reviews.c.decision.is_(None), annotations.c.flagged), else_=IS_UPHELD)
# Holds wherever there is a decision, and lets the few of those lead to their annotations.
MAY_BE_REVIEWED = is_filled(annotations.c.digest) & annotations.c.digest.in_(
    sa.select(reviews.c.digest).correlate(None)
)
OF_BLOCK = annotations.c.block_number == blocks.c.number


class Analysed(NamedTuple):
    """What an analysis said of one block, and of which text."""

    block_number: int
    digest: str
    basis: str
    annotations: Sequence[Annotation]


def row_of(analysis: str) -> sa.ColumnElement[bool]:
    """Give the condition that joins a block with what an analysis said of it as a whole."""
    return OF_BLOCK & (annotations.c.analysis == analysis) & (annotations.c.key == WHOLE_POST)


def score_of(analysis: str) -> sa.ScalarSelect[Any]:
    """Give a block's score as a column, for a query on `blocks`."""
    query = sa.select(annotations.c.score).where(row_of(analysis))
    return query.correlate(blocks).scalar_subquery()


def has_score(analysis: str, low: float, high: float) -> sa.ColumnElement[bool]:
    """Select the blocks whose score lies from `low` to `high`."""
    within = annotations.c.score.between(low, high)
    return sa.exists().where(row_of(analysis), within).correlate(blocks)


def with_key(
    analysis: str, keys: Collection[str], scores: tuple[float, float] | None = None
) -> sa.Select[Any]:
    """Select the numbers of the blocks with one of these keys. `scores` bounds that key's score."""
    found = sa.select(annotations.c.block_number)
    found = found.where(IS_KEYED, annotations.c.analysis == analysis, annotations.c.key.in_(keys))
    return found.where(annotations.c.score.between(*scores)) if scores else found


def is_analysed(analysis: str, version: str | None = None) -> sa.ColumnElement[bool]:
    """Select the blocks that an analysis has read, in any version or in that one."""
    current = [annotations.c.version == version] if version else []
    return sa.exists().where(row_of(analysis), *current).correlate(blocks)


_OF_NUMBERS = annotations.c.block_number.in_(sa.bindparam("numbers", expanding=True))
_WHOLE_POSTS = (
    sa.select(*annotations.c["block_number", "analysis", "score", "flagged", "label", "version"])
    .add_columns(reviews.c.decision)
    .select_from(REVIEWED)
    .where(_OF_NUMBERS, IS_WHOLE_POST)
    .order_by(*annotations.primary_key)
)
_KEYED = (
    sa.select(*annotations.c["block_number", "analysis", "key", "score", "label"])
    .add_columns(*annotations.c["span_start", "span_end", "confidence", "words"])
    .where(_OF_NUMBERS, annotations.c.rank > 0)
    .order_by(annotations.c.rank)
)


def results_of(connection: Connection, numbers: Sequence[int]) -> dict[int, dict[str, Result]]:
    """Read what each analysis said of each of these blocks."""
    keyed: dict[tuple[int, str], tuple[Annotation, ...]] = defaultdict(tuple)
    for row in connection.execute(_KEYED, {"numbers": numbers}).all():
        number, analysis, key, score, label, start, end, confidence, words = row
        span = None if start is None else (start, end)
        keyed[number, analysis] += (Annotation(key, score, label, span, confidence, words=words),)
    results: dict[int, dict[str, Result]] = {number: {} for number in numbers}
    rows = connection.execute(_WHOLE_POSTS, {"numbers": numbers}).all()
    for number, analysis, score, flagged, cause, version, review in rows:
        parts = keyed.get((number, analysis), ())
        results[number][analysis] = Result(score, flagged, cause, version, review, parts)
    return results


def analysed_before(
    connection: Connection, numbers: Sequence[int]
) -> set[tuple[int, str, str, str]]:
    """Give the block number, analysis, version and basis of each reading of these blocks."""
    query = sa.select(*annotations.c["block_number", "analysis", "version", "basis"])
    rows = connection.execute(query.where(_OF_NUMBERS, IS_WHOLE_POST), {"numbers": numbers})
    return set(map(tuple, rows))


def all_analyses(connection: Connection, *kinds: AnalysisKind) -> list[AnalysisInfo]:
    """List the analyses that the corpus has, or only those of some kinds."""
    query = sa.select(*(analyses.c[field.name] for field in fields(AnalysisInfo)))
    query = query.where(analyses.c.kind.in_(kinds or tuple(AnalysisKind)))
    return [AnalysisInfo(*row) for row in connection.execute(query.order_by(analyses.c.name))]


def flag_names(connection: Connection) -> list[str]:
    """List the analyses that flag."""
    return [each.name for each in all_analyses(connection, AnalysisKind.FLAG)]


def scoring_names(connection: Connection) -> list[str]:
    """List the analyses whose scores are columns of a table."""
    return [each.name for each in all_analyses(connection, AnalysisKind.SCORE, AnalysisKind.FLAG)]


def save_analyses(connection: Connection, infos: Sequence[AnalysisInfo]) -> None:
    """Add analyses, or note their new versions."""
    save_rows(connection, analyses, [asdict(info) for info in infos])


def drop_analysis(connection: Connection, name: str) -> None:
    """Delete an analysis and its annotations. Review decisions are a person's work, and stay."""
    connection.execute(annotations.delete().where(annotations.c.analysis == name))
    connection.execute(analyses.delete().where(analyses.c.name == name))


def drop_other_versions(connection: Connection, info: AnalysisInfo) -> None:
    """Delete the scores of the version that an analysis had so far, if this is another one."""
    old = connection.scalar(sa.select(analyses.c.version).where(analyses.c.name == info.name))
    if old not in (None, info.version):
        theirs = annotations.c.analysis == info.name, annotations.c.version == old
        connection.execute(annotations.delete().where(*theirs))
        save_analyses(connection, [info])
        _end_other_versions(connection, info)


def _end_other_versions(connection: Connection, info: AnalysisInfo) -> None:
    other = analyses.c.name == info.name, analyses.c.complete_version != info.version
    connection.execute(analyses.update().where(*other).values(complete_version=None))


def drop_annotations(connection: Connection, analysis: str, numbers: Sequence[int]) -> None:
    """Delete what an analysis said of these blocks."""
    theirs = annotations.delete().where(_OF_NUMBERS, annotations.c.analysis == analysis)
    connection.execute(theirs, {"numbers": numbers})


def drop_spans(connection: Connection, numbers: Sequence[int]) -> None:
    """Delete the results that point into these blocks' texts, since those have changed."""
    drop_encodings(connection, numbers)
    owners = sa.select(*annotations.c["block_number", "analysis"]).distinct()
    owners = owners.where(_OF_NUMBERS, annotations.c.span_start.is_not(None))
    for number, analysis in connection.execute(owners, {"numbers": numbers}).all():
        drop_annotations(connection, analysis, [number])


def save_annotations(connection: Connection, info: AnalysisInfo, new: Sequence[Analysed]) -> None:
    """Replace what an analysis said of these blocks, less those removed while it read them."""
    numbers = [one.block_number for one in new]
    there = set(connection.scalars(sa.select(blocks.c.number).where(blocks.c.number.in_(numbers))))
    drop_annotations(connection, info.name, numbers)
    _end_other_versions(connection, info)
    if rows := [row for one in new if one.block_number in there for row in _rows(info, one)]:
        connection.execute(annotations.insert(), rows)


def _rows(info: AnalysisInfo, analysed: Analysed) -> Iterator[dict[str, Any]]:
    by_key = {WHOLE_POST: Annotation()} | {each.key: each for each in analysed.annotations}
    for rank, each in enumerate(by_key.values()):
        start, end = each.span or (None, None)
        yield {
            "block_number": analysed.block_number,
            "analysis": info.name,
            "key": each.key,
            "rank": rank,
            "score": each.score,
            "label": each.label,
            "span_start": start,
            "span_end": end,
            "confidence": each.confidence,
            "flagged": each.flagged,
            "words": each.words,
            "version": None if rank else info.version,
            "digest": None if rank else analysed.digest,
            "basis": None if rank else analysed.basis,
        }
