"""What the cells of a row say of its text: id, language and context."""

import re
from collections.abc import Mapping

from ugcmill.core.annotations import Post, story_of
from ugcmill.core.formats.cells import column_key, label_key
from ugcmill.core.formats.rows import Row
from ugcmill.core.text.language import block_language


def row_ids(rows: list[Row], column: str = "id") -> list[str]:
    """List the rows' ids. A row without one is known by its place, from 1."""
    return [row[column] or str(place) for place, row in enumerate(rows, 1)]


def language(declared: str, text: str) -> str:
    """Read the code in a cell such as "de-AT", or else guess the text's language."""
    code = label_key(declared).replace("_", "-").partition("-")[0]
    return code if len(code) == 2 else block_language(text) or ""


def row_post(text: str, cells: Mapping[str, str], category_column: str | None = None) -> Post:
    """Make a row's text a post, with the context that its other cells give."""
    listed = cells.get(column_key(category_column or "category"), "").casefold()
    return Post(
        text,
        lang=language(cells.get("lang", ""), "") or None,
        story=story_of(cells.get("title"), cells.get("article") or cells.get("story")),
        parent_text=cells.get("parent_text", ""),
        categories=tuple(filter(None, map(str.strip, re.split(r"[;,|]", listed)))),
        aspect=cells.get("aspect", ""),
    )
