"""Which column of a table fills which field of a post."""

import json
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from ugcmill.core.formats.cells import cell_text, column_key
from ugcmill.core.formats.rows import Row
from ugcmill.crawler.sources.tables.layouts import Layout

# The columns of our exports that hold what a corpus worked out.
_RESULTS = re.compile(
    r"day|on_topic|queries|first_seen|edited_at|gone_at|duplicate_of|model|source_id|flags|cause"
    r"|valence|sentiment|themes|complaints|praise|tag_origins|(annotations|tags)(\..*)?|.*_(score|review|version)"
)
# Each field, and the names that its column may have in a table of no known layout.
COLUMNS = {
    "text": ("text",),
    "own_text": ("own_text",),
    "id": ("id", "post_id", "comment_id", "review_id"),
    "thread_id": ("thread_id", "thread", "topic_id", "group", "product_id"),
    "title": ("title", "thread_title", "subject"),
    "author": ("author", "username", "user_name", "user", "reviewer"),
    "date": ("date", "created_at", "created_utc", "timestamp"),
    "rating": ("rating", "stars"),
    "parent_id": ("parent_id", "reply_to"),
    **{
        name: (name,)
        for name in (
            "parent_text", "article", "url", "permalink", "site", "lang", "kind", "position",
            "label", "train_ok",
        )
    },
    "headline": (),
    "reply": (),
    "reply_date": (),
}  # fmt: skip


@dataclass(frozen=True, slots=True)
class ImportOptions:
    """What a file does not say of itself."""

    columns: Mapping[str, str] = field(default_factory=dict)  # by field; "" passes one over
    site: str | None = None
    lang: str | None = None
    day_first: bool | None = None
    best_rating: int = 5
    markup: str = "plain"  # or html, or bbcode

    @property
    def text_column(self) -> str:
        return self.columns.get("text") or "text"

    @property
    def passed_over(self) -> list[str]:
        """The fields and columns that are not to be read."""
        return [name for name, column in self.columns.items() if not column]


def field_columns(have: Collection[str], layout: Layout, options: ImportOptions) -> dict[str, str]:
    """Give the column of each field that has one."""
    named = {n: c for n, c in options.columns.items() if n != "text" or c not in ("", "text")}
    taken = set(map(column_key, named.values()))
    has_our_names = layout.keeps_all or "text" not in layout.columns

    def usual(name: str) -> str:
        names = [*(COLUMNS[name] if has_our_names else ()), *layout.columns.get(name, ())]
        free = (key for key in map(column_key, names) if key not in taken)
        return next((key for key in free if key in have or key.partition(".")[0] in have), "")

    chosen = {name: usual(name) for name in COLUMNS} | dict(named)
    return {name: column_key(column) for name, column in chosen.items() if column}


def other_columns(have: Collection[str], layout: Layout, options: ImportOptions) -> list[str]:
    """List the columns that fill no field, and are kept for `--where` and `report --by`."""
    passed = (each for name in options.passed_over for each in (name, *COLUMNS.get(name, ())))
    excluded = {*field_columns(have, layout, options).values(), *map(column_key, passed)}
    if "own_text" in have and "first_seen" in have:  # an export of ours, whose results are no data
        excluded.update(filter(_RESULTS.fullmatch, have))
    kept = have if layout.keeps_all else map(column_key, layout.keep)
    return [key for key in kept if key in have and key not in excluded]


def cell_at(row: Row, column: str) -> str:
    """Read a cell. `reviewer.name` may also lead into the JSON object in the cell `reviewer`."""
    if column in row.cells or "." not in column:
        return row.cells.get(column, "")
    outer, _, inner = column.partition(".")
    try:
        values = json.loads(row.cells.get(outer, "")).items()
    except (ValueError, AttributeError, RecursionError):
        return ""
    return cell_at(Row(0, {column_key(k): cell_text(v).strip() for k, v in values}), inner)
