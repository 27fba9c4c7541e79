"""A corpus's theme model, and the names that its themes go by."""

from collections.abc import Sequence
from typing import Any

from ugcmill.storage.database import Connection, read_metadata, write_metadata

_MODEL, _NAMES = "theme_model", "theme_names"


def read_theme_model(connection: Connection) -> Any:
    """Give what `save_theme_model` stored, or None."""
    return read_metadata(connection, _MODEL)


def save_theme_model(connection: Connection, model: Any) -> None:
    """Store the found themes, as plain values."""
    write_metadata(connection, _MODEL, model)


def theme_names(connection: Connection) -> list[str] | None:
    """List the themes that posts can have, or give None if none were looked for yet."""
    names: list[str] | None = read_metadata(connection, _NAMES)
    return names


def save_theme_names(connection: Connection, names: Sequence[str]) -> None:
    """Note the themes that posts can have."""
    write_metadata(connection, _NAMES, list(names))
