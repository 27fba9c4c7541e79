"""A corpus as a script reads it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from ugcmill.annotate.filters import resolve, typed_selection
from ugcmill.browse.search import search
from ugcmill.core.errors import UgcmillError, UsageError
from ugcmill.export.columns import columns, rows
from ugcmill.export.write import Exported, write_export
from ugcmill.storage import store as stored
from ugcmill.storage.annotations import all_annotators
from ugcmill.storage.posts.read import Selection, StoredBlock, all_masked, select_blocks
from ugcmill.storage.stats.facets import count_up_to

if TYPE_CHECKING:
    from ugcmill.report.build import Report

_Some = str | Sequence[str]
_End = str | float | date | None
_Range = _End | tuple[_End, _End]  # or as it is typed: "1..2"
_DTYPES = {
    str: "str",
    float: "float64",
    int: "int64",
    bool: "bool",
    date: "datetime64[s]",
    datetime: "datetime64[s, UTC]",
    list: "object",
}


class Filters(TypedDict, total=False):
    """The filters of docs/search.md. `editorial` is the commands' --all."""

    search: str
    site: _Some
    lang: _Some
    kind: _Some
    flag: _Some
    thread: _Some
    author: _Some
    date: _Range
    rating: _Range
    valence: _Range
    upheld: bool
    on_topic: bool
    editorial: bool
    since: str | int | date


def _as_typed(name: str, value: Any) -> Any:
    kind = Filters.__annotations__.get(name)
    if kind is None:
        raise UsageError(f"There is no filter {name}. Use: {', '.join(Filters.__annotations__)}.")
    if value is None or kind is bool:
        return value
    if kind == _Some:
        if not (values := [value] if isinstance(value, str) else list(value)):
            raise UsageError(f"{name} is empty. Leave it out to take all.")
        return values
    if kind == _Range:
        ends = value if isinstance(value, tuple | list) else [value]
        days = (end.date() if isinstance(end, datetime) else end for end in ends)
        return "..".join("" if end is None else str(end) for end in days)
    return str(value)


def _chosen(filters: Filters) -> tuple[Selection, str | None]:
    typed = {name: _as_typed(name, value) for name, value in filters.items()}
    since, expression = typed.pop("since", None), typed.pop("search", None)
    return typed_selection(expression=expression, **typed), since


@dataclass(frozen=True, slots=True)
class Blocks:
    """Some blocks of a corpus. Each loop reads them anew, one at a time."""

    corpus: "Corpus"
    selection: Selection
    sort: str | None = None  # thread by thread
    limit: int | None = None

    def __iter__(self) -> Iterator[StoredBlock]:
        folder, identify = self.corpus.folder, self.corpus.identify
        if self.sort:
            with search(
                folder, self.selection, order=self.sort, limit=self.limit, identify=identify
            ) as found:
                yield from found.blocks
            return
        with stored.open_store(folder) as corpus, corpus.database.read() as connection:
            mask = None if identify else corpus.mask()
            yield from all_masked(select_blocks(connection, self.selection), mask)

    def count(self) -> int:
        with stored.open_store(self.corpus.folder) as corpus, corpus.database.read() as connection:
            return count_up_to(connection, self.selection, self.limit)

    def to_pandas(self) -> Any:
        """A DataFrame with the columns of a Parquet export."""
        try:
            import pandas as pd
        except ImportError:
            raise UgcmillError("to_pandas needs pandas. Run: pip install pandas") from None
        with stored.open_store(self.corpus.folder) as corpus, corpus.database.read() as connection:
            models = [model.name for model in all_annotators(connection)]
        kinds = columns(models)
        # Before pandas 3, "str" would spell a missing value as "None".
        dtypes = _DTYPES | ({} if pd.Series([""]).dtype == "str" else {str: "object"})
        frame = pd.DataFrame(rows(self, models), columns=list(kinds), dtype="object")
        return frame.astype({name: dtypes[kind] for name, kind in kinds.items()})


@dataclass(frozen=True, slots=True)
class Corpus:
    """Nothing stays open between calls, so there is nothing to close."""

    folder: Path
    identify: bool = False

    def _resolved(self, filters: Filters) -> Selection:
        with stored.open_store(self.folder) as corpus:
            return resolve(corpus, *_chosen(filters))

    def blocks(self, **filters: Unpack[Filters]) -> Blocks:
        """Thread by thread, in reading order."""
        return Blocks(self, self._resolved(filters))

    def search(
        self,
        expression: str | None = None,
        *,
        sort: str = "best",
        limit: int | None = None,
        **filters: Unpack[Filters],
    ) -> Blocks:
        """As `ugcmill search`, but all matches unless there is a `limit`."""
        if expression is not None:
            if "search" in filters:
                raise UsageError("There are two expressions. Drop search=.")
            filters["search"] = expression
        if limit is not None and limit < 1:
            raise UsageError(f"limit={limit}: give 1 or more, or None for all.")
        return Blocks(self, self._resolved(filters), sort, limit)

    def export(
        self, output: str | PathLike[str], format: str | None = None, **filters: Unpack[Filters]
    ) -> Exported:
        """As `ugcmill export`."""
        selection, since = _chosen(filters)
        path = Path(output).expanduser()
        return write_export(self.folder, path, format, selection, since, self.identify)

    def report(self, output: str | PathLike[str], **filters: Unpack[Filters]) -> "Report":
        """As `ugcmill report`: of the posts on topic, unless `on_topic=False`."""
        from ugcmill.report.html import write_report

        filters.setdefault("on_topic", True)
        path = Path(output).expanduser()
        return write_report(self.folder, path, *_chosen(filters), identify=self.identify)


def open_corpus(folder: str | PathLike[str] = "corpus", *, identify: bool = False) -> Corpus:
    """All that is read from it has pseudonyms, unless you ask to `identify`."""
    with stored.open_store(Path(folder).expanduser()) as corpus:
        return Corpus(corpus.folder.resolve(), identify)
