"""What models said of each block, and what a moderator said of their flags."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

import sqlalchemy as sa
from sqlalchemy import Boolean, Column, Float, ForeignKey, Table

from ugcmill.storage.database import Connection, save_rows
from ugcmill.storage.gold.schema import items
from ugcmill.storage.schema import Text, blocks, metadata, partial_index

VALENCE = "valence"  # the model whose score is a block's valence
UPHELD, DISMISSED = "upheld", "dismissed"

annotators = Table(
    "annotators",
    metadata,
    Column("name", Text, primary_key=True),
    Column("version", Text, nullable=False),
    Column("threshold", Float),
    Column("positive", Text, nullable=False),
    Column("negative", Text, nullable=False),
)

predictions = Table(
    "predictions",
    metadata,
    Column("block_number", ForeignKey("blocks.number", ondelete="CASCADE"), primary_key=True),
    Column("model", ForeignKey("annotators.name"), primary_key=True),
    Column("version", Text, nullable=False),
    Column("score", Float),
    Column("flagged", Boolean, nullable=False),
    Column("cause", Text),
    Column("words", sa.JSON(none_as_null=True)),
    Column("digest", Text, nullable=False),
    Column("basis", Text, nullable=False),
    sqlite_with_rowid=False,
)
IS_FLAGGED = predictions.c.flagged == sa.true()
partial_index("predictions_flagged", IS_FLAGGED, predictions.c.model)

# A decision is about a text, so it holds for its copies and lapses with an edit.
reviews = Table(
    "reviews",
    metadata,
    Column("model", Text, primary_key=True),
    Column("digest", Text, primary_key=True),
    Column("decision", Text, nullable=False),
    Column("item", ForeignKey(items.c.code, ondelete="CASCADE"), nullable=False, index=True),
)

REVIEWED = predictions.outerjoin(
    reviews, (reviews.c.model == predictions.c.model) & (reviews.c.digest == predictions.c.digest)
)
# On `REVIEWED`. The moderator has the last word.
IS_UPHELD = reviews.c.decision == UPHELD
IS_ACTIVE_FLAG = sa.case((reviews.c.decision.is_(None), predictions.c.flagged), else_=IS_UPHELD)
OF_BLOCK = predictions.c.block_number == blocks.c.number


@dataclass(frozen=True, slots=True)
class Annotator:
    """A model, as it was when it last annotated the corpus."""

    name: str
    version: str
    threshold: float | None  # None if it scores without flagging
    positive: str
    negative: str


@dataclass(frozen=True, slots=True)
class Prediction:
    block_number: int
    model: str
    version: str
    digest: str  # of the text, and shared by its copies
    basis: str  # a hash of all that the model was shown
    score: float | None = None  # None for a language that the model does not know
    flagged: bool = False
    cause: str | None = None
    words: Sequence[str] | None = None  # behind a flag


@dataclass(frozen=True, slots=True)
class Annotation:
    """A prediction as it leaves the corpus."""

    score: float | None
    flagged: bool  # by the model
    cause: str | None
    version: str
    review: str | None  # UPHELD or DISMISSED

    @property
    def stands(self) -> bool:
        return self.review == UPHELD if self.review else self.flagged


# A block's annotations in one cell, a line for each, which `read_annotations` takes apart.
_LINE = predictions.c.model.concat("")
for _part in (
    sa.cast(predictions.c.score, sa.Text),
    sa.case((IS_FLAGGED, "1")),
    predictions.c.cause,
    predictions.c.version,
    reviews.c.decision,
):
    _LINE = _LINE.concat("\x1f").concat(sa.func.coalesce(_part, ""))
ANNOTATIONS = (
    sa.select(sa.func.aggregate_strings(_LINE, "\x1e"))
    .select_from(REVIEWED)
    .where(OF_BLOCK)
    .correlate(blocks)
    .scalar_subquery()
)


def read_annotations(cell: str | None) -> dict[str, Annotation]:
    lines = sorted(line.split("\x1f") for line in cell.split("\x1e")) if cell else []
    return {
        model: Annotation(
            float(score) if score else None, bool(flagged), cause or None, version, review or None
        )
        for model, score, flagged, cause, version, review in lines
    }


def has_valence(low: float, high: float) -> sa.ColumnElement[bool]:
    """For a query on `blocks`."""
    fits = (predictions.c.model == VALENCE, predictions.c.score.between(low, high))
    return sa.exists().where(OF_BLOCK, *fits).correlate(blocks)


def all_annotators(connection: Connection) -> list[Annotator]:
    rows = connection.execute(annotators.select().order_by(annotators.c.name))
    return [Annotator(*row) for row in rows]


def flag_names(connection: Connection) -> list[str]:
    return [model.name for model in all_annotators(connection) if model.threshold is not None]


def save_annotators(connection: Connection, models: Sequence[Annotator]) -> None:
    save_rows(connection, annotators, [asdict(model) for model in models])


def drop_annotator(connection: Connection, name: str) -> None:
    """With its predictions. The decisions on them are a person's work, and stay."""
    connection.execute(predictions.delete().where(predictions.c.model == name))
    connection.execute(annotators.delete().where(annotators.c.name == name))


def save_predictions(connection: Connection, new: Sequence[Prediction]) -> None:
    """Less those of blocks that were removed while the models read them."""
    numbers = {one.block_number for one in new}
    there = set(connection.scalars(sa.select(blocks.c.number).where(blocks.c.number.in_(numbers))))
    kept = (one for one in new if one.block_number in there)
    rows = [{name: getattr(one, name) for name in Prediction.__slots__} for one in kept]
    save_rows(connection, predictions, rows)


def save_review(connection: Connection, model: str, digest: str, decision: str, item: str) -> None:
    row = {"model": model, "digest": digest, "decision": decision, "item": item}
    save_rows(connection, reviews, [row])
