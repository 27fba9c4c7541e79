"""The rows of a file as posts, each checked before anything is stored."""

import json
import re
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import TypeVar

from ugcmill.core.errors import UgcmillError, UsageError
from ugcmill.core.formats.cells import NULLS, column_key, truth
from ugcmill.core.formats.rows import Row
from ugcmill.core.formatting import pluralise, printable, storable
from ugcmill.core.identity.ids import digest
from ugcmill.core.records import BY_IMPORT, Kind, Label
from ugcmill.core.text.language import block_language, main_language
from ugcmill.core.urls import site_name
from ugcmill.crawler.extract.records import Post
from ugcmill.crawler.extract.text import with_headline
from ugcmill.crawler.sources.tables import cells
from ugcmill.crawler.sources.tables.columns import (
    COLUMNS,
    ImportOptions,
    cell_at,
    field_columns,
    other_columns,
)
from ugcmill.crawler.sources.tables.dumps import LEFT_OUT
from ugcmill.crawler.sources.tables.layouts import Layout

DEFAULT_SITE = "imported"
SHOWN_ROWS = 10  # of those that are wrong
SAMPLE = 200  # rows that show a table's language and markup
_NO_VALUE = re.compile(r"|n/?a[nt]?|null|none|-|0000-00-00.*", re.IGNORECASE)  # but may be a name
T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class RowPost:
    """A row's post, with what the row says of its thread."""

    row: int
    post: Post
    reply: Post | None  # the company's
    site: str
    thread: str | None
    title: str | None
    url: str | None
    lang: str | None
    position: int | None
    parent_text: str
    article: str
    editorial: bool
    train_ok: bool
    fields: dict[str, str]  # the row's other cells


@dataclass(slots=True)
class RowTally:
    """Rows that have something in common: how many, the first few, and the first one's problem."""

    count: int = 0
    rows: list[int] = field(default_factory=list)
    first: str = ""

    def add(self, row: int, problem: str = "") -> None:
        """Count a row, and note the problem if it is the first."""
        self.count, self.first = self.count + 1, self.first or problem
        if len(self.rows) <= SHOWN_ROWS:
            self.rows.append(row)

    def refuse(self, path: Path) -> None:
        """Raise one line with the first problem in full and where the others are, if any."""
        if not self.count:
            return
        first, *others = self.rows
        beyond = f" and {self.count - len(self.rows):,} more" * (self.count > len(self.rows))
        listed = f"row{'s' * (len(others) > 1)} {', '.join(map(str, others))}{beyond}"
        also = f" Also wrong: {listed}." if others else ""
        raise UgcmillError(f"{path}, row {first}: {self.first}.{also} Nothing was imported.")


