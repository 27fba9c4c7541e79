"""A block as one flat row, for spreadsheets, Parquet and pandas."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime
from operator import attrgetter
from typing import Any

from ugcmill.core.errors import UgcmillError
from ugcmill.storage.posts.read import FIELDS, StoredBlock

_TYPES: dict[str, type] = {
    **dict.fromkeys(("rating", "ugc_score", "valence"), float),
    **dict.fromkeys(("on_topic", "train_ok"), bool),
    **dict.fromkeys(("first_seen", "edited_at", "gone_at"), datetime),
    **dict.fromkeys(("queries", "flags"), list),
    "position": int,
}
_PLAIN = [name for name in FIELDS if name != "annotations"]
_plain_values = attrgetter(*_PLAIN)
_DAY_AT = _PLAIN.index("date") + 1
_MOMENTS_AT = [at for at, name in enumerate(_PLAIN) if _TYPES.get(name) is datetime]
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


def columns(models: Sequence[str]) -> dict[str, type]:
    """A table cannot be sorted by a nested value, so each model gets columns of its own."""
    typed = [(name, _TYPES.get(name, str)) for name in _PLAIN]
    typed.insert(_DAY_AT, ("day", date))
    for part, kind in _PARTS.items():
        # A model trained on ugc labels must not take the name of the block's own `ugc_score`.
        names = (f"{model}_{part}" for model in models)
        typed += ((f"model_{name}" if name in _PLAIN else name, kind) for name in names)
    return dict(typed)


def rows(blocks: Iterable[StoredBlock], models: Sequence[str]) -> Iterator[list[Any]]:
    for block in blocks:
        row = list(_plain_values(block))
        for at in _MOMENTS_AT:
            row[at] = row[at] and datetime.fromisoformat(row[at])
        row.insert(_DAY_AT, _day(block.date))
        said = [block.annotations.get(model) for model in models]
        row += [getattr(annotation, part, None) for part in _PARTS for annotation in said]
        yield row


def data_frame(blocks: Iterable[StoredBlock], models: Sequence[str]) -> Any:
    """Load blocks into pandas."""
    try:
        import pandas as pd
    except ImportError:
        raise UgcmillError("to_pandas needs pandas. Run: pip install pandas") from None
    kinds = columns(models)
    # Before pandas 3, "str" would spell a missing value as "None".
    dtypes = _DTYPES | ({} if pd.Series([""]).dtype == "str" else {str: "object"})
    frame = pd.DataFrame(rows(blocks, models), columns=list(kinds), dtype="object")
    return frame.astype({name: dtypes[kind] for name, kind in kinds.items()})


def _day(written: str | None) -> date | None:
    """`date` is as precise as its page, so it can only be text. A month alone is no day."""
    try:
        return date.fromisoformat(written[:10]) if written else None
    except ValueError:
        return None
