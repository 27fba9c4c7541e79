"""What the cells of a row say of its text: id, language and context."""

import re
from collections.abc import Mapping

from ugcmill.classify.context import NO_CONTEXT, Comment, Context
from ugcmill.core.formats.tables import Row, column_key, label_key
from ugcmill.core.text.language import block_language


def row_ids(rows: list[Row], column: str = "id") -> list[str]:
    """A row without an id is known by its place among the rows, from 1."""
    return [row[column] or str(place) for place, row in enumerate(rows, 1)]


def language(declared: str, text: str) -> str:
    """The code in a cell such as "de-AT", or else the language that the text seems to be in."""
    code = label_key(declared).replace("_", "-").partition("-")[0]
    return code if len(code) == 2 else block_language(text) or ""


def row_context(cells: Mapping[str, str], category_column: str | None = None) -> Context:
    listed = cells.get(column_key(category_column or "category"), "").casefold()
    return Context(
        story=cells.get("article") or cells.get("parent_text", ""),
        categories=tuple(filter(None, map(str.strip, re.split(r"[;,|]", listed)))),
    )


def in_context(text: str, context: Context) -> str:
    """Most rows have none, and a plain string takes less memory."""
    return text if context == NO_CONTEXT else Comment(text, context)