class PostReader:
    """Reads the posts of a file whose rows can be gone through several times."""

    def __init__(
        self, path: Path, layout: Layout, options: ImportOptions, rows: Callable[[], Iterator[Row]]
    ) -> None:
        self._path, self._layout, self._options, self._rows = path, layout, options, rows
        self._markup = layout.markup if options.markup == "plain" else options.markup
        have: dict[str, str] = {}
        self.count = 0
        for row in rows():
            have.update(row.cells)
            self.count += 1
        self.columns = field_columns(have, layout, options)  # by field
        if unknown := {column_key(n) for n in options.passed_over if n not in COLUMNS} - set(have):
            raise UsageError(f"--column {min(unknown)}=: {path} has no such column.")
        self._others = other_columns(have, layout, options)
        sampled = islice(rows(), 0, None, self.count // SAMPLE + 1)
        self._sample = [self._text(row, "text")[:2000] for row in sampled]
        self.lang = options.lang or main_language(self._sample)  # of most of the posts
        self._left_out: dict[str, RowTally] = {}  # by reason
        self._emptied: dict[str, RowTally] = {}  # by column

    def posts(self) -> Iterator[RowPost]:
        """Give each row's post. Rows that need the user's decision raise an error at the end."""
        wrong, any_post = RowTally(), False
        for row in self._rows():
            reason = "" if self._layout.keeps_all else row[LEFT_OUT]
            try:
                entry = None if reason else self._post(row)
            except ValueError as error:
                wrong.add(row.number, str(error))
                continue
            if entry:
                any_post = True
                yield entry
            else:
                self._left_out.setdefault(reason or "no text", RowTally()).add(row.number)
        wrong.refuse(self._path)
        if not any_post:
            column = self.columns.get("text", "text")
            reasons = ", ".join(f"{why}: {rows.count:,}" for why, rows in self._left_out.items())
            raise UgcmillError(
                f'{self._path} has no row with a text in its column "{column}"'
                + (f" ({reasons})." if reasons else ".")
            )

    def notes(self) -> Iterator[str]:
        """Say which other columns were kept, and what was not imported as it stood."""
        if self._others:
            yield printable(f"Kept for --where and report --by: {', '.join(self._others)}.")
        for reason, rows in self._left_out.items():
            yield f"Rows left out ({reason}): {rows.count:,}, the first is {rows.rows[0]}."
        for column, rows in self._emptied.items():
            yield (
                f"Left empty: {column} in {pluralise(rows.count, 'row')}. "
                f"Row {rows.rows[0]} has {rows.first}."
            )
        markup = next(filter(None, map(cells.markup_in, self._sample)), None)
        if markup and self._markup == "plain":
            yield f"Some texts hold {markup} tags, which stay as they are without --markup."

    @cached_property
    def _day_first(self) -> bool | None:
        if self._options.day_first is not None:
            return self._options.day_first
        shown = cells.day_comes_first(self._text(row, "date") for row in self._rows())
        return self._layout.day_first if shown is None else shown

    def _text(self, row: Row, name: str) -> str:
        cell = _cleaned(cell_at(row, self.columns[name])) if name in self.columns else ""
        if cell and name not in self._options.columns and name in self._layout.patterns:
            return found[1] if (found := re.search(self._layout.patterns[name], cell)) else ""
        return cell

    def _value(self, row: Row, name: str, read: Callable[[str], T]) -> T | None:
        cell = self._text(row, name)
        return None if _NO_VALUE.fullmatch(cell) else self._read(row, name, cell, read)

    def _words(self, row: Row, name: str) -> str:
        cell = self._text(row, name)
        return cell and (self._read(row, name, cell, str) or "")

    def _read(self, row: Row, name: str, cell: str, read: Callable[[str], T]) -> T | None:
        try:
            return read(cells.computed(cell))
        except ValueError as error:
            problem = printable(f'"{" ".join(cell[:40].split())}": {error}')
            if not isinstance(error, cells.UnreadableError):
                raise ValueError(f"{self.columns[name]} {problem}") from None
            self._emptied.setdefault(self.columns[name], RowTally()).add(row.number, problem)
            return None

    def _date(self, cell: str) -> str:
        day_first = self._day_first if cells.depends_on_order(cell) else None
        date = cells.iso_date(cell, day_first, self.lang)
        lacks_zone = re.search(r"T[\d:]+$", date)
        return f"{date}+00:00" if self._layout.utc and lacks_zone else date

    def _post(self, row: Row) -> RowPost | None:
        """Read a row's post, or None if it has no text."""
        words = partial(self._words, row)

        def value(name: str, read: Callable[[str], T]) -> T | None:
            return self._value(row, name, read)

        options, layout = self._options, self._layout
        text, own_text = cells.body(words("text"), self._markup)
        if headline := " ".join(words("headline").split()):
            text, own_text = with_headline(headline, text, own_text)
        if not text:
            return None
        rating = value("rating", lambda cell: cells.stars(cell, options.best_rating))
        usual = Kind.REVIEW if rating else Kind.COMMENT if words("article") else Kind.POST
        author = " ".join(words("author").split())
        post = Post(
            value("kind", cells.kind) or Kind(layout.kind or usual),
            text,
            words("own_text") or own_text,
            BY_IMPORT,
            source_id=value("id", cells.key),
            author=None if author in layout.anonymous else author or None,
            date=value("date", self._date),
            permalink=value("permalink", cells.address),
            rating=rating,
            parent_source_id=value("parent_id", cells.key),
        )
        url = value("url", _page_url) or post.permalink
        lang = value("lang", cells.language)
        if lang and not layout.keeps_all:  # a maker states that of the writer's device or account
            lang = block_language(own_text, lang) or lang
        return RowPost(
            row.number,
            post,
            self._reply(row, post),
            site=_site_name(options.site or words("site") or layout.site or url or DEFAULT_SITE),
            thread=value("thread_id", cells.key),
            title=" ".join(words("title").split()) or None,
            url=url,
            lang=lang or options.lang,
            position=value("position", cells.place),
            parent_text=cells.body(words("parent_text"), self._markup)[0],
            article=cells.body(words("article"), self._markup)[0],
            editorial=words("label").lower() == Label.EDITORIAL,
            train_ok=truth(words("train_ok")) is not False,
            fields=self._fields(row),
        )

    def _fields(self, row: Row) -> dict[str, str]:
        found = {column: cell_at(row, column) for column in self._others}
        if found.get("fields", "").startswith("{"):  # as in our own JSONL
            with suppress(ValueError, RecursionError):
                nested = json.loads(found["fields"])
                found |= {"fields": ""} | {column_key(k): str(v) for k, v in nested.items() if v}
        return {column: cell for column, raw in found.items() if column and (cell := _cleaned(raw))}

    def _reply(self, row: Row, review: Post) -> Post | None:
        text, own_text = cells.body(self._value(row, "reply", str) or "", self._markup)
        if not text:
            return None
        # Companies answer in the same words again and again, so the review tells them apart.
        known_by = (review.author or "", review.date or "", review.text)
        answered = review.source_id or digest(*known_by)
        return Post(
            Kind.COMMENT,
            text,
            own_text,
            BY_IMPORT,
            source_id=f"{answered}:reply",
            date=self._value(row, "reply_date", self._date),
            staff=True,
            parent=review,
        )


_site_name = lru_cache(maxsize=1024)(site_name)


@lru_cache(maxsize=1024)
def _page_url(cell: str) -> str | None:
    """Read a page's URL. In our exports, a post that has none names its table instead."""
    return None if cell.startswith(f"{BY_IMPORT}:") else cells.address(cell)


def _cleaned(cell: str) -> str:
    return "" if cell in NULLS else unicodedata.normalize("NFC", storable(cell))
