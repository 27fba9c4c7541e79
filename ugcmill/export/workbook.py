"""An export as a workbook for people: the text first, and a sheet that sums it up."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, BinaryIO

from ugcmill.core.formats.xlsx import Heading, Percent, Sheet, write_workbook
from ugcmill.core.sentiment import SENTIMENTS, sentiment_of
from ugcmill.core.stored_block import StoredBlock
from ugcmill.export.columns import Column, chosen, rows
from ugcmill.export.writers import Export

_FIRST = ("text", "sentiment", "themes", "complaints", "praise", "rating", "day")
_NEXT = ("site", "title", "author", "lang", "permalink", "url")
_WRAPPED = {"text": 80, "themes": 26, "complaints": 22, "praise": 22, "title": 32}
_WIDTHS = _WRAPPED | {"rating": 9, "day": 12, "own_text": 40, "url": 36, "permalink": 36}
_WIDTHS |= dict.fromkeys(("id", "site", "author", "date", "first_seen", "edited_at", "gone_at"), 22)
SHOWN_SITES = 20


def write_xlsx(export: Export, stream: BinaryIO) -> list[str]:
    """Write an Excel workbook."""
    every, summary = export.all_columns(), _Summary()
    table = {name: every[name] for name in chosen(_in_order(every), export.columns)}

    def sheets() -> Iterator[Sheet]:
        yield Sheet(
            "blocks", [*table], rows(summary.counting(export.blocks), table), _WIDTHS, _WRAPPED
        )
        header = ("Summary", "Posts", "Share", "Complain", "Praise", "Mean stars")
        yield Sheet("summary", header, summary.rows(), {"Summary": 36}, sortable=False)

    return write_workbook(sheets(), stream)


def _in_order(every: Mapping[str, Column]) -> list[str]:
    own = (name for name, column in every.items() if column.own)
    return list(dict.fromkeys([*_FIRST, *own, *_NEXT, *every]))


class _Summary:
    """Counts the blocks as they stream by."""

    def __init__(self) -> None:
        self._counts: dict[tuple[str, str], Counter[str | None]] = defaultdict(Counter)
        self._stars: dict[tuple[str, str], float] = defaultdict(float)

    def counting(self, blocks: Iterable[StoredBlock]) -> Iterator[StoredBlock]:
        for block in blocks:
            sentiment = sentiment_of(block.valence) or "unknown"
            keys = [("", "All"), ("Sentiment", sentiment), ("Site", block.site)]
            for theme in block.themes:
                keys.append(("Theme", theme.theme))
                self._counts[keys[-1]][sentiment_of(theme.valence)] += 1
            for key in keys:
                self._counts[key]["posts"] += 1
                if block.rating:
                    self._counts[key]["rated"] += 1
                    self._stars[key] += block.rating
            yield block

    def rows(self) -> Iterator[Sequence[Any]]:
        yield self._row("", "All")
        ranked = sorted(self._counts, key=lambda key: (-self._counts[key]["posts"], key))
        parts = {
            "Sentiment": [n for n in (*SENTIMENTS, "unknown") if ("Sentiment", n) in self._counts],
            "Theme": [name for kind, name in ranked if kind == "Theme"],
            "Site": [name for kind, name in ranked if kind == "Site"][:SHOWN_SITES],
        }
        for kind, names in parts.items():
            if names:
                sides = ("Complain", "Praise") if kind == "Theme" else ("", "")
                yield ()
                yield Heading((kind, "Posts", "Share", *sides, "Mean stars"))
                yield from (self._row(kind, name) for name in names)

    def _row(self, kind: str, name: str) -> Sequence[Any]:
        counts, total = self._counts[kind, name], self._counts["", "All"]["posts"]
        sides = (counts["negative"], counts["positive"]) if kind == "Theme" else (None, None)
        stars = round(self._stars[kind, name] / counts["rated"], 2) if counts["rated"] else None
        return name, counts["posts"], Percent(counts["posts"] / (total or 1)), *sides, stars
