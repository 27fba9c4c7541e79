"""A block as one flat row, for spreadsheets, Parquet and pandas."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime
from functools import partial
from operator import attrgetter
from typing import Any, NamedTuple

from ugcmill.core.errors import UgcmillError, UsageError
from ugcmill.core.formats.cells import column_key
from ugcmill.core.query import require_name
from ugcmill.core.sentiment import sentiment_of
from ugcmill.core.stored_block import FIELDS, StoredBlock
from ugcmill.storage.annotations import scoring_names
from ugcmill.storage.database import Connection
from ugcmill.storage.posts.fields import field_names

_TYPES: dict[str, type] = {
    **dict.fromkeys(("rating", "ugc_score", "topic_score", "valence"), float),
    **dict.fromkeys(("on_topic", "train_ok"), bool),
    **dict.fromkeys(("first_seen", "edited_at", "gone_at"), datetime),
    **dict.fromkeys(("queries", "flags"), list),
    "position": int,
}
_NESTED = ("annotations", "themes", "fields", "tags")
_DTYPES = {
    str: "str",
    float: "float64",
    int: "int64",
    bool: "bool",
    date: "datetime64[s]",
    datetime: "datetime64[s, UTC]",
    list: "object",
}
_PARTS = {"score": float, "review": str, "version": str}


class Column(NamedTuple):
    kind: type
    read: Callable[[StoredBlock], Any]
    own: bool = False  # it came with the user's table


def _moment(name: str, block: StoredBlock) -> datetime | None:
    return datetime.fromisoformat(text) if (text := getattr(block, name)) else None


def _day(block: StoredBlock) -> date | None:
    """Give the day on which a block was written, or None if its page names only a month or year."""
    try:
        return date.fromisoformat(block.date[:10]) if block.date else None
    except ValueError:
        return None


def _themes(sentiment: str | None, block: StoredBlock) -> tuple[str, ...]:
    return tuple(t.theme for t in block.themes if sentiment in (None, sentiment_of(t.valence)))


def tag_origins(block: StoredBlock) -> tuple[str, ...]:
    """Say where each of a block's tags is from, as in topic=gold:pilot."""
    each = (
        f"{tag.name}={tag.origin}{f':{tag.source}' if tag.source else ''}" for tag in block.tags
    )
    return tuple(dict.fromkeys(each))


def _said(model: str, part: str, block: StoredBlock) -> Any:
    return getattr(block.annotations.get(model), part, None)


def _field(name: str, block: StoredBlock) -> str | None:
    return block.fields.get(name)


def columns(models: Sequence[str], fields: Sequence[str] = ()) -> dict[str, Column]:
    """Give a table's columns. It cannot be sorted by a nested value, so those get their own."""
    found = {}
    for name in (name for name in FIELDS if name not in _NESTED):
        kind = _TYPES.get(name, str)
        found[name] = Column(kind, partial(_moment, name) if kind is datetime else attrgetter(name))
        if name == "date":
            found["day"] = Column(date, _day)
    for part, kind in _PARTS.items():
        for model in models:
            # A model trained on ugc labels must not take the name of the block's own `ugc_score`.
            name = "model_" * (f"{model}_{part}" in found) + f"{model}_{part}"
            found[name] = Column(kind, partial(_said, model, part))
    found["sentiment"] = Column(str, lambda block: sentiment_of(block.valence))
    for name, sentiment in (("themes", None), ("complaints", "negative"), ("praise", "positive")):
        found[name] = Column(list, partial(_themes, sentiment))
    found["tags"] = Column(list, lambda block: tuple(map(str, block.tags)))
    found["tag_origins"] = Column(list, tag_origins)
    for name in fields:
        found["field_" * (name in found) + name] = Column(str, partial(_field, name), own=True)
    return found


def corpus_columns(connection: Connection) -> dict[str, Column]:
    """Give the columns for a corpus's models and fields."""
    return columns(scoring_names(connection), field_names(connection))


def chosen(names: Iterable[str], wanted: Sequence[str]) -> list[str]:
    """Apply `--columns`: a list of names in their order, less those with a minus before them."""
    known = list(names)

    def named(typed: str) -> str:
        return require_name("--columns", typed if typed in known else column_key(typed), known)

    dropped = {named(typed[1:]) for typed in wanted if typed.startswith("-")}
    kept = [named(typed) for typed in wanted if not typed.startswith("-")] or known
    if not (left := [name for name in dict.fromkeys(kept) if name not in dropped]):
        raise UsageError("--columns leaves no column. Name those to keep, such as text,date.")
    return left


def rows(blocks: Iterable[StoredBlock], table: Mapping[str, Column]) -> Iterator[list[Any]]:
    """Give each block's values."""
    readers = [column.read for column in table.values()]
    return ([read(block) for read in readers] for block in blocks)


def data_frame(blocks: Iterable[StoredBlock], table: Mapping[str, Column]) -> Any:
    """Load blocks into pandas."""
    try:
        import pandas as pd
    except ImportError:
        raise UgcmillError("to_pandas needs pandas. Run: pip install pandas") from None
    # Before pandas 3, "str" would spell a missing value as "None".
    dtypes = _DTYPES | ({} if pd.Series([""]).dtype == "str" else {str: "object"})
    frame = pd.DataFrame(rows(blocks, table), columns=list(table), dtype="object")
    return frame.astype({name: dtypes[column.kind] for name, column in table.items()})
